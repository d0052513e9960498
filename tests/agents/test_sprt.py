import functools
import math
from itertools import islice, pairwise

import numpy as np
import pytest

from ludogen.agents.stats.sprt import Sprt, checkpoints
from ludogen.games.rng import Stream

SCORES = np.arange(5) / 4


def normalised_elo(chances):
    mean = chances @ SCORES
    return (mean - 0.5) / math.sqrt(2 * chances @ (SCORES - mean) ** 2) * 800 / math.log(10)


def tilted_to(elo, even):
    """The chances of a pair's results, leaning from `even` until they have this normalised Elo."""
    low, high = -5, 5
    for _ in range(50):
        middle = (low + high) / 2
        chances = even * np.exp(middle * SCORES)
        chances /= chances.sum()
        low, high = (middle, high) if normalised_elo(chances) < elo else (low, middle)
    return chances


@pytest.mark.parametrize(
    ("pairs", "elo0", "elo1", "llr", "verdict"),
    [
        ([379, 10170, 21828, 10640, 343], 0, 2, 2.9455, "H1"),
        ([115, 1156, 2443, 1233, 141], -3, 1, 2.9021, "undecided"),
        ([343, 10640, 21828, 10170, 379], -2, 0, -2.9455, "H0"),
    ],
)
def test_reference_values(pairs, elo0, elo1, llr, verdict):
    test = Sprt(elo0=elo0, elo1=elo1)
    assert test.llr(pairs) == pytest.approx(llr, abs=5e-5)
    assert test.verdict(test.llr(pairs)) == verdict


def test_the_bounds_are_walds():
    bounds = Sprt(elo0=0, elo1=5, alpha=0.01, beta=0.2).bounds
    assert bounds == pytest.approx((math.log(0.2 / 0.99), math.log(0.8 / 0.01)))


@pytest.mark.parametrize(
    ("pairs", "elo1", "sign", "verdict"),
    [
        ([0, 0, 0, 0, 5550], 2, 1, "H1"),
        ([0, 0, 0, 1, 0], 2, 1, "undecided"),
        ([144, 3, 1, 0, 0], 2, -1, "undecided"),
        ([144, 3, 1, 0, 0], 400, -1, "H0"),
        ([0, 0, 10**6, 0, 0], 2, -1, "H0"),
        ([0, 0, 0, 0, 0], 2, 0, "undecided"),
    ],
)
def test_lopsided_counts(pairs, elo1, sign, verdict):
    test = Sprt(elo0=0, elo1=elo1)
    assert (np.sign(test.llr(pairs)), test.verdict(test.llr(pairs))) == (sign, verdict)


def test_any_counts_give_a_finite_llr_that_turns_over_with_the_players():
    stream = Stream("counts")
    for _ in range(300):
        pairs = (stream.integers(3, 5) * 10 ** stream.integers(12, 5)).tolist()
        elo0 = (stream.integer(1900) - 1000) / 10 ** stream.integer(4)
        elo1 = elo0 + 1 + stream.integer(100)
        llr = Sprt(elo0=elo0, elo1=elo1).llr(pairs)
        assert math.isfinite(llr)
        assert Sprt(elo0=-elo1, elo1=-elo0).llr(pairs[::-1]) == pytest.approx(-llr, 1e-4, 1e-3)


def test_checkpoints_are_few_and_close_and_do_not_depend_on_the_limit():
    points = list(checkpoints(10**12))
    assert len(points) < 1000
    assert all(0 < later - one <= max(8, one / 32) for one, later in pairwise([0, *points]))
    assert list(checkpoints(1000)) == [*(one for one in points if one < 1000), 1000]


@pytest.mark.parametrize("even", [[1, 0, 4, 0, 1], [1, 12, 30, 12, 1]], ids=["decisive", "drawish"])
@pytest.mark.parametrize(("elo", "mistake", "rate"), [(0, "H1", 0.05), (70, "H0", 0.15)])
def test_it_errs_as_often_as_it_promises_or_a_little_less(even, elo, mistake, rate):
    test, stream = Sprt(elo0=0, elo1=70, alpha=0.05, beta=0.15), Stream("errors", elo, *even)
    edges = np.cumsum(tilted_to(elo, np.array(even))) * (1 << 30)
    judge = functools.cache(lambda pairs: test.verdict(test.llr(pairs)))
    points = list(islice(checkpoints(10**6), 60))

    def verdict():
        results = edges.searchsorted(stream.integers(1 << 30, points[-1]), "right")
        verdicts = (judge(tuple(np.bincount(results[:n], minlength=5).tolist())) for n in points)
        return next(one for one in verdicts if one != "undecided")

    # A test that overshoots its bound between checkpoints errs less.
    assert 0.45 * rate < np.mean([verdict() == mistake for _ in range(600)]) <= rate
