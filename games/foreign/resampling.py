"""Drawing other games that a seat cannot tell from the one that it is in.

The draw starts from what the seat has witnessed, and never from the true game, so it cannot leak.
A local search first finds some moves that fit. Steps of the Metropolis algorithm then vary them, so
that each fitting game comes up about as often as chance would bring it.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Any, NamedTuple

from ludogen.games.core.errors import InputError
from ludogen.games.foreign.secrets import SecretPosition

UNTOLD = object()
"""Stands for a move that the seat was not told, and for one that is yet to be drawn."""

_KEPT_NODES, _MOST_STARTS = 2000, 32
# A long game has fewer different draws, so that all of them together take about the same work.
_WORK, _FEWEST_DRAWS, _MOST_DRAWS = 200_000, 16, 2048
_LEAST_PROPOSALS, _PROPOSALS_A_SITE = 30, 2
_PATIENCE, _SETBACKS = 20_000, 0.02


class Witnessed(NamedTuple):
    """What a seat learns from one move. Its values are `frozen`."""

    mover: int
    told: Any
    """The move, or `UNTOLD`."""
    sight: Any
    """All that the seat sees afterwards."""


class Rules(NamedTuple):
    """A game as one seat meets it. Its moves are `frozen` values, which mean the same anywhere."""

    start: SecretPosition
    sight: Any
    """What the seat sees at the start."""
    chances: Callable[[Any], dict[Any, float]]
    """Returns the legal moves of a position with their probabilities, which for a seat are even."""
    after: Callable[[Any, Any], tuple[Any, Witnessed]]


class _Node:
    """A position that fits, and those of its children that have been tried: `None` if unfit."""

    __slots__ = ("chances", "children", "move", "position")

    def __init__(self, position: SecretPosition, move: Any, chances: dict[Any, float]) -> None:
        self.position, self.move, self.chances = position, move, chances
        self.children: dict[Any, _Node | None] = {}


_Line = list[_Node]


class Resampler:
    """Draws the games that fit what a seat has `witnessed`. A key always gives the same one."""

    def __init__(self, rules: Rules, witnessed: Sequence[Witnessed]) -> None:
        self._rules, self._witnessed = rules, witnessed
        self._root, self._room = _Node(rules.start, None, rules.chances(rules.start)), _KEPT_NODES
        self._sites = [at for at, step in enumerate(witnessed) if step.told is UNTOLD]
        affordable = _WORK // (1 + len(self._sites) * len(witnessed))
        self._draws = min(max(_FEWEST_DRAWS, affordable), _MOST_DRAWS)
        sights = [rules.sight, *(step.sight for step in witnessed)]
        self._clues = [_clues(sight, step) for sight, step in zip(sights, witnessed, strict=False)]
        self._starts: dict[int, _Line] = {}
        self._drawn: dict[int, list[tuple[int, int]]] = {}

    def draw(self, key: int) -> list[tuple[int, int]]:
        """Return the movers and moves of a game that fits, or raise `InputError`."""
        number = key % self._draws
        if number in self._drawn:
            return self._drawn[number]
        start = number % min(_MOST_STARTS, self._draws // 4)
        if start not in self._starts:
            self._starts[start] = self._search(Random(-1 - start))
        line = self._varied(self._starts[start], Random(_MOST_STARTS + 1 + number))
        steps = zip(self._witnessed, line[1:], strict=True)
        self._drawn[number] = [(step.mover, node.position.last) for step, node in steps]
        return self._drawn[number]

    def _search(self, random: Random) -> _Line:
        """Change untold moves from before the first misfit, and keep changes that get as far."""
        line = self._replayed([self._root], {}, random, is_searching=True)
        furthest, patience = len(line), _PATIENCE
        while len(line) <= len(self._witnessed):
            sites = [site for site in self._sites if site < len(line) - 1]
            if not (sites and patience):
                raise InputError(
                    "No other deal was found that fits what the seat has seen. Let chance decide "
                    "each hidden thing in a move of its own, just before it is needed"
                )
            trial = self._replayed(line, self._repair(line, sites, random), random, True)
            if len(trial) >= len(line) or random.random() < _SETBACKS:
                line = trial
            patience = _PATIENCE if len(line) > furthest else patience - 1
            furthest = max(furthest, len(line))
        return line

    def _repair(self, line: _Line, sites: list[int], random: Random) -> dict[int, Any]:
        """A card that shows up at the misfit may have gone to the wrong place, or to none."""
        clues = self._clues[len(line) - 1]
        changes = dict.fromkeys(_some(sites, random), UNTOLD)
        if random.random() < 1 / 4:
            return changes
        holders = [site for site in sites if line[site + 1].move in clues]
        if holders and random.random() < 1 / 2:
            return {random.choice(holders): UNTOLD}
        unseen = [site for site in sites if line[site + 1].move not in self._clues[site]]
        site = random.choice(unseen or sites)
        wanted = [move for move in line[site].chances if move in clues]
        return {site: random.choice(wanted)} if wanted else changes

    def _varied(self, line: _Line, random: Random) -> _Line:
        sites = self._sites
        for _ in range(max(_LEAST_PROPOSALS, _PROPOSALS_A_SITE * len(sites)) if sites else 0):
            changes = dict.fromkeys(_some(sites, random), UNTOLD)
            trial = self._replayed(line, changes, random, is_searching=False)
            if len(trial) == len(line):
                kept = (at for at in sites if at not in changes)
                odds = math.prod(_chance(trial, at) / _chance(line, at) for at in kept)
                line = trial if random.random() < odds else line
        return line

    def _replayed(
        self, old: _Line, changes: dict[int, Any], random: Random, is_searching: bool
    ) -> _Line:
        """Return the line with the `changes`, as far as it fits.

        A later move that a change has taken, like a card, is replaced by the move that it ousted.
        """
        line, ousted = old[: min(changes, default=0) + 1], dict[Any, Any]()
        for at in range(len(line) - 1, len(self._witnessed)):
            node, move = line[-1], self._witnessed[at].told
            is_open = move is UNTOLD
            if is_open:
                was = old[at + 1].move if at + 1 < len(old) else UNTOLD
                move = changes.get(at, was if was in node.chances else ousted.get(was, was))
                if move is UNTOLD and node.chances:
                    move = random.choices([*node.chances], [*node.chances.values()])[0]
                if at in changes:
                    ousted[move] = was
            child = self._child(node, move, at)
            if child is None and is_open and is_searching:
                child = self._any_child(node, at, random)
            if child is None:
                break
            line.append(child)
        return line

    def _any_child(self, node: _Node, at: int, random: Random) -> _Node | None:
        moves = sorted(
            node.chances, key=lambda move: (move not in self._clues[at], random.random())
        )
        return next(filter(None, (self._child(node, move, at) for move in moves)), None)

    def _child(self, node: _Node, move: Any, at: int) -> _Node | None:
        if move in node.children or move not in node.chances:
            return node.children.get(move)
        position, step = self._rules.after(node.position, move)
        fits = step == self._witnessed[at]
        child = _Node(position, move, self._rules.chances(position)) if fits else None
        if self._room:
            node.children[move], self._room = child, self._room - 1
        return child


def _some(sites: list[int], random: Random) -> list[int]:
    """Return one site or a few: some moves, like dice with a known sum, only change together."""
    chosen = [random.choice(sites)]
    while random.random() < 1 / 2:
        chosen.append(random.choice(sites))
    return chosen


def _chance(line: _Line, at: int) -> float:
    return line[at].chances[line[at + 1].move]


def _clues(before: Any, step: Witnessed) -> set[Any]:
    """Return the values that come into sight in a step, which are often moves of chance."""
    return {step.told, *(Counter(_parts(step.sight)) - Counter(_parts(before)))}


def _parts(value: Any) -> Iterator[Any]:
    yield value
    for item in value if type(value) is tuple else ():
        yield from _parts(item)
