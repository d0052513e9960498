"""A search or a network that consults a brain."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple, Self, cast

import numpy as np
from pydantic import Field

from ludogen.agents.arena.batch import COUNT, SEAT, Batch
from ludogen.agents.arena.player import Player, Turns, ValuingPlayer
from ludogen.agents.brain.layers import Lookup, board_value
from ludogen.agents.networks.architecture import Architecture
from ludogen.agents.search.leaves import PARTS_PER_LEAF_UNIT, WIN, LeafEvaluator, leaf_value
from ludogen.agents.search.player import LeafPlayer
from ludogen.games import FULL_SCALE, Array, InputError, inline, kernel, play
from ludogen.games.core.arrays import copy_row

Margin = Annotated[float, Field(ge=0, le=2 * FULL_SCALE)]
Weight = Annotated[float, Field(ge=0, le=FULL_SCALE)]
"""A margin and a weight are in a leaf's units: those of a game's estimate, or a network's output.
"""


MOST_AT_LEAVES = 10
"""A board's value is clamped to plus or minus this before it is added to a leaf."""


_RULED_OUT = -(1 << 62)
# More than any two searched values differ, so that the brain's value ranks first.
_RANK_STEP = 1 << 26


class BrainBias(NamedTuple):
    """The `LeafBias` that adds `weight` times a board's value in a brain to each leaf."""

    directory: Array
    weight: int

    def on_leaf(self, leaf: Any) -> "BiasedLeaf":
        return BiasedLeaf(leaf, self)

    def on_evaluator(self, evaluate: LeafEvaluator, rules: Any) -> LeafEvaluator:
        def biased(states: Array, seats: Array, owners: Array) -> Array:
            values = evaluate(states, seats, owners)
            _bias_all(self, rules, states, seats, values)
            return values

        return biased


class BiasedLeaf(NamedTuple):
    """The leaf `plain`, with a brain's bias added."""

    plain: Any
    bias: BrainBias


@dataclass(frozen=True)
class BrainPlayer(ValuingPlayer):
    """Of the moves within `leeway` of the best, takes the one whose board the brain values most.

    `plain` values the moves, with `weight` times each board's value added to its leaves.
    """

    plain: LeafPlayer
    lookup: Lookup
    leeway: int = 0
    weight: int = 0

    @classmethod
    def of(cls, plain: LeafPlayer, lookup: Lookup, margin: float, weight: float) -> Self:
        """Return `plain` with a brain, given a margin and a weight in a leaf's units."""
        return cls(
            plain, lookup, round(margin * PARTS_PER_LEAF_UNIT), round(weight * PARTS_PER_LEAF_UNIT)
        )

    @property
    def uses_evaluator(self) -> bool:  # type: ignore[override]
        return self.plain.uses_evaluator

    def values(self, turns: Turns, margin: int) -> Array:
        bias = BrainBias(self.lookup.directory, self.weight)
        return (self.plain.biased(bias) if self.weight else self.plain).values(turns, margin)

    @property
    def margin(self) -> int:
        # A limited search keeps moves that tie with its best only if it is given some margin.
        return max(1, self.leeway)

    def pick(self, turns: Turns, values: Array) -> Array:
        rules, board = turns.game.rules, np.empty(turns.game.state_size, np.int64)
        ranks = values.copy()
        _rank(rules, self.lookup.directory, self.leeway, turns.batch, turns.games, board, ranks)
        return super().pick(turns, ranks)

    @property
    def is_timed(self) -> bool:
        return self.plain.is_timed

    @property
    def usual_seconds(self) -> float:
        return self.plain.usual_seconds

    def timed(self, seconds: float) -> Player:
        return replace(self, plain=cast(LeafPlayer, self.plain.timed(seconds)))

    def lightest(self) -> Player:
        return replace(self, plain=cast(LeafPlayer, self.plain.lightest()))

    def lighter(self) -> Player | None:
        lighter = self.plain.lighter()
        return replace(self, plain=lighter) if isinstance(lighter, LeafPlayer) else None


@inline
def _biased(bias: BrainBias, rules: Any, state: Array, seat: int, value: int) -> int:
    clamped = max(
        -MOST_AT_LEAVES, min(board_value(bias.directory, rules, state, seat), MOST_AT_LEAVES)
    )
    return max(-WIN, min(value + bias.weight * clamped, WIN))


@leaf_value.register(BiasedLeaf)
def _biased_leaf_value(leaf: BiasedLeaf, rules: Any, state: Array, seat: int) -> int:
    return _biased(leaf.bias, rules, state, seat, leaf_value(leaf.plain, rules, state, seat))


@kernel
def _bias_all(bias: BrainBias, rules: Any, states: Array, seats: Array, values: Array) -> None:
    for index in range(len(values)):
        values[index] = _biased(bias, rules, states[index], seats[index], values[index])


@kernel
def _rank(
    rules: Any,
    directory: Array,
    margin: int,
    batch: Batch,
    games: Array,
    board: Array,
    values: Array,
) -> None:
    """Overwrite the values with ranks: by the brain's value first, and then by the search's."""
    for turn, game in enumerate(games):
        counters, row = batch.counters[game], values[turn]
        least = _least_allowed(row[: counters[COUNT]], margin)
        for index in range(counters[COUNT]):
            if row[index] < least:
                row[index] = _RULED_OUT
            else:
                copy_row(batch.states[game], board)
                play(rules, board, batch.moves[game, index])
                row[index] += _RANK_STEP * board_value(directory, rules, board, counters[SEAT])


@inline
def _least_allowed(values: Array, margin: int) -> int:
    """Return the lowest value to allow. No margin gives up a found win, or enters a loss."""
    best = values[0]
    for value in values:
        best = max(best, value)
    return best if abs(best) > WIN else max(best - margin, -WIN)


def check_brain_weight(architecture: Architecture, weight: float | None) -> None:
    """Raise `InputError` if a weight is given for a network that values no positions."""
    if weight and architecture.is_policy:
        raise InputError("A policy network values no positions, so a brain's weight must be 0.")
