"""Counter-based random numbers: a key and a counter give a number, and there is no state.

So no result depends on which process asks, or on what it asked before. The mixer is SplitMix64's.
"""

import hashlib
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from ludogen.games.core.bits import shift_right
from ludogen.games.core.jit import Array, inline

_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST = np.uint64(0xBF58476D1CE4E5B9)
_SECOND = np.uint64(0x94D049BB133111EB)
_DRAWN_AHEAD = 512


def _mix(key: Any, counter: Any) -> Any:
    word = np.uint64(key) + (np.uint64(counter) + np.uint64(1)) * _STEP
    word = (word ^ (word >> np.uint64(30))) * _FIRST
    word = (word ^ (word >> np.uint64(27))) * _SECOND
    return np.int64(word ^ (word >> np.uint64(31)))


draw = inline(_mix)
"""`draw(key, counter)`: 64 random bits, which also serve as a new key or as a hash of the two."""


def draw_many(keys: int | Array, counters: Array) -> Array:
    """Return `draw` for each of an array of counters or keys, outside kernels."""
    return _mix(np.asarray(keys, np.int64).view(np.uint64), counters)


@inline
def scale(bits: int, bound: int) -> int:
    """Turn random bits into a number in `range(bound)`, for a bound below 2**31."""
    # Shifting zeros in shows the compiler that an index made of this is not negative.
    return shift_right(shift_right(bits, 32) * bound, 32)


@inline
def below(key: int, counter: int, bound: int) -> int:
    """Return a number in `range(bound)`, which depends only on `key` and `counter`."""
    return scale(draw(key, counter), bound)


def key_for(*parts: int | str) -> int:
    """Return the key for a seed and a purpose, such as `key_for(7, "luck", generation)`."""
    text = "\0".join(map(str, parts))
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "little", signed=True)


def dice(key: int) -> Callable[[int], int]:
    """Return a function of n that gives `below(key, 0, n)`, then `below(key, 1, n)` and so on."""
    rolls = itertools.count()
    return lambda bound: below(key, next(rolls), bound)


class Stream:
    """Successive numbers under `key_for(*parts)`. Unlike numpy's, they never change by release."""

    def __init__(self, *parts: int | str) -> None:
        self._key = key_for(*parts)
        self._drawn, self._ahead = 0, np.empty(0, np.int64)

    def integers(self, bound: int | Array, count: int) -> Array:
        """Return `count` numbers in `range(bound)`. An array gives a bound for each."""
        if count > len(self._ahead):
            # numpy takes as long over a few numbers as over hundreds.
            counters = np.arange(self._drawn, self._drawn + count + _DRAWN_AHEAD)
            fresh = draw_many(self._key, counters) >> 32 & 0xFFFFFFFF
            self._drawn += len(fresh)
            self._ahead = np.concatenate([self._ahead, fresh])
        bits, self._ahead = self._ahead[:count], self._ahead[count:]
        return bits * bound >> 32

    def integer(self, bound: int) -> int:
        """Return one number in `range(bound)`."""
        return int(self.integers(bound, 1)[0])

    def chances(self, probability: float, count: int) -> Array:
        """Return `count` booleans, each true with the given probability."""
        return self.integers(1 << 30, count) < round(probability * (1 << 30))

    def bell(self, deviation: int, count: int) -> Array:
        """Return `count` nearly normal integers around 0, each a sum of three uniform ones."""
        uniform = self.integers(2 * deviation + 1, 3 * count) - deviation
        return uniform.reshape(3, count).sum(axis=0)

    def permutation(self, count: int) -> Array:
        """Return the numbers below `count` in random order."""
        return np.argsort(self.integers(1 << 30, count), kind="stable")
