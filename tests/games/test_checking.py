"""Every command checks a user's game first, and a refusal says which method to mend."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from in_process import answer, ludogen, refusal

from ludogen.cluster import api
from ludogen.games import CHANCE, InputError, check_game, load_game
from ludogen.games.authoring import checking
from ludogen.games.authoring.class_checks import class_problem

EXAMPLE = Path(__file__).parents[2] / "examples" / "connect_four.py"
ORCHARD = """\
import random

TREES = {"apple", "cherry", "damson", "fig", "medlar", "pear", "plum", "quince", "walnut"}
SHARED = [[], []]


class Orchard:
    def __init__(self):
        self.trees = sorted(TREES)
        self.baskets = [[], []]
        self.picker = 0

    def copy(self):
        twin = object.__new__(Orchard)
        twin.trees, twin.picker = self.trees[:], self.picker
        twin.baskets = [basket[:] for basket in self.baskets]
        return twin

    def turn(self):
        return self.picker

    def moves(self):
        return range(min(3, len(self.trees)))

    def play(self, index):
        self.baskets[self.picker].append(self.trees.pop(index))
        self.picker = 1 - self.picker

    def scores(self):
        return [len("".join(basket)) for basket in self.baskets]
"""


def orchard(folder, old="", new=""):
    assert old in ORCHARD
    (folder / "orchard.py").write_text(ORCHARD.replace(old, new))
    return folder / "orchard.py"


def place(file, method):
    lines = file.read_text().splitlines()
    return f"{file}, line {next(n for n, at in enumerate(lines, 1) if f'def {method}(' in at)}"


@pytest.mark.parametrize(
    ("old", "new", "method", "words"),
    [
        ("sorted(TREES)", "random.sample([*TREES], 9)", "__init__", "another self.trees"),
        ("baskets = [[], []]", "baskets = SHARED", "__init__", "the same self.baskets"),
        ("pop(index)", "pop(random.randint(0, index))", "play", "CHANCE's turn"),
        ("[basket[:] for basket in self.baskets]", "self.baskets[:]", "copy", "shares self.bask"),
        ("= self.trees[:]", "= self.trees", "copy", "shares self.trees"),
        ("self.trees[:], self.picker", "self.trees[:], 0", "copy", "loses or shares self."),
        ("return twin", "return self", "copy", "not a new Orchard"),
        ("return self.picker", "return 1 - 2 * self.picker", "turn", "-1, which means CHANCE"),
        ("picker = 1 - self.picker", "picker = 0", "turn", "never gives 1"),
        ('len("".join(basket))', 'len("".join(self.baskets[0]))', "scores", "to payoffs"),
        ("sorted(TREES)", "list(TREES)", "__init__", "second process, at 'start'"),
        ("pop(index)", "pop(min(index, hash(self.trees[0]) % 3))", "play", "second process"),
    ],
)
def test_a_mistake_is_refused_with_its_method(old, new, method, words, tmp_path):
    file = orchard(tmp_path, old, new)
    message = refusal("match", "--game", file, "mc", "random")
    assert f"{place(file, method)}: {method} " in message
    assert words in message


class Viewed:
    """Marks cells through a flat view of its board."""

    def __init__(self):
        self.board = np.zeros((2, 3), int)
        self.flat = self.board.ravel()

    def turn(self):
        return int(self.flat.sum()) % 2

    def moves(self):
        return [*np.flatnonzero(self.board == 0)]

    def play(self, cell):
        self.flat[cell] = 1

    def winner(self):
        return None


class IdlyViewed(Viewed):
    def moves(self):
        return [*np.flatnonzero(self.flat == 0)]


def test_a_view_that_a_copy_would_undo_is_refused_only_if_the_game_relies_on_it():
    with pytest.raises(InputError, match="a view of another"):
        api.perft(Viewed, 2)
    assert api.perft(IdlyViewed, 2) == [6, 30]


@pytest.mark.parametrize(
    "words",
    [
        ["evolve"],
        ["list"],
        ["perft", "--depth=1"],
        ["analyse", "random"],
        ["play", "random"],
        ["tournament", "mc", "random"],
        ["tune", "mc:rollouts=1..9"],
        ["brain", "train", "--games=10", "--out=brain"],
    ],
    ids=lambda words: words[0],
)
def test_every_command_refuses(words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = orchard(tmp_path, "return self.picker", "return 1 - 2 * self.picker")
    assert "fails its check" in refusal(*words, "--game", file)


def test_a_pass_is_remembered_until_an_edit(tmp_path, monkeypatch):
    started, start = [], subprocess.Popen
    monkeypatch.setattr(checking, "kernel_folder", lambda: tmp_path)
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: started.append(a) or start(*a, **k))
    for _ in range(2):
        monkeypatch.setattr(checking, "_passed", set())
        assert api.perft(orchard(tmp_path), 2) == [3, 9]
        assert api.perft("ewn", 1)
        assert len(started) == 1
    with pytest.raises(InputError, match="never gives 1"):
        api.perft(orchard(tmp_path, "picker = 1 - self.picker", "picker = 0"), 2)


def test_a_pass_of_the_full_check_is_remembered(tmp_path, monkeypatch):
    monkeypatch.setattr(checking, "kernel_folder", lambda: tmp_path)
    monkeypatch.setattr(checking, "_passed", set())
    assert api.check(orchard(tmp_path)) == []
    monkeypatch.delattr(checking, "_rule_problems")
    assert api.perft(orchard(tmp_path), 2) == [3, 9]


def test_blind_inputs_stop_only_networks(tmp_path):
    facts = "    def facts(self, seat):\n        return [len(self.trees)]\n\n    def scores"
    file = orchard(tmp_path, "    def scores", facts)
    assert answer("perft", "--game", file, "--depth=1") == {"nodes": [3]}
    message = refusal("evolve", "--game", file, "--out", tmp_path / "run")
    assert "could not tell 100% of seat 0's moves apart" in message
    assert f"Let facts ({place(file, 'facts')})" in message


def test_a_game_that_ends_its_process_is_refused(tmp_path):
    leave = "import os, sys\nif sys.argv[0].endswith('second_process.py'): os._exit(7)"
    status, out, _ = ludogen("check", "--game", orchard(tmp_path, "import random", leave))
    assert (status, "ends the process that plays it (exit status 7)" in out) == (1, True)


class Showdown:
    """Each seat is dealt a card, and then says whether it thinks that its card is the higher."""

    def __init__(self):
        self.cards, self.claims = [], []

    def turn(self):
        return CHANCE if len(self.cards) < 2 else len(self.claims)

    def moves(self):
        if len(self.cards) < 2:
            return [card for card in range(7) if card not in self.cards]
        return ["high", "low"] if len(self.claims) < 2 else []

    def play(self, move):
        (self.cards if len(self.cards) < 2 else self.claims).append(move)

    def scores(self):
        truth = ["high" if card == max(self.cards) else "low" for card in self.cards]
        return [claim == true for claim, true in zip(self.claims, truth, strict=True)]


def own_card(self, seat):
    return [*self.cards[seat : seat + 1], *enumerate(self.claims)]


def only_claims(self, seat=None):
    return [*enumerate(self.claims)]


def own_text(self):
    return str(own_card(self, len(self.claims)))


@pytest.mark.parametrize(
    ("members", "is_refused"),
    [
        ({"facts": own_card}, True),
        ({"__str__": own_text}, True),
        ({"facts": only_claims, "__str__": lambda self: str(self.claims)}, True),
        ({"facts": own_card, "hidden": {"cards": "owner"}}, False),
        ({"facts": own_card, "hidden": {}}, False),
        ({"facts": own_card, "hidden": property(lambda self: {0: "ace"})}, True),
        # Brief facts or a brief text alone do not show that anything is meant to be secret.
        ({"facts": only_claims}, False),
        ({"__str__": lambda self: str(self.claims)}, False),
        ({"facts": own_card, "__str__": lambda self: str(self.cards)}, False),
    ],
)
def test_face_down_cards_must_be_declared(members, is_refused):
    problem = class_problem(load_game(type("Cards", (Showdown,), members)))
    assert 'hidden = {"hands"' in problem if is_refused else problem is None


@pytest.mark.parametrize(
    ("name", "is_refused"),
    [("hands", True), ("_secret_rows", True), ("rows", False), ("handicaps", False)],
)
def test_without_facts_or_a_text_the_names_of_attributes_tell_of_secrets(name, is_refused):
    class Dealt:
        """Each seat is dealt two numbers, and lays one."""

        def __init__(self):
            setattr(self, name, [])
            self.laid = []

        def turn(self):
            return CHANCE if len(getattr(self, name)) < 4 else len(self.laid)

        def moves(self):
            dealt = getattr(self, name)
            if len(dealt) < 4:
                return {*range(20)} - {*dealt}
            return dealt[len(self.laid) :: 2] if len(self.laid) < 2 else []

        def play(self, number):
            (getattr(self, name) if self.turn() == CHANCE else self.laid).append(number)

        def scores(self):
            return self.laid

    problem = class_problem(load_game(Dealt))
    assert 'hidden = {"hands"' in problem if is_refused else problem is None


def test_a_bad_index_in_compiled_rules_is_named_with_its_line(tmp_path):
    """The table is no array of Ludogen's, so it has no guard zones."""
    old, new = "(1 << STRIDE * move)", "lowest(move)"
    helper = "BITS = 1 << 7 * np.arange(6)\n@inline\ndef lowest(move):\n    return BITS[move]\n"
    text = EXAMPLE.read_text().replace(old, new).replace("class Rules(", f"{helper}class Rules(")
    (tmp_path / "mine.py").write_text(text)
    (problem,) = check_game(load_game(tmp_path / "mine.py"))
    line = text[: text.index("BITS[move]")].count("\n") + 1
    assert f"play fails: {tmp_path}/mine.py, line {line}: IndexError: index 6 is out" in problem


def test_a_sweep_of_a_games_option_is_refused(tmp_path):
    file = orchard(tmp_path, "def __init__(self)", "def __init__(self, season='autumn')")
    message = refusal("match", "--game", f"{file}:season=spring|autumn", "mc", "random")
    assert "'season=spring|autumn' stands for several games" in message
    assert load_game(f"{file}:season=[a|b]").arguments == {"season": "a|b"}
