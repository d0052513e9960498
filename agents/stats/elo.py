"""Scores and Elo differences, with 95% intervals, from how many deals ended with how many points.

The games of one deal share their luck, so a deal is the unit that is independent.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

Z_95 = 1.959964


def estimate_score(deal_counts: Sequence[float]) -> tuple[float, float]:
    """The share of the points, and the half-width of its interval.

    `deal_counts[p]` deals gave `p` points, from none to all.
    """
    return _mean(deal_counts), Z_95 * _standard_error(_with_both_extremes(deal_counts))


def estimate_elo(pair_counts: Sequence[float]) -> tuple[float, float]:
    """The logistic Elo difference, and the half-width of its interval. Both are always finite."""
    if not any(pair_counts):
        return estimate_elo(_with_both_extremes(pair_counts))
    counts = _with_both_extremes(pair_counts)
    score = _short_of_a_whitewash(_mean(pair_counts), float(sum(pair_counts)))
    return _elo_and_error(score, _mean(counts), Z_95 * _standard_error(counts))


def open_end(above: bool, below: bool) -> str | None:
    """The name for the ends of an interval that the games leave open."""
    return (None, "above", "below", "both")[bool(above) + 2 * bool(below)]


def open_end_of(deal_counts: Sequence[float]) -> str | None:
    """Of the Elo difference: above if no point was dropped, below if none was taken."""
    return open_end(not any(deal_counts[:-1]), not any(deal_counts[1:]))


def student_95(freedom: float) -> float:
    """Within 1% of Student's quantile, from two degrees of freedom on."""
    return Z_95 + 2.37 / freedom + 2.82 / freedom**2 + 3.6 / freedom**3


@dataclass(frozen=True)
class Shares:
    """Deals whose shares of the points are known only by their sums."""

    deals: float
    mean: float
    squares: float
    """Summed, about the mean."""

    unseen: tuple[int, ...]
    """Of the shares 0 and 1, those that widen the interval as if one deal had given them."""

    @classmethod
    def of(cls, deals: int, points: int, squares: int, most: int, unseen: tuple[int, ...]) -> Self:
        """From the sums of the deals' points and of their squares. A deal has `most` points."""
        spread = (squares * deals - points * points) / (deals * most * most)
        return cls(deals, points / (deals * most), spread, unseen)

    def weighed(self, weight: float) -> Self:
        return replace(self, deals=weight * self.deals, squares=weight * self.squares)

    def score(self) -> tuple[float, float]:
        squares = self.squares + sum((end - self.mean) ** 2 for end in self.unseen)
        freedom = max(1, self.deals - 1)
        return self.mean, min(1.0, student_95(freedom) * math.sqrt(squares / freedom / self.deals))

    def elo(self) -> tuple[float, float]:
        score = _short_of_a_whitewash(self.mean, self.deals)
        cautious = (score * self.deals + sum(self.unseen)) / (self.deals + len(self.unseen))
        return _elo_and_error(score, cautious, self.score()[1])


def _short_of_a_whitewash(score: float, deals: float) -> float:
    """A whitewash counts as one that dropped a quarter of a point."""
    least = 1 / (8 * deals)
    return min(max(score, least), 1 - least)


def _elo_and_error(score: float, cautious: float, score_error: float) -> tuple[float, float]:
    slope = 400 / (math.log(10) * cautious * (1 - cautious))
    return _elo(score), abs(_elo(score) - _elo(cautious)) + score_error * slope


def _elo(score: float) -> float:
    return 400 * math.log10(score / (1 - score))


def _with_both_extremes(counts: Sequence[float]) -> list[float]:
    """Count one deal lost outright and one won, if there was none: unseen is not impossible."""
    return [max(1, float(counts[0])), *map(float, counts[1:-1]), max(1, float(counts[-1]))]


def _mean(counts: Sequence[float]) -> float:
    points = sum(points * float(count) for points, count in enumerate(counts))
    return points / ((len(counts) - 1) * float(sum(counts)))


def deviation_of(deal_counts: Sequence[float]) -> float:
    """Of one deal's share of the points. Every processor rounds it alike."""
    counts = _with_both_extremes(deal_counts)
    mean, most = _mean(counts), len(counts) - 1
    gaps = (points / most - mean for points in range(len(counts)))
    squares = math.fsum(count * gap * gap for count, gap in zip(counts, gaps, strict=True))
    return math.sqrt(squares / math.fsum(counts))


def _standard_error(counts: Sequence[float]) -> float:
    return deviation_of(counts) / math.sqrt(sum(counts))
