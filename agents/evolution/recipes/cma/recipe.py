"""The cma recipe, and its settings."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import Field

from ludogen.agents.evolution.recipe import MOST_GAMES
from ludogen.agents.evolution.recipes.ask_tell import settings
from ludogen.agents.evolution.recipes.ask_tell.centred import Centred, Optimiser
from ludogen.agents.evolution.recipes.cma.optimiser import CmaEs
from ludogen.games import Array
from ludogen.games.core.options import Options


class Population(Options):
    """Samples around one centre, which moves to a weighted mean of the better half."""

    size: int = Field(100, ge=2, le=100_000, description="The number of samples.")


class Adaptation(Options):
    """The distribution of the samples, which adapts itself."""

    step: float = Field(
        0.2, ge=0.001, le=1, description="The deviation of a sample's weights at the start."
    )
    full_up_to: int = Field(
        100,
        ge=0,
        le=1000,
        description="The most weights for a full covariance matrix. More get only its diagonal.",
    )


class Evaluation(settings.Evaluation):
    """A generation's samples are all scored on the same deals and dice."""

    games: int = Field(200, ge=1, le=MOST_GAMES, description="Games with each opponent.")


class CmaSettings(settings.GatedSettings):
    population: Population = Population()
    strategy: Adaptation = Adaptation()
    network: settings.SampledNetwork = settings.SampledNetwork()
    evaluation: Evaluation = Evaluation()


class Cma(Centred[CmaSettings]):
    """CMA-ES: with a full covariance matrix for small networks, and separable for the others."""

    name = "cma"
    version = 1
    settings_class = CmaSettings
    default_generations = 200

    def first_state(self, centre: Array) -> dict[str, Any]:
        return CmaEs.first_state(centre, self.settings.strategy.step, self._is_full(centre))

    def optimiser(self, state: Mapping[str, Any]) -> Optimiser:
        # A run that starts from another may want the other form, and `diag` turns either way.
        if self._is_full(state["centre"]) != (state["covariance"].ndim == 2):
            state = {**state, "covariance": np.diag(state["covariance"])}
        # Below a gene's smallest change, all samples would be the same.
        return CmaEs(state, self.settings.population.size, self.limit, 1 / self.space.one)

    def _is_full(self, centre: Array) -> bool:
        return len(centre) <= self.settings.strategy.full_up_to
