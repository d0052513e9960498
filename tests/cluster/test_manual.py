"""The manual's links lead somewhere, and the source files that it names exist."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PACKAGES = ("games", "agents", "cluster")
FOLDERS = (*PACKAGES, ".ci", "benchmarks", "champions", "deploy", "docs", "examples", "tests")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def prose_of(page):
    return re.sub(r"(?ms)^```.*?^```$", "", page.read_text(encoding="utf-8"))


def anchors_of(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.+)$", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links_of(page):
    return re.findall(r"\]\((?![a-z]+:)([^)]+)\)", prose_of(page))


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


def paths_of(page):
    """Those in backticks from the root, and the entries of a table headed "in `FOLDER/`"."""
    prose = prose_of(page)
    for code in re.findall(r"`([^`]+)`", prose):
        yield from (word for word in code.split() if re.match(rf"({'|'.join(FOLDERS)})/", word))
    for folder, rows in re.findall(r"(?m)^\| in `(\S+/)` .*\n((?:\|.*\n)+)", prose):
        for row in rows.splitlines():
            yield from (folder + name for name in re.findall(r"`([^`]+)`", row.split("|")[1]))


@each_page
def test_links_resolve(page):
    assert [link for link in links_of(page) if not resolves(page, link)] == []


@each_page
def test_source_paths_exist(page):
    assert [path for path in paths_of(page) if not (ROOT / path).exists()] == []


def test_the_readme_lists_every_page():
    readme, *others = PAGES
    assert set(others) - {ROOT / link.partition("#")[0] for link in links_of(readme)} == set()
