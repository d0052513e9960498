"""The player that grows trees of simulations, and makes the move that they visited most."""

import operator
from dataclasses import dataclass, replace
from functools import reduce
from typing import Self

import numpy as np

from ludogen.agents.arena.batch import COUNT
from ludogen.agents.arena.player import Player, SamplingPlayer, Thoughts, Turns
from ludogen.agents.search.leaves import FINE, WIN, DeferredLeaf
from ludogen.agents.search.limit import NEVER, Limit
from ludogen.agents.search.mcts.simulation import (
    IS_WAITING,
    LAST_MOVER,
    Forest,
    Plan,
    Rollout,
    grow,
    harvest,
)
from ludogen.agents.search.mcts.tree import NODE_FIELDS
from ludogen.agents.search.network_player import NetworkPlayer
from ludogen.games.core.jit import Array

_NODES_A_SIMULATION, _MOST_NODES = 12, 1 << 22
_FASTEST_SIMULATIONS_A_SECOND = 1_000_000
_FOREST_BYTES = 256 << 20
# For fewer games, a Python step for each simulation costs more than a batch could save.
_FEWEST_TO_GATHER = 64


@dataclass(frozen=True)
class Totals:
    counts: Array  # [3, turn, move]: visits, rewards and proofs
    thoughts: Thoughts

    def __add__(self, later: "Totals") -> "Totals":
        """The first tree's line stands for all."""
        ours, theirs = self.thoughts, later.thoughts
        depths = np.maximum(ours.depths, theirs.depths)
        thoughts = Thoughts(ours.nodes + theirs.nodes, depths, ours.lines)
        return Totals(self.counts + later.counts, thoughts)


@dataclass(frozen=True)
class MctsPlayer(SamplingPlayer):
    """Its samples are `trees`, which share the limit and know nothing of each other."""

    leaves: Rollout | NetworkPlayer
    limit: Limit
    exploration: float
    trees: int = 1

    @property
    def samples(self) -> int:
        return self.trees

    @property
    def is_timed(self) -> bool:
        return self.limit.seconds is not None

    @property
    def uses_evaluator(self) -> bool:  # type: ignore[override]
        return isinstance(self.leaves, NetworkPlayer) and not self.is_timed

    def totals(self, turns: Turns, samples: range) -> Totals:
        return reduce(operator.add, (self._grow(turns, number) for number in samples))

    def values_from(self, turns: Turns, totals: Totals) -> Array:
        """Each move's mean reward, but no more than that of the move which is to be made."""
        visits, rewards, proofs = totals.counts
        means = np.where(visits, rewards // np.maximum(visits, 1), -WIN)
        means = np.where(proofs, np.sign(proofs) * (WIN + 1), means)
        is_legal = np.arange(means.shape[1]) < turns.batch.counters[turns.games, COUNT][:, None]
        best = np.lexsort((means, visits, np.sign(proofs), is_legal))[:, -1:]
        values = np.minimum(means, np.take_along_axis(means, best, 1) - 1)
        np.put_along_axis(values, best, np.take_along_axis(means, best, 1), 1)
        turns.on_thoughts(turns.games, totals.thoughts)
        return values

    @property
    def usual_seconds(self) -> float:
        return self.limit.usual_seconds

    def timed(self, seconds: float) -> Self:
        return replace(self, limit=replace(self.limit, seconds=seconds))

    def lighter(self) -> Player | None:
        simulations = self.limit.nodes or 1
        if self.is_timed or simulations == 1:
            return None
        return replace(self, limit=Limit(-(-simulations // 4)), trees=-(-self.trees // 4))

    def lightest(self) -> Self:
        return replace(self, limit=Limit(nodes=1), trees=1)

    def _grow(self, turns: Turns, number: int) -> Totals:
        game, count = turns.game, len(turns.games)
        simulations = ((self.limit.nodes or NEVER) + number) // self.trees
        can_prove = game.seats == 2 and not game.has_secrets
        nanoseconds = self.limit.nanoseconds // self.trees if self.is_timed else NEVER
        plan = Plan(simulations, nanoseconds, self.exploration, game.seats, can_prove, number)
        expected = self.limit.most_nodes(_FASTEST_SIMULATIONS_A_SECOND) // self.trees + 1
        nodes = min(expected * _NODES_A_SIMULATION, _MOST_NODES) + 2 * game.max_moves
        gathers = self.uses_evaluator and count >= _FEWEST_TO_GATHER
        size = max(1, min(count, _FOREST_BYTES // (8 * NODE_FIELDS * nodes))) if gathers else 1
        forest = Forest.of(game, size, nodes)
        totals = Totals(np.zeros((3, count, game.max_moves), np.int64), Thoughts.empty(count))
        for start in range(0, count, size):
            part, forest.registers[:] = slice(start, start + size), 0
            self._fill(forest, plan, turns, turns.games[part], gathers)
            thoughts = Thoughts(*(column[part] for column in totals.thoughts))
            harvest(forest, turns.batch, turns.games[part], totals.counts, start, thoughts)
        return totals

    def _fill(self, forest: Forest, plan: Plan, turns: Turns, games: Array, gathers: bool) -> None:
        leaves, values = self.leaves, np.zeros(len(games), np.int64)
        leaf = (
            leaves if isinstance(leaves, Rollout) else DeferredLeaf() if gathers else leaves.leaf()
        )
        while True:
            grow(turns.game.rules, leaf, plan, forest, turns.batch, games, values)
            waiting = np.flatnonzero(forest.registers[:, IS_WAITING])
            if isinstance(leaves, Rollout) or not len(waiting):
                return
            seats = forest.registers[waiting, LAST_MOVER]
            features = leaves.architecture.features(forest.games.states[waiting], seats)
            outputs = turns.evaluator.evaluate(leaves.bank, np.zeros_like(seats), features)
            values[waiting] = outputs[:, 0] * np.int64(FINE)
