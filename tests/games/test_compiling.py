"""A compiled class must be the same game as the class in Python."""

import itertools
import math
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

from ludogen.agents.arena.batch import batch_of
from ludogen.agents.arena.policy import RandomPolicy, play_out_all
from ludogen.cluster import api
from ludogen.games import InputError, Position, interface, load_game
from ludogen.games.authoring.faults import blaming_games
from ludogen.games.compiling import library
from ludogen.games.compiling.game import compile_notes, is_compiled
from ludogen.games.compiling.program import _LIBRARY
from ludogen.games.foreign.rules import FORM, IN_PYTHON, SET_UP_WORDS
from ludogen.games.rng import dice

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def compiling(monkeypatch):
    monkeypatch.setenv("LUDOGEN_COMPILE", "1")


def both_forms(folder, text, options=""):
    """The comments make files that no other test has loaded without compiling them."""
    (folder / "fast.py").write_text(f"{textwrap.dedent(text)}\n# compiled\n")
    kept = textwrap.dedent(text).replace("    def turn(", "    compiled = False\n\n    def turn(")
    (folder / "slow.py").write_text(kept)
    return [f"{folder / name}{options}" for name in ("fast.py", "slow.py")]


def answers(game, key, start=None):
    """Yield all that the rules say along one random game."""
    position = Position.parse(game, start) if start else Position.start(game, key)
    roll, facts = dice(key), np.zeros(game.max_active, np.int64)
    while True:
        for seat in range(game.seats):
            count = interface.list_active(game.rules, position.state, seat, facts)
            yield facts[:count].tolist(), interface.estimate(game.rules, position.state, seat)
        yield position.turn, (legal := position.legal())
        if not legal:
            break
        position.play(legal[roll(len(legal))])
    yield position.text(), position.places(), position.payoffs(), position.is_cut_off
    assert np.array_equal(Position.parse(game, position.text()).state, position.state)


def assert_same_game(specs, games=6, start=None):
    fast, slow = map(load_game, specs)
    assert (is_compiled(fast), compile_notes(fast)) == (True, [])
    assert (is_compiled(slow), compile_notes(slow)) == (False, [])
    assert fast.fact_names() == slow.fact_names()
    for key in range(1000, 1000 + games):
        assert [*answers(fast, key, start)] == [*answers(slow, key, start)]
    return fast, slow


def test_the_template_compiles_and_a_match_has_the_same_digest(tmp_path):
    specs = both_forms(tmp_path, Path(api.new("game", tmp_path / "four")).read_text())
    fast, slow = assert_same_game(specs)
    assert fast.slowness == 1 < slow.slowness
    players = ["mcts:simulations=20", "random"]
    first, second = (api.match(players, game=spec, games=6, workers=0) for spec in specs)
    assert first.digest == second.digest


def test_cards_objects_weights_and_payoffs_compile(tmp_path):
    assert_same_game(both_forms(tmp_path, (EXAMPLES / "classes" / "market.py").read_text()), 3)


SEALED_BIDS = """
    from ludogen.games import CHANCE

    class Bids:
        hidden = {"hands": "owner", "deck": None}

        def __init__(self):
            self.deck, self.hands = [1, 2, 2, 3, 4, 5], [[], []]
            self.table, self.won = [], [0, 0]

        def turn(self):
            return CHANCE if len(self.deck) > 2 else len(self.table)

        def moves(self):
            return self.deck if self.turn() == CHANCE else self.hands[self.turn()]

        def play(self, card):
            if self.turn() == CHANCE:
                self.deck.remove(card)
                self.hands[len(self.deck) % 2].append(card)
                return
            self.hands[self.turn()].remove(card)
            self.table.append(card)
            if len(self.table) == 2:
                self.won[self.table[1] > self.table[0]] += 1
                self.table = []

        def scores(self):
            return self.won
"""


def test_hidden_cards_are_dealt_and_redealt_alike(tmp_path):
    specs = both_forms(tmp_path, SEALED_BIDS)
    assert_same_game(specs)
    players = ["mcts:simulations=10", "random"]
    first, second = (api.match(players, game=spec, games=4, workers=0) for spec in specs)
    assert first.digest == second.digest


