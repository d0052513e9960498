"""The cma recipe: CMA-ES with positive weights, as in Hansen's tutorial (arXiv 1604.00772).

With only the diagonal it is Ros and Hansen's separable variant. A full matrix is factored by
Cholesky's method, which unlike `eigh` can be written in exactly rounded operations. Logarithms and
powers come from `decimal`, since those of C libraries differ in the last bit.
"""

import decimal
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from ludogen.agents.evolution.strategies.centred import (
    Centred,
    CentredSettings,
    Gaussian,
    Optimiser,
    draw_seeds,
    noise,
    scaled,
    weighted_sum,
)
from ludogen.games import Array
from ludogen.games.core.options import Options
from ludogen.games.rng import Stream

_EXACT = decimal.Context(prec=20, rounding=decimal.ROUND_HALF_EVEN)
# The floor of a variance, as a share of the largest. Noisy selection would let it decay to 0.
_LEAST_VARIANCE = 1e-14
# How many standard deviations the centre may stray beyond the limit on weights.
_DEVIATIONS_BEYOND = 3


class CmaPopulation(Options):
    """Samples around one centre, which moves to a weighted mean of the better half."""

    size: int = Field(100, ge=2, le=100_000, description="The number of samples.")


class Adaptation(Options):
    """The distribution of the samples, which adapts itself."""

    step: float = Field(
        0.2, ge=0.001, le=1, description="The standard deviation of a sample's weights at first."
    )
    full_up_to: int = Field(
        100,
        ge=0,
        le=1000,
        description="A network with more weights than this gets only a diagonal covariance matrix.",
    )


class CmaSettings(CentredSettings):
    """The settings of the cma recipe."""

    population: CmaPopulation = CmaPopulation()
    strategy: Adaptation = Adaptation()


class Cma(Centred[CmaSettings]):
    """CMA-ES: with a full covariance matrix for small networks, and separable for the others."""

    name = "cma"
    version = 1
    settings_class = CmaSettings
    default_generations = 200

    def first_state(self, centre: Array) -> dict[str, Any]:
        return CmaEs.first_state(centre, self.settings.strategy.step, self._is_full(centre))

    def optimiser(self, state: Mapping[str, Any]) -> Optimiser:
        # A fork may want the other form of covariance. `np.diag` converts in both directions.
        if self._is_full(state["centre"]) != (state["covariance"].ndim == 2):
            state = {**state, "covariance": np.diag(state["covariance"])}
        # With a step below a gene's smallest change, all samples would be the same.
        return CmaEs(state, self.settings.population.size, self.limit, 1 / self.space.one)

    def _is_full(self, centre: Array) -> bool:
        return len(centre) <= self.settings.strategy.full_up_to


class _Constants(NamedTuple):
    """The constants of CMA-ES. The comments give their names in the tutorial."""

    weights: list[float]  # w, for the better half of the samples
    mass: float  # mu_eff
    step_path: float  # c_sigma
    damping: float  # d_sigma
    path: float  # c_c
    rank_one: float  # c_1
    rank_mu: float  # c_mu


