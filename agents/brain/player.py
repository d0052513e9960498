"""A search or a network that consults a brain."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple, Self, cast

import numpy as np
from pydantic import Field

from ludogen.agents.arena.batch import COUNT, SEAT, Batch
from ludogen.agents.arena.player import Player, Turns, ValuingPlayer
from ludogen.agents.brain.lookup import Lookup, liking
from ludogen.agents.networks.architecture import Architecture
from ludogen.agents.search.leaves import FINE, WIN, LeafEvaluator, leaf_value
from ludogen.agents.search.player import LookingPlayer
from ludogen.games import FULL_SCALE, Array, InputError, inline, kernel, play
from ludogen.games.core.arrays import copy_row

Margin = Annotated[float, Field(ge=0, le=2 * FULL_SCALE)]
Weight = Annotated[float, Field(ge=0, le=FULL_SCALE)]
"""Both are in the units of a leaf's value: a game's estimate, such as pieces, or a network's."""

MOST_AT_LEAVES = 10
"""A board's value counts at a leaf up to plus or minus this."""

_NEVER = -(1 << 62)
# Wider than any two searched values are apart.
_LIKING_STEP = 1 << 26


class Bias(NamedTuple):
    """What a brain adds to the leaves of a search."""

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
    plain: Any
    bias: Bias


@dataclass(frozen=True)
class BrainPlayer(ValuingPlayer):
    """Among the moves within `leeway` of the best, takes the one whose board it likes most."""

    plain: LookingPlayer
    lookup: Lookup
    leeway: int = 0
    weight: int = 0

    @classmethod
    def of(cls, plain: LookingPlayer, lookup: Lookup, margin: float, weight: float) -> Self:
        return cls(plain, lookup, round(margin * FINE), round(weight * FINE))

    @property
    def uses_evaluator(self) -> bool:  # type: ignore[override]
        return self.plain.uses_evaluator

    def values(self, turns: Turns, margin: int) -> Array:
        bias = Bias(self.lookup.directory, self.weight)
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
        return replace(self, plain=cast(LookingPlayer, self.plain.timed(seconds)))

    def lightest(self) -> Player:
        return replace(self, plain=cast(LookingPlayer, self.plain.lightest()))

    def lighter(self) -> Player | None:
        lighter = self.plain.lighter()
        return replace(self, plain=lighter) if isinstance(lighter, LookingPlayer) else None


@inline
def _biased(bias: Bias, rules: Any, state: Array, seat: int, value: int) -> int:
    liked = max(-MOST_AT_LEAVES, min(liking(bias.directory, rules, state, seat), MOST_AT_LEAVES))
    return max(-WIN, min(value + bias.weight * liked, WIN))


@leaf_value.register(BiasedLeaf)
def _biased_leaf_value(leaf: BiasedLeaf, rules: Any, state: Array, seat: int) -> int:
    return _biased(leaf.bias, rules, state, seat, leaf_value(leaf.plain, rules, state, seat))


@kernel
def _bias_all(bias: Bias, rules: Any, states: Array, seats: Array, values: Array) -> None:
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
    """Turn values into ranks: by the brain's liking, and among equals by the value."""
    for own, game in enumerate(games):
        counters, row = batch.counters[game], values[own]
        least = _least_allowed(row[: counters[COUNT]], margin)
        for index in range(counters[COUNT]):
            if row[index] < least:
                row[index] = _NEVER
            else:
                copy_row(batch.states[game], board)
                play(rules, board, batch.moves[game, index])
                row[index] += _LIKING_STEP * liking(directory, rules, board, counters[SEAT])


@inline
def _least_allowed(values: Array, margin: int) -> int:
    """No margin gives up a win that the search has found, or walks into a loss."""
    best = values[0]
    for value in values:
        best = max(best, value)
    return best if abs(best) > WIN else max(best - margin, -WIN)


def check_brain_weight(architecture: Architecture, weight: float | None) -> None:
    if weight and architecture.is_policy:
        raise InputError("A policy network values no positions, so a brain's weight must be 0.")
