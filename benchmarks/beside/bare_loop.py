"""The default run on Ray, beside the same generations in plain processes with no store."""

import multiprocessing
import statistics
import tempfile
import time
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ludogen.agents.workers import LocalWorkers
from ludogen.cluster import api
from ludogen.cluster.settings.evolution import Request, new_recipe

GENERATIONS = 20


def on_ray(workers: int) -> float:
    """Games a second by the wall clock, from the first generation's end to the last one's."""
    marks = []
    with tempfile.TemporaryDirectory() as folder:
        api.evolve(
            out=Path(folder, "run"),
            generations=GENERATIONS,
            workers=workers,
            on_generation=lambda report: marks.append((report.games, time.perf_counter())),
        )
    return (marks[-1][0] - marks[0][0]) / (marks[-1][1] - marks[0][1])


def on_one_core(barrier: Any) -> float:
    recipe, workers = new_recipe(Request(None, {}, None, {}))[0], LocalWorkers()
    generation, games = recipe.advance(None, workers), 0
    barrier.wait()
    started = time.perf_counter()
    for _ in range(GENERATIONS - 1):
        generation = recipe.advance(generation, workers)
        games += generation.games
    return games / (time.perf_counter() - started)


def bare(workers: int) -> float:
    """Each core plays the whole run by itself, so that none ever waits for another."""
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, context.Pool(workers) as pool:
        return sum(pool.map(on_one_core, [manager.Barrier(workers)] * workers, chunksize=1))


def measure(options: Namespace) -> Iterator[str]:
    """The two take turns, since a shared machine's speed drifts from minute to minute."""
    ratios = []
    for _ in range(options.rounds):
        ours, plain = on_ray(options.workers), bare(options.workers)
        ratios.append(ours / plain)
        yield f"on Ray {ours:,.0f} games/s, bare {plain:,.0f}: {ours / plain:.0%}"
    median = statistics.median(ratios)
    yield f"median on {options.workers} cores: {median:.0%}"
