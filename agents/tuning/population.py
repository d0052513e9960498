"""All the candidates so far, and which of them are fit to breed.

A few games say little about one candidate, so its fitness comes from quadratics that are fitted to
everyone's scores. Each fit weighs down those that are clearly below the mean, and the next one
looks closer at the rest, as in Coulom's CLOP. So the search narrows only as far as the games allow.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ludogen.agents.tuning.regression import Surface, moments, total
from ludogen.games.core.jit import Array
from ludogen.games.rng import Stream

_TOLERANCE = 3
"""A position that is so many standard errors below the mean has 1/e of the weight."""

_MOST_FITS, _SETTLED = 24, 0.99
_BROOD, _MUTATION = 1024, 2
_GRAIN = 1 << 20


@dataclass(frozen=True)
class Round:
    """Candidates that met the same deals."""

    positions: Array  # [candidate, option]: from 0 to 1 along each range
    scores: Array  # [candidate]
    deals: int


@dataclass(frozen=True)
class Population:
    positions: Array  # [round, candidate, option]
    weights: Array  # [round, candidate]: fitness times the deals played
    surfaces: tuple[Surface, ...]

    @classmethod
    def of(cls, rounds: Sequence[Round]) -> Self:
        positions = np.stack([one.positions for one in rounds])
        scores = np.stack([one.scores for one in rounds])
        deals = np.array([[one.deals] for one in rounds], np.float64)
        fitness, surfaces = np.ones(scores.shape), []
        for _ in range(_MOST_FITS):
            surfaces.append(Surface.fitted(positions, scores, deals, fitness))
            before, fitness = fitness, np.minimum(fitness, _fitness(surfaces[-1], positions))
            if total((fitness * deals).ravel()) > _SETTLED * total((before * deals).ravel()):
                break
        return cls(positions, fitness * deals, tuple(surfaces))

    def estimate(self) -> tuple[Array, Array]:
        """The likeliest place of the optimum, and how widely the fit candidates are spread."""
        return moments(self.positions, self.weights)

    def offspring(self, stream: Stream) -> Array:
        """The next round: the survivors, by fitness, of a large brood of mutants."""
        _, count, options = self.positions.shape
        parents = self.positions.reshape(-1, options)[_drawn(self.weights.ravel(), _BROOD, stream)]
        steps = stream.bell(_GRAIN, parents.size).reshape(parents.shape) / _GRAIN
        brood = _reflected(parents + _MUTATION * moments(self.positions, self.weights)[1] * steps)
        fitness = np.min([_fitness(surface, brood) for surface in self.surfaces], axis=0)
        return brood[_drawn(fitness, count, stream)]


def founders(count: int, options: int, stream: Stream) -> Array:
    """A Latin hypercube: each range is cut in `count` parts, and each part gets one."""
    return (np.column_stack([stream.permutation(count) for _ in range(options)]) + 0.5) / count


def _fitness(surface: Surface, positions: Array) -> Array:
    """Nearly an exponential, which libraries would round differently. It is at most 1."""
    fitness = (1 + surface.at(positions) / (16 * _TOLERANCE)).clip(0, 1)
    for _ in range(4):
        fitness = fitness * fitness
    return fitness


def _drawn(weights: Array, count: int, stream: Stream) -> Array:
    """Indices in proportion to their weights, by stochastic universal sampling."""
    edges = weights.clip(1e-12).cumsum()
    marks = (np.arange(count) + stream.integer(_GRAIN) / _GRAIN) / count
    return edges.searchsorted(marks * edges[-1])


def _reflected(positions: Array) -> Array:
    return np.abs((positions + 1) % 2 - 1)
