"""`runs`, `logs` and `fetch` on this machine."""

import contextlib

import pytest
from in_process import answer, printed, refusal
from local_runs import evolve, resume

from ludogen.cluster import api
from ludogen.cluster.store.evolutions import RunWriter
from ludogen.cluster.store.folder import RunFolder, read_log, write_log
from ludogen.games.core.files import MEBIBYTE


@pytest.fixture(autouse=True)
def in_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_runs_lists_damaged_ones_too(tmp_path):
    assert printed("runs") == "There are no runs.\n"
    for name in ("runs/ewn-10", "runs/ewn-9"):
        evolve(name, generations=1)
    (tmp_path / "broken").mkdir()
    (tmp_path / "broken/run.sqlite").write_text("not a database, whatever its name")
    found = [(run["folder"], run["state"], run["generation"]) for run in answer("runs")["runs"]]
    assert found == [
        ("broken", "unreadable", None),
        ("runs/ewn-9", "finished", 1),
        ("runs/ewn-10", "finished", 1),
    ]
    assert "no folder elsewhere" in refusal("runs", "elsewhere")


def test_logs_tell_why_a_run_failed(monkeypatch):
    def fail(*arguments):
        raise api.LudogenError("The disk is full.")

    evolve("run", generations=1)
    monkeypatch.setattr(RunWriter, "add_generation", fail)
    with pytest.raises(api.LudogenError):
        resume("run", generations=2)
    told = [line.partition("Z ")[2] for line in answer("logs", "run")["lines"]]
    started = "Started on an embedded Ray."
    assert told == [started, "Finished.", started, "Failed: The disk is full."]
    assert "no run in nowhere" in refusal("logs", "nowhere")


def test_the_log_is_bounded_and_keeps_the_latest(tmp_path):
    folder = RunFolder(tmp_path)
    for number in range(400):
        write_log(folder, f"{number} {'é' * 5000}")
    assert sum(file.stat().st_size for file in tmp_path.iterdir()) <= 2 * MEBIBYTE
    numbers = [int(line.split()[2]) for line in read_log(folder)]
    assert numbers == list(range(numbers[0], 400))


def test_a_copy_of_a_live_run_resumes_like_the_original(tmp_path):
    def fetch_midway(report):
        if report.generation == 2:
            copies.append(api.fetch("run", "deep/copy"))

    copies = []
    whole = evolve("run", generations=4, on_generation=fetch_midway)
    assert [(copy.state, copy.generation) for copy in copies] == [("interrupted", 2)]
    assert resume("deep/copy").digest == whole.digest
    assert "not empty" in refusal("fetch", "run", "deep/copy")
    assert "no run in nowhere" in refusal("fetch", "nowhere", "other")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["deep", "run"]


def test_links_in_a_run_from_someone_else_harm_no_file(tmp_path):
    evolve("run", generations=1)
    (precious := tmp_path / "precious").write_text("mine")
    for name in (".reserve", "run.log", ".driver.lock", ".writer.lock"):
        (tmp_path / "run" / name).unlink(missing_ok=True)
        (tmp_path / "run" / name).symlink_to(precious)
        with contextlib.suppress(api.LudogenError, OSError):
            resume("run", generations=api.status("run").generation + 1)
        assert precious.read_text() == "mine"
        (tmp_path / "run" / name).unlink(missing_ok=True)
    assert api.status("run").generation >= 3


def test_a_file_of_settings_cannot_choose_a_cluster(tmp_path):
    (tmp_path / "theirs.toml").write_text('[runtime]\naddress = "ray://127.0.0.1:1"')
    assert "cannot name the cluster" in refusal("evolve", "theirs.toml")


@pytest.mark.parametrize("address", ["head", "http://head:8265", "ray://head", "head:99999"])
def test_a_malformed_address_is_named(address):
    assert "should be ray://HEAD:10001" in refusal("runs", "--address", address)
