"""Starting a run from another's last generation."""

import shutil

import pytest
from local_runs import evolve, fork, resume

from ludogen.cluster import api
from ludogen.cluster.settings.evolution import Request, new_recipe
from ludogen.cluster.store.evolutions import RunReader
from ludogen.cluster.store.folder import RunFolder


@pytest.fixture(scope="module")
def parents(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parents")
    evolve(folder / "learn", "learn", generations=8, seed=3, patience=50)
    evolve(folder / "classic", "classic", {"population.benchmarks": ["random"]}, generations=2)
    return folder


def checkpoint(folder):
    with RunReader(RunFolder(folder)) as store:
        return store.latest_generation()


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("recipe", ["learn", "classic"])
def test_a_fork_resumes_without_its_parent_and_leaves_it_alone(parents, tmp_path, recipe):
    before = contents(parents / recipe)
    straight = fork(parents / recipe, tmp_path / "straight", generations=3)
    assert contents(parents / recipe) == before

    copy = shutil.copytree(parents / recipe, tmp_path / "copy")
    fork(copy, tmp_path / "paused", generations=1)
    shutil.rmtree(copy)
    assert resume(tmp_path / "paused", generations=3).digest == straight.digest
    assert [report.generation for report in api.history(straight.folder)] == [1, 2, 3]


def test_the_digest_depends_on_what_was_inherited(parents, tmp_path):
    older = shutil.copytree(parents / "classic", tmp_path / "older")
    resume(older, generations=3)
    first = fork(parents / "classic", tmp_path / "first", generations=1)
    assert fork(older, tmp_path / "second", generations=1).digest != first.digest


def test_learn_hands_on_its_schedule_and_settings_but_no_limits(parents, tmp_path):
    last = checkpoint(parents / "learn")
    run = fork(parents / "learn", tmp_path / "b", minutes=1e-9, settings={"population.size": 4})
    now = checkpoint(tmp_path / "b")
    assert (run.generation, run.generation_limit, run.patience) == (1, None, None)
    assert now.memory["age"] == last.memory["age"] * 9 // 8 > 0
    assert sum(each.age == 0 for each in api.population(run.folder)) == 4
    assert (now.genomes[last.champion] == last.genomes[last.champion]).all()
    assert "seed = 3\n" in api.stored_config(run.folder)
    assert api.population(run.folder, 0) == api.population(parents / "learn")


@pytest.mark.parametrize("benchmarks", [[], ["simple", *(f"random:name={n}" for n in range(8))]])
def test_the_benchmarks_may_change(parents, tmp_path, benchmarks):
    changes = {"population.benchmarks": benchmarks}
    fork(parents / "classic", tmp_path, generations=1, settings=changes)
    everyone, last = api.population(tmp_path), checkpoint(parents / "classic")
    assert {one.player for one in everyone if one.player} == set(benchmarks)
    assert len({one.id for one in everyone}) == 6 + len(benchmarks)
    genomes = checkpoint(tmp_path).genomes
    survivors = {genomes[one.id].tobytes() for one in everyone if one.age}
    assert survivors == {last.genomes[s.individual.id].tobytes() for s in last.ranking if s.kept}
    child = next(one for one in everyone if one.parents and not one.age)
    assert [one.id for one in api.lineage(tmp_path, child.id)] == [child.id, child.parents[0]]


def test_a_smaller_population_takes_the_best_survivors(parents, tmp_path):
    fork(parents / "classic", tmp_path, generations=1, settings={"population.size": 2})
    best = next(member.id for member in api.population(parents / "classic") if member.kept)
    networks = [member for member in api.population(tmp_path) if not member.player]
    champion = api.history(parents / "classic")[-1].champion
    assert {member.id for member in networks if member.age} == {best, champion}
    assert [list(member.parents) for member in networks if not member.age] == [[best]]


def test_a_live_run_can_be_forked(tmp_path):
    def fork_now(report):
        if report.generation == 2:
            fork(tmp_path / "live", tmp_path / "fork", generations=1)

    evolve(tmp_path / "live", generations=3, on_generation=fork_now)
    assert api.population(tmp_path / "fork", 0) == api.population(tmp_path / "live", 2)


@pytest.mark.parametrize(
    ("recipe", "change", "words"),
    [
        ("learn", {"game": "crusher"}, "game 'ewn', not crusher"),
        ("learn", {"recipe": "classic"}, "recipe learn, not classic"),
        ("classic", {"settings": {"network.inputs": "derived"}}, "network.inputs"),
        ("classic", {"settings": {"network.output": "policy"}}, "network.output"),
    ],
)
def test_a_misfit_is_named_before_anything_is_made(parents, tmp_path, recipe, change, words):
    with pytest.raises(api.InputError, match=words):
        fork(parents / recipe, tmp_path / "fork", **change)
    assert not (tmp_path / "fork").exists()


def test_a_fork_cannot_drop_a_second_layer(tmp_path):
    evolve(tmp_path / "parent", "learn", {"network.hidden": 128}, generations=1)
    with pytest.raises(api.InputError, match="second layer, which they cannot lose"):
        fork(tmp_path / "parent", tmp_path / "fork", settings={"network.second": 0})
    assert not (tmp_path / "fork").exists()


def test_a_fork_for_more_cores_gets_their_wider_population():
    def population_of_fork(given):
        parent = new_recipe(Request(None, given, None, {"recipe": "learn"}))[0]
        settings = parent.settings_for_fork(parent.settings.model_dump()) | {"cores": 256}
        return type(parent.settings)(**settings).resolved(parent.game).population

    assert population_of_fork({}).least == 8
    assert population_of_fork({"population.size": 3}).size == 3


@pytest.mark.parametrize(
    ("given", "nodes"), [({}, 10_000), ({"depth": 6}, None), ({"depth": 6, "nodes": 50}, 50)]
)
def test_a_new_depth_replaces_the_limit_of_nodes_that_a_run_stored(given, nodes):
    stored = {"network": {"depth": 3, "nodes": 10_000}}
    values, _ = Request(None, {"network": given}, None, {}).applied_to(stored)
    assert values["network"].get("nodes") == nodes
