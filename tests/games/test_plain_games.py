"""Games that are plain Python classes."""

import random
import tracemalloc
from collections import Counter
from pathlib import Path

import pytest
from in_process import refusal

from ludogen.cluster import api
from ludogen.games import CHANCE, InputError, Position, check_game, load_game
from ludogen.games.foreign import host
from ludogen.games.foreign.plain_source import Plain
from ludogen.games.foreign.stakes import EstimateScale, Stakes
from ludogen.games.interface import FULL_SCALE, estimate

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
            return [("done", len(self.sums) > seat), ("due", len(self.due))]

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


class Bids:
    """Each seat names a number in turn."""

    def __init__(self, seats=2, pay="own"):
        self.seats, self.pay, self.named = seats, pay, []

    def turn(self):
        return len(self.named)

    def moves(self):
        return [0, 1, 2.5] if len(self.named) < self.seats else []

    def play(self, number):
        self.named.append(number)

    def payoffs(self):
        total = sum(self.named)
        return [
            {"own": own, "sum": total, "lead": own - total / self.seats}[self.pay]
            for own in self.named + [0] * (self.seats - len(self.named))
        ]


@pytest.mark.parametrize(
    ("seats", "pay", "interests", "payoffs"),
    [
        (1, "own", "shared", [2.5]),
        (2, "own", "mixed", [2.5, 1]),
        (2, "lead", "opposed", [0.75, -0.75]),
        (6, "sum", "shared", [7.5] * 6),
    ],
)
def test_payoffs_for_one_to_six_seats(seats, pay, interests, payoffs):
    game = load_game(Bids(seats, pay))
    ended = Position.parse(game, "start 2.5" + " 1" * (seats - 1))
    assert (game.interests, ended.payoffs(), ended.is_cut_off) == (interests, payoffs, False)
    assert ended.places() == [sum(other > own for other in payoffs) for own in payoffs]
    assert game.payoff_range[0] <= min(payoffs) <= max(payoffs) <= game.payoff_range[1]


def test_the_range_of_two_opponents_holds_both_sides_of_each_payoff():
    class Lopsided(Bids):
        payoff_range = (0, 100)

    assert load_game(Lopsided(pay="lead")).payoff_range == (-100, 100)
    assert load_game(Lopsided(pay="own")).payoff_range == (0, 100)


@pytest.mark.parametrize("stakes", [None, Stakes((-1, 1), "opposed", 0)])
def test_estimates_beyond_those_of_random_games_keep_their_order(stakes):
    scaled = EstimateScale.of([-0.5, 0.9], stakes).scaled
    assert scaled(0.5) == round(FULL_SCALE / 2) < scaled(1) < scaled(2) < scaled(5) < FULL_SCALE
    assert (scaled(-2), scaled(float("inf"))) == (-scaled(2), FULL_SCALE)


def test_payoffs_must_keep_to_the_interests():
    class Rivals(Bids):
        interests = "opposed"

    with pytest.raises(InputError, match=r'add up to .*interests = "mixed"'):
        for text in ("start 0 0", "start 1 1"):
            Position.parse(load_game(Rivals), text).payoffs()


def test_a_lone_seat_cannot_be_ranked():
    class Alone(Duel):
        seats = 1

        def moves(self):
            return [] if self.sums else ["pass"]

    with pytest.raises(InputError, match=r"line \d+: scores only ranks.*payoffs"):
        load_game(Alone)


def test_a_game_says_when_it_was_cut_off():
    class Short(Duel):
        max_length = 3

    game = load_game(Short)
    texts = ("start pass", "start pass pass pass", "start take 0 1")
    assert [Position.parse(game, text).is_cut_off for text in texts] == [False, False, True]


@pytest.mark.parametrize("unit", [1e-7, 0.1, 1, 1e6])
def test_an_estimate_may_be_in_any_unit(unit):
    class Judged(Bids):
        payoffs = None

        def scores(self):
            return self.named

        def estimate(self, seat):
            return unit * (sum(self.named[seat : seat + 1]) * 2 - sum(self.named))

    game = load_game(Judged)
    states = [Position.parse(game, f"start {number}").state for number in (0, 1, 2.5)]
    none, less, more = (estimate(game.rules, state, 0) for state in states)
    assert none == 0 < less < more < FULL_SCALE
    assert estimate(game.rules, states[2], 1) == -more


def test_moves_that_hold_sets_have_one_order():
    class Pairs(Duel):
        def __init__(self, step):
            self.sums, self.due, self.step = [], [], step

        def moves(self):
            pairs = [("join", frozenset(pair)) for pair in ("ab", "ac", "bc")]
            return pairs[:: self.step] if len(self.sums) < 3 else []

    for step in (1, -1):
        start = Position.start(load_game(Pairs(step)))
        assert [*map(start.format_move, start.legal())] == [
            f"join,{{{pair}}}" for pair in ("a,b", "a,c", "b,c")
        ]


class Wide:
    def __init__(self):
        self.left, self.total = 4, 0

    def turn(self):
        return self.left % 2

    def moves(self):
        return [*range(1000, 1600)] if self.left else []

    def play(self, move):
        self.left, self.total = self.left - 1, (self.total + move) % 7

    def winner(self):
        return self.total % 2


def test_wide_positions_give_up_their_lists_of_moves_and_still_play():
    source = Plain(Wide())
    tracemalloc.start()
    children = [source.after(source.start(), move) for move in range(600)]
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    # All the lists together would take 14 MB.
    assert held < 2_500_000
    assert source.label(children[0], 599) == "1599"
    assert source.after(children[1], 2).own.total == (1001 + 1002) % 7


def test_games_that_differ_only_in_a_later_roll_are_distinct():
    class Roll(Duel):
        seats = 2

        def moves(self):
            return [1, 2, 3] if self.due else ["wait"] * (len(self.sums) < 2)

        def play(self, move):
            self.sums += [move] if self.due else [0]
            self.due = ["die"] * (len(self.sums) == 1)

    assert api.match(["random"] * 2, game=Roll, games=60, workers=0).distinct_games == 3
