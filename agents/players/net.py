"""Evolved players. A network only scores the legal moves, so none can make an illegal one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from pydantic import Field

from ludogen.agents.batch import COUNT, SEAT, Batch
from ludogen.agents.brain.player import Bias, LookingPlayer
from ludogen.agents.networks import champion
from ludogen.agents.networks.encoding import Encoding
from ludogen.agents.networks.evaluator import Bank
from ludogen.agents.networks.simd import CpuEvaluator
from ludogen.agents.networks.sparse import SparseBank, sparse_value
from ludogen.agents.player import Player, Turns
from ludogen.agents.players.brain_options import BrainPath, MarginOption, WeightOption, as_asked
from ludogen.agents.players.generic import Depth, check_searchable
from ludogen.agents.players.spec import Loader, PlayerSpec, read_named_file
from ludogen.agents.run_format import CHAMPION_NAME
from ludogen.agents.search.alphabeta import judged_search, search
from ludogen.agents.search.frames import MAX_DEPTH
from ludogen.agents.search.leaves import FINE, leaf_value
from ludogen.agents.search.one_ply import judge_moves
from ludogen.games.errors import InputError
from ludogen.games.interface import Game, list_active, move_slot
from ludogen.games.jit import Array, kernel
from ludogen.games.registry import restore_game


@dataclass(frozen=True)
class NetworkPlayer(LookingPlayer):
    """One network, or a team of them that `Turns.members` tells apart."""

    encoding: Encoding
    bank: Bank
    depth: int
    bias: Bias | None = None
    """Set only by a `BrainPlayer`, for the length of one call."""

    @classmethod
    def of(cls, encoding: Encoding, genomes: Sequence[Array], depth: int) -> "NetworkPlayer":
        return cls(encoding, encoding.compile(genomes), depth)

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

    def biased(self, bias: Bias) -> Self:
        return replace(self, bias=bias)

    def lighter(self) -> Player | None:
        # Depth 1 has kernels of its own.
        return replace(self, depth=self.depth - 1) if self.depth > 2 else None

    def _values_by_member(self, turns: Turns, margin: int) -> Array:
        evaluator = turns.evaluator if self.uses_evaluator else CpuEvaluator()

        def outputs(states: Array, seats: Array, members: Array) -> Array:
            return evaluator.evaluate(self.bank, members, self.encoding.features(states, seats))

        def judge(states: Array, seats: Array, owners: Array) -> Array:
            return outputs(states, seats, turns.members.take(owners))[:, 0] * np.int64(FINE)

        if self.encoding.output == "policy":
            batch, games, values = turns.batch, turns.games, turns.empty_values()
            scores = outputs(batch.states[games], batch.counters[games, SEAT], turns.members)
            _look_up_moves(turns.game.rules, batch, games, scores * np.int64(FINE), values)
            return values
        if self.depth > 1 and isinstance(self.bank, SparseBank):
            return _search_in_place(turns, self.bank, self.depth, margin, self.bias)
        advised = self.bias.on_judge(judge, turns.game.rules) if self.bias else judge
        if self.depth == 1:
            return judge_moves(turns, advised)
        return judged_search(turns, self.depth, advised, margin)


class SparseLeaf(NamedTuple):
    weights: Array
    active: Array  # room for a row of features


@leaf_value.register(SparseLeaf)
def _sparse_leaf_value(leaf: SparseLeaf, rules: Any, state: Array, seat: int) -> int:
    leaf.active[0] = list_active(rules, state, seat, leaf.active[1:])
    return FINE * sparse_value(leaf.weights, leaf.active)


def _search_in_place(
    turns: Turns, bank: SparseBank, depth: int, margin: int, bias: Bias | None
) -> Array:
    """A sparse network's lanes are its hidden units, so it gains nothing from batched leaves."""
    values, active = turns.empty_values(), np.empty(bank.inputs, np.int16)
    for member in np.unique(turns.members):
        own = np.flatnonzero(turns.members == member)
        leaf = SparseLeaf(bank.weights[member], active)
        values[own] = search(turns.subset(own), depth, bias.on_leaf(leaf) if bias else leaf, margin)
    return values


def check_depth(encoding: Encoding, depth: int) -> None:
    if not 1 <= depth <= MAX_DEPTH:
        raise InputError(f"A network's depth should be from 1 to {MAX_DEPTH}, not {depth}.")
    if depth > 1:
        check_searchable(encoding.game)
        if encoding.output == "policy":
            raise InputError("A policy network values no positions, so its depth must be 1.")


def check_brain_weight(encoding: Encoding, weight: float | None) -> None:
    if weight and encoding.output == "policy":
        raise InputError("A policy network values no positions, so a brain's weight must be 0.")


@kernel
def _look_up_moves(rules: Any, batch: Batch, games: Array, scores: Array, values: Array) -> None:
    for own, game in enumerate(games):
        for index in range(batch.counters[game, COUNT]):
            slot = move_slot(rules, batch.states[game], batch.moves[game, index])
            values[own, index] = scores[own, slot]


class Net(PlayerSpec):
    """An evolved network. A bare path means the same."""

    kind: ClassVar[str] = "net"

    path: str = Field(description="A champion file, or a run's folder.")
    depth: Depth | None = Field(None, description="Moves to look ahead; by default, as it evolved.")
    brain: BrainPath = None
    margin: MarginOption = None
    brain_weight: WeightOption = None

    def own_game(self) -> Game:
        content = read_named_file(self.path, champion.MAX_BYTES, CHAMPION_NAME)
        identity = champion.stored_game(content, self.path)
        try:
            return restore_game(identity)
        except InputError as error:
            raise InputError(f"Cannot use the champion {self.path}: {error}") from None

    def build(self, loader: Loader) -> Player:
        content = loader.read(self.path, champion.MAX_BYTES, CHAMPION_NAME)
        found = champion.Champion.from_bytes(content, loader.game, self.path)
        depth = self.depth or found.depth
        check_depth(found.encoding, depth)
        check_brain_weight(found.encoding, self.brain_weight)
        plain = NetworkPlayer.of(found.encoding, [found.genome], depth)
        return as_asked(plain, self, loader, (self.path, found.brain) if found.brain else None)
