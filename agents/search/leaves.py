"""How a search values the positions at which it stops.

A *leaf* is a `NamedTuple` whose class has registered a version of `leaf_value`. Every search takes
any leaf, so a new way to value positions needs no change to a search.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from ludogen.agents.arena.stakes import (
    PARTS_PER_LEAF_UNIT as PARTS_PER_LEAF_UNIT,
    WIN as WIN,
    TableStakes,
    worth,
)
from ludogen.games.core.jit import Array, inline, required
from ludogen.games.interface import CHANCE, FULL_SCALE, estimate, turn

PENDING = 1 << 60
"""What `DeferredLeaf` returns in place of a value."""

LeafEvaluator = Callable[[Array, Array, Array], Array]
"""Values many leaves at once, and returns int64[leaf] from `-WIN` to `WIN`.

It takes their states, [leaf, state_size], the seat to value each for, and the turn that each
belongs to.
"""


@required
def leaf_value(leaf: Any, rules: Any, state: Array, seat: int) -> int:
    """Return how well `seat` stands in an unfinished game, from `-WIN` to `WIN`.

    In a game for two, `seat` is the one that has just moved.
    """
    raise NotImplementedError


class EstimateLeaf(NamedTuple):
    """Values a position by the game's own `estimate`, such as the difference in material."""

    fine: int = PARTS_PER_LEAF_UNIT
    """The value of one unit of the estimate."""


@leaf_value.register(EstimateLeaf)
def _estimate(leaf: EstimateLeaf, rules: Any, state: Array, seat: int) -> int:
    return leaf.fine * max(-FULL_SCALE, min(FULL_SCALE, estimate(rules, state, seat)))


class DeferredLeaf(NamedTuple):
    """Pauses the search, so that a `LeafEvaluator` gets the leaves of many games together."""


@leaf_value.register(DeferredLeaf)
def _pending(leaf: DeferredLeaf, rules: Any, state: Array, seat: int) -> int:
    return PENDING


@inline
def final_value(
    rules: Any, stakes: TableStakes, state: Array, history: Array, seat: int, plies_left: int
) -> int:
    """Return a finished game's value to `seat`. A quicker win, with more plies left, is better.

    A payoff is worth the same whenever it comes.
    """
    return worth(rules, stakes, state, history, seat) * ((WIN + 1 + plies_left) // stakes.top)


@inline
def viewer_after(rules: Any, parent: Array, seat: int, seats: int) -> int:
    """Return the seat for which to value a child of the state `parent`, in a search for `seat`.

    In a game for two that is the seat that has just moved, since networks learn no other view.
    """
    mover = turn(rules, parent)
    return mover if seats == 2 and mover != CHANCE else seat
