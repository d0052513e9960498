"""How an old run is upgraded: in memory for readers, and all or nothing for a writer."""

import contextlib
import signal
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from ludogen.agents.evolution.registry import recipe_class
from ludogen.agents.migrations import MIGRATIONS
from ludogen.cluster import api
from ludogen.cluster.settings.evolution import Request, new_recipe
from ludogen.cluster.store.codec import pack_checked, unpack_checked
from ludogen.cluster.store.evolutions import RunReader, RunWriter
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.rating import read_rating
from ludogen.games.checkers import Checkers
from ludogen.games.core.formats import DATA_VERSION
from ludogen.games.crusher import Crusher
from release.saved_files import IN_PROCESS, copy_of

# It dies just before it commits. The small cache has made SQLite write to the log by then.
KILLED_UPGRADE = """
import os, pathlib, signal
from ludogen.cluster.store.evolutions import RunWriter
from ludogen.cluster.store.folder import RunFolder

class Doomed(RunWriter):
    def _connect(self):
        connection = super()._connect()
        connection.execute("PRAGMA cache_size = 1")
        connection.set_trace_callback(
            lambda statement: statement == "COMMIT" and os.kill(os.getpid(), signal.SIGKILL)
        )
        return connection

Doomed(RunFolder(pathlib.Path("learn")))
"""


@pytest.fixture(autouse=True)
def among_old_files():
    with copy_of("0.2.0"):
        yield


def sql(run, statement, *values):
    with contextlib.closing(sqlite3.connect(f"{run}/run.sqlite")) as connection, connection:
        return connection.execute(statement, values).fetchall()


def contents(run):
    with contextlib.closing(sqlite3.connect(f"{run}/run.sqlite")) as connection:
        return connection.execute("PRAGMA user_version").fetchall(), list(connection.iterdump())


def stored(run, name):
    """An item of metadata as it is in the file."""
    return unpack_checked(sql(run, "SELECT value FROM facts WHERE name = ?", name)[0][0])


def store(run, name, value):
    sql(run, "UPDATE facts SET value = ? WHERE name = ?", pack_checked(value), name)


def read(run, function):
    return RunReader.apply(RunFolder(Path(run)), function)


def upgrade(run):
    with RunWriter(RunFolder(Path(run))):
        pass


def test_there_is_one_migration_for_each_version():
    assert [step.version for step in MIGRATIONS] == list(range(2, DATA_VERSION + 1))


@pytest.mark.parametrize("run", ["learn", "selfplay", "classic"])
def test_a_writer_stores_what_readers_saw_in_the_schema_of_a_new_run(run):
    def seen(reader):
        items = [reader.meta(name) for name in ("settings", "game", "extra_champions")]
        return items, {id: reader.genome(id).tolist() for id in reader.hall_of_fame()}

    def schema(folder):
        names = sql(folder, "SELECT name FROM sqlite_master WHERE name NOT LIKE 'brain%'")
        return {name: sql(folder, f"PRAGMA table_info({name})") for (name,) in names}

    before = read(run, seen)
    upgrade(run)
    assert (contents(run)[0], read(run, seen)) == ([(DATA_VERSION,)], before)
    api.evolve("settings.toml", out="new", generations=1, **IN_PROCESS)
    assert schema(run) == schema("new")


def test_an_upgrade_that_is_killed_loses_nothing():
    before, status = contents("learn"), api.status("learn")
    assert subprocess.run([sys.executable, "-c", KILLED_UPGRADE]).returncode == -signal.SIGKILL
    assert Path("learn/run.sqlite-wal").stat().st_size > 0
    assert (api.status("learn"), contents("learn")) == (status, before)
    assert api.resume("learn", generations=status.generation + 1, **IN_PROCESS).state == "finished"


def test_a_damaged_run_is_not_upgraded():
    sql("learn", "UPDATE genomes SET genome = (SELECT genome FROM genomes LIMIT 1)")
    before = contents("learn")
    with pytest.raises(api.InputError, match="damaged"):
        upgrade("learn")
    assert contents("learn") == before


