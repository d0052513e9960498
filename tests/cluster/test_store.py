import contextlib
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace

import msgpack
import numpy as np
import pytest
from in_process import TINY, classic, empty_run, finished_run, generations_of, refusal
from processes import wait_until

from ludogen.agents.workers import LocalWorkers
from ludogen.cluster import api
from ludogen.cluster.experiments.evolution import EvolutionExperiment
from ludogen.cluster.store.codec import pack, unpack
from ludogen.cluster.store.evolutions import RunReader, RunWriter, create_run
from ludogen.cluster.store.folder import RunFolder
from ludogen.games.core.errors import InputError, LudogenError


@pytest.fixture(scope="module")
def generations():
    return generations_of(classic(TINY), 3)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return finished_run(tmp_path_factory.mktemp("store") / "run")


@pytest.fixture
def copy(finished, tmp_path):
    return RunFolder(shutil.copytree(finished.path, tmp_path / "copy"))


@pytest.fixture
def empty(tmp_path):
    # These marks mean something in SQLite's URIs.
    return empty_run(tmp_path / "run #1? 50%", classic(TINY))


def sql(folder, statement):
    with contextlib.closing(sqlite3.connect(folder.database)) as connection, connection:
        return connection.execute(statement).fetchall()


def dump(folder):
    with contextlib.closing(sqlite3.connect(folder.database)) as connection:
        return list(connection.iterdump())


def test_a_generation_reads_back_and_only_its_genomes_are_kept(empty, generations):
    with RunWriter(empty) as writer:
        assert writer.latest_generation() is None
        for written in generations:
            writer.add_generation(written, 0.5)
            found = writer.latest_generation()
            assert (found.ranking, found.champion) == (written.ranking, written.champion)
            assert found.genomes.keys() == written.genomes.keys()
            assert all(
                np.array_equal(found.genomes[id], written.genomes[id]) for id in found.genomes
            )
    totals = [(one.generation, one.games, one.seconds) for one in api.history(empty.path)]
    games = np.cumsum([written.games for written in generations]).tolist()
    assert totals == [(1, games[0], 0.5), (2, games[1], 1.0), (3, games[2], 1.5)]


def test_every_generations_ranks_ages_and_pedigrees_are_kept(finished, generations):
    for generation in generations:
        reports = api.population(finished.path, generation.number)
        assert [report.rank for report in reports] == [1, 2, 3, 4, 5, 6]
        for report, standing in zip(reports, generation.ranking, strict=True):
            one = standing.individual
            assert (report.score, report.kept) == (standing.score, standing.kept)
            assert (
                report.age == sum(one.id in g.genomes for g in generations[: generation.number]) - 1
            )
            for name in ("id", "origin", "parents", "founder", "mutated_generations"):
                assert getattr(report, name) == getattr(one, name)


def test_a_generation_that_fails_at_its_last_step_leaves_no_trace(empty, generations):
    with RunWriter(empty) as writer:
        writer.add_generation(generations[0], 1)
        before = dump(empty)
        with pytest.raises(TypeError, match="cannot store"):
            writer.add_generation(replace(generations[1], memory={"bad": object()}), 1)
        assert dump(empty) == before
        writer.add_generation(generations[1], 1)
        writer.check_is_whole()
        with pytest.raises(LudogenError, match="Cannot write"):
            writer.add_generation(generations[1], 1)
        assert writer.latest_report().generation == 2


def test_a_reader_sees_only_whole_generations_while_they_are_written(empty, generations):
    with RunWriter(empty) as writer, ThreadPoolExecutor() as threads:
        writer.add_generation(generations[0], 1)
        looks = []

        def look(statement):
            looks.append(threads.submit(RunReader.apply, empty, RunReader.latest_generation))
            wait(looks[-1:], timeout=1 if len(looks) == 1 else 0.005)

        writer._connection.set_trace_callback(look)
        writer.add_generation(generations[1], 1)
        # A look at half a generation would fail its checksum.
        assert len(looks) > 15 and {look.result().number for look in looks} == {1, 2}


def test_a_writer_waits_for_a_slow_reader_and_lets_others_read_meanwhile(empty, monkeypatch):
    def write():
        with RunWriter(empty) as writer:
            writer.set_state("stopped")

    monkeypatch.setattr("ludogen.games.core.databases._BUSY_SECONDS", 0.01)
    monkeypatch.setattr("ludogen.games.core.databases._LONG_WAIT_SECONDS", 0.05)
    with ThreadPoolExecutor() as threads:
        with RunReader(empty) as slow, slow.snapshot():
            assert slow.meta("state") == "running"
            writing = threads.submit(write)
            wait_until(empty.log.exists, "the writer says that it waits")
            assert not writing.done()
            assert RunReader.apply(empty, RunReader.meta, "state") == "running"
        writing.result()
    assert api.status(empty.path).state == "stopped"


