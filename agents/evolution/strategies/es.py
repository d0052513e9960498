"""The es recipe: an evolution strategy, after Salimans and others.

Mirrored pairs of samples estimate the gradient of the score from their ranks, and Adam follows it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import Field

from ludogen.agents.evolution.strategies.centred import (
    Centred,
    CentredSettings,
    Gaussian,
    Optimiser,
    draw_seeds,
    noise,
    weighted_sum,
)
from ludogen.agents.stats.ranking import centred_ranks
from ludogen.games import Array
from ludogen.games.core.options import Options
from ludogen.games.rng import Stream

_BETA_1, _BETA_2, _EPSILON = 0.9, 0.999, 1e-8


class EsPopulation(Options):
    """Samples around one centre. They travel as seeds, so thousands cost little."""

    size: int = Field(
        100,
        ge=2,
        le=100_000,
        multiple_of=2,
        description="The number of samples, in mirrored pairs.",
    )


class EsSteps(Options):
    """How the centre is sampled and moved. A weight of 1 is a gene of 10,000 in a tree network."""

    step: float = Field(
        0.2, ge=0.001, le=1, description="The standard deviation of a sample's weights."
    )
    rate: float = Field(0.08, gt=0, le=1, description="Adam's learning rate at the start.")
    halving: float = Field(
        200,
        gt=0,
        description="The rate falls to a half after this many generations, and to a third after "
        "twice as many.",
    )
    decay: float = Field(0.1, ge=0, le=1, description="Weight decay, as a share of the rate.")


class EsSettings(CentredSettings):
    """The settings of the es recipe."""

    population: EsPopulation = EsPopulation()
    strategy: EsSteps = EsSteps()


@dataclass
class MirroredAdam(Optimiser):
    """Tries `size` points in mirrored pairs, and keeps every coordinate within `limit`."""

    state: Mapping[str, Any]
    size: int
    steps: EsSteps
    limit: float

    @staticmethod
    def first_state(centre: Array) -> dict[str, Any]:
        """Return the state of an optimiser that starts at `centre`.

        `slope` and `squares` are Adam's first and second moments, and each `mass` is the bias
        correction by which Adam divides that moment. `age` counts the steps taken.
        """
        means = {"slope": np.zeros_like(centre), "squares": np.zeros_like(centre)}
        return {"centre": centre, **means, "slope_mass": 0.0, "squares_mass": 0.0, "age": 0}

    @property
    def gaussian(self) -> Gaussian:
        return Gaussian(self.state["centre"], np.array(self.steps.step))

    def ask(self, random: Stream) -> list[int]:
        return [sign * seed for seed in draw_seeds(random, self.size // 2) for sign in (1, -1)]

    def tell(self, seeds: Sequence[int], scores: Array) -> list[int]:
        ranks, size = centred_ranks(scores), len(self.state["centre"])
        leads = (ranks[::2] - ranks[1::2]) / (len(ranks) * len(ranks))
        self._adam_step(weighted_sum(leads, (noise(seed, size) for seed in seeds[::2])))
        # The centre moved toward the better sample of each pair that did not tie.
        return [2 * pair + (lead < 0) for pair, lead in enumerate(leads.tolist()) if lead]

    def _adam_step(self, gradient: Array) -> None:
        old, steps = self.state, self.steps
        new = {
            "slope": _moving_average(old["slope"], gradient, _BETA_1),
            "slope_mass": _moving_average(old["slope_mass"], 1, _BETA_1),
            "squares": _moving_average(old["squares"], gradient * gradient, _BETA_2),
            "squares_mass": _moving_average(old["squares_mass"], 1, _BETA_2),
        }
        spread = np.sqrt(new["squares"] / new["squares_mass"]) + _EPSILON
        direction = new["slope"] / new["slope_mass"] / spread - steps.decay * old["centre"]
        centre = old["centre"] + steps.rate / (1 + old["age"] / steps.halving) * direction
        self.state = {**new, "centre": centre.clip(-self.limit, self.limit), "age": old["age"] + 1}


class Es(Centred[EsSettings]):
    """An evolution strategy with mirrored samples, rank shaping and Adam."""

    name = "es"
    version = 1
    settings_class = EsSettings
    default_generations = 200

    def first_state(self, centre: Array) -> dict[str, Any]:
        return MirroredAdam.first_state(centre)

    def optimiser(self, state: Mapping[str, Any]) -> Optimiser:
        return MirroredAdam(
            state, self.settings.population.size, self.settings.strategy, self.limit
        )


def _moving_average(mean: Any, value: Any, beta: float) -> Any:
    return beta * mean + (1 - beta) * value
