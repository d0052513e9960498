import math
from itertools import combinations, permutations

import numpy as np
import pytest

from ludogen.agents.arena.outcomes import Outcomes
from ludogen.agents.stats.elo import estimate_elo
from ludogen.agents.stats.ratings import fit_ratings
from ludogen.agents.stats.tally import Tally
from ludogen.games.rng import Stream


def tally_of(performances):
    """From [deal, seating, seat]: the higher comes ahead."""
    seats = performances.shape[2]
    games = performances.reshape(-1, seats)
    places = (games[:, None, :] > games[:, :, None]).sum(axis=2)
    blank = np.zeros(len(games), np.int64)
    return Tally.of(0, np.array(list(permutations(range(seats)))), Outcomes(places, blank, blank))


def pairs(*counts):
    """A table of two, from the pairs in which the first took 0 to 2 points."""
    kinds = [[[0, 1], [1, 0]], [[0, 0], [1, 0]], [[0, 0], [0, 0]], [[0, 0], [0, 1]]]
    return tally_of(np.repeat([*kinds, [[1, 0], [0, 1]]], counts, axis=0))


def simulated(elos, deals, stream, shared_luck):
    """Games whose odds are exactly Elo's. The seats' luck is the same throughout some deals."""
    seatings = np.array(list(permutations(range(len(elos)))))
    uniform = (stream.integers(1 << 30, deals * seatings.size) + 0.5) / (1 << 30)
    luck = -np.log(-np.log(uniform)).reshape(deals, *seatings.shape)
    is_shared = stream.chances(shared_luck, deals)
    luck[is_shared] = luck[is_shared, :1]
    return tally_of(elos[seatings] * math.log(10) / 400 + luck)


def test_two_players_get_the_elo_of_their_match():
    counts = [115, 1156, 2443, 1233, 141]
    ratings = fit_ratings([(0, 1)], [pairs(*counts)])
    lead = (ratings.elo[0] - ratings.elo[1], ratings.lead_error(0, 1))
    assert lead == pytest.approx(estimate_elo(counts), abs=0.01)
    assert ratings.elo.sum() == pytest.approx(0, abs=1e-5)


def test_ratings_link_players_who_never_met():
    three_to_one = pairs(10_000, 0, 0, 0, 30_000)
    ratings = fit_ratings([(0, 1), (1, 2)], [three_to_one] * 2)
    assert ratings.elo == pytest.approx(np.array([1, 0, -1]) * 400 * math.log10(3), abs=0.05)
    assert ratings.lead_error(0, 2) == pytest.approx(math.sqrt(2) * ratings.lead_error(0, 1))


@pytest.mark.parametrize("deals", [1, 50, 100_000])
def test_winning_or_losing_everything_gives_a_finite_rating_and_a_wide_interval(deals):
    sweep, even = pairs(0, 0, 0, 0, deals), pairs(deals, 0, deals, 0, deals)
    tables = list(combinations(range(4), 2))
    ratings = fit_ratings(tables, [even if table == (1, 2) else sweep for table in tables])
    assert ratings.elo[0] > ratings.elo[1] == ratings.elo[2] > ratings.elo[3]
    assert np.isfinite(ratings.elo).all()
    assert 250 < ratings.lead_error(0, 1) < 1000
    assert ratings.lead_error(1, 2) < 400 / math.sqrt(deals)


def test_draws_alone_or_no_games_at_all_prove_little():
    drawn = fit_ratings([(0, 1), (0, 2), (1, 2)], [pairs(0, 0, 20, 0, 0), *[Tally.empty(2)] * 2])
    assert drawn.elo.tolist() == [0, 0, 0]
    assert 10 < drawn.lead_error(0, 1) < 50
    assert drawn.lead_error(0, 2) > 400


@pytest.mark.parametrize(
    ("tables", "span", "deals", "shared_luck"),
    [
        (list(combinations(range(5), 2)), 300, 100, 0.7),
        (list(combinations(range(8), 2)), 1500, 30, 0),
        (list(combinations(range(10), 2)), 300, 2, 0),
        ([(0, rival) for rival in range(1, 6)], 400, 50, 0.5),
        (list(combinations(range(5), 3)), 300, 20, 0.5),
        (list(combinations(range(5), 4)), 300, 20, 0.8),
    ],
    ids=["shared luck", "lopsided", "few games", "gauntlet", "three seats", "four seats"],
)
def test_intervals_hold_the_true_rating_95_times_in_100(tables, span, deals, shared_luck):
    stream, covered = Stream("coverage", span, deals), []
    true = np.linspace(-span / 2, span / 2, np.max(tables) + 1)
    for _ in range(1500 // len(true)):
        tallies = [simulated(true[list(table)], deals, stream, shared_luck) for table in tables]
        ratings = fit_ratings(tables, tallies)
        covered.append(abs(ratings.elo - true) <= ratings.errors)
    assert 0.93 <= np.mean(covered) <= 0.975
