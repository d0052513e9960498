"""How slow a foreign game is, and the opponents that it can afford.

It is reckoned from sizes and never timed, since no default may depend on the machine.
"""

import math
from dataclasses import dataclass
from typing import Self

from ludogen.games.foreign.source import Inputs
from ludogen.games.foreign.survey import Survey

# Nominal microseconds: of a compiled game's move by a network, and of listing one outcome.
_COMPILED_MOVE, _OUTCOME = 4, 0.3
# What each kind of opponent may think in one game.
_BENCHMARK_BUDGET, _SPARRING_BUDGET = 250_000, 30_000
_SIMULATIONS = (200, 100, 50, 20)


@dataclass(frozen=True)
class Pace:
    plies: float
    """In a game."""
    choices: float
    """In a ply."""
    position: float
    """The microseconds for making one."""
    rolling: float
    """Those that chance takes in a ply."""

    @classmethod
    def of(cls, survey: Survey, inputs: Inputs) -> Self:
        plies, rolling = survey.plies, survey.outcomes * _OUTCOME / survey.plies
        return cls(plies / len(survey.games), survey.choices / plies, inputs.microseconds, rolling)

    @property
    def slowness(self) -> int:
        return max(2, math.ceil((self.choices * self.position + self.rolling) / _COMPILED_MOVE))

    def benchmark(self, fallback: str) -> str:
        """A tree search as large as time allows, if that tries each move at least twice."""
        # It makes half of the moves, each with rollouts of half a game on average.
        cost = self.plies * self.plies / 4 * (self.position + self.rolling)
        fitting = [
            one for one in _SIMULATIONS if 2 * self.choices <= one <= _BENCHMARK_BUDGET / cost
        ]
        return f"mcts:simulations={fitting[0]}" if fitting else fallback

    def sparring(self, has_chance: bool) -> str:
        """One that takes a win in one, and if time allows also sees a loss in one."""
        cost = self.plies / 2 * self.choices * self.choices * self.position
        return f"search:depth={1 if has_chance or cost > _SPARRING_BUDGET else 2}"
