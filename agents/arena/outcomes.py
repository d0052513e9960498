"""What the arena tells of a batch: how its games ended and, if asked, their moves."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ludogen.agents.arena.referee import Faults
from ludogen.games.core.jit import Array

POINT = 1000
"""Luck is counted in this many parts of a point."""

_NONE = np.empty(0, np.int64)


class Moves(NamedTuple):
    games: Array  # [move]: rows of the batch
    moves: Array  # [move]
    notes: Array | None = None  # [move, column]: see `Player.choose_and_note`


class Log:
    """Where the games started, and the seats' moves. Chance follows from each game's luck."""

    starts: Array

    def __init__(self) -> None:
        self._steps: list[tuple[int, Moves]] = []

    def add(self, step: int, moves: Moves) -> None:
        self._steps.append((step, moves))

    def moves(self) -> Moves:
        """Every game's in their order."""
        games, moves, _ = zip(Moves(_NONE, _NONE), *self._in_order(), strict=True)
        return Moves(np.concatenate(games), np.concatenate(moves))

    def noted(self, columns: int) -> Moves:
        """Only the moves that have notes."""
        nothing = Moves(_NONE, _NONE, np.empty((0, columns), np.int64))
        noted = (moves for moves in self._in_order() if moves.notes is not None)
        return Moves(*map(np.concatenate, zip(nothing, *noted, strict=True)))

    def _in_order(self) -> list[Moves]:
        """The parts of a batch may run ahead of each other, which must not show."""
        steps = sorted(self._steps, key=lambda step: (step[0], step[1].games[:1].tolist()))
        return [moves for _, moves in steps]


@dataclass(frozen=True)
class Outcomes:
    places: Array  # [game, seat]: how many seats came ahead
    plies: Array  # [game]
    game_hashes: Array  # [game]: equal for games that went the same way
    faults: Faults = field(default_factory=dict)
    moves: Moves | None = None
    """From a device, which cannot write to the log itself."""
    effort: Array | None = None
    """[game, seat, column of `effort.py`], if it was wanted and the players moved apart."""
    luck: Array | None = None
    """[game, seat]: what the rolls gave each seat, in `POINT`s to the point, by a judge."""

    def __getitem__(self, games: slice) -> "Outcomes":
        kept = range(len(self.places))[games]
        faults = {kept.index(game): self.faults[game] for game in self.faults if game in kept}
        columns = (self.places[games], self.plies[games], self.game_hashes[games])
        effort, luck = (None if one is None else one[games] for one in (self.effort, self.luck))
        return Outcomes(*columns, faults, effort=effort, luck=luck)

    def points(self) -> Array:
        """[game, seat]: 2 for each seat that came behind, and 1 for each that tied."""
        seats = self.places.shape[1]
        behind = sum(self.places[:, [other]] > self.places for other in range(seats))
        return seats - 1 + behind - self.places

    def adjusted_points(self) -> Array:
        """[game, seat]: the points less the luck, in `POINT`s. They may be below 0."""
        assert self.luck is not None
        return POINT * self.points() - self.luck

    def summary(self) -> Array:
        """A row for each game, which differs if any of its moves does."""
        return np.column_stack([self.places, self.plies, self.game_hashes])
