"""Networks as players. A network only scores the legal moves, so none can make an illegal one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from ludogen.agents.arena.batch import COUNT, SEAT, Batch
from ludogen.agents.arena.player import Player, Turns
from ludogen.agents.networks.architecture import Architecture
from ludogen.agents.networks.evaluator import Bank, CpuEvaluator, network_value
from ludogen.agents.search.alphabeta import batched_search, search
from ludogen.agents.search.frames import MAX_DEPTH
from ludogen.agents.search.leaves import FINE, leaf_value
from ludogen.agents.search.one_ply import evaluate_moves
from ludogen.agents.search.player import LeafBias, LookingPlayer, check_searchable
from ludogen.games import Array, kernel, move_slot
from ludogen.games.core.errors import InputError


@dataclass(frozen=True)
class NetworkPlayer(LookingPlayer):
    """One network, or a team of them that `Turns.members` tells apart."""

    architecture: Architecture
    bank: Bank
    depth: int
    bias: LeafBias | None = None
    """Set only for the length of one call."""

    @classmethod
    def of(
        cls, architecture: Architecture, genomes: Sequence[Array], depth: int
    ) -> "NetworkPlayer":
        return cls(architecture, architecture.compile(genomes), depth)

    @property
    def uses_evaluator(self) -> bool:  # type: ignore[override]
        # A deeper search asks for hundreds of small batches a move, too many to send anywhere.
        return self.depth == 1

    def values(self, turns: Turns, margin: int) -> Array:
        if (turns.members[1:] >= turns.members[:-1]).all():
            return self._values_by_member(turns, margin)
        order, values = np.argsort(turns.members, kind="stable"), turns.empty_values()
        values[order] = self._values_by_member(turns.subset(order), margin)
        return values

    def leaf(self, member: int = 0) -> "NetworkLeaf":
        return NetworkLeaf(self.architecture.in_place(self.bank, member))

    def biased(self, bias: LeafBias) -> Self:
        return replace(self, bias=bias)

    def lighter(self) -> Player | None:
        # Depth 1 has kernels of its own.
        return replace(self, depth=self.depth - 1) if self.depth > 2 else None

    def _values_by_member(self, turns: Turns, margin: int) -> Array:
        evaluator = turns.evaluator if self.uses_evaluator else CpuEvaluator()

        def outputs(states: Array, seats: Array, members: Array) -> Array:
            return evaluator.evaluate(self.bank, members, self.architecture.features(states, seats))

        def evaluate(states: Array, seats: Array, owners: Array) -> Array:
            return outputs(states, seats, turns.members.take(owners))[:, 0] * np.int64(FINE)

        if self.architecture.is_policy:
            batch, games, values = turns.batch, turns.games, turns.empty_values()
            scores = outputs(batch.states[games], batch.counters[games, SEAT], turns.members)
            _look_up_moves(turns.game.rules, batch, games, scores * np.int64(FINE), values)
            return values
        if self.depth > 1 and not self.architecture.batches_leaves:
            return self._search_in_place(turns, margin)
        biased = self.bias.on_evaluator(evaluate, turns.game.rules) if self.bias else evaluate
        if self.depth == 1:
            return evaluate_moves(turns, biased)
        return batched_search(turns, self.depth, biased, margin)

    def _search_in_place(self, turns: Turns, margin: int) -> Array:
        values = turns.empty_values()
        for member in np.unique(turns.members):
            own = np.flatnonzero(turns.members == member)
            leaf = self.bias.on_leaf(self.leaf(member)) if self.bias else self.leaf(member)
            values[own] = search(turns.subset(own), self.depth, leaf, margin)
        return values


class NetworkLeaf(NamedTuple):
    network: Any


@leaf_value.register(NetworkLeaf)
def _network_leaf_value(leaf: NetworkLeaf, rules: Any, state: Array, seat: int) -> int:
    return FINE * network_value(leaf.network, rules, state, seat)


def check_depth(architecture: Architecture, depth: int) -> None:
    if not 1 <= depth <= MAX_DEPTH:
        raise InputError(f"A network's depth should be from 1 to {MAX_DEPTH}, not {depth}.")
    if depth > 1:
        check_searchable(architecture.game)
        if architecture.is_policy:
            raise InputError("A policy network values no positions, so its depth must be 1.")


@kernel
def _look_up_moves(rules: Any, batch: Batch, games: Array, scores: Array, values: Array) -> None:
    for own, game in enumerate(games):
        for index in range(batch.counters[game, COUNT]):
            slot = move_slot(rules, batch.states[game], batch.moves[game, index])
            values[own, index] = scores[own, slot]
