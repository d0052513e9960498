"""`evolve --brain`: a brain that a run's networks consult and its games feed."""

import shutil
from unittest import mock

import local_runs
import pytest
from in_process import answer, refusal
from tiny_runs import TINY

from ludogen.agents.brain.files import read_brain
from ludogen.cluster import api
from ludogen.games.core.errors import InputError, LudogenError

# Small enough to be forgetting, and with a margin that lets the brain have its way.
BRAIN = {"brain.max_boards": 2048, "brain.margin": 20_000}

# selfplay keeps no brain.
with_each_recipe = pytest.mark.parametrize("recipe", [one for one in TINY if one != "selfplay"])


def evolve(folder, recipe="classic", settings=None, generations=3, **arguments):
    settings = BRAIN | (settings or {})
    return local_runs.evolve(
        folder, recipe, settings, brain=True, generations=generations, **arguments
    )


def scores(folder):
    reports = api.history(folder)
    return [[one.score for one in api.population(folder, r.generation)] for r in reports]


@with_each_recipe
def test_every_game_feeds_it(tmp_path, recipe):
    run = evolve(tmp_path / "with", recipe, {"brain.max_boards": 10**6})
    plain = local_runs.evolve(tmp_path / "without", recipe, generations=3)
    brain = api.show_brain(run.folder)
    assert (brain.games, brain.rounds) == (run.games, 3)
    assert brain.boards > 5 * run.games
    assert run.digest != plain.digest
    assert "There is no brain in" in refusal("brain", "show", plain.folder)


def test_it_changes_play_only_once_it_knows_something(tmp_path):
    small = {"brain.max_boards": 10**6, "brain.margin": 0, "evaluation.games": 40}
    arguments = {"game": "crusher:size=2"}
    evolve(tmp_path / "with", settings=small | {"brain.weight": 1000}, **arguments)
    local_runs.evolve(
        tmp_path / "without", settings={"evaluation.games": 40}, generations=3, **arguments
    )
    informed, plain = scores(tmp_path / "with"), scores(tmp_path / "without")
    assert informed[0] == plain[0]
    assert informed[1] != plain[1]


@with_each_recipe
def test_it_resumes_with_other_shards_and_measuring_feeds_nothing(tmp_path, recipe):
    whole = evolve(tmp_path / "whole", recipe, {"strength.share": 1}, shards=1)
    evolve(tmp_path / "parts", recipe, {"strength.share": 0}, generations=1, shards=3)
    parts = local_runs.resume(tmp_path / "parts", generations=3, shards=5)
    assert (parts.digest, parts.strength) == (whole.digest, whole.strength)
    assert api.show_brain(parts.folder) == api.show_brain(whole.folder)
    assert api.show_brain(whole.folder).boards <= 2048
    assert "brain.margin from" in refusal("resume", parts.folder, "--set", "brain.margin=1")


def test_a_generation_and_its_round_are_stored_together_or_not_at_all(tmp_path):
    first = evolve(tmp_path / "a", generations=1)
    full_disk = mock.patch("ludogen.agents.brain.journal.add_round", side_effect=LudogenError)
    with full_disk, pytest.raises(LudogenError):
        local_runs.resume(tmp_path / "a", generations=3)
    assert (api.status(tmp_path / "a").digest, api.show_brain(tmp_path / "a").rounds) == (
        first.digest,
        1,
    )
    assert local_runs.resume(tmp_path / "a").digest == evolve(tmp_path / "b").digest


def test_a_fork_takes_over_the_brain_unless_told_not_to(tmp_path):
    parent = evolve(tmp_path / "parent", generations=1)
    child = local_runs.fork(parent.folder, tmp_path / "child", generations=1)
    assert api.show_brain(child.folder).games == parent.games + child.games
    bare = local_runs.fork(parent.folder, tmp_path / "bare", generations=1, brain=False)
    assert "There is no brain in" in refusal("brain", "show", bare.folder)


def test_a_champion_is_exported_with_its_brain(tmp_path):
    run = evolve(tmp_path / "run", settings={"brain.weight": 1000}, game="crusher:size=2")
    file, brain = tmp_path / "out" / "best.json", tmp_path / "out" / "best.brain"

    def played(player):
        return api.match([str(player), "random"], games=200).digest

    assert answer("export", run.folder, "--champion", file) == {
        "champion": str(file),
        "brain": str(brain),
    }
    assert read_brain(brain).summary.digest == api.show_brain(run.folder).digest
    in_place = played(run.folder)
    assert played(run.champion) == in_place
    file.rename(file.with_name("moved.json"))
    assert "best.brain exists already" in refusal("export", run.folder, "--champion", file)
    assert "second file" in refusal("export", run.folder, "--champion", tmp_path / "x.brain")
    assert not file.exists()

    shutil.rmtree(run.folder)
    moved = file.with_name("moved.json")
    assert "needs its brain" in refusal("match", moved, "random")
    assert played(f"{moved}:brain={brain}") == in_place != played(f"{moved}:brain=none")
    assert played(moved.rename(file)) == in_place


def test_a_hall_of_fame_plays_with_its_runs_brain(tmp_path):
    run = evolve(tmp_path / "run", "learn", generations=1)
    table = api.tournament([f"hall:path={run.folder}", "random"], games=200, out=tmp_path / "t")
    assert table.players[0].wins + table.players[1].wins == 200
    alone = api.match([run.folder, "random"], games=200)
    assert {p.wins for p in table.players} == {p.wins for p in alone.players}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"game": "switch"}, "switch has hidden information"),
        ({"settings": {"network.output": "policy", "brain.weight": 1}}, "weight must be 0"),
        ({"settings": {"brain.max_boards": 10**12}}, "max_boards should be less"),
        ({"shards": 300}, "shards should be less"),
    ],
)
def test_bad_input_makes_no_run(tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        evolve(tmp_path / "run", **arguments)
    assert not (tmp_path / "run").exists()


def test_the_command_takes_the_flag():
    assert "hidden information" in refusal("evolve", "--game", "switch", "--brain", "--shards", 2)


def test_on_ray_it_has_the_digest_of_one_process(tmp_path, shared_ray):
    alone = evolve(tmp_path / "alone", "learn", shards=1)
    stored = tmp_path / "alone.toml"
    stored.write_text(api.stored_config(alone.folder))
    spread = api.evolve(stored, out=tmp_path / "ray", device="cpu", workers=2)
    assert (spread.digest, spread.strength) == (alone.digest, alone.strength)
