"""A run has one digest, wherever and however it is played."""

import contextlib
import random
import sys
from pathlib import Path

import pytest
import tiny_runs
from live_actors import actors, assert_stayed_on_opencl, gpu_counts
from local_runs import locally, resume
from processes import json_of
from ray import cloudpickle
from tiny_runs import ENDLESS, TINY, assert_like_straight, digest_on, local_digest, tiny

from ludogen.agents.arena.play import Context
from ludogen.agents.evolution.registry import LISTED_RECIPES
from ludogen.agents.workers import LocalWorkers
from ludogen.cluster import api
from ludogen.cluster.pool.pool import Pool
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.store.folder import RunFolder

ON_THIS_PROCESSOR = """
import json, sys
from numba.core.registry import cpu_target
sys.path.append(sys.argv[1])
from tiny_runs import TINY, local_digest
processor = cpu_target.target_context.codegen().magic_tuple()[1:]
print(json.dumps({"processor": processor, "digests": [local_digest(one, 3) for one in TINY]}))
"""
OTHER_GAMES = ["checkers", "crusher", "switch:players=3,rules=house"]
RUNS = [*((recipe, "ewn") for recipe in TINY), *(("classic", game) for game in OTHER_GAMES)]


def test_every_recipe_is_tested():
    assert TINY.keys() == LISTED_RECIPES.keys()


def test_another_seed_gives_another_digest(each_recipe):
    first, again, other = (local_digest(each_recipe, 2, seed=seed) for seed in (1, 1, 2))
    assert first == again != other


def test_another_processor_type(shell):
    words = ("-c", ON_THIS_PROCESSOR, Path(tiny_runs.__file__).parent)
    answer = json_of(shell.run(*words, program=[sys.executable], NUMBA_CPU_NAME="generic"))
    assert answer == {"processor": ["generic", ""], "digests": [local_digest(r, 3) for r in TINY]}


class Unruly(LocalWorkers):
    """As a cluster may, it cuts anywhere, and plays copies of jobs, out of turn and twice."""

    def __init__(self, size):
        super().__init__()
        self.size, self._random = size, random.Random(size)

    def map(self, work):
        parts, results = list(work.cuts or self._cut(work.units)), {}
        turns = [*range(len(parts)), *self._random.sample(range(len(parts)), len(parts) // 2)]
        self._random.shuffle(turns)
        for turn in turns:
            results[turn] = sent(sent(work.job_for(parts[turn]))(Context()))
        return (results[turn] for turn in range(len(parts)))

    def _cut(self, units):
        while units:
            size = self._random.choice([1, self._random.randint(1, len(units))])
            yield units[:size]
            units = units[size:]


def sent(value):
    return cloudpickle.loads(cloudpickle.dumps(value))


@pytest.mark.parametrize("workers", [1, 2, 3])
def test_any_number_of_workers_may_cut_shuffle_and_repeat_the_jobs(each_recipe, workers):
    expected = local_digest(each_recipe, 6, seed=5)
    assert digest_on(Unruly(workers), each_recipe, 6, seed=5) == expected


@pytest.fixture(scope="module")
def on_opencl(shared_ray, opencl):
    """Two game actors, a GPU actor, and their notes. Starting them costs more than a tiny run."""
    notes = []
    pool = Pool(Placement(workers=2, device="opencl"), lambda: None, notes.append)
    with contextlib.closing(pool):
        pool.wait_until_ready()
        yield pool, notes


@pytest.mark.parametrize(("recipe", "game"), RUNS)
def test_actors_on_opencl_give_the_digest_of_one_process(on_opencl, recipe, game):
    (pool, notes), generations = on_opencl, 5 if game == "ewn" else 2
    # First, or each actor would compile the same kernels.
    expected, before = local_digest(recipe, generations, game), gpu_counts()["positions"]
    assert digest_on(pool, recipe, generations, game) == expected
    assert (len(actors("game-")), len(actors("gpu-"))) == (2, 1)
    assert gpu_counts()["positions"] > before
    assert_stayed_on_opencl(notes)


def test_stopped_or_cut_off_and_resumed_is_like_straight(each_recipe, tmp_path):
    folder, seen = tmp_path / "paused", []

    def stop(report):
        if report.generation == 2:
            RunFolder(folder).ask_to_stop()

    def cut_off(report):
        if report.generation == 4:
            raise KeyboardInterrupt

    endless = {"generations": ENDLESS, "on_generation": stop, **tiny(each_recipe)}
    stopped = locally(api.evolve, out=folder, **endless)
    assert (stopped.state, stopped.generation) == ("stopped", 2)
    with pytest.raises(KeyboardInterrupt):
        resume(folder, on_generation=cut_off)
    resumed = resume(folder, generations=7, on_generation=seen.append)

    assert [report.generation for report in seen] == [5, 6, 7]
    assert_like_straight(resumed, each_recipe, tmp_path / "straight")