@dataclass
class CmaEs(Optimiser):
    """CMA-ES with `size` samples a generation. The covariance is a matrix, or its diagonal."""

    state: Mapping[str, Any]
    size: int
    limit: float = math.inf
    """The largest step size, and the bound to which the caller clips each coordinate."""
    least_step: float = 0

    @staticmethod
    def first_state(centre: Array, step: float, is_full: bool) -> dict[str, Any]:
        """Return the state at the start, with a full covariance matrix or only its diagonal.

        `step_path` and `path` are the evolution paths of the step size and of the covariance.
        `fading` is the share of the step path's variance that is missing because it began at 0.
        """
        covariance = np.eye(len(centre)) if is_full else np.ones(len(centre))
        paths = {"step_path": np.zeros(len(centre)), "path": np.zeros(len(centre))}
        return {"centre": centre, "step": step, "covariance": covariance, **paths, "fading": 1.0}

    @property
    def gaussian(self) -> Gaussian:
        return Gaussian(self.state["centre"], self.state["step"] * self._factor)

    def ask(self, random: Stream) -> list[int]:
        return draw_seeds(random, self.size)

    def tell(self, seeds: Sequence[int], scores: Array) -> list[int]:
        old, factor, size = self.state, self._factor, len(self.state["centre"])
        rates = _rates(size, len(seeds), factor.ndim == 2)
        best = (-scores).argsort(kind="stable")[: len(rates.weights)].tolist()
        noises = [noise(seeds[at], size) for at in best]
        mean_noise = weighted_sum(rates.weights, noises)
        shift = scaled(factor, mean_noise)

        # Update the evolution paths, and from them the covariance and the step size.
        step_path = _cumulated(old["step_path"], mean_noise, rates.step_path, rates.mass)
        fading = old["fading"] * (1 - rates.step_path) * (1 - rates.step_path)
        length = math.sqrt(math.fsum((step_path * step_path).tolist())) / _expected_length(size)
        # While the step size is far too small, stall the path so as not to stretch the covariance.
        is_steady = length / math.sqrt(1 - fading) < 1.4 + 2 / (size + 1)
        path = _cumulated(old["path"], is_steady * shift, rates.path, rates.mass)
        covariance = self._adapted(rates, noises, path, is_steady)
        growth = _exp(min(1, rates.step_path / rates.damping * (length - 1)))

        # Move the covariance's scale into the step size, whose bounds then hold for the samples.
        largest = float(covariance.max())
        step = old["step"] * growth * math.sqrt(largest)
        # A centre held at the limit itself would be pushed outward for ever, inflating the step.
        bound = self.limit + _DEVIATIONS_BEYOND * old["step"] * np.sqrt(_variances(old))
        self.state = {
            "centre": (old["centre"] + old["step"] * shift).clip(-bound, bound),
            "step": min(max(step, self.least_step), self.limit),
            "covariance": covariance / largest,
            "step_path": step_path,
            "path": path / math.sqrt(largest),
            "fading": fading if fading > _LEAST_VARIANCE else 0.0,
        }
        del self._factor
        return best

    @cached_property
    def _factor(self) -> Array:
        """The covariance's square root, which turns standard noise into a sample's step."""
        covariance = self.state["covariance"]
        return cholesky(covariance) if covariance.ndim == 2 else np.sqrt(covariance)

    def _adapted(
        self, rates: _Constants, noises: list[Array], path: Array, is_steady: bool
    ) -> Array:
        """Return the covariance after the rank-one and rank-mu updates."""
        covariance = self.state["covariance"]
        is_full = covariance.ndim == 2

        def square(vector: Array) -> Array:
            return vector[:, None] * vector if is_full else vector * vector

        steps = (scaled(self._factor, sample) for sample in noises)
        seen = weighted_sum(rates.weights, map(square, steps))
        withheld = 0 if is_steady else rates.path * (2 - rates.path)
        kept = 1 - rates.rank_one * (1 - withheld) - rates.rank_mu
        floor = _LEAST_VARIANCE * (np.eye(len(path)) if is_full else 1)
        return kept * covariance + rates.rank_one * square(path) + rates.rank_mu * seen + floor


def cholesky(matrix: Array) -> Array:
    """Return the lower triangular matrix that gives `matrix` when multiplied by its transpose."""
    rest, factor = matrix.copy(), np.zeros_like(matrix)
    for at in range(len(matrix)):
        # A pivot that is lost in rounding leaves its column at zero.
        if rest[at, at] > _LEAST_VARIANCE / 2:
            factor[at:, at] = column = rest[at:, at] / math.sqrt(rest[at, at])
            rest[at:, at:] -= column[:, None] * column
    return factor


@lru_cache(maxsize=8)
def _rates(size: int, samples: int, is_full: bool) -> _Constants:
    ratios = (_EXACT.divide(samples + 1, 2 * rank) for rank in range(1, samples // 2 + 1))
    logarithms = [float(_EXACT.ln(ratio)) for ratio in ratios]
    total = math.fsum(logarithms)
    weights = [logarithm / total for logarithm in logarithms]
    mass = 1 / math.fsum(weight * weight for weight in weights)
    step_path = (mass + 2) / (size + mass + 5)
    damping = 1 + 2 * max(0, math.sqrt((mass - 1) / (size + 1)) - 1) + step_path
    path = (4 + mass / size) / (size + 4 + 2 * mass / size)
    # A diagonal has fewer numbers to learn.
    speed = 1 if is_full else (size + 2) / 3
    rank_one = speed * 2 / ((size + 1.3) * (size + 1.3) + mass)
    rank_mu = speed * 2 * (mass - 1.75 + 1 / mass) / ((size + 2) * (size + 2) + mass)
    return _Constants(weights, mass, step_path, damping, path, rank_one, min(1 - rank_one, rank_mu))


def _variances(state: Mapping[str, Any]) -> Array:
    covariance = state["covariance"]
    return covariance.diagonal() if covariance.ndim == 2 else covariance


def _cumulated(path: Array, move: Array, rate: float, mass: float) -> Array:
    return (1 - rate) * path + math.sqrt(rate * (2 - rate) * mass) * move


def _expected_length(size: int) -> float:
    """Return the mean length of a vector of `size` standard normal numbers."""
    return math.sqrt(size) * (1 - 1 / (4 * size) + 1 / (21 * size * size))


def _exp(power: float) -> float:
    return float(_EXACT.exp(decimal.Decimal(power)))
