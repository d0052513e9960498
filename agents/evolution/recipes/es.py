"""The es recipe: mirrored samples estimate a gradient from their ranks, and Adam follows it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import Field

from ludogen.agents.evolution.recipe import MOST_GAMES
from ludogen.agents.evolution.recipes.ask_tell import settings
from ludogen.agents.evolution.recipes.ask_tell.centred import Centred, Optimiser
from ludogen.agents.evolution.recipes.ask_tell.gaussian import (
    Gaussian,
    draw_seeds,
    noise,
    weighted_sum,
)
from ludogen.agents.stats.ranking import centred_ranks
from ludogen.games import Array
from ludogen.games.core.options import Options
from ludogen.games.rng import Stream

_MOMENTUM, _SQUARES_MEMORY, _EPSILON = 0.9, 0.999, 1e-8


class Population(Options):
    """Samples around one centre. They travel as seeds, so thousands cost little."""

    size: int = Field(
        100, ge=2, le=100_000, multiple_of=2, description="Samples, in mirrored pairs."
    )


class Steps(Options):
    """How the centre is sampled and moved. 1 is 10,000 in a tree, and otherwise 4,096."""

    step: float = Field(0.2, ge=0.001, le=1, description="The deviation of a sample's weights.")
    rate: float = Field(0.08, gt=0, le=1, description="Adam's learning rate at the start.")
    halving: float = Field(
        200,
        gt=0,
        description="The rate is a half after this many generations, a third after twice.",
    )
    decay: float = Field(0.1, ge=0, le=1, description="Of the weights, as a share of the rate.")


class Evaluation(settings.Evaluation):
    """A generation's samples are all scored on the same deals and dice."""

    games: int = Field(200, ge=1, le=MOST_GAMES, description="Games with each opponent.")


class EsSettings(settings.GatedSettings):
    population: Population = Population()
    strategy: Steps = Steps()
    network: settings.SampledNetwork = settings.SampledNetwork()
    evaluation: Evaluation = Evaluation()


@dataclass
class MirroredAdam(Optimiser):
    state: Mapping[str, Any]
    size: int
    steps: Steps
    limit: float

    @staticmethod
    def first_state(centre: Array) -> dict[str, Any]:
        """A running mean's `mass` is the weight that it has gathered, which Adam divides by."""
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
        self._climb(weighted_sum(leads, (noise(seed, size) for seed in seeds[::2])))
        return [2 * pair + (lead < 0) for pair, lead in enumerate(leads.tolist()) if lead]

    def _climb(self, gradient: Array) -> None:
        old, steps = self.state, self.steps
        new = {
            "slope": _running(old["slope"], gradient, _MOMENTUM),
            "slope_mass": _running(old["slope_mass"], 1, _MOMENTUM),
            "squares": _running(old["squares"], gradient * gradient, _SQUARES_MEMORY),
            "squares_mass": _running(old["squares_mass"], 1, _SQUARES_MEMORY),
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


def _running(mean: Any, value: Any, memory: float) -> Any:
    return memory * mean + (1 - memory) * value
