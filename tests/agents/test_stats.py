import math
import statistics

import numpy as np
import pytest

from ludogen.agents.stats.elo import estimate_elo, estimate_score
from ludogen.agents.stats.ranking import lead_in_errors, stability
from ludogen.games.rng import Stream


@pytest.mark.parametrize(
    ("pairs", "elo", "error"),
    [([379, 10170, 21828, 10640, 343], 1.59, 1.21), ([115, 1156, 2443, 1233, 141], 4.40, 3.91)],
)
def test_elo_reference_values(pairs, elo, error):
    assert estimate_elo(pairs) == pytest.approx((elo, error), abs=0.005)
    assert estimate_elo(pairs[::-1]) == pytest.approx((-elo, error), abs=0.005)


@pytest.mark.parametrize(
    ("pairs", "sign"),
    [([0, 0, 0, 0, 5550], 1), ([0, 0, 0, 1, 0], 1), ([144, 3, 1, 0, 0], -1), ([0, 0, 50, 0, 0], 0)],
)
def test_lopsided_counts_get_finite_estimates_and_honest_intervals(pairs, sign):
    elo, error = estimate_elo(pairs)
    assert math.isfinite(elo) and np.sign(elo) == sign
    assert 10 < error < math.inf
    score, score_error = estimate_score(pairs)
    assert score == pytest.approx(np.average(np.arange(5) / 4, weights=pairs))
    assert 0 < score_error < 1


def test_the_elo_is_that_of_the_score_and_rises_with_it():
    assert estimate_elo([0] * 5)[0] == 0
    assert estimate_elo([0, 0, 1, 0, 1])[0] == pytest.approx(400 * math.log10(3))
    assert estimate_elo([0, 0, 0, 0, 100])[0] > estimate_elo([0, 0, 0, 1, 99])[0]


def test_one_pair_proves_nothing():
    elo, error = estimate_elo([0, 0, 0, 0, 1])
    assert error > abs(elo)


def test_the_interval_holds_the_true_score_95_times_in_100():
    stream, points = Stream("coverage"), np.array([0, 1, 2, 2, 2, 3, 3, 4, 4, 4])
    samples = (np.bincount(points[stream.integers(10, 300)], minlength=5) for _ in range(2000))
    estimates = (estimate_score(counts.tolist()) for counts in samples)
    covered = [abs(score - points.mean() / 4) <= error for score, error in estimates]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.015)


def test_stability_is_spearmans_correlation_between_even_and_odd_deals():
    def mean_ranks(values):
        return [np.sum(values < value) + np.sum(values == value) / 2 for value in values]

    points = Stream("points").integers(3, 30 * 6).reshape(30, 6) + np.arange(30)[:, None] // 10
    even, odd = (mean_ranks(points[:, half::2].sum(axis=1)) for half in range(2))
    assert stability(points) == pytest.approx(statistics.correlation(even, odd))


@pytest.mark.parametrize(
    ("points", "expected"),
    [
        ([[0, 1], [2, 2], [3, 4]], 1),
        ([[0, 4], [2, 2], [3, 1]], -1),
        ([[2, 2], [2, 2]], 0),
        ([[0], [4]], 0),
    ],
)
def test_stability_by_example(points, expected):
    assert stability(np.array(points)) == expected


def test_a_lead_counts_in_standard_errors_and_few_deals_prove_little():
    assert lead_in_errors(np.array([2, -2, 0])) == lead_in_errors(np.zeros(9)) == 0
    assert lead_in_errors(np.array([2])) == 1
    assert lead_in_errors(np.full(10_000, -2, np.int16)) == -100
