"""Times the Python API's functions on small and large inputs, each beside the least it could cost.

Each is timed after a first call that loads the kernels, and in seconds of the processor.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

from ludogen.cluster import api

START = "abc../de.../f...A/...BC/..DEF w 1"
PLAYERS = ["simple", "random"]
match = partial(api.match, workers=0, seed=1)


def seconds(call: Callable[[], object], repeats: int = 1) -> float:
    started = time.process_time()
    for _ in range(repeats):
        call()
    return (time.process_time() - started) / repeats


def line(name: str, taken: float, basis: float, basis_name: str) -> str:
    return f"{name:34}{1000 * taken:10.2f} ms {taken / basis:8.1f} times {basis_name}"


def one_position(folder: Path, games: int) -> Iterator[str]:
    calls = {
        "Engine.move": partial(api.Engine("champion").move, START),
        "inputs": partial(api.inputs, START, 0),
        "evaluate": partial(api.evaluate, "champion", START, 1),
        "analyse": partial(api.analyse, "champion", START),
        "Engine": partial(api.Engine, "champion"),
        "match of two games": partial(match, ["champion", "random"], games=2),
    }
    times = {name: (call(), seconds(call, 20))[1] for name, call in calls.items()}
    for name, taken in times.items():
        yield line(name, taken, times["Engine.move"], "Engine.move")


def records(folder: Path, games: int) -> Iterator[str]:
    file = folder / "games.jsonl"

    def timings(count: int) -> dict[str, float]:
        file.unlink(missing_ok=True)
        calls: dict[str, Callable[[], object]] = {
            "match with record": partial(match, PLAYERS, games=count, record=file),
            "replay": lambda: sum(1 for _ in api.replay(file, positions=False)),
            "replay with positions": lambda: sum(1 for _ in api.replay(file)),
            "review of the first": partial(api.review, file),
            "review of the last": partial(api.review, file, number=count),
        }
        return {name: seconds(call) for name, call in calls.items()}

    timings(2)
    match(PLAYERS, games=2)
    played = seconds(partial(match, PLAYERS, games=games))
    for name, taken in timings(games).items():
        yield line(name, taken, played, f"playing {games:,} games")


def trees(folder: Path, games: int) -> Iterator[str]:
    api.Engine("mcts:simulations=1").move(START)
    for limit in ("time=0.01", "simulations=100000"):
        one, many = (
            seconds(partial(api.Engine(f"mcts:{limit},trees={count}").move, START), 3)
            for count in (1, 100_000)
        )
        yield line(f"{limit}, 100,000 trees", many, one, "one tree")


def first_use(folder: Path, games: int) -> Iterator[str]:
    """A command in a process of its own: with no compiled kernels, and then again."""
    command = [sys.executable, "-m", "ludogen.cluster", "match", "random", "search:depth=2"]
    variables = os.environ | {"LUDOGEN_CACHE_DIR": str(folder / "cache")}
    marks = [os.times()]
    for _ in range(2):
        subprocess.run([*command, "--workers=0"], env=variables, check=True, capture_output=True)
        marks.append(os.times())
    first, second = (late.children_user - early.children_user for early, late in pairwise(marks))
    yield line("the first match", first, second, "the second")


PARTS = {
    part.__name__.replace("_", "-"): part for part in (one_position, records, trees, first_use)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS)
    parser.add_argument("--games", type=int, default=10_000, help="how many a large file holds")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in asked.only or PARTS:
            for text in PARTS[name](Path(folder), asked.games):
                print(text, flush=True)


if __name__ == "__main__":
    main()
