"""What the arena tells of a batch: how its games ended and, if asked, their moves."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ludogen.agents.arena.referee import Faults, ScoreSheet
from ludogen.games.core.jit import Array

PARTS_PER_POINT = 1000
"""Luck is a fraction of a game's point, and is counted in this many parts of one."""


CHOICES, NANOSECONDS, NODES = range(3)
"""The columns of `Outcomes.effort`. Only a move with more than one option counts as a choice."""

_NONE = np.empty(0, np.int64)


class Moves(NamedTuple):
    """Some moves, each with the game in which it was made."""

    games: Array  # [move]: rows of the batch
    moves: Array  # [move]
    notes: Array | None = None  # [move, column]: see `Player.choose_and_note`


class Log:
    """The record of a batch: where its games started, and the seats' moves.

    Chance's moves are left out, since they follow from each game's luck.
    """

    starts: Array  # [game, state_size]

    def __init__(self) -> None:
        self._steps: list[tuple[int, Moves]] = []

    def add(self, step: int, moves: Moves) -> None:
        """Note the moves that the arena made at one step of its loop."""
        self._steps.append((step, moves))

    def moves(self) -> Moves:
        """Return all the moves, without notes. Each game's moves are in their order."""
        games, moves, _ = zip(Moves(_NONE, _NONE), *self._in_order(), strict=True)
        return Moves(np.concatenate(games), np.concatenate(moves))

    def noted(self, columns: int) -> Moves:
        """Return only the moves that have notes, which are `columns` wide."""
        nothing = Moves(_NONE, _NONE, np.empty((0, columns), np.int64))
        noted = (moves for moves in self._in_order() if moves.notes is not None)
        return Moves(*map(np.concatenate, zip(nothing, *noted, strict=True)))

    def _in_order(self) -> list[Moves]:
        """Sort the steps, since one part of a batch may have run ahead of another."""
        steps = sorted(self._steps, key=lambda step: (step[0], step[1].games[:1].tolist()))
        return [moves for _, moves in steps]


@dataclass(frozen=True)
class Outcomes:
    """How the games of a schedule ended, in the schedule's order. It can be sliced by game."""

    places: Array  # [game, seat]: how many seats came ahead
    plies: Array  # [game]
    game_hashes: Array  # [game]: equal for games that went the same way
    faults: Faults = field(default_factory=dict)
    moves: Moves | None = None
    """The moves of games that a device played, since it cannot write to the log itself."""

    effort: Array | None = None
    """[game, seat, column]: choices, time and nodes, if measured. Policies alone leave none."""

    luck: Array | None = None
    """[game, seat]: what the rolls gave each seat by a judge, times `PARTS_PER_POINT`."""

    roll_luck: Array | None = None
    """[move, seat]: the luck of the roll after each move, game after game, judged by a device."""

    payoffs: Array | None = None
    """[game, seat]: floats, in a game that has payoffs."""

    payoff_luck: Array | None = None
    """[game, seat]: what the rolls added to the payoffs. With payoffs, a judge measures this."""

    cut_off: Array | None = None
    """[game]: whether the game's length limit ended it, if it has such a limit."""

    sheets: Mapping[int, ScoreSheet] = field(default_factory=dict)
    """What a referee noted of each game, for its record. A slice has none."""

    def __getitem__(self, games: slice) -> "Outcomes":
        kept = range(len(self.places))[games]
        faults = {kept.index(game): self.faults[game] for game in self.faults if game in kept}
        columns = (self.places[games], self.plies[games], self.game_hashes[games])
        optional = ("effort", "luck", "payoffs", "payoff_luck", "cut_off")
        given = {name: rows for name in optional if (rows := getattr(self, name)) is not None}
        return Outcomes(*columns, faults, **{name: rows[games] for name, rows in given.items()})

    def points(self) -> Array:
        """Return [game, seat]: 2 for each seat that came behind, and 1 for each that tied."""
        seats = self.places.shape[1]
        behind = sum(self.places[:, [other]] > self.places for other in range(seats))
        return seats - 1 + behind - self.places

    def adjusted_points(self) -> Array:
        """Return [game, seat]: the points less the luck, times `PARTS_PER_POINT`."""
        assert self.luck is not None
        return PARTS_PER_POINT * self.points() - self.luck

    def adjusted_payoffs(self) -> Array:
        """Return [game, seat]: the payoffs, less their luck if there was a judge."""
        assert self.payoffs is not None
        return self.payoffs if self.payoff_luck is None else self.payoffs - self.payoff_luck

    def summary(self) -> Array:
        """Return a row for each game, for digests. It differs if any of the game's moves does."""
        return np.column_stack([self.places, self.plies, self.game_hashes])