def test_a_watcher_follows_a_live_old_run_without_writing_or_reading_its_buffer(monkeypatch):
    tables, connect = set(), RunReader._connect

    def spying(reader):
        connection = connect(reader)
        connection.set_authorizer(lambda action, table, *_: tables.add(table) or sqlite3.SQLITE_OK)
        return connection

    def watched():
        return read("selfplay", lambda reader: reader.status(is_driven=False))

    monkeypatch.setattr(RunReader, "_connect", spying)
    files = set(Path("selfplay").iterdir())
    assert watched().state == "finished" and set(Path("selfplay").iterdir()) == files
    with contextlib.closing(sqlite3.connect("selfplay/run.sqlite")) as old_writer:
        old_writer.execute("PRAGMA user_version")
        store("selfplay", "settings", stored("selfplay", "settings") | {"generations": 99})
        assert watched().generation_limit == 99
    assert "generations" in tables and not tables & {"examples", "genomes"}


def test_the_champions_that_learn_kept_for_itself_stay_in_the_hall_of_fame():
    def genomes(reader):
        return [reader.genome(id).tolist() for id in hall]

    # As in a longer run, the milestones have other champions.
    hall = stored("learn", "memory")["hall"]
    sql("learn", "DELETE FROM champions")
    sql("learn", "UPDATE generations SET champion = 1 WHERE champion = ?", hall[0])
    before = read("learn", genomes)
    api.resume("learn", generations=16, **IN_PROCESS)
    assert set(hall) <= {id for (id,) in sql("learn", "SELECT id FROM champions")}
    assert set(hall) <= read("learn", RunReader.hall_of_fame)
    assert read("learn", genomes) == before


def test_a_newer_recipe_keeps_the_networks_and_drops_the_training_state(monkeypatch):
    monkeypatch.setattr(recipe_class("selfplay"), "version", 99)
    tables = ("genomes", "examples", "rankings")
    kept = [sql("selfplay", f"SELECT * FROM {table}") for table in tables]
    assert stored("selfplay", "memory") and all(kept)
    assert read("selfplay", RunReader.latest_generation).memory == {}
    upgrade("selfplay")
    upgrade("selfplay")
    read("selfplay", RunReader.check_is_whole)
    assert (sql("selfplay", "SELECT * FROM memory"), stored("selfplay", "recipe_version")) == (
        [],
        99,
    )
    assert kept == [sql("selfplay", f"SELECT * FROM {table}") for table in tables]
    assert sum("goes on from its networks" in line for line in api.logs("selfplay")) == 1


def test_the_state_of_a_users_strategy_outlasts_a_newer_recipe(monkeypatch):
    monkeypatch.setattr(recipe_class(stored("strategy", "settings")["recipe"]), "version", 99)
    before = pack_checked(stored("strategy", "memory"))
    upgrade("strategy")
    assert stored("strategy", "recipe_version") == 99
    memory = read("strategy", RunReader.latest_generation).memory
    assert memory and pack_checked(memory) == before


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Champion: edition=1,depth=1", "net:path=gone/champions/ewn-1.json,depth=1"),
        ("champion:edition=2", "champion"),
    ],
)
def test_a_run_that_named_an_edition_of_a_champion_keeps_its_opponent(old, new):
    settings = stored("classic", "settings")
    settings["evaluation"]["opponents"] = [old]
    store("classic", "settings", settings)
    content = Path("tree.json").read_bytes()
    store("classic", "files", {"gone/champions/ewn-1.json": content})
    assert api.resume("classic", **IN_PROCESS).state == "finished"
    assert stored("classic", "settings")["evaluation"]["opponents"] == [new]


def test_a_tuning_whose_opponent_read_an_edition_keeps_that_network():
    plan, spec = stored("tuning", "plan"), "mcts:simulations=2,net=[champion:edition=1]"
    store("tuning", "plan", plan | {"specs": [plan["specs"][0], spec]})
    store("tuning", "files", {"gone/champions/ewn-1.json": Path("tree.json").read_bytes()})
    games = api.status("tuning").games
    assert api.resume("tuning", games=2 * games, **IN_PROCESS).games > games
    assert "gone/champions/ewn-1.json" in stored("tuning", "plan")["specs"][1]


