"""The API takes objects wherever it takes specs."""

import runpy
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from local_runs import EXAMPLES, evolve, fork, resume

from ludogen.cluster import api
from ludogen.games import load_game
from ludogen.games.authoring.definitions import Inventory
from ludogen.games.authoring.snapshot import hold

LOCAL = {"games": 8, "workers": 0}


class Nim:
    def __init__(self, heap=11):
        self.heap, self.mover = heap, 0

    def turn(self):
        return self.mover

    def moves(self):
        return [take for take in (1, 2, 3) if take <= self.heap]

    def play(self, take):
        self.heap, self.mover = self.heap - take, 1 - self.mover

    def winner(self):
        return 1 - self.mover


class Nth:
    def __init__(self, n=0):
        self.n = n

    def choose(self, view):
        return view.legal[self.n % len(view.legal)]


class Drift:
    def __init__(self, space, children=2):
        self.children, self.state = children, {"parent": space.random_genome()}

    def ask(self, random):
        parent = self.state["parent"]
        return [parent // (1 + child) for child in range(self.children)]

    def tell(self, genomes, scores):
        self.state["parent"] = genomes[scores.argmax()]


def first(view):
    return view.legal[0]


def scores(*players, **arguments):
    return [one.score for one in api.match(players, **LOCAL, **arguments).players]


def test_games():
    file = EXAMPLES / "connect_four.py"
    assert api.perft(load_game(f"{file}:columns=5"), 1) == [5]
    assert api.perft(file, 1) == [7]
    assert api.perft(load_game("checkers"), 1) == [7]
    assert api.perft(Nim, 2) == [3, 9]
    assert api.perft(Nim(heap=2), 2) == [2, 1]
    assert api.check(Nim) == []


def test_a_compiled_game_from_a_script():
    kind = runpy.run_path(str(EXAMPLES / "connect_four.py"), run_name="script")["ConnectFour"]
    assert api.perft(kind(columns=4), 2) == [4, 16]


def test_players():
    assert scores(first, "simple") == scores(Nth, "simple") == scores(Nth(0), "simple")
    assert [one.name for one in api.match([first, Nth(1)], **LOCAL).players] == ["first", "Nth"]
    assert api.Engine(Nth(2), Nim).move("start") == "3"
    file = EXAMPLES / "greedy_player.py"
    assert scores(file, "simple") == scores(f"python:path={file}", "simple")


def test_a_players_error_shows_its_line():
    def broken(view):
        return view.legal[99]

    line = broken.__code__.co_firstlineno + 1
    with pytest.raises(api.InputError, match=rf"test_objects\.py, line {line}: IndexError"):
        scores(broken, "random")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: scores(7, "random"), "players takes a spec, a path, or a function"),
        (lambda: api.perft(first, 1), "game takes a spec, a path, or a game"),
        (lambda: api.evolve(recipe=Nth), "a class with ask and tell"),
        (lambda: scores(Nth(threading.Lock()), "random"), "Cannot copy Nth"),
    ],
)
def test_wrong_objects(call, cause):
    with pytest.raises(api.InputError, match=cause):
        call()


@pytest.mark.parametrize("role", ["player", "game"])
def test_a_name_leads_only_to_an_object_that_was_passed_in_that_role(role):
    digest = Inventory(first).hash if role == "game" else "0" * 16
    hold("player", first)
    with pytest.raises(api.InputError, match=f"is no {role} that this process has been given"):
        name = f"<{role} first@{digest}>"
        api.perft(name, 1) if role == "game" else scores(f"python:path={name}", "random")


def test_a_run_stores_no_code_and_asks_for_the_objects_again(tmp_path):
    settings = {"evaluation.opponents": [first], "strength.opponent": "random"}
    objects = {"game": Nim, "recipe": Drift, "player_files": [first]}
    small = {"game": Nim, "settings": settings}
    run = evolve(tmp_path / "run", Drift, generations=1, **small).folder
    assert not any(b"argmax" in file.read_bytes() for file in Path(run).iterdir())
    for missing in objects:
        with pytest.raises(api.InputError, match=f"{missing}="):
            resume(run, generations=2, **{**objects, missing: None if missing[-1] != "s" else []})
    straight = evolve(tmp_path / "straight", Drift, generations=2, **small)
    assert resume(run, generations=2, **objects).digest == straight.digest

    class Mended(Drift):
        pass

    with pytest.raises(api.InputError, match="from_run="):
        resume(run, generations=3, **objects | {"recipe": Mended})
    assert fork(run, tmp_path / "fork", generations=1, **objects | {"recipe": Mended}).games


def test_a_hash_follows_the_code_and_its_globals_in_any_process():
    script = """
from ludogen.games.authoring.definitions import Inventory
text = "WORDS = {'a', 'b', 'c'}\\ndef pick(view):\\n    return min(WORDS)"
edits = ["# A comment.\\n" + text, text.replace("'c'", "'d'"), text[:-9] + "ax(WORDS)"]
for version in (text, *edits):
    exec(version)
    print(Inventory(pick).hash)
"""
    run = [sys.executable, "-c", script]
    hashes, again = (subprocess.check_output(run, text=True).split() for _ in range(2))
    assert hashes == again
    assert hashes[0] == hashes[1]
    assert len(set(hashes)) == 3


def test_objects_reach_the_workers(shared_ray, tmp_path):
    settings = {"evaluation.opponents": [first], "evaluation.games": 8, "strength.games": 0}
    objects = {"game": Nim(9), "recipe": Drift, "settings": settings, "generations": 2}
    far, near = (
        api.evolve(out=tmp_path / str(workers), workers=workers, device="cpu", **objects)
        for workers in (2, 0)
    )
    assert far.digest == near.digest


def test_an_openspiel_game_reaches_the_workers(shared_ray):
    table = {"game": "openspiel:pig,winscore=20", "games": 40}
    far, near = (api.match([first, "random"], workers=count, **table) for count in (2, 0))
    assert far.digest == near.digest


def test_tables_keep_names_as_text():
    table = api.match(["random:name=<b>x", "simple"], **LOCAL)._repr_html_()
    assert "&lt;b&gt;x</td>" in table
    assert "<b>" not in table
