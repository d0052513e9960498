"""Tournaments and sequential tests come out the same on Ray, through kills, stops and detaching."""

from dataclasses import replace

from live_actors import actors
from processes import json_of, kill, wait_until

from ludogen.cluster import api
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.tournaments import TournamentReader

FIELD = ["simple", "simple:keep=6", "random"]
ENDLESS = 10**10


def finish_and_compare(folder):
    """Resume to just past the furthest table, and compare with one that was never disturbed."""
    with TournamentReader(RunFolder(folder)) as reader:
        games = 2 + max(table.games for table in reader.tables())
    resumed = api.resume(folder, games=games)
    assert resumed.games == 3 * games
    unbroken = api.tournament(FIELD, games=games, out=folder.with_name("unbroken"))
    assert replace(resumed, folder=None, seconds=0) == replace(unbroken, folder=None, seconds=0)


def test_a_test_stops_at_the_same_game_on_any_number_of_workers(shared_ray):
    results = [api.match(FIELD[:2], sprt=(0, 2), workers=workers) for workers in (None, 3)]
    assert len({(one.games, one.llr, one.digest) for one in results}) == 1
    assert results[0].verdict == "H1"


def test_a_killed_coordinator_loses_and_repeats_no_game(shared_ray, tmp_path):
    folder, notes, saved = tmp_path / "cup", [], []

    def disturb(games, limit):
        if not saved and (stored := api.status(folder).games):
            saved.append(stored)
            kill(actors("coordinator")[0]["Pid"])
        elif any("coordinator was lost" in note for note in notes):
            RunFolder(folder).ask_to_stop()

    arguments = {"workers": 2, "on_progress": disturb, "on_note": notes.append}
    stopped = api.tournament(FIELD, games=ENDLESS, out=folder, **arguments)
    assert stopped.state == "stopped" and stopped.games > saved[0]
    finish_and_compare(folder)


def test_a_detached_tournament_is_watched_guarded_and_stopped(shell):
    words = ("--games", ENDLESS, "--workers", 1, "--out", "cup", "--detach", "--json")
    assert json_of(shell.run("tournament", *FIELD, *words))["state"] == "running"
    assert "already running" in shell.run("resume", "cup").stderr
    folder = shell.folder / "cup"
    wait_until(lambda: api.status(folder).games, "some games are stored")
    assert api.stop(folder).state == "stopped"
    wait_until(lambda: not shell.leftovers(), "the background command has gone")
    finish_and_compare(folder)
