"""What a tournament of a run's champions says: its gain for each doubling, and any circles."""

import numpy as np
import pytest
from round_robins import round_robin

from ludogen.agents.stats.ratings import Ratings, fit_ratings
from ludogen.agents.tournaments.trend import Trend, find_circles

GENERATIONS = np.array([1, 4, 8, 10, 12, 16, 20, 24, 32, 40, 48, 56, 64])
CHAMPIONS = {number: player for player, number in enumerate(GENERATIONS.tolist())}
DOUBLED = np.log2(GENERATIONS)


def rated(elo):
    size = len(elo)
    return Ratings(elo, 25 * np.eye(size), np.ones(size, bool), np.ones((size, size), bool))


def test_the_interval_of_a_gain_holds_the_truth_and_luck_makes_no_circles():
    rng, misses, errors = np.random.default_rng(1), [], []
    for slope in [0, 25] * 30:
        elo = slope * DOUBLED
        played = round_robin(elo[:, None] - elo, 50, rng)
        gain = Trend.of(CHAMPIONS, fit_ratings(*played)).overall
        misses.append(gain.elo - slope)
        errors.append(gain.error)
        assert find_circles(*played, len(elo)) == []
    assert np.mean(np.abs(misses) <= errors) >= 0.93
    assert np.mean(errors) < 3 * np.std(misses)


@pytest.mark.parametrize(
    ("elo", "direction"),
    [
        (30 * DOUBLED, "gaining"),
        (100 * np.minimum(DOUBLED, 5), "levelling"),
        (300 * np.minimum(DOUBLED, 3), "flat"),
        (100 * np.minimum(DOUBLED, 10 - DOUBLED), "falling"),
        # The games are sure of each point, but the points make no line.
        (10 * DOUBLED + 80 * (-1) ** np.arange(len(DOUBLED)), "flat"),
    ],
)
def test_the_direction_is_that_of_the_latest_doublings(elo, direction):
    trend = Trend.of(CHAMPIONS, rated(elo))
    assert (trend.direction, trend.overall.since) == (direction, 8)


def test_a_champion_that_reigns_on_gains_exactly_nothing():
    ratings = rated(np.array([0.0, 100]))
    assert Trend.of({1: 0, 8: 1, 16: 1, 32: 1, 64: 1}, ratings).overall == (0, 0, 8, False)
    assert Trend.of({0: 0, 1: 0, 2: 1, 3: 1}, ratings).direction == "unknown"


@pytest.mark.parametrize("circle", [(1, 3, 2), (0, 4, 1, 3)])
def test_a_circle_is_found_in_its_order(circle):
    leads = np.zeros((5, 5))
    leads[circle, np.roll(circle, -1)] = 150
    played = round_robin(leads - leads.T, 200, np.random.default_rng(2))
    assert find_circles(*played, 5) == [circle]
    assert find_circles(*played, 3) == []
