"""The dashboard follows runs while they go on, here and on a cluster, and never disturbs them."""

import json
import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import local_runs
import pytest
from browsing import plotted
from lab import Lab
from lab.cluster import TOKEN
from playwright.sync_api import expect
from processes import PATIENCE, json_of, wait_until
from tiny_runs import ENDLESS, TINY, local_digest, tiny_flags

from ludogen.cluster import api
from ludogen.cluster.dashboard.cluster import ray_dashboard_link

VISITOR = Path(__file__).parents[1] / "support/dashboard_visitor.py"


def serve(shell, *words):
    process = shell.start("dashboard", "--json", *words)
    line = process.stdout.readline()
    assert line, process.stderr.read()
    return process, json.loads(line)


def metrics_of(head):
    """As Prometheus reads them, with the cluster's token."""
    (port,) = head.temp.glob("ray/session_2*/metrics_export_port*")
    url = f"http://{head.ip}:{int(port.read_text())}/metrics"
    read = """import sys, urllib.request as web
asked = web.Request(sys.argv[1], headers={"Authorization": f"Bearer {sys.argv[2]}"})
print(web.urlopen(asked).read().decode())"""
    scraped = head.run(read, url, (head.home / TOKEN).read_text(), program=(sys.executable, "-c"))
    assert scraped.returncode == 0, scraped.stderr
    return scraped.stdout


def test_a_live_run_is_followed_and_outlives_its_dashboard(page, shell):
    process, served = serve(shell, "--port", 0)
    page.goto(served["url"])
    expect(page.get_by_text("No runs yet")).to_be_visible()

    folder, permits = shell.folder / "run", threading.Semaphore(1)
    paced = {"generations": 8, "on_generation": lambda _: permits.acquire(timeout=PATIENCE)}
    with ThreadPoolExecutor(1) as thread:
        run = thread.submit(local_runs.evolve, folder, settings=TINY["classic"], **paced)
        try:
            expect(page.locator('[data-run="run"]')).to_contain_text("running2 of 8")
            page.get_by_role("link", name="run", exact=True).click()
            expect(page.locator("#generation")).to_have_text("2")
            permits.release(3)
            expect(page.locator("#generation")).to_have_text("5")
            expect(page.locator(".figures > div", has_text="Time left")).not_to_contain_text(
                "\u2013"
            )
            best = [report.best for report in api.history(folder)]
            wait_until(lambda: plotted(page, "best") == [best], "the curve has grown")
            assert plotted(page, "held out")[0]

            process.kill()
            expect(page.locator("#trouble")).to_contain_text("does not answer")
        finally:
            permits.release(8)
    assert run.result().digest == local_digest("classic", 8)

    _, restarted = serve(shell, "--port", served["port"])
    expect(page.locator("#trouble")).to_contain_text("needs its token")
    page.context.new_page().goto(restarted["url"])
    page.bring_to_front()
    expect(page.locator("h1 + .badge")).to_have_text("finished")
    expect(page.locator("#trouble")).to_be_hidden()


def test_it_attaches_by_address_from_outside_a_cluster(chromium, own_network, ip):
    """The run is on the head, the dashboard on a laptop, and the browser on a fourth machine."""
    with Lab() as lab:
        lab.start(workers=1)
        limits = ("--generations", ENDLESS, "--device", "cpu", *tiny_flags())
        started = lab.laptop.run("evolve", "--out", "far", "--detach", *limits)
        assert "ludogen dashboard far" in started.stdout, started.stderr
        _, served = serve(lab.laptop, "--address", lab.address, "--host", lab.laptop.ip)
        assert served["url"].endswith(f"?token={served['token']}")

        visitor = lab.add_machine("visitor")
        seen = json_of(visitor.run(chromium, served["url"], program=(sys.executable, VISITOR)))
        assert seen["status_without_token"] == 401
        assert 0 < seen["generations"][0] < seen["generations"][1]
        assert seen["champion"] == "ludogen-champion"
        assert seen["links"] == 520
        assert [lab.workers[0].name in row and "ready" in row for row in seen["nodes"]].count(
            True
        ) == 1
        assert not list(lab.laptop.folder.iterdir())

        gauge = re.compile(r'^ray_ludogen_node_workers{.*node="worker1.*run=".*far".*} 1', re.M)
        wait_until(lambda: gauge.search(metrics_of(lab.head)), "Prometheus could see the run")


@pytest.mark.parametrize(
    ("stored", "address", "url", "tunnel"),
    [
        ("http://head:8265", "ray://head:10001", "http://head:8265", None),
        ("http://127.0.0.1:8265", "auto", "http://127.0.0.1:8265", None),
        ("http://0.0.0.0:8265", "ray://head:10001", "http://head:8265", None),
        ("http://localhost:9", "ray://h:1", "http://localhost:9", "ssh -L 9:127.0.0.1:9 h"),
        ("javascript://a/%0aalert(1)", None, None, None),
        (None, None, None, None),
    ],
)
def test_the_link_to_rays_dashboard(stored, address, url, tunnel):
    assert ray_dashboard_link(stored, address) == (url and {"url": url, "tunnel": tunnel})
