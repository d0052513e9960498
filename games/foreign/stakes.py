"""What is at stake in a foreign game: the scale of its payoffs, and that of its estimates."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from ludogen.games.core.errors import InputError, shown
from ludogen.games.interface import FULL_SCALE, Interests

_TOLERANCE = 1e-6
# Estimates that all stay within the first of these are too small for steps of 1 / FULL_SCALE.
_LEAST_ESTIMATE, _MOST_ESTIMATE = 0.01, 1
# A typical estimate becomes a fifth of the full scale, where the curve is still nearly straight.
_TYPICAL_ESTIMATES = 4
_STRAIGHT = 0.75


@dataclass(frozen=True)
class Stakes:
    """The `payoff_range` and the `interests` of a game with payoffs."""

    span: tuple[float, float]
    interests: Interests
    total: float
    """What the payoffs of a game add up to, if the interests are opposed."""

    @classmethod
    def of(
        cls,
        results: Sequence[Sequence[float]],
        interests: Interests | None = None,
        span: tuple[float, float] | None = None,
    ) -> Self:
        """Take what the game declares, and find the rest from the payoffs of random games."""
        low, high = min(map(min, results)), max(map(max, results))
        total, seats = math.fsum(results[0]), len(results[0])
        if seats == 1:
            interests = "shared"
        elif interests is None:
            interests = "mixed" if low == high else _interests_in(results)
        low, high = span or (low, high)
        # One opponent's value is the other's negative, which holds only around half the total.
        if interests == "opposed" and seats == 2:
            low, high = min(low, total - high), max(high, total - low)
        return cls((low, high) if low < high else (low - 1, high + 1), interests, total)

    def check(self, payoffs: Sequence[float]) -> None:
        """Raise `InputError` if the payoffs of a finished game contradict the interests."""
        if self.interests == "opposed" and not _are_alike([math.fsum(payoffs), self.total]):
            usual = f"add up to {self.total:g}"
        elif self.interests == "shared" and not _are_alike(payoffs):
            usual = "be equal"
        else:
            return
        raise InputError(
            f"payoffs gives {shown(payoffs)}, where they were expected to {usual}. "
            'Give the game\'s class interests = "mixed".'
        )


def _interests_in(results: Sequence[Sequence[float]]) -> Interests:
    if all(map(_are_alike, results)):
        return "shared"
    return "opposed" if _are_alike([*map(math.fsum, results)]) else "mixed"


def _are_alike(numbers: Sequence[float]) -> bool:
    return math.isclose(min(numbers), max(numbers), rel_tol=_TOLERANCE, abs_tol=_TOLERANCE)


@dataclass(frozen=True)
class EstimateScale:
    """Brings a game's estimates, which may be in any unit, within the full scale."""

    middle: float
    unit: float
    straight: float
    """The share of the full scale up to which estimates are kept in proportion. Larger ones only
    approach the full scale, so that good play, which goes beyond random play, is not cut off."""

    @classmethod
    def of(cls, sample: Sequence[float], stakes: Stakes | None) -> Self:
        """Fit a scale to the estimates of random positions. With `stakes`, they are payoffs."""
        if stakes:
            low, high = stakes.span
            middle, width = (low + high) / 2, high - low
            is_near = all(abs(value - middle) <= width for value in sample)
            return cls(middle, width / 2, _STRAIGHT if is_near else 0)
        sizes = [abs(value) for value in sample if 0 < abs(value) < math.inf]
        if sizes and _LEAST_ESTIMATE <= max(sizes) <= _MOST_ESTIMATE:
            return cls(0, 1, _STRAIGHT)
        return cls(0, _TYPICAL_ESTIMATES * statistics.median(sizes or [1]), straight=0)

    def scaled(self, estimate: float) -> int:
        """Return an estimate as the rule `estimate` gives it."""
        share = (estimate - self.middle) / self.unit
        if abs(share) > self.straight:
            tail, beyond = 1 - self.straight, abs(share) - self.straight
            share = math.copysign(1 - tail * tail / (tail + beyond), share)
        return round(FULL_SCALE * share)
