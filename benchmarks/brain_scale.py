"""A brain's memory, and the time of a round, at 100,000 boards and at 10 million.

The brains start with made-up boards, which no game reaches, so both sizes play the same games.
"""

import argparse
import contextlib
import sqlite3
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import psutil

from ludogen.agents.brain import files, journal
from ludogen.agents.brain.content import Brain
from ludogen.agents.brain.experience import Experience
from ludogen.agents.brain.layers import Layer, summed
from ludogen.agents.brain.sharded import ShardedBrain
from ludogen.agents.workers import LocalWorkers
from ludogen.cluster import api
from ludogen.cluster.store.figures import read_figures
from ludogen.cluster.store.folder import RunFolder
from ludogen.games.registry import load_game
from ludogen.games.rng import draw_many

SMALL = 100_000
# By the games in a round, how many rounds are played. The first fifth of them are not timed.
ROUNDS = {100: 30, 1: 400}
ROLES = {"Coordinator": "coordinator", "Server": "shards", "GameActor": "game actors"}


def made_up(key: int, boards: int) -> Experience:
    changes = summed(Layer(draw_many(key, np.arange(boards)), np.ones(boards, np.int32)))
    return Experience(changes, np.array([1, 0, 0]), np.array([key]))


def brain_of(boards: int) -> Brain:
    return Brain.new(load_game("crusher")).after(made_up(0, boards))


def private_memory() -> Counter[str]:
    """By role, what Ray's processes hold apart from shared memory and files."""
    held: Counter[str] = Counter()
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            title, memory = " ".join(process.cmdline()), process.memory_info()
            for actor, role in ROLES.items():
                held[role] += (memory.rss - memory.shared) * title.startswith(f"ray::{actor}")
    return held


def on_ray(start: Path, folder: Path, round_games: int, rounds: int) -> tuple[float, Counter[str]]:
    """The seconds of a round of real games, and the bytes that were held."""
    games, marks, held = round_games * rounds, {}, Counter[str]()

    def note(played: int, limit: int) -> None:
        nonlocal held
        if played > games // 5 and played not in marks:
            marks[played] = time.perf_counter()
            held = held or private_memory()

    api.train_brain(
        folder, from_brain=start, games=games, round_games=round_games, on_progress=note
    )
    shards = read_figures(RunFolder(folder)).services.values()
    held["shared memory"] = sum(shard["bytes"] for shard in shards)
    held["disk"] = sum(file.stat().st_size for file in folder.iterdir())
    first, last = min(marks), max(marks)
    return (marks[last] - marks[first]) * round_games / (last - first), held


def when_full(boards: int, rounds: int, database: Path) -> tuple[float, float, float]:
    """Rounds of 10,000 new boards and no games, in one process, at a cap of `boards`.

    Enough of them take in every kind of forgetting, merging and rewriting. Returns the mean and the
    longest seconds, and the most bytes a board.
    """
    start = brain_of(boards).capped(boards)
    brain, seconds, most = ShardedBrain(start, LocalWorkers()), [], 0.0
    with contextlib.closing(sqlite3.connect(database)) as connection:
        journal.start_journal(connection, start)
        for number in range(1, rounds + 1):
            experience, started = made_up(number, 10_000), time.perf_counter()
            with connection:
                journal.add_round(connection, brain.learn([experience]))
            seconds.append(time.perf_counter() - started)
            layers = brain.snapshot().lookup().layers
            most = max(most, sum(layer.nbytes for layer in layers) / brain.summary.boards)
    return float(np.mean(seconds)), max(seconds), most


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--boards", type=int, default=10_000_000)
    large = parser.parse_args().boards
    with tempfile.TemporaryDirectory() as temp:
        starts = {size: Path(temp, f"{size}.brain") for size in (SMALL, large)}
        for size, path in starts.items():
            path.write_bytes(files.to_bytes(brain_of(size)))
        for games, rounds in ROUNDS.items():
            (quick, little), (slow, much) = (
                on_ray(path, Path(temp, f"{size}-{games}"), games, rounds)
                for size, path in starts.items()
            )
            print(
                f"a round of {games}: {1000 * quick:.1f} ms at {SMALL:,} boards, "
                f"{1000 * slow:.1f} ms at {large:,}: {slow / quick:.2f}x (target: 2x at most)"
            )
            each = (f"{role} {(much[role] - little[role]) / (large - SMALL):.1f}" for role in much)
            print(f"  bytes a board (target: 32 a copy): {', '.join(each)}", flush=True)
        for size in starts:
            mean, longest, most = when_full(size, large // 15_000, Path(temp, f"{size}.sqlite"))
            print(
                f"updates alone, full at {size:,}: {1000 * mean:.1f} ms a round, "
                f"{1000 * longest:.0f} ms at most; up to {most:.1f} bytes a board"
            )


if __name__ == "__main__":
    main()
