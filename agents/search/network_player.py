"""Networks as players. A network only scores the legal moves, so none can make an illegal one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from ludogen.agents.arena.batch import COUNT, LENGTH, SEAT, Batch
from ludogen.agents.arena.player import Player, Turns
from ludogen.agents.arena.stakes import TableStakes, stakes_of
from ludogen.agents.networks.architecture import Architecture
from ludogen.agents.networks.evaluator import Bank, CpuEvaluator, network_value
from ludogen.agents.search.alphabeta import batched_search, can_prune, search
from ludogen.agents.search.leaves import PARTS_PER_LEAF_UNIT, LeafEvaluator, final_value, leaf_value
from ludogen.agents.search.options import MAX_DEPTH
from ludogen.agents.search.player import LeafBias, LeafPlayer, check_searchable
from ludogen.games import Array, is_over, kernel, move_slot, play
from ludogen.games.core.arrays import copy_row, head
from ludogen.games.core.errors import InputError
from ludogen.games.history import push

# The leaves of a whole batch could take gigabytes, in a game with many moves and a large state.
_MOST_LEAF_BYTES = 4 << 20


@dataclass(frozen=True)
class NetworkPlayer(LeafPlayer):
    """Plays by a bank of networks. `Turns.members` says which of them moves in each turn.

    A value network searches `depth` plies ahead. A policy network scores the moves directly.
    """

    architecture: Architecture
    bank: Bank
    depth: int
    bias: LeafBias | None = None
    """Added to the value of every leaf. A brain sets it for the length of one call."""

    @classmethod
    def of(
        cls, architecture: Architecture, genomes: Sequence[Array], depth: int
    ) -> "NetworkPlayer":
        """Compile some genomes of one architecture, and return their player."""
        return cls(architecture, architecture.compile(genomes), depth)

    @property
    def uses_evaluator(self) -> bool:  # type: ignore[override]
        # A deeper search asks for hundreds of small batches a move, too many to send to a device.
        return self.depth == 1

    def values(self, turns: Turns, margin: int) -> Array:
        if (turns.members[1:] >= turns.members[:-1]).all():
            return self._values_by_member(turns, margin)
        order, values = np.argsort(turns.members, kind="stable"), turns.empty_values()
        values[order] = self._values_by_member(turns.subset(order), margin)
        return values

    def leaf(self, member: int = 0) -> "NetworkLeaf":
        """Return one of the networks as a leaf, for any search to value positions by."""
        return NetworkLeaf(self.architecture.in_place(self.bank, member))

    def biased(self, bias: LeafBias) -> Self:
        return replace(self, bias=bias)

    def lighter(self) -> Player | None:
        # Depth 1 has kernels of its own, so it would neither compile nor time the search.
        return replace(self, depth=self.depth - 1) if self.depth > 2 else None

    def _values_by_member(self, turns: Turns, margin: int) -> Array:
        """Like `values`, for turns that are sorted by member, as an evaluator needs them."""
        evaluator = turns.evaluator if self.uses_evaluator else CpuEvaluator()

        def outputs(states: Array, seats: Array, members: Array) -> Array:
            return evaluator.evaluate(self.bank, members, self.architecture.features(states, seats))

        def evaluate(states: Array, seats: Array, owners: Array) -> Array:
            return outputs(states, seats, turns.members.take(owners))[:, 0] * np.int64(
                PARTS_PER_LEAF_UNIT
            )

        if self.architecture.is_policy:
            batch, games, values = turns.batch, turns.games, turns.empty_values()
            scores = outputs(batch.states[games], batch.counters[games, SEAT], turns.members)
            _look_up_moves(
                turns.game.rules, batch, games, scores * np.int64(PARTS_PER_LEAF_UNIT), values
            )
            return values
        can_batch = self.architecture.batches_leaves and can_prune(stakes_of(turns.game))
        if self.depth > 1 and not can_batch:
            return self._search_in_place(turns, margin)
        biased = self.bias.on_evaluator(evaluate, turns.game.rules) if self.bias else evaluate
        if self.depth == 1:
            return evaluate_moves(turns, biased)
        return batched_search(turns, self.depth, biased, margin)

    def _search_in_place(self, turns: Turns, margin: int) -> Array:
        values = turns.empty_values()
        for member in np.unique(turns.members):
            its_turns = np.flatnonzero(turns.members == member)
            leaf = self.bias.on_leaf(self.leaf(member)) if self.bias else self.leaf(member)
            values[its_turns] = search(turns.subset(its_turns), self.depth, leaf, margin)
        return values


class NetworkLeaf(NamedTuple):
    """Values a position by one network, inside the search's kernel."""

    network: Any