def test_a_live_run_shares_nothing_but_its_file_and_locks(empty, generations):
    with RunWriter(empty) as writer, RunReader(empty) as reader:
        writer.add_generation(generations[0], 1)
        assert reader.latest_report().generation == 1
        assert [path.name for path in empty.path.glob("run.sqlite*")] == ["run.sqlite"]


def test_a_second_writer_is_refused_until_the_first_has_gone(empty):
    with RunWriter(empty), pytest.raises(InputError, match="Another process is writing"):
        RunWriter(empty, patience=0)
    with RunWriter(empty, patience=0) as writer:
        writer.set_state("failed", "No space left")
    assert api.status(empty.path).error == "No space left"


def test_a_run_is_running_only_while_a_command_drives_it(empty):
    with empty.driving():
        assert api.status(empty.path).state == "running"
        assert "already running" in refusal("resume", empty.path)
    assert api.status(empty.path).state == "interrupted"


def test_a_run_is_never_created_over_another(copy):
    before = dump(copy)
    with pytest.raises(InputError, match="already holds a run"):
        create_run(copy, {})
    assert dump(copy) == before


def test_a_stopped_run_goes_on_to_the_digest_of_a_straight_one(empty, finished):
    experiment = EvolutionExperiment(classic(TINY), empty.path)
    with empty.driving():
        experiment.run(LocalWorkers(), lambda generation: empty.ask_to_stop())
    assert (api.status(empty.path).state, api.status(empty.path).generation) == ("stopped", 1)
    experiment.run(LocalWorkers(), lambda generation: None)
    assert api.status(empty.path).digest == api.status(finished.path).digest
    assert empty.champion.read_bytes() == finished.champion.read_bytes()


@pytest.mark.parametrize("command", ["status", "resume", "config"])
@pytest.mark.parametrize(
    "spoil",
    [lambda data: b"", lambda data: b"Not a database. " * 99, lambda data: data[: len(data) // 2]],
    ids=["empty", "text", "cut"],
)
def test_a_ruined_database_is_named(copy, command, spoil):
    copy.database.write_bytes(spoil(copy.database.read_bytes()))
    assert f"{copy.database} is damaged" in refusal(command, copy.path)


@pytest.mark.parametrize(
    "statement",
    [
        "PRAGMA application_id = 7",
        "UPDATE genomes SET genome = (SELECT genome FROM genomes LIMIT 1)",
        "UPDATE genomes SET genome = substr(genome, 1, 100)",
        "DELETE FROM genomes WHERE id = (SELECT max(id) FROM genomes)",
        "DELETE FROM individuals WHERE id = (SELECT max(id) FROM individuals)",
        "UPDATE individuals SET founder = 99",
        "UPDATE generations SET digest = 'f' || digest",
        "UPDATE facts SET value = CAST(replace(value, 'seed', 'deed') AS BLOB)",
        "DELETE FROM facts WHERE name = 'settings'",
        "UPDATE facts SET value = x'c1' WHERE name = 'settings'",
    ],
)
def test_a_run_is_not_resumed_from_altered_data(copy, statement):
    sql(copy, statement)
    assert f"{copy.database} is damaged" in refusal("resume", copy.path, "--generations", 4)


def test_a_newer_database_asks_for_an_upgrade(copy):
    sql(copy, "PRAGMA user_version = 99")
    message = refusal("status", copy.path)
    assert "format version 99" in message and "Upgrade" in message


def test_no_brain_is_read_from_a_newer_database(copy):
    sql(copy, "PRAGMA user_version = 99")
    assert "format version 99" in refusal("brain", "show", copy.path)


def test_a_misspelt_callback_is_refused(copy):
    with pytest.raises(TypeError, match="on_generaton"):
        api.resume(copy.path, on_generaton=print)


def test_a_run_of_another_version_of_its_recipe_is_not_resumed(copy):
    with RunWriter(copy) as writer:
        writer.set_metadata(recipe_version=99)
    assert "version 99 of the classic recipe" in refusal("resume", copy.path)


def test_a_runs_damaged_champion_is_named(copy):
    copy.champion.write_bytes(copy.champion.read_bytes()[:500])
    assert f"{copy.path} is damaged" in refusal("match", copy.path, "simple")


@pytest.mark.parametrize("kind", ["i1", "<i2", ">i2", "i4", "i8", "f8"])
def test_arrays_keep_their_shape_and_values(kind):
    array = np.arange(-6, 6).astype(kind).reshape(3, 4).T
    (found,) = unpack(pack({7: [array]}))[7]
    assert found.tolist() == array.tolist()
    assert found.dtype == array.dtype.newbyteorder("=")


def test_no_array_of_objects_is_written_or_read():
    with pytest.raises(TypeError, match="cannot store"):
        pack(np.array([object()]))
    with pytest.raises(ValueError, match="unknown type"):
        unpack(msgpack.packb(msgpack.ExtType(1, msgpack.packb(["O", [1], bytes(8)]))))
