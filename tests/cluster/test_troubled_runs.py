"""Stored runs on a read-only or full disk, with damaged files, or hung."""

import contextlib
import json
import os
import shutil
import sqlite3
import sys
import threading
from pathlib import Path

import pytest
from in_process import answer, finished_run, ludogen, refusal
from processes import json_of, wait_until

from ludogen.cluster import api
from ludogen.cluster.api import fetching
from ludogen.cluster.store.database import Writer, put_metadata
from ludogen.cluster.store.folder import RunFolder

CRAMPED_DISK = Path(__file__).parents[1] / "support" / "cramped_disk.py"
HANGING = """import pathlib, time
class Hanging:
    def __init__(self, space):
        self.space = space
    def ask(self, random):
        while pathlib.Path("run/run.log").exists():
            try:
                pathlib.Path("hung").touch()
                time.sleep(1)
            except Exception:
                pass
        return [self.space.random_genome()]
    def tell(self, genomes, scores):
        pass
"""


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """`killed` was cut off when half of a transaction had reached its file."""
    folder = tmp_path_factory.mktemp("runs")
    finished_run(folder / "run")
    api.match(["simple", "random"], games=2, out=folder / "match", workers=0)
    live = RunFolder(shutil.copytree(folder / "run", tmp_path_factory.mktemp("live") / "run"))
    with Writer(live) as store:
        store.set_state("failed", "It ran out of room.")
        store._connection.execute("PRAGMA cache_size = 1")
        with store._transaction() as connection:
            put_metadata(connection, {"state": "stopped", "ballast": os.urandom(200_000)})
            shutil.copytree(live.path, folder / "killed")
    assert (folder / "killed/run.sqlite").stat().st_size > (
        folder / "run/run.sqlite"
    ).stat().st_size
    return folder


@pytest.fixture
def run(runs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return RunFolder(Path(shutil.copytree(runs / "run", "run")))


def test_ended_runs_are_read_on_a_read_only_or_full_disk(runs, shell, own_network):
    commands = [
        *(f"status disk/{name}" for name in ("run", "match", "killed")),
        *(f"fetch disk/{name} {name}" for name in ("run", "match", "killed")),
        "export disk/run --champion best.json --history scores.csv",
        "export disk/match --results match.csv",
        "runs disk",
        "logs disk/match",
        "config disk/run",
        "stop disk/run",
        "resume disk/run",
    ]
    lines = json.dumps([[*line.split(), "--json"] for line in commands])
    program = [*own_network, "--mount", sys.executable, CRAMPED_DISK]
    ways = json_of(shell.run(runs, lines, program=program))
    assert len(ways) == 2
    digests = [api.status(runs / name).digest for name in ("run", "match", "run")]
    for way, outcomes in ways.items():
        assert [(way, err) for status, _, err in outcomes if status] == []
        statuses = [json.loads(out) for _, out, _ in outcomes[:6]]
        assert [one["digest"] for one in statuses] == digests * 2
        assert [one["state"] for one in statuses] == ["finished", "finished", "failed"] * 2
        best = (shell.folder / way / "best.json").read_bytes()
        assert best == (runs / "run/champion.json").read_bytes()
        assert "unreadable" not in outcomes[8][1]


def test_only_a_writer_undoes_a_write_that_was_cut_off(runs, tmp_path):
    def files():
        return {path.name: path.read_bytes() for path in killed.path.glob("run.sqlite*")}

    killed = RunFolder(shutil.copytree(runs / "killed", tmp_path / "killed"))
    before, status = files(), api.status(killed.path)
    assert status.state == "failed" and files() == before and len(before) == 2
    with Writer(killed):
        assert list(files()) == ["run.sqlite"]
    assert api.status(killed.path) == status


def test_a_run_with_a_write_ahead_log_is_read_as_it_lies_and_then_changed_over(run):
    status = api.status(run.path)
    with contextlib.closing(sqlite3.connect(run.database)) as older:
        older.execute("PRAGMA journal_mode = WAL")
    files = set(run.path.iterdir())
    assert api.status(run.path) == status and set(run.path.iterdir()) == files
    with Writer(run) as store:
        store.set_state("finished")
        assert list(run.path.glob("run.sqlite*")) == [run.database]


@pytest.mark.parametrize("room", ["4k", "32k"], ids=["for no file", "for all but the database"])
def test_fetch_onto_a_full_disk_blames_that_disk(runs, shell, own_network, room):
    script = f'mkdir disk; mount -t tmpfs -o size={room} none disk; "$@"; ls -A disk'
    program = [*own_network, "--mount", "sh", "-c", script, "sh", sys.executable]
    done = shell.run("-m", "ludogen.cluster", "fetch", runs / "run", "disk/copy", program=program)
    assert done.stderr == "Error: There is no room for the copy in disk/copy. Free some.\n"
    assert done.stdout == ""


@pytest.mark.parametrize("lost", [1, 100, 4096, 5000])
@pytest.mark.parametrize("line", ["fetch run copy", "export run --champion copy", "status run"])
def test_a_database_that_was_cut_short_is_named_and_not_copied(run, line, lost):
    run.database.write_bytes(run.database.read_bytes()[:-lost])
    assert "run/run.sqlite is damaged" in refusal(*line.split())
    assert [path.name for path in Path().iterdir()] == ["run"]


def test_a_database_whose_end_was_zeroed_is_not_copied(run):
    run.database.write_bytes(run.database.read_bytes()[:-2000] + bytes(2000))
    message = refusal("fetch", "run", "copy")
    assert "run/run.sqlite is damaged" in message and "bytes-like" not in message
    assert not Path("copy").exists()


def test_a_head_sends_a_run_at_rest_as_it_lies_unless_it_is_resumed(run):
    ticket, names = fetching._stage(run)
    sent = {name: fetching._read_staged(ticket, name, 0) for name in names}
    assert sent == {file.name: file.read_bytes() for file in (run.champion, run.database)}
    with Writer(run) as store:
        store.set_state("running")
    with pytest.raises(api.LudogenError, match="resumed while it was being copied"):
        fetching._read_staged(ticket, run.database.name, 0)
    fetching._drop_staged(ticket)


@pytest.mark.parametrize(
    "spoil",
    [
        Path.unlink,
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:500]),
        lambda path: path.write_bytes(path.read_bytes().replace(b'"genome"', b'"genomf"')),
    ],
    ids=["missing", "empty", "cut", "altered"],
)
def test_resume_restores_the_champion_of_a_finished_run(run, spoil):
    whole, before = run.champion.read_bytes(), answer("status", "run")
    assert "restored" not in ludogen("resume", "run").err
    spoil(run.champion)
    status, out, err = ludogen("resume", "run", "--json")
    assert (status, json.loads(out)) == (0, before) and "has been restored" in err
    assert run.champion.read_bytes() == whole


def test_stop_points_to_now_which_ends_a_hung_strategy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("ludogen.cluster.api.runs._QUIET_SECONDS", 0)
    Path("hanging.py").write_text(HANGING)
    notes = []

    def insist(note):
        notes.append(note)
        api.stop("run", now=True)

    def stop():
        wait_until(Path("hung").exists, "the strategy hangs")
        api.stop("run", on_note=insist)

    stopper = threading.Thread(target=stop, daemon=True)
    stopper.start()
    api.evolve(out="run", recipe="hanging.py", settings={"evaluation.games": 2}, workers=0)
    stopper.join()
    assert len(notes) == 1 and "--now" in notes[0]
    assert api.status("run").state == "stopped"
    assert api.logs("run")[-1].endswith("Stopped.")