# Each move works out many expressions, and loading the game compares them all with Python's.
EXPRESSIONS = """
    import enum
    import numpy as np

    SQUARES = {(n, -n): n * n for n in range(-8, 12)}
    NAMES = ("ace", "a long name", "é")

    class Side(enum.Enum):
        LEFT, RIGHT = "left-handed", "r"

    def halves(n):
        return [] if n < 1 else [n, *halves(n // 2)]

    class Sums:
        def __init__(self):
            self.grid, self.n, self.side = np.zeros((3, 4), np.int8), 0, Side.LEFT
            self.rows, self.seen, self._results = [[1], [2, 3]], {}, None

        def turn(self):
            return self.n % 2

        def moves(self):
            return [] if self.n == 5 else [10, -7, "up", (), 2, None, ((1, 2), "x"), (1, 3)]

        def play(self, move):
            self.n += 1
            k = move if isinstance(move, int) else -self.n
            self.side = Side.RIGHT if self.side is Side.LEFT else Side.LEFT
            first = self.rows[0]
            self.rows[0], self.rows[1] = self.rows[1], first
            first += [k]
            self.seen[move] = self.seen.get(move, 0) + 1
            self.grid[k % 3, -1] += k
            for item in first:
                if item == k - 1:
                    break
            else:
                item = None
            walked = 0
            for row, step in [(0, 1), (1, -3), (0, 2), (1, 10), (0, 4)]:
                if step == k + 1:
                    continue
                if step == k:
                    break
                before = first[0]
                self.rows[row][0] += step
                walked += first[0] - before

            def distance(x):
                return abs(x - k)

            self._results = [
                (k // 3, k % 3, 7 // k, 7 % k, k >> 1, k << 3, k & 6, k**2, k / 4, -k < 0 <= k),
                (item, halves(k), SQUARES[k, -k], (k, k) in SQUARES, first[-1], first[::-2]),
                (k in first, k or "no", min(k, 1, 3), max(first, key=distance), self.side.name),
                (walked, row, step, [n + 1 for n in range(4) if n != k][-1]),
                sorted(first, key=lambda x: x % 3, reverse=True),
                (f"{k}{NAMES[k % 3]}", "on" in NAMES[k % 3], {*first} - {k}),
                (self.grid[:, -1].sum(), (self.grid != 0).any(), self.grid.shape),
                [*np.ndenumerate(np.rot90(self.grid))][k],
                next((i for i, (a, b) in enumerate(zip(*self.rows)) if a < b), -1),
            ]

        def winner(self):
            return 0 if self.grid[0, 3] > 0 else None
"""


def test_expressions_have_the_values_that_python_gives_them(tmp_path):
    assert_same_game(both_forms(tmp_path, EXPRESSIONS))


# The cards' fields are not in the order of their names, and two tiles of one height tie.
OBJECTS = """
    import dataclasses
    from collections import Counter, deque
    from functools import reduce
    from itertools import accumulate, groupby
    from math import prod
    from operator import attrgetter, itemgetter, xor
    from typing import NamedTuple

    @dataclasses.dataclass(frozen=True, order=True)
    class Card:
        suit: str
        rank: int

    @dataclasses.dataclass(frozen=True)
    class Tile:
        colour: int
        height: int

        def __lt__(self, other):
            return self.height < other.height if isinstance(other, Tile) else NotImplemented

    class Point(NamedTuple):
        x: int
        y: int

        def __add__(self, other):
            return Point(self.x + other.x, self.y + other.y)

    class Table:
        def __init__(self):
            self.cards = [Card(suit, rank) for rank in (2, 1) for suit in "SH"]
            self.tiles = [Tile(2, 1), Tile(0, 2), Tile(1, 1)]
            self.at, self.queue, self._results = Point(0, 0), deque([1, 2, 3]), None

        def turn(self):
            return len(self.cards) % 2

        def pieces(self):
            for at in range(len(self.cards)):
                yield self.cards[at]

        def moves(self):
            found = []
            for card in self.pieces():
                found.append(card)
            return found if len(found) > 1 else self.tiles

        def play(self, move):
            (self.cards if isinstance(move, Card) else self.tiles).remove(move)
            first, *rest = self.cards
            self.at += Point(first.rank, 1)
            self.queue.rotate(first.rank)
            counts = Counter("SSH")
            counts.subtract(first.suit)
            self._results = [
                (rest, sorted(self.cards), max(self.cards), first <= Card("S", 1)),
                (sorted(self.tiles), max(self.tiles, default=0)),
                sorted([(tile, tile.colour) for tile in self.tiles]),
                (dataclasses.replace(first, rank=7), self.at._replace(y=0)),
                ([*counts.elements()], counts.total(), [*accumulate(self.queue)], prod(self.at)),
                "aS.S".replace(first.suit, "xy").swapcase(),
                [(suit, len([*run])) for suit, run in groupby(self.cards, attrgetter("suit"))],
                (reduce(xor, self.queue), max(counts.items(), key=itemgetter(1, 0))),
            ]

        def winner(self):
            return self.at.x % 2
"""


