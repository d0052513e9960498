"""What a long run keeps, and that a late generation costs no more than an early one."""

import contextlib
import gc
import json
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from local_runs import evolve, resume

from ludogen.cluster import api
from ludogen.cluster.cli.evolution import EvolutionDisplay
from ludogen.cluster.store.evolutions import MOST_MILESTONES, RunReader, milestones
from ludogen.cluster.store.folder import RunFolder

GENERATIONS = 200
# The population, and the champion if it is older.
MOST_GENOMES = {"classic": 6 + 1, "learn": 2 + 1}


def count_genomes(folder, table="genomes"):
    with contextlib.closing(sqlite3.connect(RunFolder(folder).database)) as connection:
        return connection.execute(f"SELECT COUNT(*) FROM {table}").fetchone()[0]


@pytest.fixture
def sql_steps(monkeypatch):
    """A counter of the steps that SQLite takes for readers and writers: work, without a clock."""
    steps, begin = [0], RunReader._open

    def count():
        steps[0] += 1

    def counting(reader):
        reader._connection.set_progress_handler(count, 1)
        begin(reader)

    monkeypatch.setattr(RunReader, "_open", counting)
    return steps


@pytest.mark.parametrize("recipe", ["learn", "classic"])
def test_a_long_run_stays_flat_and_remembers_everyone(tmp_path, recipe, sql_steps):
    steps, blocks = {}, {}

    def watch(report):
        assert count_genomes(tmp_path) <= MOST_GENOMES[recipe]
        if report.generation % 20 == 0:
            steps[report.generation] = sql_steps[0]
        if report.generation in (80, GENERATIONS):
            gc.collect()
            sys._clear_type_cache()
            blocks[report.generation] = sys.getallocatedblocks()

    # This replay buffer is full long before the first count.
    small = {"window.megabytes": 1, "network.patterns": []} if recipe == "learn" else {}
    evolve(tmp_path, recipe, small, generations=GENERATIONS, patience=10**6, on_generation=watch)
    assert steps[GENERATIONS] - steps[GENERATIONS - 20] < 1.1 * (steps[80] - steps[60])
    # One report kept for each generation would take more than this.
    assert blocks[GENERATIONS] - blocks[80] < 4 * (GENERATIONS - 80)

    history = api.history(tmp_path)
    assert [report.generation for report in history] == list(range(1, GENERATIONS + 1))
    assert sum(report.new_champion for report in history) > 16
    with RunReader(RunFolder(tmp_path)) as reader:
        kept = reader.milestones()
    assert [one.generation for one in kept] == milestones(GENERATIONS)[1:]
    assert count_genomes(tmp_path, "champions") <= len(kept)
    line = api.lineage(tmp_path, history[-1].champion)
    assert [one.parents[0] for one in line[:-1]] == [one.id for one in line[1:]]
    assert len(line) > 5
    assert line[-1].id == line[0].founder
    assert line[-1].id in {one.id for one in api.population(tmp_path, line[-1].born)}


def test_milestones_are_bounded_span_the_run_and_never_come_back():
    around_doublings = (2**exponent + step for exponent in range(9, 62) for step in (-2, -1, 0))
    for last in [*range(1, 600), *around_doublings]:
        now = milestones(last)
        assert len(now) <= MOST_MILESTONES
        assert (now[:2], now[-1]) == ([0, 1], last)
        assert set(milestones(last + 1)) <= {*now, last + 1}
        assert sum(8 * number >= last for number in now) >= min(last, 8)


def test_the_champion_file_changes_only_with_the_champion(tmp_path):
    abouts, file = [], tmp_path / "champion.json"

    def note(_):
        abouts.append(json.loads(file.read_text())["about"])

    run = evolve(tmp_path, "learn", generations=12, on_generation=note)
    history = api.history(tmp_path)
    assert not all(report.new_champion for report in history)
    for report, about in zip(history, abouts, strict=True):
        crowned = next(one for one in history if one.champion == report.champion)
        assert (about["individual"], about["generation"]) == (report.champion, crowned.generation)
        assert about["digest"] == crowned.digest
    assert json.loads(file.read_text())["about"]["digest"] == run.digest

    file.unlink()
    resume(tmp_path, generations=13, on_generation=note)
    assert abouts[-1]["generation"] >= 12


@pytest.mark.parametrize("recipe", ["learn", "classic"])
def test_lines_mark_only_a_champion_that_won_a_title(tmp_path, capsys, recipe):
    display = EvolutionDisplay({"address": None, "game": None})
    callbacks = {"on_start": display.on_start, "on_generation": display.on_generation}
    evolve(tmp_path, recipe, generations=8, **callbacks)
    champions = [None, *(report.champion for report in api.history(tmp_path))]
    expected = [champions[at] != champions[at + 1] for at in range(8)]
    assert ["new champion" in line for line in capsys.readouterr().err.splitlines()[2:]] == expected


def test_a_read_sees_one_moment_of_a_live_run(tmp_path, monkeypatch):
    evolve(tmp_path, generations=2)
    with ThreadPoolExecutor() as threads, RunReader(RunFolder(tmp_path)) as reader:
        latest_report, writing = reader.latest_report, []

        def overtaken():
            monkeypatch.undo()
            report = latest_report()
            writing.append(threads.submit(resume, tmp_path, generations=4))
            wait(writing, timeout=1)
            return report

        monkeypatch.setattr(reader, "latest_report", overtaken)
        assert reader.latest_generation().number == 2
        writing[0].result()
        assert reader.latest_generation().number == 4
