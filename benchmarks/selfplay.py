"""What time and cores buy the selfplay recipe, and how many cores it can keep busy.

A run that is already in the folder is tested as it is.
"""

import argparse
import multiprocessing
import os
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from ludogen.agents.arena.play import Context
from ludogen.agents.evolution.population import Effort, Generation
from ludogen.agents.evolution.recipe import Recipe
from ludogen.agents.evolution.trainer.jobs import Planner
from ludogen.agents.evolution.trainer.learners import Learner
from ludogen.agents.evolution.trainer.recipe import SelfPlay
from ludogen.agents.learning.replay_buffer import ReplayBuffer, joined
from ludogen.agents.workers import LocalWorkers, Work
from ludogen.cluster import api
from ludogen.cluster.session.capacity import Capacity
from ludogen.cluster.settings.evolution import Request, metadata_of, new_recipe
from ludogen.cluster.store.evolutions import RunReader, RunWriter, create_run
from ludogen.cluster.store.folder import RunFolder
from ludogen.games import Array
from ludogen.games.registry import load_game

NODES = "nodes=1000"
UNMEASURED = {"strength.games": 0}
SHORT_RUN, FEWEST_GAMES = 40, 8
# The coordinator's processor time for handing out one job.
SECONDS_A_JOB = 0.0036
# What `spread` takes a cluster to be: 10 Gb/s links, an SSD, and nodes of 32 cores.
NETWORK_BYTES_A_SECOND, DISK_BYTES_A_SECOND, NODE_CORES = 1.25e9, 1e9, 32
THREADS_EFFICIENCY = 0.7
# Generations grow until then.
FULL_AGE = 235
# Earlier champions lose too many games to be rated well.
FIRST_SHOWN = 24


def curve(out: Path, game: str) -> Iterator[str]:
    """15 minutes on every core, and then its champions against each other."""
    run = out / "curve"
    if not run.exists():
        api.evolve(out=run, game=game, recipe="selfplay", minutes=15)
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


def scaling(out: Path, game: str, generations: int = SHORT_RUN, seeds: int = 3) -> Iterator[str]:
    """Runs that are sized for 32 cores, against those for 2, after as many generations."""
    for seed in range(seeds):
        name = f"{Path(game).stem}-{generations}-{seed}"
        same = {"generations": generations, "seed": seed}
        base, wide = (_run(out / f"{name}-{n}", game, same | {"cores": n}) for n in (2, 32))
        paths = (
            f"{_critical_path(wide, 32):.1f} s on 32 cores, {_critical_path(base, 2):.1f} s on 2"
        )
        yield f"{name}: {_lead(wide, base, game)}; critical paths of {paths}"


def long_scaling(out: Path, game: str) -> Iterator[str]:
    """The same for runs of the default length, by when the network begins to level off."""
    return scaling(out, game, SelfPlay.default_generations, seeds=1)


def threads(out: Path, game: str) -> Iterator[str]:
    """One learner's training on all the cores and on one, by the best of five times."""
    cores, (plan, learner) = Capacity.here().cores, _planned(_recipe(game, {}), FULL_AGE)
    training = plan.training([_played(plan, learner)[2]], 1)
    times = [[_timed(training, count) for count in (1, cores)] for _ in range(5)]
    on_one, on_all = map(min, zip(*times, strict=True))
    yield f"{game}: {on_one:.2f} s on one core, and {on_one / on_all:.2f} times as fast on {cores}"


def spread(out: Path, game: str) -> Iterator[str]:
    """Estimate the busy cores of a large cluster, from the processor time of each stage's parts."""
    # This compiles the kernels.
    small = _recipe(game, {"population.size": 1}).lightened().advance(None, LocalWorkers())
    for cores in (256, 1000):
        recipe = _recipe(game, {"cores": cores})
        plan, learner = _planned(recipe, FULL_AGE)
        examples, seconds, learner = _played(plan, learner)
        if plan.scale(learner.design).thinning > 1:
            # Only now is it known how many games a job needs.
            examples, seconds, learner = _played(plan, learner)
        scale, jobs = plan.scale(learner.design), plan.learners * plan.request(learner).jobs
        playing = plan.learners * seconds * scale.positions / len(examples)
        parts = [examples] * round(scale.positions / len(examples))
        young = replace(plan, age=0)
        trained, seconds = _first_job(young.training([learner], 1))
        batch = plan.optimiser(learner.design).batch
        training = seconds * scale.positions * scale.reuse / batch / trained.steps
        alone, stored = _storing(out, recipe, small, parts, learner.state, plan.learners)

        threads, job = scale.training_cores(cores / plan.learners), playing / jobs
        work, fetched = playing + plan.learners * training, recipe.window_bytes
        alone += 2 * stored / DISK_BYTES_A_SECOND
        # Each node gets every network. At worst, each learner trains where none of its buffer is.
        networks = plan.learners * learner.state.nbytes * (1 + cores / NODE_CORES / 6)
        # A core that finishes its job while the coordinator stores must wait for it.
        waiting = alone**2 / (2 * job) if alone < job else alone - job / 2
        lost = plan.learners * training * (1 / THREADS_EFFICIENCY - 1)
        own_buffer = fetched / plan.learners / NETWORK_BYTES_A_SECOND
        limits = {
            "the cores": (work + lost) / cores + waiting,
            "the coordinator": alone + SECONDS_A_JOB * jobs,
            "the head's network": max(fetched + networks, stored) / NETWORK_BYTES_A_SECOND,
            "training": alone + max(own_buffer, job / 2) + training / threads / THREADS_EFFICIENCY,
        }
        yield (
            f"{game}, {cores} cores: {work / max(limits.values()):.0f} busy.\n"
            f"  {plan.learners} learners of {scale.positions:,} positions, {scale.nodes} nodes, "
            f"1 in {scale.thinning} kept and {threads} threads.\n"
            f"  {jobs} jobs of {job:.1f} s, {stored / 1e6:.0f} MB stored in "
            f"{alone:.1f} s.\n  A round takes at least: {_shares(limits)}"
        )


