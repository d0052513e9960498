"""Scores and Elo differences, with 95% intervals.

The games of one deal share their luck, so the deal is the independent observation. Most functions
here take *deal counts*: `deal_counts[p]` is the number of deals in which a player took `p` points,
from none to all. With two seats, these are the pentanomial counts of pairs of games.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

Z_95 = 1.959964


def estimate_score(deal_counts: Sequence[float]) -> tuple[float, float]:
    """Return the share of the points taken, and the half-width of its interval."""
    return _mean(deal_counts), Z_95 * _standard_error(_with_both_extremes(deal_counts))


def estimate_elo(deal_counts: Sequence[float]) -> tuple[float, float]:
    """Return the logistic Elo difference, and the half-width of its interval. Both are finite."""
    if not any(deal_counts):
        return estimate_elo(_with_both_extremes(deal_counts))
    counts = _with_both_extremes(deal_counts)
    score = _short_of_a_whitewash(_mean(deal_counts), float(sum(deal_counts)))
    return _elo_and_error(score, _mean(counts), Z_95 * _standard_error(counts))


def open_end(above: bool, below: bool) -> str | None:
    """Name the ends of an interval that have no bound: above, below, both, or None for neither."""
    if above:
        return "both" if below else "above"
    return "below" if below else None


def open_end_of(deal_counts: Sequence[float]) -> str | None:
    """Name the open ends of an Elo interval: above if no point was lost, below if none was won."""
    return open_end(not any(deal_counts[:-1]), not any(deal_counts[1:]))


def student_95(freedom: float) -> float:
    """Approximate Student's t for a 95% interval, to within 1% from two degrees of freedom on."""
    return Z_95 + 2.37 / freedom + 2.82 / freedom**2 + 3.6 / freedom**3


@dataclass(frozen=True)
class Shares:
    """A player's shares of the points in some deals, summarised by their mean and spread.

    This serves where there are no deal counts: for points adjusted for luck, or against one rival.
    """

    deals: float
    mean: float
    squares: float
    """The sum of the squared differences from the mean."""

    unseen: tuple[int, ...]
    """The extreme shares, 0 or 1, that widen the interval as if one more deal had given each."""

    @classmethod
    def of(cls, deals: int, points: int, squares: int, most: int, unseen: tuple[int, ...]) -> Self:
        """Build from the sums of the deals' points and squared points, with `most` in a deal."""
        spread = (squares * deals - points * points) / (deals * most * most)
        return cls(deals, points / (deals * most), spread, unseen)

    def weighed(self, weight: float) -> Self:
        """Return a copy in which each deal counts as `weight` of one."""
        return replace(self, deals=weight * self.deals, squares=weight * self.squares)

    def score(self) -> tuple[float, float]:
        """Return the mean share, and the half-width of its interval."""
        squares = self.squares + sum((end - self.mean) ** 2 for end in self.unseen)
        freedom = max(1, self.deals - 1)
        return self.mean, min(1.0, student_95(freedom) * math.sqrt(squares / freedom / self.deals))

    def elo(self) -> tuple[float, float]:
        """Return the Elo difference, and the half-width of its interval."""
        score = _short_of_a_whitewash(self.mean, self.deals)
        cautious = (score * self.deals + sum(self.unseen)) / (self.deals + len(self.unseen))
        return _elo_and_error(score, cautious, self.score()[1])


def _short_of_a_whitewash(score: float, deals: float) -> float:
    """Keep a score off 0 and 1, where Elo is infinite, by a quarter of a point in all."""
    least = 1 / (8 * deals)
    return min(max(score, least), 1 - least)


def _elo_and_error(score: float, cautious: float, score_error: float) -> tuple[float, float]:
    """The error is taken at the `cautious` score, which counts the unseen extremes too."""
    slope = 400 / (math.log(10) * cautious * (1 - cautious))
    return _elo(score), abs(_elo(score) - _elo(cautious)) + score_error * slope


def _elo(score: float) -> float:
    return 400 * math.log10(score / (1 - score))


def _with_both_extremes(counts: Sequence[float]) -> list[float]:
    """Add one deal lost outright and one won, if there was none, since unseen is not impossible."""
    return [max(1, float(counts[0])), *map(float, counts[1:-1]), max(1, float(counts[-1]))]


def _mean(counts: Sequence[float]) -> float:
    points = sum(points * float(count) for points, count in enumerate(counts))
    return points / ((len(counts) - 1) * float(sum(counts)))


def deviation_of(deal_counts: Sequence[float]) -> float:
    """Return the standard deviation of one deal's share, rounded alike on every processor."""
    counts = _with_both_extremes(deal_counts)
    mean, most = _mean(counts), len(counts) - 1
    gaps = (points / most - mean for points in range(len(counts)))
    squares = math.fsum(count * gap * gap for count, gap in zip(counts, gaps, strict=True))
    return math.sqrt(squares / math.fsum(counts))


def _standard_error(counts: Sequence[float]) -> float:
    return deviation_of(counts) / math.sqrt(sum(counts))
