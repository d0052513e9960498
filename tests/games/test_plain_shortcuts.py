"""The shortcuts for games that are not compiled give what the long ways give."""

import copy
import enum
import random
from collections import Counter, deque
from dataclasses import dataclass

import numpy as np
import pytest

from ludogen.cluster import api
from ludogen.games import Position, load_game
from ludogen.games.foreign import host
from ludogen.games.foreign.attributes import Reader, copied, rows_of
from ludogen.games.foreign.fact_cache import Place
from ludogen.games.foreign.facts import cells_of


class Suit(enum.Enum):
    HEARTS = "hearts"


@dataclass(frozen=True)
class Card:
    rank: int


class Thing:
    pass


def some_value(choose, depth, made):
    """Return a random value, which may hold those that were `made` before, or its own holder."""
    simple = [0, 1, True, 2.5, 300, None, "", "x", "word", Suit.HEARTS, np.int8(3), Card(2), Thing]
    if not depth or choose.random() < 0.3:
        return choose.choice(made if choose.random() < 0.2 else simple)
    kind = choose.choice([list, list, dict, Thing, tuple, set, deque, Counter, np.ndarray])
    keys = choose.sample([1, "a", "_b", (0, "c"), Card(1)], choose.randrange(4))
    if kind in (set, Counter):
        return kind(keys)
    if kind is np.ndarray:
        return np.full((2, choose.randrange(3)), choose.randrange(3))
    made.append(value := kind())
    parts = [some_value(choose, depth - 1, made) for _ in range(choose.randrange(7))]
    if kind is Thing:
        vars(value).update(zip(["a", "_b", "_c"], parts, strict=False))
    elif kind is dict:
        value.update(zip(keys, parts, strict=False))
    else:
        value += kind(parts)
    return value


def some_positions():
    choose = random.Random(1)
    for _ in range(400):
        made = [position := Thing()]
        vars(position).update({name: some_value(choose, 3, made) for name in ("a", "_b", "_c")})
        yield position, made


def test_a_copy_is_equal_and_shares_what_a_deep_copy_shares():
    for position, made in some_positions():
        position.parts = made
        twin, deep = copied(position), copy.deepcopy(position)
        before = rows_of(position, with_private=True)
        for part in (*twin.parts, *deep.parts):
            if type(part) is list:
                part.append("new")
            elif type(part) is dict:
                part["new"] = 1
        assert rows_of(twin, with_private=True) == rows_of(deep, with_private=True)
        assert rows_of(position, with_private=True) == before


def test_remembered_facts_are_those_that_the_reader_finds():
    reader = Reader(private={"_b"})

    def names(row):
        return [f"{place} = {reader.spelled(value)}" for place, value in cells_of(row)]

    seasoned = Place(reader, names)
    for position, made in some_positions():
        fresh = Place(reader, names)
        for part in made[:4]:
            expected = sorted(name for row in reader.rows(position) for name in names(row))
            assert sorted(fresh.facts(position)) == sorted(seasoned.facts(position)) == expected
            if type(part) is list:
                part.append(1)


class Walk:
    """Forty steps, by moves that cannot be sorted as they are."""

    def __init__(self):
        self.steps = []

    def turn(self):
        return len(self.steps) % 2

    def moves(self):
        return ["stay", (1, 2), 3] if len(self.steps) < 40 else []

    def play(self, move):
        self.steps.append(move)

    def winner(self):
        return self.steps.count(3) % 2


class Unordered(Walk):
    """The order of its set depends on how often that has been copied."""

    def __init__(self):
        self.steps, self.free = [], {8 * number for number in range(60)}

    def play(self, move):
        self.steps.append(self.free.pop())
        self.free.add(self.steps[-1] * 3 + len(str(move)))

    def winner(self):
        return sum(self.steps) // 8 % 2


@pytest.mark.parametrize("game", [Walk, Unordered, "openspiel:connect_four"])
def test_playing_in_place_changes_no_game(game, monkeypatch):
    def digest():
        return api.match(["mc:rollouts=1", "random"], game=game, games=2, workers=0).digest

    monkeypatch.setattr(host, "MOST_RECENT", 2)
    monkeypatch.setattr(host, "MOST_PARENTS", 1)
    in_place = digest()
    monkeypatch.setattr(host, "_LEAST_RUN", 10**9)
    assert digest() == in_place


def test_positions_that_were_played_through_are_still_there():
    position, states, held = Position.start(load_game(Walk)), [], None
    find = position.game.host.positions.of
    while legal := position.legal():
        states.append(position.state.copy())
        held = find(position.state) if len(states) == 10 else held
        position.play(legal[0])
    assert len(held.own.steps) == 9
    assert [len(find(state).own.steps) for state in reversed(states)] == [*range(39, -1, -1)]
