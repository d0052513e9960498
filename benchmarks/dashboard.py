"""How long the dashboard takes to open a run of 100,000 generations, and to update it.

Needs Chromium. All but the first generation are made up, since real ones would take days.
"""

import argparse
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/support"))

from browsing import ask, open_browser, open_page
from dashboard_runs import long_run

from ludogen.cluster import api

TARGET = 2
SHORT, OPENINGS, UPDATES = 100, 5, 200
# The first paint after both charts are drawn.
_SHOWN = """() => new Promise((done) => {
  const look = () => requestAnimationFrame(
    document.querySelectorAll(".scatterlayer:has(.trace)").length === 2
      ? () => done(performance.now()) : look);
  look();
})"""


def seconds_to_open(browser: Any, url: str, folder: Path) -> float:
    """From asking for the page, with nothing in the browser's cache."""
    with open_page(browser) as page:
        page.goto(f"{url}#/run?{urlencode({'run': folder})}", wait_until="commit")
        return page.evaluate(_SHOWN) / 1000


def update(url: str, folder: Path, generations: int) -> tuple[float, int]:
    """The seconds and bytes of what the page asks each second, with one new generation."""
    started = time.perf_counter()
    answers = [
        ask(url, f"/api/{path}", {"run": folder, "first": generations - 1})
        for path in ("run", "curve")
    ]
    assert all(answer.status == 200 for answer in answers)
    return time.perf_counter() - started, sum(len(answer.body) for answer in answers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--generations", type=int, default=100_000)
    lengths = (parser.parse_args().generations, SHORT)
    with tempfile.TemporaryDirectory() as root:
        runs = {length: long_run(Path(root, f"{length:07}"), length) for length in lengths}
        with (
            api.dashboard(root, port=0) as served,
            open_browser(shutil.which("chromium")) as browser,
        ):
            url = served.url
            opened = [
                [seconds_to_open(browser, url, runs[n]) for n in runs] for _ in range(OPENINGS)
            ]
            updated = [[update(url, runs[n], n) for n in runs] for _ in range(UPDATES)]
    for index, length in enumerate(runs):
        openings = [seconds[index] for seconds in opened]
        seconds, size = map(statistics.median, zip(*(both[index] for both in updated), strict=True))
        print(
            f"{length:>7,} generations: opens in {statistics.median(openings):.2f} s "
            f"(slowest {max(openings):.2f}, target {TARGET}); "
            f"an update takes {1000 * seconds:.2f} ms and {size:.0f} bytes"
        )


if __name__ == "__main__":
    main()
