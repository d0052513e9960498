"""What intervals and tests make of repeated deals, sweeps and judged luck."""

import math
from dataclasses import replace
from itertools import combinations, islice, permutations

import numpy as np
import pytest

from ludogen.agents.arena.outcomes import PARTS_PER_POINT, Outcomes
from ludogen.agents.stats.elo import Shares, estimate_score
from ludogen.agents.stats.evidence import Evidence, evidence_of_first
from ludogen.agents.stats.ratings import fit_ratings
from ludogen.agents.stats.sprt import Sprt, checkpoints
from ludogen.agents.stats.tally import Tally
from ludogen.games.rng import Stream

PAIR = np.array([[0, 1], [1, 0]])
LOST, SPLIT, WON = [[1, 0], [0, 1]], [[0, 1], [0, 1]], [[0, 1], [1, 0]]


def tally_of(deals, openings=None, paths=0):
    """Deals of the same `paths` and places went the same way."""
    places = np.array(deals).reshape(-1, 2)
    hashes = np.repeat(np.broadcast_to(paths, len(deals)), 2)
    keys = None if openings is None else np.array(openings)
    return Tally.of(0, PAIR, Outcomes(places, 0 * hashes, hashes), openings=keys)


def figures(tally):
    evidence, ratings = evidence_of_first(tally), fit_ratings([(0, 1)], [tally])
    llr = evidence.llr(Sprt(elo0=0, elo1=50))
    return pytest.approx((*evidence.estimate(), llr, ratings.elo[0], ratings.errors[0]))


def test_going_round_a_book_again_adds_nothing_wherever_the_deals_are_cut():
    book = [WON, WON, SPLIT, LOST, WON]
    deals, openings = book * 8, [*range(5)] * 8
    parts = (slice(0, 3), slice(3, 22), slice(22, 40))
    repeated = Tally.total([tally_of(deals[part], openings[part]) for part in parts])
    assert repeated.repeats.deals == 35
    assert figures(repeated).expected == figures(tally_of(book))
    assert repeated.repeats.leave_nothing_to_learn(40)


def test_deals_that_coincide_all_count_once_any_from_their_opening_differs():
    deals, paths = [WON] * 40, [1] * 39 + [2]
    varied = tally_of(deals, [0] * 40, paths)
    assert varied.repeats.deals == 0
    assert figures(varied).expected == figures(tally_of(deals))
    assert not varied.repeats.leave_nothing_to_learn(40)


def test_one_opening_that_varies_does_not_outweigh_those_that_repeat():
    repeating = tally_of([LOST] * 900, [*range(9)] * 100)
    mixed = repeating + tally_of([WON] * 100, [9] * 100, np.arange(100))
    estimate = evidence_of_first(mixed).estimate()
    assert estimate.score == pytest.approx(0.1)
    assert estimate.score_error == pytest.approx(estimate_score([9, 0, 0, 0, 1])[1], rel=0.1)


def test_only_a_gap_that_no_point_crossed_is_open():
    groups, tables = [0, 0, 1, 1, 2], list(combinations(range(5), 2))
    tallies = [tally_of([SPLIT if groups[a] == groups[b] else WON] * 5) for a, b in tables]
    ratings = fit_ratings(tables, tallies)
    assert [*map(ratings.unbounded, range(5))] == ["above", "above", "both", "both", "below"]
    assert [ratings.unbounded(n, n + 1) for n in range(4)] == [None, "above", None, "above"]
    # The last takes one game from the first, which links everyone.
    tallies[tables.index((0, 4))] += tally_of([SPLIT])
    assert [*map(fit_ratings(tables, tallies).unbounded, range(5))] == [None] * 5


def test_a_player_without_games_moves_neither_the_mean_nor_the_open_ends():
    tallies = [tally_of([WON, WON, SPLIT]), Tally.empty(2)]
    ratings = fit_ratings([(0, 1), (0, 2)], tallies)
    assert ratings.elo[0] == -ratings.elo[1] > 0
    assert [*map(ratings.unbounded, range(3))] == [None, None, "both"]


def judged(elos, deals, stream):
    """Games with Elo's odds, whose judge sees most of each seat's fortune."""
    seatings = np.array(list(permutations(range(len(elos)))))
    strengths = np.tile(elos[seatings], (deals, 1)) * math.log(10) / 400
    uniform = (stream.integers(1 << 30, strengths.size) + 0.5) / (1 << 30)
    shown = strengths - np.log(-np.log(uniform)).reshape(strengths.shape)
    places, blank = (shown[:, None] > shown[:, :, None]).sum(axis=2), np.zeros(len(shown), int)
    outcomes = Outcomes(places, blank, blank)
    expected = (2 / (1 + np.exp(strengths[:, None] - strengths[:, :, None]))).sum(axis=2) - 1
    luck = np.rint(0.75 * PARTS_PER_POINT * (outcomes.points() - expected)).astype(int)
    return Tally.of(0, seatings, replace(outcomes, luck=luck))


@pytest.mark.parametrize("seats", [2, 3])
def test_ratings_without_luck_are_sharper_and_hold_the_truth(seats):
    stream, true = Stream("judged", seats), np.linspace(-100, 100, 4)
    tables, covered = list(combinations(range(4), seats)), []
    for _ in range(200):
        tallies = [judged(true[list(table)], 100, stream) for table in tables]
        ratings = fit_ratings(tables, tallies)
        covered.append(abs(ratings.elo - true) <= ratings.errors)
    plain = fit_ratings(tables, [replace(tally, adjusted=None) for tally in tallies])
    assert ratings.errors == pytest.approx(plain.errors / 4, rel=0.15)
    assert 0.92 <= np.mean(covered) <= 0.975


def test_an_interval_against_one_rival_at_tables_of_three_holds_the_truth():
    stream, elos = Stream("duels"), np.array([400 * math.log10(2), 300, 0])
    samples = (Evidence([(judged(elos, 300, stream), 0)]) for _ in range(300))
    estimates = [sample.estimate_against([2]) for sample in samples]
    assert 0.92 <= np.mean([abs(one.score - 2 / 3) <= one.score_error for one in estimates]) <= 0.98


@pytest.mark.parametrize(("elo", "mistake"), [(0, "H1"), (20, "H0")])
def test_a_test_without_luck_ends_far_sooner_and_errs_no_more_than_it_promises(elo, mistake):
    test, stream = Sprt(elo0=0, elo1=20), Stream("tests", elo)
    mean = 0.5 + elo * math.log(10) / 1600
    points = list(islice(checkpoints(10**6), 70))

    def ending():
        shares = stream.chances(mean, 2 * points[-1]).reshape(-1, 2).mean(axis=1)
        for count in points:
            pairs = np.bincount((4 * shares[:count]).astype(int), minlength=5).tolist()
            adjusted = mean + (shares[:count] - mean) / 4
            sums = Shares(count, adjusted.mean(), count * adjusted.var(), ())
            if (verdict := test.verdict(test.llr_without_luck(pairs, sums))) != "undecided":
                break
        return verdict, count

    verdicts, counts = zip(*(ending() for _ in range(300)), strict=True)
    assert verdicts.count(mistake) <= 0.05 * 300 and "undecided" not in verdicts
    # With the luck left in, it takes about 800 pairs.
    assert np.mean(counts) < 130
