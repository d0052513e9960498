"""What a network sees of a plain class."""

import inspect

import numpy as np
import pytest

from ludogen.agents.networks.sparse.architecture import SparseArchitecture
from ludogen.cluster import api
from ludogen.games import InputError, Position, load_game
from ludogen.games.rng import Stream


class Picks:
    """The seats pick four numbers in turn. Each subclass keeps them in another way."""

    __slots__ = ("count",)

    def __init__(self):
        self.count = 0
        self.begin()

    def turn(self):
        return self.count % 2

    def moves(self):
        return list(range(12)) if self.count < 4 else []

    def play(self, number):
        self.keep(number)
        self.count += 1

    def winner(self):
        return None


class Private(Picks):
    def begin(self):
        self._picked, self._double, self.option = [], 0, 7

    def keep(self, number):
        self._picked.append(number)
        self._double = 2 * self.count


class Token:
    def __init__(self):
        self.is_new = True


class Kinds(Picks):
    kinds = tuple(type(f"Kind{number}", (Token,), {}) for number in range(12))

    def begin(self):
        self.tokens = []

    def keep(self, number):
        self.tokens.append(self.kinds[number]())


class Slotted(Picks):
    __slots__ = ("picked",)

    def begin(self):
        self.picked = []

    def keep(self, number):
        self.picked.append(number)


class Heir(Slotted):
    __slots__ = ()


class Table(Slotted):
    def facts(self, seat):
        return {"last": self.picked[-1:], "count": self.count}


class Bitboards(Picks):
    def begin(self):
        self.bits = [0, 0]

    def keep(self, number):
        self.bits[self.turn()] |= 1 << 3 * number


class Huge(Picks):
    def begin(self):
        self.zones = np.zeros((4, 300), np.int8)

    def keep(self, number):
        self.zones[3 - self.count, 299 - number] = 1


def from_file(kind, folder):
    """A class that is passed as an object is copied, and the copy has no slots."""
    classes = [Token, *kind.__mro__[-2::-1]]
    (folder / "game.py").write_text("\n".join(map(inspect.getsource, classes)))
    return load_game(folder / "game.py")


def true_facts(game, text, seat=0):
    names = game.fact_names()
    facts = api.inputs(text, seat, game=game).facts
    return [names[fact].removeprefix(f"for seat {seat}: ") for fact in facts]


@pytest.mark.parametrize(
    ("kind", "facts"),
    [
        (Private, ["._picked[0] = 5", ".count = 1"]),
        (Kinds, [".count = 1", ".tokens[0] = Kind5", ".tokens[0].is_new = 1"]),
        (Heir, [".count = 1", ".picked[0] = 5"]),
        (Table, ["['count'] = 1", "['last'][0] = 5"]),
        (Bitboards, [".bits[0] bit 15 = 1", ".count = 1"]),
    ],
)
def test_the_facts_say_what_the_position_holds(kind, facts, tmp_path):
    assert true_facts(from_file(kind, tmp_path), "start 5") == facts


def test_no_cell_of_a_huge_board_is_dropped():
    game = load_game(Huge)
    for number in (0, 11):
        assert f".zones[3][{299 - number}] = 1" in true_facts(game, f"start {number}", seat=1)


def test_facts_that_do_not_fit_are_an_error():
    class Flood(Slotted):
        def facts(self, seat):
            return [*range(1100)]

    with pytest.raises(InputError, match=r"room for 1,024 true facts, and there are 1,100"):
        true_facts(load_game(Flood), "start")


@pytest.mark.parametrize(
    ("kind", "facts"),
    [
        (Private, [".count = 1", ".option = 7"]),
        (Kinds, [".count = 1", ".tokens[0].is_new = 1"]),
        (Heir, []),
        (Table, ["'count'", "'last'"]),
        (Bitboards, [".bits[0] = 32768", ".bits[1] = 0", ".count = 1"]),
    ],
)
def test_networks_of_release_0_2_0_get_the_facts_that_they_had(kind, facts, tmp_path):
    game = from_file(kind, tmp_path).with_old_inputs(True)
    state = Position.parse(game, "start 5").state
    count, *numbers = SparseArchitecture(game).features(state[None], np.array([0]))[0]
    names = [game.fact_names()[number] for number in numbers[:count]]
    assert [name.removeprefix("for seat 0: ") for name in names] == facts


def test_a_network_for_other_inputs_reaches_no_kernel():
    genome = SparseArchitecture(load_game(Table)).random_genome(32, Stream("test"))
    with pytest.raises(InputError, match="do not fit"):
        SparseArchitecture(load_game(Heir)).compile([genome])