@leaf_value.register(NetworkLeaf)
def _network_leaf_value(leaf: NetworkLeaf, rules: Any, state: Array, seat: int) -> int:
    return PARTS_PER_LEAF_UNIT * network_value(leaf.network, rules, state, seat)


def check_depth(architecture: Architecture, depth: int) -> None:
    """Raise `InputError` unless networks of this architecture can search to that depth."""
    if not 1 <= depth <= MAX_DEPTH:
        raise InputError(f"A network's depth should be from 1 to {MAX_DEPTH}, not {depth}.")
    if depth > 1:
        check_searchable(architecture.game)
        if architecture.is_policy:
            raise InputError("A policy network values no positions, so its depth must be 1.")


@kernel
def _look_up_moves(rules: Any, batch: Batch, games: Array, scores: Array, values: Array) -> None:
    for turn, game in enumerate(games):
        for index in range(batch.counters[game, COUNT]):
            slot = move_slot(rules, batch.states[game], batch.moves[game, index])
            values[turn, index] = scores[turn, slot]


def evaluate_moves(turns: Turns, evaluate: LeafEvaluator) -> Array:
    """Return [turn, move]: the value to the mover of the position after each move.

    This is a search to depth 1. Nothing can be cut off, so `evaluate` gets the leaves of many
    turns at once.
    """
    game, batch, games, values = turns.game, turns.batch, turns.games, turns.empty_values()
    most = _MOST_LEAF_BYTES // (8 * game.state_size) + game.max_moves
    room = min(_count_moves(batch, games), most)
    states, origins = np.empty((room, game.state_size), np.int64), np.empty((3, room), np.int64)
    rules, stakes = game.rules, stakes_of(game)
    spare, done, ready = np.empty(game.max_moves, np.int64), 0, games[:0]
    while done < len(games):
        if done == len(ready):
            more = game.prefetch_children(
                batch.states, batch.moves, batch.counters[:, COUNT], games[done:]
            )
            ready = games[: done + more]
        done, count = _expand(rules, stakes, batch, ready, done, spare, states, origins, values)
        if count:
            viewers, owners, cells = origins[:, :count]
            _scatter(evaluate(states[:count], viewers, owners), cells, values.reshape(-1))
    return values


@kernel
def _scatter(evaluated: Array, cells: Array, values: Array) -> None:
    for index, cell in enumerate(cells):
        values[cell] = evaluated[index]


@kernel
def _count_moves(batch: Batch, games: Array) -> int:
    count = 0
    for game in games:
        count += batch.counters[game, COUNT]
    return count


@kernel
def _expand(
    rules: Any,
    stakes: TableStakes,
    batch: Batch,
    games: Array,
    first: int,
    spare: Array,
    states: Array,
    origins: Array,
    values: Array,
) -> tuple[int, int]:
    """From the turn `first` on, value the moves that end a game, and list the others' states.

    For each such state, `origins` gets its mover, its turn, and its index in the flattened
    `values`. Returns the first turn for which there was no room, and the number of states.
    """
    count = 0
    for turn in range(first, len(games)):
        game = games[turn]
        counters, history = batch.counters[game], batch.histories[game]
        if count + counters[COUNT] > len(states):
            return turn, count
        for index in range(counters[COUNT]):
            state, seat = states[count], counters[SEAT]
            copy_row(batch.states[game], state)
            play(rules, state, batch.moves[game, index])
            seen = head(history, push(rules, state, history, counters[LENGTH]))
            if is_over(rules, state, seen, spare):
                values[turn, index] = final_value(rules, stakes, state, seen, seat, 0)
            else:
                origins[0, count], origins[1, count] = seat, turn
                origins[2, count] = turn * values.shape[1] + index
                count += 1
    return len(games), count
