"""`race`: expectimax for EWN, whose leaves ask who would arrive first if the sides never met.

The idea is that of the program Zweistein (arXiv 2502.15547).
"""

from functools import cache
from typing import ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from ludogen.agents.arena.player import Player
from ludogen.agents.players.spec import Loader, PlayerSpec
from ludogen.agents.search.leaves import WIN, leaf_value
from ludogen.agents.search.options import Depth
from ludogen.agents.search.player import SearchPlayer
from ludogen.games.core.jit import Array, inline
from ludogen.games.ewn.rules import DISTANCE, GONE, MOVABLE, STONES, EwnRules, cell_of

_VECTORS = 5**STONES
_TURNS = 20  # six stones can make three steps each without arriving
_CERTAIN = 6 ** (_TURNS - 1)  # so that every probability is a whole number
_BITS = 19


class RaceLeaf(NamedTuple):
    """Values a position by the chance of arriving first, from two tables.

    A row's index is a side's distances from the goal, as digits in base 5. A stone that is gone has
    the digit 0.
    """

    arrives_at: Array  # [distances, turn]: the chance of arriving on that turn, in `_BITS` bits
    arrives_after: Array  # [distances, turn]: the chance of needing longer


@cache
def race_leaf() -> RaceLeaf:
    """Compute the leaf's tables, once in each process."""
    exact = arrival_chances()
    later = _CERTAIN - exact.cumsum(axis=1)
    return RaceLeaf(*((table // (_CERTAIN >> _BITS)).astype(np.int32) for table in (exact, later)))


def arrival_chances() -> Array:
    """Return [distances, turn]: the chance of arriving on that turn, out of `_CERTAIN`.

    Each roll moves whichever of its stones gives the earliest arrival on average.
    """
    powers = 5 ** np.arange(STONES)
    distances = np.arange(_VECTORS)[:, None] // powers % 5
    alive = (distances > 0) @ (1 << np.arange(STONES))
    # Row 0, where no stone is left, stands for having arrived.
    chances = np.zeros((_VECTORS, _TURNS), np.int64)
    chances[0, 0] = _CERTAIN
    for total in range(1, 4 * STONES + 1):
        rows = np.flatnonzero(distances.sum(axis=1) == total)[:, None, None]
        stones = MOVABLE[alive[rows[:, 0, 0]]]
        after = chances[np.where(distances[rows, stones] == 1, 0, rows - powers[stones])]
        expected = after @ np.arange(_TURNS)
        sooner = np.where(expected[..., :1] <= expected[..., 1:], after[:, :, 0], after[:, :, 1])
        chances[rows[:, 0, 0], 1:] = sooner.sum(axis=1)[:, :-1] // 6
    return chances


@inline
def _distances(stones: int) -> int:
    index = 0
    for stone in range(STONES - 1, -1, -1):
        # A stone that is gone counts as on the goal's cell, whose distance is 0.
        index = 5 * index + DISTANCE[cell_of(stones, stone) & ~GONE]
    return index


@leaf_value.register(RaceLeaf)
def _race_value(leaf: RaceLeaf, rules: EwnRules, state: Array, seat: int) -> int:
    own = leaf.arrives_at[_distances(state[seat])]
    # The other side rolls next, so it wins a tie.
    other = leaf.arrives_after[_distances(state[1 - seat])]
    chance = 0
    for turn in range(_TURNS):
        chance += own[turn] * other[turn]
    return (2 * WIN * (chance >> 8) >> 2 * _BITS - 8) - WIN


class Race(PlayerSpec):
    """Expectimax on each side's chance of winning a race in which the sides never meet."""

    kind: ClassVar[str] = "race"
    only_for: ClassVar[str] = "ewn"

    depth: Depth = Field(2, description="Moves to look ahead.")

    def build(self, loader: Loader) -> Player:
        return SearchPlayer(race_leaf(), self.depth)
