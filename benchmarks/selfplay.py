"""What time, cores and selection buy the selfplay recipe in checkers.

A run that is already in the folder is tested as it is.
"""

import argparse
import multiprocessing
import os
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from ludogen.agents.evolution.population import Effort
from ludogen.agents.evolution.recipe import Recipe
from ludogen.agents.evolution.trainer.recipe import SelfPlay
from ludogen.agents.workers import LocalWorkers, R, Work
from ludogen.cluster import api
from ludogen.cluster.settings.evolution import Request, metadata_of, new_recipe
from ludogen.cluster.store.evolutions import RunReader, RunWriter, create_run
from ludogen.cluster.store.folder import RunFolder

GAME, NODES = "checkers", "nodes=1000"
UNMEASURED = {"strength.games": 0}
# Short runs, so that one core can play 16 times as much.
SMALL_SELFPLAY = {"recipe": "selfplay", "generations": 40}
# The coordinator's processor time for handing out one job.
SECONDS_A_JOB = 0.0036
# Generations grow until then.
FULL_AGE = 235
# Earlier champions lose too many games to be rated well.
FIRST_SHOWN = 24


def curve(out: Path) -> Iterator[str]:
    """15 minutes on every core, and then its champions against each other."""
    run = out / "curve"
    if not run.exists():
        api.evolve(out=run, game=GAME, recipe="selfplay", minutes=15)
    rating = api.rate(run, play=NODES, anchor=f"champion:{NODES}", games=100, seed=1)
    points = [one for one in rating.points if one.generation >= FIRST_SHOWN]
    for point in points:
        elo = f"{point.elo:+.0f} ± {point.elo_error:.0f} Elo"
        yield f"generation {point.generation}, {point.games:,} games: {elo}"
    draw([(one.games, one.elo, one.elo_error) for one in points], out / "selfplay.png")
    yield rating.verdict


def draw(points: list[tuple[int, float, float]], file: Path) -> None:
    figure = Figure(figsize=(7, 3.4), dpi=110, layout="constrained")
    axes = figure.subplots()
    axes.errorbar(*zip(*points, strict=True), marker="o", ms=3, capsize=2)
    axes.set(
        xscale="log", xlabel="games of checkers played", ylabel="Elo over the shipped champion"
    )
    axes.grid(alpha=0.3)
    figure.savefig(file)


def scaling(out: Path) -> Iterator[str]:
    """Runs with 16 times the work in a generation, against those of the default size."""
    pairs = {
        f"selfplay-{seed}": [SMALL_SELFPLAY | {"cores": cores, "seed": seed} for cores in (2, 32)]
        for seed in range(3)
    }
    for name, pair in pairs.items():
        base, wide = (_run(out / f"{name}-{at}", settings) for at, settings in enumerate(pair))
        times = f"{wide.seconds:.0f} and {base.seconds:.0f} s on one core"
        yield f"{name}, {times}: {_lead([wide], [base], 1000)}"
    for name in pairs:
        base, wide = _critical_path(out / f"{name}-0", 2), _critical_path(out / f"{name}-1", 32)
        yield f"{name}, critical paths: {wide:.1f} s on 32 cores, and {base:.1f} s on 2"


def long_scaling(out: Path) -> Iterator[str]:
    """The same for runs of the default length, by when the network begins to level off."""
    base, wide = (_run(out / f"long-{n}", {"recipe": "selfplay", "cores": n}) for n in (2, 32))
    yield f"{wide.generation} generations: {_lead([wide], [base], 3000)}"


def selection(out: Path) -> Iterator[str]:
    """Three seeds of each, for the same time on one core."""
    same = {"recipe": "selfplay", "play.positions": 10_000, "cores": 16, "minutes": 1}
    ways = {
        "selection": {"population.size": 4},
        "random selection": {"population.size": 4, "selection.by": "chance"},
        "one learner": {"population.size": 1},
    }
    runs = {
        name: [_run(out / f"{name}-{seed}", same | way | {"seed": seed}) for seed in range(3)]
        for name, way in ways.items()
    }
    for name in ("random selection", "one learner"):
        yield f"selection against {name}: {_lead(runs['selection'], runs[name], 400)}"


