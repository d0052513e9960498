"""A player that does not always take its best move, but prefers those that are nearly as good."""

from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np

from ludogen.agents.arena.batch import COUNT, Batch, choice_key
from ludogen.agents.arena.player import Turns, ValuingPlayer
from ludogen.agents.arena.stakes import WIN
from ludogen.games import Array, below, kernel

_STEPS = 1 << 16


@dataclass(frozen=True)
class NoisyPlayer(ValuingPlayer):
    """Adds uniform noise to the values of `plain`, and takes the best move after that.

    A move's *regret* is how far its value is below the best. The noise is `amount` times the mean
    regret of the legal moves, so it suits any game and any scale of values.
    """

    plain: ValuingPlayer
    amount: float
    reach: int = 2 * WIN
    """No move counts as having more regret than this, so the search need not find out."""

    @property
    def uses_evaluator(self) -> bool:  # type: ignore[override]
        return self.plain.uses_evaluator

    @property
    def is_timed(self) -> bool:
        return self.plain.is_timed

    @property
    def margin(self) -> int:
        return max(self.reach, self.plain.margin)

    def values(self, turns: Turns, margin: int) -> Array:
        return self.plain.values(turns, margin)

    def pick(self, turns: Turns, values: Array) -> Array:
        noisy = np.empty_like(values)
        _add_noise(turns.batch, turns.games, values, float(self.amount), self.reach, noisy)
        return self.plain.pick(turns, noisy)

    def lightest(self) -> Self:
        return replace(self, plain=cast(ValuingPlayer, self.plain.lightest()))


@kernel
def _add_noise(
    batch: Batch, games: Array, values: Array, amount: float, reach: int, noisy: Array
) -> None:
    for turn, game in enumerate(games):
        count, key = batch.counters[game, COUNT], choice_key(batch.counters[game])
        best, regret = values[turn, 0], 0
        for index in range(count):
            best = max(best, values[turn, index])
        for index in range(count):
            regret += min(best - values[turn, index], reach)
        # A careful player takes the quickest of its sure wins, or it might never finish.
        width = 0 if best > WIN and amount < 1 else int(amount * regret / count)
        for index in range(count):
            noise = width * below(key, 1 + index, _STEPS) // _STEPS
            noisy[turn, index] = values[turn, index] + noise
