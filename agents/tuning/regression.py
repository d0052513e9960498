"""Fitting a quadratic to noisy scores, in such a way that every processor gets the same bits.

Long sums are of integers or are taken in order, and nothing here calls BLAS or LAPACK.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from ludogen.games.core.jit import Array

_MOST_CROSSED = 6
"""With more options than this, their products would need more games than they save."""

_FIXED_POINT = 1 << 20
_RIDGE, _LEAST_SPREAD = 0.01, 1e-3


def total(values: Array, axis: int = 0) -> Array:
    """`sum`, whose order of adding depends on nothing."""
    return values.cumsum(axis).take(-1, axis)


def moments(positions: Array, weights: Array) -> tuple[Array, Array]:
    """Each option's weighted mean and deviation. `positions` is [..., option]."""
    rows, shares = positions.reshape(weights.size, -1), weights.reshape(-1, 1)
    shares = shares / total(shares)
    centre = total(shares * rows)
    return centre, np.sqrt(total(shares * np.square(rows - centre))).clip(_LEAST_SPREAD)


@dataclass(frozen=True)
class Surface:
    """How far the score at a position lies above the samples' mean, in its standard errors."""

    centre: Array
    spread: Array
    coefficients: Array
    level: float

    @classmethod
    def fitted(cls, positions: Array, scores: Array, deals: Array, weights: Array) -> Self:
        """All are [round, candidate]. A round shares its luck, so only its differences count."""
        mass = weights * deals
        centre, spread = moments(positions, mass)
        terms, whole = _terms((positions - centre) / spread), float(total(mass.ravel()))
        table = _less_round_means(np.dstack([terms, scores]), mass)
        rows = np.sqrt(mass / whole)[..., None] * table
        exact = np.rint(_FIXED_POINT * rows).astype(np.int64).reshape(mass.size, -1)
        products = (exact.T @ exact) / (_FIXED_POINT * _FIXED_POINT)
        coefficients = _solved(products[:-1, :-1], products[:-1, -1])

        variance = float(total((mass * deals * np.square(table[..., -1])).ravel())) / whole / whole
        explained = float(total(coefficients * products[:-1, -1]))
        # As James and Stein shrink a mean: noise alone would explain so much.
        chance = len(coefficients) * variance
        scale = (1 - chance / explained) / math.sqrt(variance) if explained > chance > 0 else 0
        level = total((mass * total(terms * coefficients, -1)).ravel()) / whole
        return cls(centre, spread, scale * coefficients, scale * float(level))

    def at(self, positions: Array) -> Array:
        terms = _terms((positions - self.centre) / self.spread)
        return total(terms * self.coefficients, -1) - self.level


def _terms(offsets: Array) -> Array:
    count = offsets.shape[-1]
    first, second = np.triu_indices(count) if count <= _MOST_CROSSED else np.diag_indices(count)
    return np.concatenate([offsets, offsets[..., first] * offsets[..., second]], axis=-1)


def _less_round_means(table: Array, mass: Array) -> Array:
    shares = mass / total(mass, 1).clip(1e-12)[:, None]
    return table - total(shares[..., None] * table, 1)[:, None]


def _solved(matrix: Array, targets: Array) -> Array:
    """By Gauss and Jordan. The ridge keeps the matrix positive definite, so no row is swapped."""
    rows = np.column_stack([matrix + _RIDGE * np.eye(len(matrix)), targets])
    for index in range(len(rows)):
        pivot = rows[index] / rows[index, index]
        rows -= rows[:, [index]] * pivot
        rows[index] = pivot
    return rows[:, -1]
