"""The settings of the recipes that ask and tell."""

from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field

from ludogen.agents.evolution.recipe import (
    MOST_GAMES,
    ScoreGuide,
    Settings,
    check_generation_games,
    paced,
)
from ludogen.agents.evolution.recipes.classic import settings as classic_settings
from ludogen.agents.networks.architecture import Architecture, Output
from ludogen.agents.networks.registry import ARCHITECTURES
from ludogen.agents.networks.sparse.genome import LANES
from ludogen.agents.networks.tree.genome import Shape
from ludogen.agents.search.network_player import check_depth
from ludogen.agents.search.player import Depth
from ludogen.games.core.errors import InputError, naming
from ludogen.games.core.options import Options
from ludogen.games.interface import Game
from ludogen.games.rng import Stream

_Kind: Any = Literal[tuple(sorted(ARCHITECTURES))]


class Network(Options):
    """The networks whose genomes the strategy makes."""

    kind: _Kind = Field("sparse", description="The kind of network.")
    hidden: int = Field(
        LANES,
        ge=0,
        description=f"Hidden units: a multiple of {LANES} if sparse; a tree may have 0.",
    )
    inputs: tuple[str, ...] | None = Field(
        None, min_length=1, max_length=16, description="A tree's sets of features."
    )
    output: Output = Field("value", description="A tree may give a policy over the moves.")
    depth: Depth = Field(1, description="Moves to look ahead.")

    def architecture(self, game: Game) -> Architecture:
        is_tree = self.kind == "tree"
        return self._tree().architecture(game) if is_tree else ARCHITECTURES[self.kind](game)

    def tree_shape(self, game: Game) -> Shape:
        tree = self._tree()
        return tree.shapes[0].shape(tree.architecture(game))

    def resolved(self, game: Game) -> Self:
        check_depth(self.architecture(game), self.depth)
        with naming("In network.hidden"):
            if self.kind == "tree":
                self.tree_shape(game).check()
                return self.but(inputs=self._tree().architecture(game).feature_sets)
            self.architecture(game).random_genome(self.hidden, Stream())
        if self.inputs or self.output != "value":
            raise InputError("network.inputs and network.output need network.kind = tree.")
        return self

    def _tree(self) -> classic_settings.Network:
        shapes = [{"hidden": [self.hidden] if self.hidden else []}]
        values = {"inputs": self.inputs, "output": self.output, "shapes": shapes}
        return classic_settings.Network.checked(values, "In network")


def telling_inputs(game: Game) -> tuple[str, ...] | None:
    """Scores alone teach little, so a few telling inputs are learned far sooner than a board."""
    return ("derived",) if "derived" in game.feature_sets else None


class SampledNetwork(Network):
    """The networks whose weights are sampled."""

    kind: _Kind = Field("tree", description="The kind of network.")

    def resolved(self, game: Game) -> Self:
        filled = self.filled(inputs=telling_inputs(game)) if self.kind == "tree" else self
        return Network.resolved(filled, game)


class Evaluation(Options):
    """A generation's genomes are all scored on the same deals and dice."""

    opponents: tuple[str, ...] | None = Field(
        None, min_length=1, max_length=100, description="Fixed players that every genome meets."
    )
    games: int = Field(400, ge=1, le=MOST_GAMES, description="Games with each opponent.")


class AskTellSettings(Settings):
    if TYPE_CHECKING:
        evaluation: Evaluation

    def resolved(self, game: Game) -> Self:
        network = self.network.resolved(game)
        evaluation = paced(self.evaluation, game, games=4).filled(opponents=(game.sparring,))
        return super().resolved(game).but(network=network, evaluation=evaluation)

    def player_specs(self) -> list[str]:
        return [*(self.evaluation.opponents or ()), *super().player_specs()]

    def score_guide(self) -> ScoreGuide:
        return ScoreGuide.of(self.evaluation.opponents or ())

    def lightened(self) -> Self:
        return self.but(
            evaluation=self.evaluation.but(games=1),
            network=self.network.but(depth=min(self.network.depth, 2)),
        )


class Title(Options):
    """A challenger and the champion meet the opponents again, on fresh deals."""

    games: int = Field(2000, ge=1, le=MOST_GAMES, description="Games with each opponent.")
    lead: float = Field(
        0.5, ge=0, le=10, description="The standard errors by which a challenger must lead."
    )


class GatedSettings(AskTellSettings):
    title: Title = Title()
    if TYPE_CHECKING:
        population: Any
        """A table with a `size`."""

    def resolved(self, game: Game) -> Self:
        resolved = super().resolved(game).measuring_at(self.network.depth)
        opponents, games = resolved.evaluation.opponents or (), resolved.evaluation.games
        check_generation_games(self.population.size * len(opponents) * games)
        return resolved.but(title=paced(self.title, game, games=20))

    def lightened(self) -> Self:
        light = super().lightened()
        return light.but(population=self.population.but(size=2), title=self.title.but(games=1))
