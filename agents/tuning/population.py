"""The search for the best options: every candidate so far, and how fit each is to breed.

A few games say little about one candidate, so its fitness comes from quadratics that are fitted to
everyone's scores. Each fit lowers the weight of those that are clearly below the mean, and the next
looks closer at the rest, as in Coulom's CLOP. So the search narrows only as far as the games allow.

Every processor gets the same bits: long sums are of integers or are taken in order, and nothing
here calls BLAS or LAPACK.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ludogen.games.core.jit import Array
from ludogen.games.rng import Stream

# A position that scores this many standard errors below the mean has a fitness of 1/e.
_TOLERANCE = 3
# Fitting ends after this many fits, or once a fit leaves this share of the weight in place.
_MOST_FITS, _SETTLED = 24, 0.99
# A round is drawn from this many mutants, whose steps are this many times the population's spread.
_BROOD, _MUTATION = 1024, 2
# With more options than this, fitting their products would cost more games than it saves.
_MOST_CROSSED = 6
_RIDGE, _LEAST_SPREAD = 0.01, 1e-3
# Real numbers are drawn, and summed, as integers with this many steps to 1.
_FIXED_POINT = 1 << 20


@dataclass(frozen=True)
class TuningRound:
    """The candidates of one round, which all played the same deals, and their scores."""

    positions: Array  # [candidate, option]: from 0 to 1 along each range
    scores: Array  # [candidate]
    deals: int


@dataclass(frozen=True)
class Surface:
    """A quadratic in the options: how far a position scores above the mean, in standard errors."""

    centre: Array
    spread: Array
    coefficients: Array
    level: float

    @classmethod
    def fitted(cls, positions: Array, scores: Array, deals: Array, weights: Array) -> Self:
        """Fit by weighted least squares. The arrays are indexed by [round, candidate].

        A round's candidates share their luck, so only the differences within a round count.
        """
        mass = weights * deals
        centre, spread = _moments(positions, mass)
        terms, whole = _terms((positions - centre) / spread), float(_total(mass.ravel()))
        table = _less_round_means(np.dstack([terms, scores]), mass)
        rows = np.sqrt(mass / whole)[..., None] * table
        exact = np.rint(_FIXED_POINT * rows).astype(np.int64).reshape(mass.size, -1)
        products = (exact.T @ exact) / (_FIXED_POINT * _FIXED_POINT)
        coefficients = _solved(products[:-1, :-1], products[:-1, -1])

        variance = float(_total((mass * deals * np.square(table[..., -1])).ravel())) / whole / whole
        explained = float(_total(coefficients * products[:-1, -1]))
        # James-Stein shrinkage: discount what noise alone would explain.
        chance = len(coefficients) * variance
        scale = (1 - chance / explained) / math.sqrt(variance) if explained > chance > 0 else 0
        level = _total((mass * _total(terms * coefficients, -1)).ravel()) / whole
        return cls(centre, spread, scale * coefficients, scale * float(level))

    def at(self, positions: Array) -> Array:
        """Return the surface's height at each of positions[..., option]."""
        terms = _terms((positions - self.centre) / self.spread)
        return _total(terms * self.coefficients, -1) - self.level


