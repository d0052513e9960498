from dataclasses import dataclass, field

import numpy as np
import pytest

from ludogen.agents.evolution.recipes.learn.averaging import HALL_SIZE, Averages
from ludogen.agents.evolution.selection import passes_gating, rank_candidates
from ludogen.agents.stats.ranking import lead_in_errors


@dataclass
class CoinContest:
    """A contest whose candidates are their chances of winning a game."""

    seed: int = 0
    most_points: int = 4
    entries: list = field(default_factory=list)

    def play(self, candidates, deals, workers):
        self.entries.append(list(candidates))
        rng = np.random.default_rng([self.seed, deals.start])
        wins = rng.binomial(
            2, np.array(candidates)[:, None, None], (len(candidates), 1, len(deals))
        )
        return (2 * wins).astype(np.int16)


def test_only_close_calls_get_extra_games():
    chances, scoring = [0.2, 0.5, 0.9, 0.5, 0.7], CoinContest()
    shortlist = rank_candidates(scoring, chances, 4, keep=2, deals=200, rounds=3, workers=None)
    assert (shortlist.order[0], set(shortlist.order[1:3]), shortlist.order[3]) == (2, {1, 3}, 0)
    assert scoring.entries[:2] == [chances, [0.5, 0.5]]
    assert [len(points) > 200 for points in shortlist.points] == [False, True, False, True, False]


def test_extra_games_keep_the_better_of_two_more_often():
    def picks(rounds):
        contests = (CoinContest(seed) for seed in range(300))
        lists = (rank_candidates(one, [0.48, 0.52], 2, 1, 50, rounds, None) for one in contests)
        return sum(shortlist.order[0] for shortlist in lists)

    assert picks(8) > picks(1) + 10


@pytest.mark.parametrize(
    ("chance", "low", "high"), [(0.45, 0, 0), (0.5, 0.03, 0.12), (0.55, 0.97, 1)]
)
def test_the_title_goes_to_a_better_player_and_seldom_to_an_equal(chance, low, high):
    tests = [passes_gating(CoinContest(seed), chance, 400, 4, 1.3, None) for seed in range(400)]
    assert low <= np.mean([won for won, _ in tests]) <= high
    assert min(deals for _, deals in tests) == 400


def test_a_lead_counts_in_standard_errors_and_few_deals_prove_little():
    assert lead_in_errors(np.array([2, -2, 0])) == lead_in_errors(np.zeros(9)) == 0
    assert lead_in_errors(np.array([2])) == 1
    assert lead_in_errors(np.full(10_000, -2, np.int16)) == -100


def genes(*values):
    return np.array(values, np.int16)


def test_crossing_averages_without_drift_and_children_start_a_step_beyond():
    first = Averages.first(genes(0, 0, 0, 0))
    crossed = first.after_crossing([genes(100, 1, 3, 30_000), genes(300, 0, 0, 30_000)], 0.8)
    assert crossed.cross.tolist() == crossed.challenger.tolist() == [200, 0, 2, 30_000]
    assert crossed.newborn(0.5).tolist() == [300, 0, 3, 32_767]


def test_the_challenger_is_a_running_mean_of_the_crosses():
    old = Averages(1000, genes(0), genes(0), genes(1000), [])
    assert old.after_crossing([genes(0)], 0.8).challenger.tolist() == [800]


def test_the_hall_of_fame_is_bounded_and_keeps_old_champions_too():
    averages = Averages.first(genes(0))
    for champion in range(200):
        averages = averages.with_champion(champion)
        assert len(averages.hall) <= HALL_SIZE
        assert averages.hall[-1] == champion
    assert averages.hall == sorted(averages.hall)
    assert averages.hall[0] < 200 - HALL_SIZE
