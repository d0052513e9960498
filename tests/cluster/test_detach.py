"""A run in the background."""

from processes import json_of, wait_until
from tiny_runs import ENDLESS, local_digest, tiny_flags

from ludogen.cluster import api


def test_detached_run_is_watched_guarded_and_stopped(shell):
    limits = ("--generations", ENDLESS, "--workers", 1, "--device", "cpu")
    started = shell.run("evolve", "--out", "run", "--detach", "--json", *limits, *tiny_flags())
    assert json_of(started)["state"] == "running"

    second = shell.run("resume", "run")
    assert second.returncode == 2
    assert "already running" in second.stderr

    wait_until(lambda: api.status(shell.folder / "run").generation, "a generation is stored")
    live = json_of(shell.run("status", "run", "--json"))
    stopped = json_of(shell.run("stop", "run", "--json"))
    assert (live["state"], stopped["state"]) == ("running", "stopped")
    assert 0 < live["generation"] <= stopped["generation"] == stopped["strength"]["generation"]
    assert stopped["digest"] == local_digest("classic", stopped["generation"])
    assert (shell.folder / stopped["champion"]).is_file()
    wait_until(lambda: not shell.leftovers(), "the background command has gone")