@dataclass(frozen=True)
class FittedPopulation:
    """The candidates of all rounds so far, weighted by the surfaces fitted to their scores."""

    positions: Array  # [round, candidate, option]
    weights: Array  # [round, candidate]: fitness times the deals played
    surfaces: tuple[Surface, ...]

    @classmethod
    def of(cls, rounds: Sequence[TuningRound]) -> Self:
        """Fit surfaces to the rounds, one after another, until the weights settle."""
        positions = np.stack([played.positions for played in rounds])
        scores = np.stack([played.scores for played in rounds])
        deals = np.array([[played.deals] for played in rounds], np.float64)
        fitness, surfaces = np.ones(scores.shape), []
        for _ in range(_MOST_FITS):
            surfaces.append(Surface.fitted(positions, scores, deals, fitness))
            before, fitness = fitness, np.minimum(fitness, _fitness(surfaces[-1], positions))
            if _total((fitness * deals).ravel()) > _SETTLED * _total((before * deals).ravel()):
                break
        return cls(positions, fitness * deals, tuple(surfaces))

    def estimate(self) -> tuple[Array, Array]:
        """Return the likeliest position of the optimum, and the spread of the fit candidates."""
        return _moments(self.positions, self.weights)

    def offspring(self, stream: Stream) -> Array:
        """Return the next round's positions, drawn by fitness from a large brood of mutants."""
        _, count, options = self.positions.shape
        parents = self.positions.reshape(-1, options)[_drawn(self.weights.ravel(), _BROOD, stream)]
        steps = stream.bell(_FIXED_POINT, parents.size).reshape(parents.shape) / _FIXED_POINT
        brood = _reflected(parents + _MUTATION * self.estimate()[1] * steps)
        fitness = np.min([_fitness(surface, brood) for surface in self.surfaces], axis=0)
        return brood[_drawn(fitness, count, stream)]


def founders(count: int, options: int, stream: Stream) -> Array:
    """Return the first round's positions, a Latin hypercube: [candidate, option]."""
    return (np.column_stack([stream.permutation(count) for _ in range(options)]) + 0.5) / count


def _fitness(surface: Surface, positions: Array) -> Array:
    """Approximate min(1, exp(height / _TOLERANCE)). Libraries round `exp` differently."""
    fitness = (1 + surface.at(positions) / (16 * _TOLERANCE)).clip(0, 1)
    for _ in range(4):
        fitness = fitness * fitness
    return fitness


def _drawn(weights: Array, count: int, stream: Stream) -> Array:
    """Draw `count` indices in proportion to their weights, by stochastic universal sampling."""
    edges = weights.clip(1e-12).cumsum()
    marks = (np.arange(count) + stream.integer(_FIXED_POINT) / _FIXED_POINT) / count
    return edges.searchsorted(marks * edges[-1])


def _reflected(positions: Array) -> Array:
    """Fold positions back into the range from 0 to 1."""
    return np.abs((positions + 1) % 2 - 1)


def _total(values: Array, axis: int = 0) -> Array:
    """Sum along an axis from first to last. numpy's `sum` chooses its order by the processor."""
    return values.cumsum(axis).take(-1, axis)


def _moments(positions: Array, weights: Array) -> tuple[Array, Array]:
    """Return each option's weighted mean and standard deviation. `positions` is [..., option]."""
    rows, shares = positions.reshape(weights.size, -1), weights.reshape(-1, 1)
    shares = shares / _total(shares)
    centre = _total(shares * rows)
    return centre, np.sqrt(_total(shares * np.square(rows - centre))).clip(_LEAST_SPREAD)


def _terms(offsets: Array) -> Array:
    """Return the linear and the quadratic terms of each row of `offsets`."""
    count = offsets.shape[-1]
    first, second = np.triu_indices(count) if count <= _MOST_CROSSED else np.diag_indices(count)
    return np.concatenate([offsets, offsets[..., first] * offsets[..., second]], axis=-1)


def _less_round_means(table: Array, mass: Array) -> Array:
    shares = mass / _total(mass, 1).clip(1e-12)[:, None]
    return table - _total(shares[..., None] * table, 1)[:, None]


def _solved(matrix: Array, targets: Array) -> Array:
    """Solve by Gauss-Jordan. The ridge keeps the matrix positive definite, so no row is swapped."""
    rows = np.column_stack([matrix + _RIDGE * np.eye(len(matrix)), targets])
    for index in range(len(rows)):
        pivot = rows[index] / rows[index, index]
        rows -= rows[:, [index]] * pivot
        rows[index] = pivot
    return rows[:, -1]
