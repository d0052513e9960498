"""A normal distribution whose points are named by seeds, and are the same on every machine.

Floats are added in a fixed order here, since BLAS and numpy's `sum` choose theirs by the processor.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ludogen.games import Array
from ludogen.games.rng import Stream

_SEEDS = 1 << 20
_TERMS, _TERM_BOUND = 6, 1 << 20


@dataclass(frozen=True)
class Gaussian:
    centre: Array
    scale: Array
    """One deviation, one for each coordinate, or a matrix that turns noise into steps."""

    def point(self, seed: int) -> Array:
        return self.centre + scaled(self.scale, noise(seed, len(self.centre)))


def draw_seeds(random: Stream, count: int) -> list[int]:
    return (1 + random.integers(_SEEDS, count)).tolist()


def noise(seed: int, size: int) -> Array:
    """Nearly normal numbers: a stretch of one table, so they cost nothing. `-seed` mirrors them."""
    stretch = _table(size)[abs(seed) : abs(seed) + size]
    return stretch if seed > 0 else -stretch


def scaled(scale: Array, vector: Array) -> Array:
    product = scale * vector
    return np.add.accumulate(product, axis=1)[:, -1] if product.ndim == 2 else product


def weighted_sum(weights: Iterable[float], terms: Iterable[Array]) -> Array:
    products = (weight * term for weight, term in zip(weights, terms, strict=True))
    total = next(products)
    for product in products:
        total += product
    return total


@lru_cache(maxsize=2)
def _table(size: int) -> Array:
    stream, count = Stream("noise", size), _SEEDS + size
    sums = sum(2 * stream.integers(_TERM_BOUND, count) + 1 - _TERM_BOUND for _ in range(_TERMS))
    return sums / (_TERM_BOUND * np.sqrt(_TERMS / 3))
