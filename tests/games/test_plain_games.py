"""Games that are plain Python classes."""

import random
from collections import Counter
from pathlib import Path

import pytest
from in_process import refusal

from ludogen.cluster import api
from ludogen.games import CHANCE, InputError, Position, check_game, load_game
from ludogen.games.foreign import host

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def four(tmp_path):
    return Path(api.new("game", tmp_path / "four"))


def edited(file, old, new):
    """The number of the line that was changed."""
    text = file.read_text()
    file.write_text(text.replace(old, new))
    return text[: text.index(old)].count("\n") + 1


class Duel:
    """Each of three seats takes a coin and a loaded die, or passes. The highest sum wins."""

    seats = 3

    def __init__(self):
        self.sums, self.due = [], []

    def turn(self):
        return CHANCE if self.due else len(self.sums)

    def moves(self):
        if self.due:
            return {"coin": [0, 10], "die": {1: 0.5, 2: 1 / 3, 3: 1 / 6}}[self.due[0]]
        return {"take", "pass"} if len(self.sums) < 3 else []

    def play(self, move):
        if self.due:
            self.sums[-1], self.due = self.sums[-1] + move, self.due[1:]
        else:
            self.sums.append(0)
            self.due = ["coin", "die"] * 3 if move == "take" else []

    def scores(self):
        return self.sums


def test_they_conform(four):
    for game in (four, f"{four}:columns=4", EXAMPLES / "pig.py", Duel):
        assert check_game(load_game(game), games=2) == []


def test_connect_four_goes_as_the_compiled_one_does(four, monkeypatch):
    # So few that positions have to be made again from their paths.
    monkeypatch.setattr(host, "MOST_RECENT", 2)
    monkeypatch.setattr(host, "MOST_PARENTS", 1)
    games, choose = (load_game(four), load_game(EXAMPLES / "connect_four.py")), random.Random(1)
    for _ in range(20):
        both = [Position.start(game) for game in games]
        while True:
            plain, compiled = (
                [position.format_move(move) for move in position.legal()] for position in both
            )
            assert plain == compiled
            if not plain:
                break
            word = choose.choice(plain)
            for position in both:
                position.play(position.parse_move(word))
        assert both[0].places() == both[1].places()
    assert api.perft(four, 4, "start 1 1 1 1 1") == [7, 48, 324, 2160]


def test_chance_has_weights_and_many_turns_in_a_row():
    position = Position.parse(load_game(Duel), "start take 10")
    outcomes = Counter(position.format_move(move) for move in position.legal())
    assert (position.turn, outcomes) == (CHANCE, {"1": 3, "2": 2, "3": 1})
    assert api.perft(Duel, 2) == [2, 2 + 2 * 12**3]
    ended = Position.parse(load_game(Duel), "start pass take 0 1 0 1 0 2 pass")
    assert list(ended.places()) == [1, 0, 1]


def test_attributes_are_the_inputs(four):
    names = api.catalogue(four)["games"][0]["facts"]
    facts = api.inputs("start 4 4", 1, game=four).facts
    assert [names[fact] for fact in facts] == [
        "for seat 1: .columns[3][0] = 'X'",
        "for seat 1: .columns[3][1] = 'O'",
    ]


def test_own_facts_and_estimate():
    class Judged(Duel):
        def facts(self, seat):
            return [("done", len(self.sums) > seat)]

        def estimate(self, seat):
            return 0.5

    assert check_game(load_game(Judged), games=1) == []
    assert load_game(Judged).fact_names()[:2] == ["('done', 0)", "('done', 1)"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("x, y = move - 1, len(column) - 1", "x, y = move - 1, len(colum)", "NameError"),
        ("return self._winner\n", "return 1 // 0\n", "ZeroDivisionError"),
    ],
)
def test_an_error_shows_the_line_and_the_position(four, old, new, cause):
    line = edited(four, old, new)
    with pytest.raises(InputError, match=rf"four\.py, line {line}: {cause}.*position is 'start \d"):
        load_game(four)


def test_an_error_inside_a_kernel_shows_the_line(four):
    rare = "assert [*map(len, self.columns)] != [6, 0, 0, 0, 0, 0, 6]\n        self._mover = 1 -"
    line = edited(four, "self._mover = 1 -", rare)
    words = refusal("perft", "--game", four, "--depth=3", "--position=start 1 1 1 1 1 1 7 7 7 7")
    assert f"four.py, line {line}: AssertionError" in words
    assert "'start 1 1 1 1 1 1 7 7 7 7 7 7'" in words


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("def winner", "def victor", "Four lacks winner or scores"),
        ("return self._mover", "return 2", r"line \d+: turn gives 2"),
        ("return self._winner\n", "return 'X'\n", r"line \d+: winner gives 'X'"),
        ("            return []", "            return None", r"line \d+: moves gives None"),
        ("columns: int = 7", "columns: int", "option columns has no default"),
        ("move - 1]", "move - 1]; self.x = __import__('time').time_ns()", "Leave all that is rand"),
    ],
)
def test_a_broken_promise_is_explained(four, old, new, cause):
    edited(four, old, new)
    with pytest.raises(InputError, match=cause):
        load_game(four)