def spread(out: Path) -> Iterator[str]:
    """The stages of a full generation for 256 cores, from one job of each."""
    recipe, folder = _recipe({"cores": 256}), RunFolder(out / f"spread-{time.time():.0f}")
    folder.path.mkdir(parents=True)
    create_run(folder, metadata_of(recipe))
    generation = recipe.advance(None, _Sampling())
    with RunWriter(folder) as store:
        store.add_generation(generation, 0)
        generation = replace(generation, memory={**generation.memory, "age": FULL_AGE})
        for _ in range(3):
            workers, started = _Sampling(), time.perf_counter()
            generation = recipe.advance(generation, workers)
            store.add_generation(generation, 0)
            alone = time.perf_counter() - started - workers.seconds
    assert generation.effort
    stages, serial = generation.effort.stages, alone + SECONDS_A_JOB * workers.jobs
    work, longest = sum(stages.values()), generation.effort.longest
    # Cores that finish while the coordinator breeds and stores wait for it.
    lasts = max(work / 256 + alone**2 / (2 * work / workers.jobs), serial, longest + alone)
    yield f"{workers.jobs} jobs, the longest {longest:.1f} s; in all {_shares(stages)}"
    yield f"the coordinator: {serial:.2f} s, {serial / work:.2%} of that; {alone:.2f} s at once"
    yield f"so a generation lasts {lasts:.1f} s, and keeps {work / lasts:.0f} of 256 cores busy"


def bare_loop(out: Path) -> Iterator[str]:
    """The default run on Ray, and then the whole of the same run on each core, with no store."""
    cores, generations = len(os.sched_getaffinity(0)), SelfPlay.default_generations
    settings = UNMEASURED | {"generations": generations}
    folder = out / f"ray-{time.time():.0f}"
    on_ray = api.evolve(out=folder, game=GAME, recipe="selfplay", settings=settings).seconds
    with multiprocessing.get_context("spawn").Pool(cores) as pool:
        bare = statistics.mean(pool.map(_bare_seconds, [generations] * cores)) / cores
    stages = sum((Counter(one.stages) for one in _efforts(folder)), Counter[str]())
    yield f"{on_ray:.1f} s on Ray and {bare:.1f} s bare: {bare / on_ray:.0%}; {_shares(stages)}"


class _Sampling(LocalWorkers):
    """Runs a stage's first job, and lets its result and its time stand for the others'."""

    seconds, jobs = 0.0, 0

    def map(self, work: Work[R]) -> Iterator[R]:
        started = time.perf_counter()
        result = next(super().map(work))
        self.seconds += time.perf_counter() - started
        self.jobs += len(work.units)
        return iter([result] * len(work.units))


def _recipe(settings: dict[str, Any]) -> Recipe[Any]:
    return new_recipe(Request(None, settings, GAME, {"recipe": "selfplay"}))[0]


def _bare_seconds(generations: int) -> float:
    recipe, generation = _recipe({}), None
    recipe.lightened().advance(None, LocalWorkers())
    started = time.perf_counter()
    for _ in range(generations):
        generation = recipe.advance(generation, LocalWorkers())
    return time.perf_counter() - started


def _run(folder: Path, settings: dict[str, Any]) -> Any:
    if not folder.exists():
        api.evolve(out=folder, game=GAME, settings=settings | UNMEASURED, workers=0, device="cpu")
    return api.status(folder)


def _efforts(folder: Path) -> list[Effort]:
    with RunReader(RunFolder(folder)) as run:
        return [*run.efforts_at(range(run.latest_report().generation + 1)).values()]


def _critical_path(folder: Path, cores: int) -> float:
    return sum(max(sum(one.stages.values()) / cores, one.longest) for one in _efforts(folder))


def _lead(runs: list[Any], rivals: list[Any], games: int) -> str:
    """Of each run's champion over its rival's."""
    tables = ([f"{run.folder}:{NODES}" for run in pair] for pair in zip(runs, rivals, strict=True))
    played = (api.match(table, games=games, seed=1, workers=0) for table in tables)
    return ", ".join(f"{one.elo:+.0f} ± {one.elo_error:.0f}" for one in played) + " Elo"


def _shares(stages: Any) -> str:
    return ", ".join(f"{name} {seconds:.1f} s" for name, seconds in stages.items())


PARTS = {
    part.__name__.replace("_", "-"): part
    for part in (curve, scaling, long_scaling, selection, spread, bare_loop)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS)
    parser.add_argument("--out", type=Path, default=Path("runs/benchmarks/selfplay"))
    arguments = parser.parse_args()
    for name in arguments.only or PARTS:
        for line in PARTS[name](arguments.out):
            print(line, flush=True)


if __name__ == "__main__":
    main()
