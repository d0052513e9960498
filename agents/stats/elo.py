"""Scores and Elo differences, with 95% intervals, from how many deals ended with how many points.

The games of one deal share their luck, so a deal is the unit that is independent.
"""

import math
from collections.abc import Sequence

Z_95 = 1.959964


def estimate_score(deal_counts: Sequence[int]) -> tuple[float, float]:
    """The share of the points, and the half-width of its interval.

    `deal_counts[p]` deals gave `p` points, from none to all.
    """
    return _mean(deal_counts), Z_95 * _standard_error(_with_both_extremes(deal_counts))


def estimate_elo(pair_counts: Sequence[int]) -> tuple[float, float]:
    """The logistic Elo difference, and the half-width of its interval. Both are always finite."""
    if not any(pair_counts):
        return estimate_elo(_with_both_extremes(pair_counts))
    # A whitewash counts as one that dropped a quarter of a point.
    least = 1 / (8 * int(sum(pair_counts)))
    elo = _elo(min(max(_mean(pair_counts), least), 1 - least))
    counts = _with_both_extremes(pair_counts)
    cautious = _mean(counts)
    slope = 400 / (math.log(10) * cautious * (1 - cautious))
    return elo, abs(elo - _elo(cautious)) + Z_95 * _standard_error(counts) * slope


def _elo(score: float) -> float:
    return 400 * math.log10(score / (1 - score))


def _with_both_extremes(counts: Sequence[int]) -> list[int]:
    """Count one deal lost outright and one won, if there was none: unseen is not impossible."""
    return [max(1, int(counts[0])), *map(int, counts[1:-1]), max(1, int(counts[-1]))]


def _mean(counts: Sequence[int]) -> float:
    points = sum(points * int(count) for points, count in enumerate(counts))
    return points / ((len(counts) - 1) * int(sum(counts)))


def _standard_error(counts: Sequence[int]) -> float:
    mean, most = _mean(counts), len(counts) - 1
    squares = sum(count * (points / most - mean) ** 2 for points, count in enumerate(counts))
    return math.sqrt(squares) / sum(counts)
