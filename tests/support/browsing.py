"""Headless Chromium, and plain requests, for the dashboard's tests."""

import contextlib
import http.client
import json
from dataclasses import dataclass
from urllib.parse import parse_qs, urlencode, urlsplit

from playwright.sync_api import expect, sync_playwright
from processes import PATIENCE, wait_until

# Chromium would otherwise call its makers at every start.
_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
_MILLISECONDS = 1000 * PATIENCE // 5
PHONE = {"viewport": {"width": 390, "height": 720}, "has_touch": True, "is_mobile": True}
BROKEN_WORDS = """() => {
  const texts = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  const [broken, range] = [[], new Range()];
  while (texts.nextNode()) {
    for (const { 0: word, index } of texts.currentNode.data.matchAll(/[a-z]+/gi)) {
      range.setStart(texts.currentNode, index);
      range.setEnd(texts.currentNode, index + word.length);
      if (range.getClientRects().length > 1) broken.push(word);
    }
  }
  return broken;
}"""
"""A script that lists the words which the page breaks across lines."""


@contextlib.contextmanager
def open_browser(program, host="127.0.0.1"):
    """It can reach only `host`."""
    expect.set_options(timeout=_MILLISECONDS)
    with sync_playwright() as playwright:
        flags = [*_FLAGS, f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {host}"]
        yield playwright.chromium.launch(executable_path=program, args=flags)


@contextlib.contextmanager
def open_page(browser, **options):
    """A page that must end without a script's error or a breach of its security policy."""
    faults = []

    def note(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    with browser.new_context(**options) as context:
        context.set_default_timeout(_MILLISECONDS)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", note)
        yield page
    assert not faults, faults


def visit(page, url, view, **query):
    page.goto(f"{url}#/{view}?{urlencode(query, doseq=True)}")


def plotted(page, name, axis="y"):
    """The values of each line with this name, once there is one."""
    find = """([name, axis]) => {
      const all = [...document.querySelectorAll(".plot")].flatMap((plot) => plot.data ?? []);
      const lines = all.filter((line) => line.name === name).map((line) => line[axis]);
      return lines.length > 0 && lines;
    }"""
    return wait_until(lambda: page.evaluate(find, [name, axis]), f"{name} is plotted")


@dataclass(frozen=True)
class Answer:
    status: int
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


def ask(url, path, query=None, body=None, headers=None):
    """Send `path` as it is written, with any token in `url`: a GET, or a POST of `body`."""
    headers, method = dict(headers or {}), "GET" if body is None else "POST"
    for token in parse_qs(urlsplit(url).query).get("token", []):
        headers.setdefault("Authorization", f"Bearer {token}")
    if body is not None:
        headers.setdefault("Content-Type", "application/json")
        body = body if isinstance(body, bytes) else json.dumps(body)
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=PATIENCE)
    with contextlib.closing(connection):
        connection.request(method, f"{path}?{urlencode(query)}" if query else path, body, headers)
        response = connection.getresponse()
        return Answer(response.status, dict(response.headers), response.read())
