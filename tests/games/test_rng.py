import hashlib

import numpy as np
import pytest

from ludogen.games.rng import Stream, below, draw, draw_many, key_for, scale

WORD = 1 << 64


def test_draw_is_splitmix64():
    published = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    assert [draw(1234567, counter) % WORD for counter in range(3)] == published


@pytest.mark.parametrize("key", [0, 1, -1, 2**63 - 1, -(2**63)])
def test_arrays_draw_what_kernels_do(key):
    counters = [-2, -1, 0, 1, 2**40]
    assert draw_many(key, np.array(counters)).tolist() == [
        draw(key, counter) for counter in counters
    ]


@pytest.mark.parametrize("bound", [1, 6, 2**31 - 1])
def test_scale_spans_the_range_and_no_more(bound):
    assert (scale(0, bound), scale(-1, bound)) == (0, bound - 1)


def test_successive_dice_are_fair_and_independent():
    dice = np.array([below(7, counter, 6) for counter in range(36_000)])
    pairs = np.bincount(6 * dice[::2] + dice[1::2], minlength=36)
    # Chi-squared with 35 degrees of freedom exceeds 67 once in a thousand.
    assert ((pairs - 500) ** 2 / 500).sum() < 67


def test_a_key_depends_on_its_parts_and_not_on_the_process():
    expected = hashlib.sha256(b"7\0luck").digest()[:8]
    assert key_for(7, "luck").to_bytes(8, "little", signed=True) == expected
    assert len({key_for(1, 23), key_for(12, 3), key_for(23, 1), key_for(123)}) == 4


def test_a_stream_is_the_same_however_it_is_read():
    stream = Stream(7, "test")
    pieces = [*stream.integers(1000, 3), stream.integer(1000), *stream.integers(1000, 6)]
    assert pieces == [below(key_for(7, "test"), counter, 1000) for counter in range(10)]


@pytest.mark.parametrize("probability", [0, 0.002, 0.3, 1])
def test_chances_come_true_as_often_as_asked(probability):
    assert Stream(1).chances(probability, 500_000).mean() == pytest.approx(probability, rel=0.1)


def test_the_bell_has_its_deviation():
    values = Stream(1).bell(3000, 100_000)
    assert abs(values.mean()) < 30
    assert values.std() == pytest.approx(3000, rel=0.01)


def test_every_permutation_comes_up():
    stream = Stream(1)
    orders = {tuple(stream.permutation(4).tolist()) for _ in range(400)}
    assert len(orders) == 24
    assert all(sorted(order) == [0, 1, 2, 3] for order in orders)
