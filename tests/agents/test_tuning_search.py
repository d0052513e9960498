"""Ranges, the search among them and the gain's interval, on scores that need no games."""

import numpy as np
import pytest

from ludogen.agents.tuning.population import FittedPopulation, TuningRound, founders
from ludogen.agents.tuning.ranges import Range, ranges_in, with_values
from ludogen.agents.tuning.tuner import Block, TrialResult, gain_of
from ludogen.games.core.errors import InputError
from ludogen.games.rng import Stream


def searched(score_at, options, seed, rounds=25, deals=40):
    """Each round has luck of its own, far larger than the differences between candidates."""
    noise, played = np.random.default_rng(seed), []
    positions = founders(16, options, Stream(seed))
    for number in range(rounds):
        scores = noise.binomial(2 * deals, score_at(positions)) / (2 * deals) + noise.normal(0, 0.2)
        played.append(TuningRound(positions, scores, deals))
        population = FittedPopulation.of(played)
        positions = population.offspring(Stream(seed, number))
        assert positions.min() >= 0 and positions.max() <= 1
    return population.estimate()


def test_ranges_are_whole_unless_a_bound_has_a_point():
    spec = "Runs/A:nodes=9,Margin=-5..300,noise=0..1.5,policy=[simple:keep=0..6],name=1..2"
    assert ranges_in(spec) == (
        Range("margin", -5, 300),
        Range("noise", 0.0, 1.5),
        Range("policy.keep", 0, 6),
    )
    middle = {one.name: one.middle for one in ranges_in(spec)}
    assert with_values(spec, middle) == (
        "Runs/A:nodes=9,margin=147,noise=0.75,policy=[simple:keep=3],name=1..2"
    )
    assert ranges_in("engine:cmd=[../go x=1..2],path=..,a=1..2") == (Range("a", 1, 2),)


def test_a_range_reaches_both_ends_and_favours_no_whole_number():
    shares = np.linspace(0, 1, 7001).tolist()
    counts = np.bincount([Range("n", 0, 6).at(share) for share in shares])
    assert len(counts) == 7 and np.ptp(counts) <= 2
    reals = [Range("x", 0.00001, 0.00002).at(share) for share in shares]
    assert (reals[0], reals[-1]) == (0.00001, 0.00002) and len(set(reals)) > 1000


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("a=1", "nothing to tune"),
        ("a=3..3", "lower number to a higher"),
        ("a=5..-1", "lower number to a higher"),
        ("a=1..", "no range"),
        ("a=0...5", "no range"),
        ("a=1..2..3", "no range"),
        ("a=1e-3..1", "no range"),
        (",".join(f"a{n}=0..1" for n in range(33)), "32 options"),
    ],
)
def test_bad_ranges_are_named(options, cause):
    with pytest.raises(InputError, match=cause):
        ranges_in(f"python:{options}")


@pytest.mark.parametrize("seed", range(3))
def test_any_peak_is_found_and_an_idle_option_stays_spread(seed):
    peak = np.random.default_rng(seed).uniform(0.15, 0.85, 3)

    def score_at(positions):
        return 0.85 - 0.4 * np.minimum(1, 3 * np.square(positions[:, :3] - peak).sum(axis=1))

    best, spread = searched(score_at, 4, seed)
    assert best[:3] == pytest.approx(peak, abs=0.06)
    assert spread[3] > 1.5 * spread[:3].max()


def test_noise_alone_leaves_the_values_near_the_middle():
    best, spread = searched(lambda positions: np.full(len(positions), 0.5), 2, seed=0)
    assert best == pytest.approx(0.5, abs=0.1) and spread.min() > 0.2


def test_the_gains_interval_holds_the_truth_19_times_in_20():
    noise, held = np.random.default_rng(0), 0
    for _ in range(400):
        blocks = []
        for deals in [20, 21] * 8:
            luck = noise.uniform(0.3, 0.6)
            best, middle = noise.binomial(4 * deals, [luck + 0.1, luck]).tolist()
            blocks.append(
                Block(TrialResult(best, 4 * deals), TrialResult(middle, 4 * deals), deals)
            )
        gain = gain_of(blocks)
        held += abs(gain.gain - 0.1) <= gain.gain_error
    assert 370 <= held <= 394
