"""A run that cannot fit in memory or on the disk is refused before it starts."""

import shutil
import tomllib

import pytest
from local_runs import evolve, resume
from tiny_runs import TINY

from ludogen.agents.workers import LocalWorkers
from ludogen.cluster import api
from ludogen.cluster.api import evolution
from ludogen.cluster.experiments.evolution import EvolutionExperiment
from ludogen.cluster.session.capacity import Capacity
from ludogen.cluster.settings.evolution import Request, new_recipe
from ludogen.cluster.store.codec import pack

GB = 10**9
FOUND = "This run is sized for the cores that it found, as if you had given {}."


@pytest.fixture
def machine(monkeypatch):
    def have(memory=64 * GB, disk=1000 * GB, cores=2):
        usage = shutil.disk_usage("/")._replace(free=disk)
        monkeypatch.setattr(Capacity, "here", lambda: Capacity(cores, memory))
        monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)

    return have


@pytest.fixture
def started(tmp_path, monkeypatch):
    """Stores a run but plays none of it, and returns its stored settings and the notes."""

    def start(**arguments):
        notes = []
        api.evolve(out=tmp_path / "run", on_note=notes.append, **arguments)
        return tomllib.loads(api.stored_config(tmp_path / "run")), notes

    monkeypatch.setattr(evolution, "prepare", lambda experiment, placement, notify: placement)
    monkeypatch.setattr(
        evolution, "_drive_evolution", lambda host, folder, recipe, where, begin, *_: begin(folder)
    )
    return start


def test_a_huge_population_is_refused(tmp_path, machine):
    machine()
    huge = {"population.size": 100_000, "network.shapes": [{"hidden": [1000]}]}
    with pytest.raises(api.InputError, match=r"of memory, and there is 64\.0 GB.* takes 31\.0 GB"):
        evolve(tmp_path / "run", "classic", huge)
    assert not (tmp_path / "run").exists()


def test_each_arm_of_a_study_is_checked(tmp_path, machine):
    machine()
    wide, sizes = {"network.shapes": [{"hidden": [1000]}]}, {"population.size": [10, 100_000]}
    with pytest.raises(api.InputError, match=r"In arm 2: .* of memory"):
        api.study(recipe="classic", settings=wide, vary=sizes, games=1, out=tmp_path / "study")
    assert not (tmp_path / "study").exists()


@pytest.mark.parametrize("lacking", ["memory", "disk"])
def test_a_window_counts_too(tmp_path, machine, lacking):
    machine(**{lacking: 4 * GB})
    with pytest.raises(api.InputError, match=rf"5\.\d GB of {lacking}.* Lower window\.megabytes"):
        api.evolve(recipe="selfplay", settings={"window.megabytes": 5000}, out=tmp_path / "a/b")


def test_a_window_must_fit_the_object_store_too(tmp_path, machine):
    machine(memory=4 << 30, cores=16)
    with pytest.raises(
        api.InputError, match=r"2\.0 GB, and Ray's object store .* room for 1\.1 GB"
    ):
        api.evolve(recipe="selfplay", settings={"window.megabytes": 2000}, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("given", "cores"),
    [
        ({"minutes": 1}, 12),
        ({"minutes": 1, "workers": 3}, 3),
        ({"minutes": 1, "cores": 5}, 5),
        ({"minutes": 1, "settings": {"cores": 2}}, 2),
        ({"minutes": 1, "generations": 9}, 2),
        ({"games": 1000}, 2),
        ({}, 2),
    ],
)
def test_only_a_run_that_the_clock_alone_limits_takes_the_cores_that_it_finds(
    tmp_path, machine, started, given, cores
):
    machine(memory=4 << 30, cores=16)
    settings, notes = started(recipe="learn", **given)
    assert settings["cores"] == cores
    assert notes == [FOUND.format(f"--cores {cores}")] * (cores in (3, 12))


def test_a_run_that_finds_many_cores_and_little_memory_gets_a_window_that_fits(machine, started):
    machine(memory=6 << 30, cores=20)
    settings, notes = started(recipe="selfplay", minutes=1)
    assert (settings["cores"], settings["window"]["megabytes"]) == (20, 1677)
    assert notes == [FOUND.format("--cores 20 --set window.megabytes=1677")]


def test_a_run_tells_its_pool_what_a_late_nodes_store_must_hold(tmp_path):
    recipe = new_recipe(Request(None, {"window.megabytes": 7}, None, {}))[0]
    assert EvolutionExperiment(recipe, tmp_path).buffer_bytes() == 7_000_000


def test_a_disk_that_a_window_and_its_log_would_fill_is_refused(tmp_path, machine):
    only_games = {"population.size": 1, "learning.reuse": 0.001, "selection.share": 0.001}
    settings = TINY["selfplay"] | only_games | {"window.megabytes": 5, "play.positions": 1_000_000}
    first, sizes = tmp_path / "first", []

    def measure(report):
        sizes.append(sum(file.stat().st_size for file in first.glob("run.sqlite*")))

    evolve(first, "selfplay", settings, generations=4, on_generation=measure)
    assert max(sizes) > 5e6
    machine(disk=max(sizes))
    with pytest.raises(api.InputError, match=r"of disk.* log of its changes"):
        evolve(tmp_path / "second", "selfplay", settings, generations=4)


def test_a_resume_is_checked_but_counts_the_disk_that_the_run_has(tmp_path, machine):
    evolve(tmp_path, generations=1)
    machine(memory=1000)
    with pytest.raises(api.InputError, match=r"of memory.* Make room"):
        resume(tmp_path, generations=2)
    machine(disk=0)
    assert resume(tmp_path, generations=2).generation == 2


def test_a_recipe_knows_about_what_its_generations_hold(each_recipe):
    settings = TINY[each_recipe] | {"population.size": 16}
    if each_recipe in ("learn", "selfplay"):
        # The estimate allows for networks that grow as wide as they may.
        settings["network.hidden"] = 128
    recipe = new_recipe(Request(None, settings, None, {"recipe": each_recipe}))[0]
    generation = recipe.advance(None, LocalWorkers())
    held = len(pack([[*generation.genomes.values()], generation.memory]))
    assert 0.9 * held < recipe.population_bytes < 3 * held
