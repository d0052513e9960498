"""Whom the dashboard's server answers, and what it refuses."""

import json
import signal
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed

import psutil
import pytest
from browsing import ask

from ludogen.cluster import api
from ludogen.cluster.dashboard import server
from ludogen.cluster.dashboard.guards import TOKEN_VARIABLE
from ludogen.cluster.dashboard.server import MAX_PENDING, MAX_REQUEST_BYTES

TOKEN = "a-token-of-some-length"


@pytest.fixture
def gate():
    return threading.Event()


@pytest.fixture
def url(tmp_path, monkeypatch, gate):
    routes = {
        "POST /api/echo": lambda site, given: given.integer("n", high=9),
        "GET /api/wait": lambda site, given: gate.wait(),
    }
    monkeypatch.setattr(server, "ROUTES", server.ROUTES | routes)
    with api.dashboard(tmp_path, port=0) as served:
        yield served.url
        gate.set()


def test_the_command_listens_on_loopback_until_it_is_ended(shell):
    process = shell.start("dashboard", ".", "--port", "0", "--json")
    printed = json.loads(process.stdout.readline())
    listeners = psutil.Process(process.pid).net_connections()
    assert [tuple(one.laddr) for one in listeners] == [("127.0.0.1", printed["port"])]
    page = ask(printed["url"], "/")
    assert page.status == 200
    assert printed["url"] == f"http://127.0.0.1:{printed['port']}/?token={printed['token']}"
    assert "default-src 'none'; script-src 'self';" in page.headers["Content-Security-Policy"]
    taken = shell.run("dashboard", ".", "--port", printed["port"])
    assert taken.returncode == 2 and "is in use" in taken.stderr
    process.send_signal(signal.SIGTERM)
    assert shell.finish(process).returncode == 0


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9"}, 200),
        ({"Host": "[::1]:9", "Origin": "http://[::1]:9"}, 200),
        # A page that points its own name at the dashboard has no token.
        ({"Host": "example.test", "Authorization": ""}, 401),
        ({"Host": "localhost.example.test", "Authorization": ""}, 401),
        ({"Host": "example.test", "Origin": "http://example.test", "Authorization": ""}, 401),
        ({"Host": "localhost:9", "Origin": "http://localhost:10"}, 403),
        ({"Host": "localhost:x", "Origin": "http://localhost:x"}, 400),
        ({"Origin": "http://example.test"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Content-Type": "text/plain"}, 415),
    ],
)
def test_host_and_origin_are_checked(url, headers, status):
    assert ask(url, "/api/echo", body={"n": 1}, headers=headers).status == status


def test_a_token_is_asked_of_every_request_on_loopback_too(url):
    bare, _, token = url.partition("?token=")
    for path in ("/", "/static/router.js", "/?token=", "/?token=wrong", "/?token=%C3%A9"):
        assert ask(bare, path).status == 401
    for method, path in map(str.split, server.ROUTES):
        assert ask(bare, path, body={} if method == "POST" else None).status == 401
    assert ask(bare, "/", headers={"Authorization": f"Bearer {token}"}).status == 200
    welcome = ask(bare, "/", {"token": token})
    assert (welcome.status, welcome.headers["Location"]) == (303, "/")
    cookie, *flags = welcome.headers["Set-Cookie"].split("; ")
    assert "HttpOnly" in flags
    assert ask(bare, "/", headers={"Cookie": cookie}).status == 200
    foreign = {"Cookie": cookie, "Origin": "http://example.test"}
    assert ask(bare, "/", headers=foreign).status == 403


def test_a_token_is_new_each_time_unless_the_environment_sets_it(tmp_path, monkeypatch):
    def token():
        with api.dashboard(tmp_path, port=0) as served:
            assert served.url.endswith(f"/?token={served.token}")
            return served.token

    assert token() != token()
    monkeypatch.setenv(TOKEN_VARIABLE, TOKEN)
    assert token() == TOKEN
    monkeypatch.setenv(TOKEN_VARIABLE, "short")
    with pytest.raises(api.InputError, match="16 to 256"):
        token()


def test_only_the_pages_own_files_are_served(url):
    assert ask(url, "/static/router.js").headers["Content-Type"].startswith("text/javascript")
    for path in ("/static/../server.py", "/static/%2e%2e/server.py", "/static/", "/static/boards"):
        assert ask(url, path).status == 404


@pytest.mark.parametrize("body", [{}, {"n": 10}, {"n": "x"}, {"n": True}, [], b"{", b"[" * 9999])
def test_bad_arguments_are_refused(url, body):
    assert ask(url, "/api/echo", body=body).status == 400


def test_work_is_bounded(url, gate):
    assert ask(url, "/api/echo", body={"n": " " * MAX_REQUEST_BYTES}).status == 413
    with ThreadPoolExecutor(MAX_PENDING + 1) as threads:
        asked = [threads.submit(ask, url, "/api/wait") for _ in range(MAX_PENDING + 1)]
        first = next(as_completed(asked)).result()
        gate.set()
    assert first.status == 503
    assert [one.result().status for one in asked].count(200) == MAX_PENDING
