"""The settings of the neat recipe."""

from typing import Self

from pydantic import Field

from ludogen.agents.evolution.recipe import MOST_GAMES
from ludogen.agents.evolution.recipes.ask_tell import settings
from ludogen.agents.evolution.recipes.classic import settings as classic_settings
from ludogen.agents.networks.architecture import Output
from ludogen.agents.networks.tree.architecture import TreeArchitecture
from ludogen.agents.networks.tree.genome import Shape
from ludogen.agents.search.network_player import check_depth
from ludogen.agents.search.player import Depth
from ludogen.games import FULL_SCALE, Game
from ludogen.games.core.errors import naming
from ludogen.games.core.options import Options


class Population(Options):
    """Each species breeds from its own best, in proportion to its mean score."""

    size: int = Field(150, ge=2, le=100_000, description="The number of networks.")
    keep: float = Field(0.25, gt=0, le=1, description="The share of a species that breeds.")
    crossed: float = Field(0.75, ge=0, le=1, description="The share of children with two parents.")
    finalists: int = Field(
        4, ge=1, le=100, description="The top scorers, who play for the right to challenge."
    )


class Speciation(Options):
    """Networks that are alike form a species, so that a new structure has time to prove itself."""

    count: int = Field(5, ge=1, le=1000, description="The threshold adapts to give about so many.")
    weight_difference: float = Field(
        20, ge=0, le=1000, description="The unshared links that a mean difference of 1 is worth."
    )
    patience: int = Field(
        20, ge=1, le=10**6, description="Generations without a record before a species dies out."
    )


class Variation(Options):
    """How a child differs from its parents. A weight of 4,096 stands for 1."""

    weights: float = Field(0.3, ge=0, le=1, description="The chance that each weight changes.")
    shifts: float = Field(0.05, ge=0, le=1, description="The chance that each shift changes.")
    step: int = Field(150, ge=1, le=FULL_SCALE, description="The deviation of such a change.")
    new_link: float = Field(0.3, ge=0, le=1, description="The chance of a new link.")
    new_neuron: float = Field(0.1, ge=0, le=1, description="The chance that one splits a link.")
    toggle: float = Field(0.02, ge=0, le=1, description="The chance that a link goes on or off.")


class Network(Options):
    """Tree networks, which start with no hidden neuron."""

    inputs: tuple[str, ...] | None = Field(
        None, min_length=1, max_length=16, description="The game's sets of features to use."
    )
    output: Output = Field("value", description="A value, or a policy over the moves.")
    depth: Depth = Field(1, description="Moves to look ahead.")
    links: int = Field(
        50, ge=1, le=1000, description="Links into each output at the start; one an input at most."
    )

    def architecture(self, game: Game) -> TreeArchitecture:
        values = {"inputs": self.inputs, "output": self.output}
        return classic_settings.Network.checked(values, "In network").architecture(game)

    def first_shape(self, architecture: TreeArchitecture) -> Shape:
        inputs, outputs = architecture.inputs, architecture.outputs
        return Shape((inputs, outputs), (min(self.links, inputs) * outputs,))

    def resolved(self, game: Game) -> Self:
        architecture = self.filled(inputs=settings.telling_inputs(game)).architecture(game)
        check_depth(architecture, self.depth)
        with naming("In network.links"):
            self.first_shape(architecture).check()
        return self.but(inputs=architecture.feature_sets)


class Evaluation(settings.Evaluation):
    """Everyone, survivors too, is scored afresh each generation, on the same deals and dice."""

    games: int = Field(600, ge=1, le=MOST_GAMES, description="Games with each opponent.")


class NeatSettings(settings.GatedSettings):
    population: Population = Population()
    species: Speciation = Speciation()
    variation: Variation = Variation()
    network: Network = Network()
    evaluation: Evaluation = Evaluation()