def test_objects_are_ordered_added_and_replaced_as_in_python(tmp_path):
    assert_same_game(both_forms(tmp_path, OBJECTS), games=2)


@pytest.mark.parametrize(
    "change", ["self.cards.reverse()", "cards = self.cards; cards[0] = card", "self.hide(card)"]
)
def test_a_loop_that_changes_what_its_generator_reads_stays_in_python(tmp_path, change):
    loop = f"for card in self.pieces():\n                {change}\n            first, *rest ="
    hide = "\n        def hide(self, card):\n            self.cards[0] = card\n"
    game = load_game(both_forms(tmp_path, OBJECTS.replace("first, *rest =", loop) + hide)[0])
    assert "loop over list(self.pieces())" in compile_notes(game)[0]


# Random games keep `size` at 1, so only a position that is set up reaches the limits.
COUNTER = """
    class Tally:
        def __init__(self, step=1):
            self.step, self.size, self.total, self.mover = step, 1, 0, 0
            self.cells, self.log = [0, 0, 0], []

        def turn(self):
            return self.mover

        def moves(self):
            return [1, 2] if sum(self.cells) < 4 else []

        def play(self, move):
            self.cells[move * self.step] += 1
            self.total += self.size * self.size
            self.log += [move] * (self.size % 1000)
            self.mover = 1 - self.mover

        def winner(self):
            return len(self.log) % 2
"""


@pytest.fixture
def tally(tmp_path):
    return both_forms(tmp_path, COUNTER)


def played(spec, text):
    with blaming_games():
        position = Position.parse(load_game(spec), text)
        position.play(1)
        position.legal()
    return position


def test_a_position_with_other_options_plays_as_in_python(tally):
    assert_same_game(tally, start="start(step=-1, size=3)")


def test_a_position_with_other_options_plays_alike_where_it_was_not_set_up(tally):
    """A worker is sent the state, and has a host of its own."""
    game = load_game(tally[0])
    state, worker = Position.parse(game, "start(step=-1)").state, game.make_host()
    interface.play(worker.rules, state, 0)
    attributes, _ = worker._machine.contents(state[worker.rules.image : -SET_UP_WORDS])
    assert attributes["cells"] == [0, 0, 1]


def test_an_edit_that_leaves_the_machine_code_as_it_was_is_compared_again(tmp_path):
    text = COUNTER.replace("self.size * self.size", "len(str(1))")
    assert is_compiled(load_game(both_forms(tmp_path, text)[0]))
    assert not is_compiled(load_game(both_forms(tmp_path, text.replace("str(1)", "str(True)"))[0]))


def test_a_bad_index_names_its_line(tally):
    with pytest.raises(InputError, match=r"fast.py, line 14: IndexError"):
        played(tally[0], "start(step=2)")


def test_a_number_that_is_too_large_names_its_line(tally):
    with pytest.raises(InputError, match=r"fast.py, line 15: .* 62 bits.*compiled = False"):
        played(tally[0], "start(size=3000000000)")


def test_an_endless_recursion_is_pythons_error(tmp_path):
    text = COUNTER.replace("self.total += self.size * self.size", "self.size > 1 and self.play(0)")
    with pytest.raises(InputError, match=r"fast.py, line 1\d: RecursionError"):
        played(both_forms(tmp_path, text)[0], "start(size=2)")


def test_a_list_that_outgrows_its_room_goes_on_in_python(tally):
    position = played(tally[0], "start(size=501)")
    assert position.state[position.game.rules.image + FORM] == IN_PYTHON
    assert_same_game(tally, games=2, start="start(size=501)")


