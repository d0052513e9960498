"""How a search values the positions at which it stops."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ludogen.agents.arena.batch import standing
from ludogen.games.core.jit import Array, inline, required
from ludogen.games.interface import CHANCE, FULL_SCALE, estimate, turn

FINE = 1000
"""Leaves are this much finer than `FULL_SCALE`, so that averages over dice lose nothing."""

WIN = FULL_SCALE * FINE
"""No leaf is worth more than this; a game that is really won is."""

PENDING = 1 << 60

LeafEvaluator = Callable[[Array, Array, Array], Array]
"""Values many leaves at once: states [leaf, state_size], the seat that views each and the turn
that each belongs to, in; values [leaf] within `WIN`, out."""


@required
def leaf_value(leaf: Any, rules: Any, state: Array, seat: int) -> int:
    """How well `seat` stands, within `WIN`. With two seats, `seat` has just moved."""
    raise NotImplementedError


class EstimateLeaf(NamedTuple):
    """The game's own quick judgement."""


@leaf_value.register(EstimateLeaf)
def _estimate(leaf: EstimateLeaf, rules: Any, state: Array, seat: int) -> int:
    return FINE * max(-FULL_SCALE, min(FULL_SCALE, estimate(rules, state, seat)))


class DeferredLeaf(NamedTuple):
    """Pauses the search, so that a `LeafEvaluator` gets the leaves of many games together."""


@leaf_value.register(DeferredLeaf)
def _pending(leaf: DeferredLeaf, rules: Any, state: Array, seat: int) -> int:
    return PENDING


@inline
def final_value(rules: Any, state: Array, history: Array, seat: int, seats: int, depth: int) -> int:
    """The value of a finished game, with `depth` plies unused: sooner is more decisive."""
    return standing(rules, state, history, seat, seats) * ((WIN + 1 + depth) // (seats - 1))


@inline
def viewer_after(rules: Any, parent: Array, seat: int, seats: int) -> int:
    """Who values a leaf: of two seats the one that moved, since networks know no other view."""
    mover = turn(rules, parent)
    return mover if seats == 2 and mover != CHANCE else seat