def test_a_rating_opens_and_is_made_again():
    before = read_rating(RunFolder(Path("selfplay")))
    again = api.rate("selfplay", games=4, anchor="random", **IN_PROCESS)
    assert [point.champion for point in again.points] == [point.champion for point in before.points]


def test_new_inputs_strand_only_the_networks(monkeypatch):
    monkeypatch.setattr(Checkers, "inputs_version", 2)
    refused = "version 1 of the network inputs"
    with pytest.raises(api.InputError, match=refused):
        api.resume("selfplay-checkers", generations=9, **IN_PROCESS)
    with pytest.raises(api.InputError, match=refused):
        api.match(["selfplay-checkers", "random"], games=2, **IN_PROCESS)
    assert len(list(api.replay("checkers.pdn"))) == api.status("match").games

    monkeypatch.setattr(Crusher, "inputs_version", 2)
    assert api.resume("training", **IN_PROCESS).state == "finished"
    assert list(api.replay("data/games.jsonl"))


def test_a_newer_trainer_is_told_of_once_to_the_user_and_in_the_log():
    def mentions(lines):
        return sum("goes on from its networks" in line for line in lines)

    forked, resumed, studied = [], [], []
    api.evolve(from_run="learn", out="fork", generations=1, on_note=forked.append, **IN_PROCESS)
    api.resume("fork", generations=2, on_note=forked.append, **IN_PROCESS)
    for more in (1, 2):
        api.resume("learn", generations=12 + more, on_note=resumed.append, **IN_PROCESS)
        api.resume("study", generations=2 + more, on_note=studied.append, **IN_PROCESS)
    assert list(map(mentions, [forked, resumed, studied])) == [1, 1, 1]
    assert [mentions(api.logs(run)) for run in ("fork", "learn", "study")] == [1, 1, 1]
    assert sum("mix runs" in note for note in studied) == 1


def settings_and_notes(config=None, settings=None, recipe=None):
    notes = []
    request = Request(config, settings, None, {"recipe": recipe}, on_note=notes.append)
    return new_recipe(request)[0].settings, " ".join(notes)


def test_keys_that_only_version_1_had_still_work_and_are_told_of():
    old = {"learning.moves": 500, "learning.trace": 0.3, "population.keep": 0.5}
    settings, notes = settings_and_notes(settings=old | {"population.size": 3})
    assert (settings.play.positions, settings.play.trace, settings.population.size) == (
        4000,
        0.3,
        3,
    )
    assert (
        "learning.trace is play.trace" in notes and "no effect any more: population.keep" in notes
    )

    settings, notes = settings_and_notes(settings={"network.facts": "sparse"}, recipe="selfplay")
    assert settings.network.facts == "basic" and "is now basic" in notes
    settings, notes = settings_and_notes(
        settings={"network": {"kind": "deep", "hidden": 128}}, recipe="es"
    )
    assert (settings.network.kind, settings.network.second) == ("sparse", 32) and "deep" in notes
    settings, notes = settings_and_notes(settings={"population.keep": 0.5}, recipe="classic")
    assert (settings.population.keep, notes) == (0.5, "")
    with pytest.raises(api.InputError, match="moves"):
        settings_and_notes(settings={"learning.moves": "many"})


@pytest.mark.parametrize(("version", "is_kept"), [("version = 1", False), ("", True)])
def test_a_key_with_a_new_meaning_is_dropped_only_from_a_file_of_version_1(version, is_kept):
    Path("mine.toml").write_text(f"{version}\n[learning]\nrate = 0.0123\ndepth = 2\n")
    settings, notes = settings_and_notes("mine.toml")
    assert (settings.learning.rate == 0.0123, "learning.rate" not in notes) == (is_kept, is_kept)
    assert settings.play.nodes == 64
