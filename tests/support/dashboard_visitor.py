"""CHROMIUM URL: visits a dashboard's one live run, and prints what it saw."""

import json
import sys
from urllib.parse import urlsplit

from browsing import open_browser, open_page
from playwright.sync_api import expect


def visit(page, url):
    seen = {"status_without_token": page.goto(url.partition("?")[0]).status}
    page.goto(url)
    page.locator("td.name a").click()
    generation = page.locator("#generation")
    expect(generation).not_to_have_text("0")
    first = generation.inner_text()
    expect(generation).not_to_have_text(first)
    seen["generations"] = [int(text.replace(",", "")) for text in (first, generation.inner_text())]

    download = page.get_by_text("Download champion").get_attribute("href")
    seen["champion"] = page.evaluate("href => fetch(href).then(r => r.json())", download)["format"]
    page.get_by_role("link", name="Network").click()
    page.locator("output").wait_for()
    seen["links"] = page.locator("g.link").count()

    page.get_by_role("link", name="Cluster").click()
    nodes = page.locator(".card", has_text="Batch size").locator("tbody tr")
    nodes.first.wait_for()
    return seen | {"nodes": nodes.all_inner_texts()}


if __name__ == "__main__":
    program, url = sys.argv[1:]
    with open_browser(program, urlsplit(url).hostname) as browser, open_page(browser) as page:
        print(json.dumps(visit(page, url)))