def _planned(recipe: Any, age: int) -> tuple[Planner, Learner]:
    """Return the plan of a round once the population has narrowed, and its first learner."""
    population = recipe._population_after(None)
    plan = recipe._plan(population, LocalWorkers())
    return replace(plan, age=age, learners=recipe.settings.least_learners), population.learners[0]


def _played(plan: Planner, learner: Learner) -> tuple[Array, float, Learner]:
    """Play part of a job. Return its examples and time, and the learner after it."""
    request = plan.request(learner)
    games = max(FEWEST_GAMES, request.games // request.jobs // max(1, plan.settings.cores // 100))
    examples, seconds = _first_job(
        plan.playing([learner], [request._replace(games=games, jobs=1)], 1)
    )
    buffer = ReplayBuffer().extended(1, examples, 0, 10**9, plan.workers)
    length = max(1, len(examples) / games)
    return examples, seconds, replace(learner, buffer=buffer, positions_per_game=length)


def _first_job(stage: Work[Any]) -> tuple[Any, float]:
    """Return the result of a stage's first job, and its processor time."""
    started = time.process_time()
    return stage.job_for(range(1))(Context())[0], time.process_time() - started


def _timed(stage: Work[Any], cores: int) -> float:
    return float(stage.job_for(range(1))(Context(cores=cores))[1])


def _storing(
    out: Path, recipe: Recipe[Any], small: Generation, parts: list[Array], state: Array, count: int
) -> tuple[float, int]:
    """Return the processor time and the bytes for joining, sharing and storing a round.

    It is the time of a second round, which replaces the first in the store as in a run.
    """
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out) as folder:
        create_run(RunFolder(Path(folder)), metadata_of(recipe))
        with RunWriter(RunFolder(Path(folder))) as store:
            store.add_generation(small, 0)
            for number in (2, 3):
                started, keys = time.process_time(), range(-number * count, (1 - number) * count)
                # Ray copies what it shares.
                window = {key: LocalWorkers().share(joined(parts).copy()) for key in keys}
                memory = {**small.memory, "states": [state.copy() for _ in range(count)]}
                store.add_generation(
                    replace(small, number=number, window=window, memory=memory, rating=None), 0
                )
                seconds = time.process_time() - started
    return seconds, count * (state.nbytes + sum(part.nbytes for part in parts))


def bare_loop(out: Path, game: str) -> Iterator[str]:
    """The default run on Ray, and then the whole of the same run on each core, with no store."""
    cores, generations = len(os.sched_getaffinity(0)), SelfPlay.default_generations
    settings = UNMEASURED | {"generations": generations}
    folder = out / f"ray-{time.time():.0f}"
    on_ray = api.evolve(out=folder, game=game, recipe="selfplay", settings=settings).seconds
    with multiprocessing.get_context("spawn").Pool(cores) as pool:
        bare = (
            statistics.mean(pool.map(partial(_bare_seconds, game), [generations] * cores)) / cores
        )
    stages = sum((Counter(one.stages) for one in _efforts(folder)), Counter[str]())
    yield f"{on_ray:.1f} s on Ray and {bare:.1f} s bare: {bare / on_ray:.0%}; {_shares(stages)}"


def _recipe(game: str, settings: dict[str, Any]) -> Recipe[Any]:
    return new_recipe(Request(None, settings, game, {"recipe": "selfplay"}))[0]


def _bare_seconds(game: str, generations: int) -> float:
    recipe, generation = _recipe(game, {}), None
    recipe.lightened().advance(None, LocalWorkers())
    started = time.perf_counter()
    for _ in range(generations):
        generation = recipe.advance(generation, LocalWorkers())
    return time.perf_counter() - started


def _run(folder: Path, game: str, settings: dict[str, Any]) -> Path:
    if not folder.exists():
        api.evolve(out=folder, game=game, recipe="selfplay", settings=settings | UNMEASURED)
    return folder


def _efforts(folder: Path) -> list[Effort]:
    with RunReader(RunFolder(folder)) as run:
        return [*run.efforts_at(range(run.latest_report().generation + 1)).values()]


def _critical_path(folder: Path, cores: int) -> float:
    return sum(max(sum(each.stages.values()) / cores, each.longest) for each in _efforts(folder))


def _lead(run: Path, rival: Path, game: str) -> str:
    """Return the result of one run's champion against another's."""
    limit, games = ("", 100_000) if load_game(game).has_secrets else (f":{NODES}", 1000)
    result = api.match([f"{run}{limit}", f"{rival}{limit}"], game=game, games=games, seed=1)
    score = f"{result.players[0].score:.1%} ± {result.players[0].score_error:.1%}"
    return f"{score}, {result.elo:+.0f} ± {result.elo_error:.0f} Elo"


def _shares(stages: Any) -> str:
    return ", ".join(f"{name} {seconds:.1f} s" for name, seconds in stages.items())


PARTS = {
    part.__name__.replace("_", "-"): part
    for part in (curve, scaling, long_scaling, threads, spread, bare_loop)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS)
    parser.add_argument("--game", default="checkers")
    parser.add_argument("--out", type=Path, default=Path("runs/benchmarks/selfplay"))
    arguments = parser.parse_args()
    for name in arguments.only or PARTS:
        for line in PARTS[name](arguments.out, arguments.game):
            print(line, flush=True)


if __name__ == "__main__":
    main()
