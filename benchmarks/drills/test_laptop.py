"""Every command, from a machine that is no node and shares no disk with the cluster."""

import os
import shutil
import signal
import time

import pytest
from lab import Lab
from lab.cluster import DEPLOY, poll
from lab.runs import RemoteRun
from processes import json_of, read_until
from tiny_runs import tiny_flags

ROOT = DEPLOY.parent
HERE = ("--address", "local")


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with Lab() as lab:
        # Only the laptop has these copies.
        for file in (*ROOT.glob("examples/*.py"), *ROOT.glob("champions/*.json")):
            shutil.copy(file, lab.laptop.folder)
        yield lab.start(workers=2)
        lab.save_logs(tmp_path_factory.mktemp("laptop"))


def ask(lab, *words):
    return json_of(lab.laptop.run(*words, "--json"))


def assert_same_here_and_there(lab, *words):
    there = ask(lab, *words)
    assert there["digest"] == ask(lab, *words, *HERE)["digest"]
    return there


def test_life_of_a_run(lab):
    run, home = RemoteRun(lab, "runs/mine", "learn").start(), lab.laptop.folder
    assert "runs/mine" in str(ask(lab, "runs"))
    assert run.command("status")["state"] == "running"
    assert "Started on" in lab.laptop.run("logs", run.folder).stdout
    run.check(run.command("fetch", "live"))
    run.command("export", "--champion", "best.json", "--history", "a.csv", "--plot", "a.png")
    assert all((home / name).stat().st_size for name in ("best.json", "a.csv", "a.png"))
    assert ask(lab, "match", run.folder, "best.json", "--games", 20)["games"] == 20
    assert run.command("rate", "--games", 2, "--plot", "elo.png")["points"][0]["generation"] == 1
    assert (lab.head.home / run.folder / "last_rating.json").exists()

    total = run.finish()["generation"] + 2
    resumed = run.command("resume", "--generations", total)
    assert (resumed["state"], resumed["generation"]) == ("finished", total)
    assert ask(lab, "resume", "live", "--generations", total, *HERE)["digest"] == resumed["digest"]
    here = ask(lab, "rate", "live", "--games", 2, *HERE)
    assert run.command("rate", "--games", 2)["points"] == here["points"]
    assert not (home / "runs").exists()
    assert ask(lab, "doctor")["ok"]


@pytest.mark.parametrize("detach", [True, False])
def test_closing_the_laptop(lab, detach):
    run = RemoteRun(lab, f"closed-{detach}")
    if detach:
        run.start()
    else:
        read_until(lab.laptop.start(*run.words()), "generation   2")
    lab.laptop.kill()
    # Longer than Ray's head waits for a client to come back.
    deadline = time.monotonic() + 90
    while time.monotonic() < deadline:
        run.advance()
    lab.laptop.boot()
    run.finish()


def test_interrupting_an_attached_run(lab):
    run = RemoteRun(lab, "interrupted")
    command = lab.laptop.start(*run.words())
    read_until(command, "generation   2")
    os.killpg(command.pid, signal.SIGINT)
    assert "resume interrupted" in lab.laptop.finish(command).stderr
    poll(lambda: run.status()["state"] == "interrupted", "the run has ended")
    run.resume()
    run.finish()


def test_champions_players_and_openings_reach_the_nodes(lab):
    players = ("ewn.json", "python:path=greedy_player.py")
    assert_same_here_and_there(lab, "match", *players, "--games", 200)
    levels = ("--game", "checkers", "level:n=1", "level:n=2", "--games", 20)
    ask(lab, "match", *levels, "--record", "book.pdn")
    assert_same_here_and_there(
        lab, "match", *levels, "--openings", "book.pdn", "--opening-plies", 6
    )


def test_brain_reaches_the_nodes(lab):
    ask(lab, "brain", "train", "--games", 200, "--depth", 2, "--out", "brain", *HERE)
    players = ("search:depth=2,brain=brain", "search:depth=2")
    assert_same_here_and_there(lab, "match", "--game", "crusher", *players, "--games", 100)


@pytest.mark.parametrize(
    "own", [("--game", "connect_four.py", *tiny_flags()), ("--recipe", "evolution_strategy.py")]
)
def test_own_game_and_strategy_reach_the_nodes(lab, own):
    folder = own[1].removesuffix(".py")
    assert_same_here_and_there(lab, "evolve", *own, "--generations", 2, "--out", folder)
    for place in ((), HERE):
        again = ask(lab, "resume", folder, *own[:2], "--generations", 3, *place)
        assert again["generation"] == 3


def test_tournament(lab):
    words = ("tournament", "ewn.json", "simple", "python:path=greedy_player.py", "--games", 200)
    there = assert_same_here_and_there(lab, *words, "--out", "cup")
    assert ask(lab, "status", "cup")["digest"] == there["digest"]
    assert ask(lab, "fetch", "cup", "cup-copy")["digest"] == there["digest"]


def test_bad_address_or_token_is_named_within_seconds(lab):
    silent = lab.add_machine("silent")
    silent.cut_off()
    cases = [
        ({"RAY_AUTH_TOKEN": "0" * 64}, "token"),
        ({"RAY_AUTH_TOKEN_PATH": "/run/home/none"}, "token"),
        ({"RAY_ADDRESS": f"ray://{silent.ip}:10001"}, "No Ray cluster answers"),
        ({"RAY_ADDRESS": f"ray://{lab.head.ip}:9"}, "No Ray cluster answers"),
        ({"RAY_ADDRESS": f"ray://{lab.head.ip}:6379"}, "10001"),
        ({"RAY_ADDRESS": f"{lab.head.ip}:6379"}, f"ray://{lab.head.ip}:10001"),
    ]
    for variables, cause in cases:
        began = time.monotonic()
        refused = lab.laptop.run("runs", **variables)
        print(f"{time.monotonic() - began:.1f} s: {refused.stderr}")
        assert time.monotonic() - began < 20
        assert refused.returncode == 2
        assert cause in refused.stderr
        assert "Traceback" not in refused.stderr
