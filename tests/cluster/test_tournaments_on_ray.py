"""Tournaments and sequential tests come out the same on Ray, through kills, stops and detaching."""

import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from live_actors import actors, ever_started
from processes import json_of, kill, wait_until

from ludogen.cluster import api
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.tournaments import TournamentReader

FIELD = ["simple", "simple:keep=6", "random"]
ENDLESS = 10**10
PATIENCE = "ludogen.cluster.api.contests.START_SECONDS"


@pytest.fixture(autouse=True)
def unplaced_games_stay_here(monkeypatch):
    monkeypatch.setattr(PATIENCE, 10**6)


def test_a_match_is_the_same_here_and_on_ray(shared_ray, tmp_path):
    def play(name, **arguments):
        arguments |= {"games": 200, "remove_luck": True, "record": tmp_path / name}
        played = api.match(["simple", "random"], **arguments)
        return played.digest, played.players, (tmp_path / name).read_bytes()

    here = play("here.jsonl")
    assert play("ray.jsonl", workers=2) == here
    assert play("other.jsonl", seed=1)[0] != here[0]


def test_a_test_stops_at_the_same_game_here_and_when_it_moves_to_ray(shared_ray, monkeypatch):
    here = api.match(FIELD[:2], sprt=(0, 2))
    monkeypatch.setattr(PATIENCE, 1e-9)
    before = ever_started("game-")
    moved = api.match(FIELD[:2], sprt=(0, 2))
    workers = ever_started("game-") - before
    assert here.verdict == "H1" and len(workers) > 1
    assert replace(moved, seconds=0) == replace(here, seconds=0)


def test_a_killed_coordinator_loses_and_repeats_no_game(shared_ray, tmp_path):
    folder, notes, saved = tmp_path / "cup", [], []

    def disturb(games, limit):
        if not saved and (stored := api.status(folder).games):
            saved.append(stored)
            assert (len(actors("game-")), len(actors("gpu-"))) == (1, 0)
            kill(actors("coordinator")[0]["Pid"])
        elif any("coordinator was lost" in note for note in notes):
            RunFolder(folder).ask_to_stop()

    arguments = {"workers": 1, "on_progress": disturb, "on_note": notes.append}
    stopped = api.tournament(FIELD, games=ENDLESS, out=folder, **arguments)
    assert stopped.state == "stopped" and stopped.games > saved[0]
    with TournamentReader(RunFolder(folder)) as reader:
        games = max(tally.games for tally in reader.progress().tallies)
    resumed = api.resume(folder, games=games)
    unbroken = api.tournament(FIELD, games=games, out=tmp_path / "unbroken")
    assert resumed.games == 3 * games
    assert replace(resumed, folder=None, seconds=0) == replace(unbroken, folder=None, seconds=0)


def test_a_detached_match_is_watched_guarded_and_stopped(shell):
    words = ("--games", ENDLESS, "--workers", 1, "--record", "all.jsonl", "--detach", "--json")
    started = json_of(shell.run("match", *FIELD[:2], *words))
    folder = shell.folder / started["folder"]
    assert started["state"] == "running"
    with pytest.raises(api.InputError, match="already running"):
        api.resume(folder)
    wait_until(lambda: api.status(folder).games, "some games are stored")
    stopped = api.stop(folder)
    assert stopped.state == "stopped"
    assert stopped.digest == api.match(FIELD[:2], games=stopped.games).digest
    assert len((shell.folder / "all.jsonl").read_bytes().splitlines()) == stopped.games
    wait_until(lambda: not shell.leftovers(), "the background command has gone")


def test_an_engine_is_sent_to_the_workers_and_its_threads_count_as_cores(
    shared_ray, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    script = Path(shutil.copy(Path(__file__).parents[1] / "support/faulty_engine.py", "mine.py"))
    engine = f"engine:cmd=[{sys.executable} -S mine.py none 1 log],threads=2,send=true,timeout=120"
    played = api.match([engine, "random"], games=12, workers=2, on_start=lambda _: script.unlink())
    assert played.players[0].forfeits == () and not script.exists()
    # Each game takes both cores, so the second worker never starts an engine.
    assert len({json.loads(line)["pid"] for line in Path("log").read_text().splitlines()}) == 1
