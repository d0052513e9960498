"""Monte Carlo rollouts: how the mover fares when each legal move is played out many times."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ludogen.agents.arena import batch as batches
from ludogen.agents.arena.batch import CHOICE, COUNT, LENGTH, LUCK, SEAT, Batch
from ludogen.agents.arena.player import Player, SamplingPlayer, Turns
from ludogen.agents.arena.policy import play_out
from ludogen.agents.arena.stakes import WIN, TableStakes, stakes_of, worth
from ludogen.games import Array, Game, draw, kernel, redeal
from ludogen.games.core.arrays import copy_row
from ludogen.games.core.interrupts import heed_signals
from ludogen.games.core.jit import inline


def rollout_totals(turns: Turns, policy: Any, rollouts: range) -> Array:
    """Return [turn, move]: the mover's `worth`, summed over the rollouts with these numbers.

    A rollout depends on its number alone, so totals over parts of a range add up to the whole.
    Every move meets the same deals and dice, which makes the differences between moves less noisy.
    """
    totals = np.zeros_like(turns.empty_values())
    scratch, seating = batches.empty_batch(turns.game, 1), np.zeros(turns.game.seats, np.int64)
    rules, stakes, first, last = (
        turns.game.rules,
        stakes_of(turns.game),
        rollouts.start,
        rollouts.stop,
    )
    for game, row in zip(turns.games, totals, strict=True):
        _add_rollouts(
            rules, stakes, (policy,), seating, turns.batch, game, scratch, first, last, row
        )
    return totals


@inline
def determinise(
    rules: Any, batch: Batch, game: int, key: int, state: Array, history: Array, counters: Array
) -> None:
    """Copy a game into the given rows, with new luck and its hidden information dealt afresh.

    All that the mover knows stays as it is. `key` fixes the new deal, dice and choices.
    """
    root = batch.counters[game]
    copy_row(batch.states[game], state)
    copy_row(batch.histories[game, : root[LENGTH]], history)
    copy_row(root, counters)
    counters[LUCK], counters[CHOICE] = draw(key, 0), draw(key, 1)
    redeal(rules, state, root[SEAT], draw(key, 2))


@kernel
def _add_rollouts(
    rules: Any,
    stakes: TableStakes,
    policies: Any,
    seating: Array,
    batch: Batch,
    game: int,
    scratch: Batch,
    first: int,
    last: int,
    totals: Array,
) -> None:
    root = batch.counters[game]
    state, history = scratch.states[0], scratch.histories[0]
    moves, counters = scratch.moves[0], scratch.counters[0]
    for rollout in range(first, last):
        heed_signals()
        key = draw(batches.choice_key(root), rollout)
        for index in range(root[COUNT]):
            determinise(rules, batch, game, key, state, history, counters)
            batches.step(rules, state, history, moves, counters, batch.moves[game, index])
            play_out(rules, policies, seating, state, history, moves, counters)
            ended = history[: counters[LENGTH]]
            totals[index] += worth(rules, stakes, state, ended, root[SEAT])


@dataclass(frozen=True)
class RolloutPlayer(SamplingPlayer):
    """Values each move by playing so many games on from it, with `policy` in every seat."""

    policy: Any
    rollouts: int

    @property
    def samples(self) -> int:
        return self.rollouts

    def totals(self, turns: Turns, samples: range) -> Array:
        return rollout_totals(turns, self.policy, samples)

    def lighter(self) -> Player | None:
        return replace(self, rollouts=-(-self.rollouts // 4)) if self.rollouts > 1 else None


def scale_of(player: Player, game: Game) -> int:
    """Return what a player counts for a value of 1. Rollouts have a scale of their own."""
    return player.rollouts * stakes_of(game).top if isinstance(player, RolloutPlayer) else WIN