def test_a_random_game_goes_on_alike_after_a_fault_at_any_move(tally):
    (fast, slow), is_in_python = map(load_game, tally), set()

    def played_out(game, size):
        batch = batch_of(Position.parse(game, f"start(size={size})"), size)
        play_out_all(game.rules, (RandomPolicy(),) * 2, np.array([[0, 1]]), batch)
        return batch.states[0], batch.counters[0].tolist()

    for size in (1, 1, 10, 20, 30, 50, 501):
        (state, counters), (expected, python_counters) = (played_out(g, size) for g in (fast, slow))
        assert counters == python_counters
        assert np.array_equal(state[: fast.rules.image], expected[:-SET_UP_WORDS])
        is_in_python.add(bool(state[fast.rules.image + FORM] == IN_PYTHON))
    assert is_in_python == {False, True}


@pytest.mark.parametrize(
    ("statement", "advice"),
    [
        ("print(move)", "print cannot be compiled. Take it out."),
        ("spare = move; del spare", "Assign None instead."),
        ("self.total += self.mover is True", "Test the value itself"),
        ("twice = lambda x, *, by=2: x * by", "Give it ordinary parameters."),
        ("self.__last = move", "Begin its name with one underscore."),
        ("int.from_bytes([move], 'big')", "int.from_bytes cannot be compiled."),
    ],
)
def test_a_class_that_cannot_be_compiled_plays_and_is_advised(tmp_path, statement, advice):
    text = COUNTER.replace("self.total += self.size * self.size", statement)
    fast, slow = map(load_game, both_forms(tmp_path, text))
    [note] = compile_notes(fast)
    assert note.startswith(f"{tmp_path / 'fast.py'}, line 15: ")
    assert advice in note
    assert "times as fast" in note
    assert [*answers(fast, 1)] == [*answers(slow, 1)]


def test_a_difference_from_python_keeps_the_class_in_python(tmp_path):
    text = COUNTER.replace("self.size * self.size", "[*{move + 4, 1}][0]")
    game = load_game(both_forms(tmp_path, text)[0])
    assert not is_compiled(game)
    assert "play makes self.total" in compile_notes(game)[0]


def test_facts_that_cannot_be_compiled_are_asked_of_python(tmp_path):
    facts = '\n        def facts(self, seat):\n            return [f"{seat:2}{self.cells}"]\n'
    fast, slow = map(load_game, both_forms(tmp_path, COUNTER + facts))
    assert is_compiled(fast)
    assert "Its facts run in Python" in compile_notes(fast)[0]
    assert [*answers(fast, 1)] == [*answers(slow, 1)]


@pytest.mark.parametrize(
    ("function", "cases"),
    [
        (math.comb, [(5, 2), (2, 5), (0, 0)]),
        (itertools.combinations_with_replacement, [("abc", 2), ("", 1), ("", 0), ("a", 3)]),
        (itertools.repeat, [("ab", 2), (1, -1)]),
        (str.strip, [(" a b ",), ("..x.", "."), ("  ",), (" a", "")]),
    ],
)
def test_the_library_gives_pythons_results(function, cases):
    """These functions of the library use nothing that only compiled code has."""
    twin = library.FUNCTIONS.get(function) or library.METHODS[function.__name__]
    for arguments in cases:
        result = function(*arguments)
        assert twin(*arguments) == (result if isinstance(result, int | str) else [*result])


def test_every_function_of_the_library_can_be_translated():
    """Each is translated only at its first call, which may come in the middle of a run."""
    for function, routine in _LIBRARY.items():
        if function.__name__ != "_stands_for":
            assert routine.make().__code__.co_argcount == 1 + function.__code__.co_argcount


def test_a_class_that_is_passed_as_an_object_compiles():
    class Pile:
        def __init__(self):
            self.left, self.mover = 9, 0

        def turn(self):
            return self.mover

        def moves(self):
            return [take for take in (1, 2) if take <= self.left]

        def play(self, take):
            self.left, self.mover = self.left - take, 1 - self.mover

        def winner(self):
            return self.mover

    game = load_game(Pile)
    assert (is_compiled(game), compile_notes(game)) == (True, [])


def test_a_second_process_loads_a_class_and_compiles_nothing(tmp_path):
    file = api.new("game", tmp_path / "cached")
    script = f"""
        from numba.core import event
        from ludogen.cluster import api
        with event.install_recorder("numba:run_pass") as passes:
            api.match(["random", "random"], game={str(file)!r}, games=4, workers=0)
        print(len(passes.buffer))
    """
    command = [sys.executable, "-c", textwrap.dedent(script)]
    counts = [int(subprocess.check_output(command)) for _ in range(2)]
    assert is_compiled(load_game(str(file))) and counts[1] == 0
