"""A run has one digest, wherever and however it is played."""

import json
import sys
from pathlib import Path

import pytest
import tiny_runs
from live_actors import actors, assert_stayed_on_opencl, gpu_counts
from processes import json_of
from tiny_runs import TINY, evolve_through, local_digest, tiny

from ludogen.agents.evolution.registry import RECIPES
from ludogen.cluster import api

ON_THIS_PROCESSOR = """
import json, sys
from numba.core.registry import cpu_target
sys.path.append(sys.argv[1])
from tiny_runs import local_digest
processor = cpu_target.target_context.codegen().magic_tuple()[1:]
print(json.dumps({"processor": processor, "digest": local_digest(sys.argv[2], 3)}))
"""


def test_every_recipe_is_tested():
    assert TINY.keys() == RECIPES.keys()


def test_another_seed_gives_another_digest(each_recipe):
    first, again, other = (local_digest(each_recipe, 2, seed=seed) for seed in (1, 1, 2))
    assert first == again != other


def test_another_processor_type(each_recipe, shell):
    words = ("-c", ON_THIS_PROCESSOR, Path(tiny_runs.__file__).parent, each_recipe)
    answer = json_of(shell.run(*words, program=[sys.executable], NUMBA_CPU_NAME="generic"))
    assert answer == {"processor": ["generic", ""], "digest": local_digest(each_recipe, 3)}


@pytest.mark.parametrize("workers", [1, 2, 3])
def test_any_number_of_workers(shared_ray, each_recipe, workers, tmp_path):
    def count_actors():
        assert (len(actors("game-")), len(actors("gpu-"))) == (workers, 0)

    placement = {"workers": workers, "device": "cpu"}
    run = evolve_through(tmp_path, each_recipe, later=count_actors, seed=5, **placement)
    assert run.digest == local_digest(each_recipe, run.generation, seed=5)


def test_opencl(shared_ray, opencl, each_recipe, tmp_path):
    def check_gpu_worked():
        assert gpu_counts()["positions"] > 0

    notes, placement = [], {"workers": 2, "device": "opencl"}
    run = evolve_through(
        tmp_path, each_recipe, later=check_gpu_worked, on_note=notes.append, **placement
    )
    assert_stayed_on_opencl(notes)
    assert run.digest == local_digest(each_recipe, run.generation)


def test_stopped_and_resumed_is_like_straight(shared_ray, each_recipe, tmp_path):
    total = evolve_through(tmp_path / "paused", each_recipe, workers=1, device="cpu").generation + 3
    seen = []
    resumed = api.resume(
        tmp_path / "paused", generations=total, workers=1, on_generation=seen.append
    )
    straight = api.evolve(
        out=tmp_path / "straight", generations=total, workers=1, **tiny(each_recipe)
    )

    assert [report.generation for report in seen] == [total - 2, total - 1, total]
    assert resumed.state == straight.state == "finished"
    assert resumed.digest == straight.digest == local_digest(each_recipe, total)
    assert (resumed.games, resumed.strength) == (straight.games, straight.strength)
    champions = [json.loads(Path(run.champion).read_text()) for run in (resumed, straight)]
    assert champions[0] == champions[1]


def test_match_in_process_and_on_ray(shared_ray, tmp_path):
    def play(name, **arguments):
        played = api.match(["simple", "random"], games=200, record=tmp_path / name, **arguments)
        return played.digest, played.players, (tmp_path / name).read_bytes()

    here = play("here.jsonl")
    assert play("ray.jsonl", workers=2) == here
    assert play("other.jsonl", seed=1)[0] != here[0]
