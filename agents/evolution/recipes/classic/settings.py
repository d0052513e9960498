"""The settings of the classic recipe."""

from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from ludogen.agents.evolution.recipe import (
    MOST_GAMES,
    ScoreGuide,
    Settings,
    check_generation_games,
    paced,
)
from ludogen.agents.networks.architecture import Output
from ludogen.agents.networks.tree.architecture import TreeArchitecture
from ludogen.agents.networks.tree.genome import Shape
from ludogen.agents.networks.tree.variation import Variation
from ludogen.agents.search.network_player import check_depth
from ludogen.agents.search.player import Depth
from ludogen.games.core.errors import InputError, naming
from ludogen.games.core.options import Options, normal_key
from ludogen.games.interface import Game

_LINKS_PER_NEURON = 25


class Population(Options):
    """Each generation keeps the best, and replaces the rest with their offspring."""

    size: int = Field(150, ge=2, le=100_000, description="The number of networks.")
    keep: float = Field(0.2, gt=0, lt=1, description="The share that survives and breeds.")
    fresh: float = Field(0.02, ge=0, le=1, description="The share of newcomers that are random.")
    crossed: float = Field(
        0.4, ge=0, le=1, description="The share that have two parents. The others are mutated."
    )
    benchmarks: tuple[str, ...] = Field(
        (), max_length=100, description="Fixed players that are ranked too, but never breed."
    )

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        if self.fresh + self.crossed > 1:
            raise ValueError("fresh and crossed should add up to 1 at most.")
        return self

    @property
    def survivors(self) -> int:
        return min(self.size - 1, max(1, round(self.size * self.keep)))


class Evaluation(Options):
    """Everyone, survivors too, is scored afresh each generation, on the same deals and dice."""

    opponents: tuple[str, ...] | None = Field(
        None, max_length=100, description="Fixed players that everyone meets."
    )
    peers: int = Field(
        0, ge=0, description="Members of the population, drawn each round, that everyone meets."
    )
    games: int = Field(400, ge=1, le=MOST_GAMES, description="Games with each opponent in a round.")
    stability: float = Field(
        0, ge=0, le=1, description="Play more rounds until the ranking is this stable; 0 plays one."
    )
    max_rounds: int = Field(8, ge=1, le=1000, description="The most rounds in a generation.")


class Layers(Options):
    hidden: tuple[int, ...] = Field((20,), description="Neurons in each hidden layer.")
    links: tuple[int, ...] | None = Field(None, description="Links into each later layer.")

    def shape(self, architecture: TreeArchitecture) -> Shape:
        neurons = (architecture.inputs, *self.hidden, architecture.outputs)
        if self.links is not None:
            return Shape(neurons, self.links)
        layers, bare = range(len(neurons) - 1), Shape(neurons, ())
        usual = [min(neurons[layer], _LINKS_PER_NEURON) * neurons[layer + 1] for layer in layers]
        return Shape(neurons, tuple(max(usual[layer], bare.least_links(layer)) for layer in layers))


class Network(Options):
    """The tree networks."""

    inputs: tuple[str, ...] | None = Field(
        None, min_length=1, max_length=16, description="The game's sets of features to use."
    )
    output: Output = Field(
        "value", description="A value for each resulting position, or a policy over the moves."
    )
    depth: Depth = Field(1, description="Moves to look ahead.")
    shapes: tuple[Layers, ...] = Field(
        (Layers(),),
        min_length=1,
        max_length=100,
        description="Neurons in each hidden layer, and links into each layer after the inputs. "
        "Fresh networks take the shapes in turn.",
    )

    @field_validator("inputs")
    @classmethod
    def _split_names(cls, names: Any) -> Any:
        return names and tuple(normal_key(name) for item in names for name in item.split(","))

    def architecture(self, game: Game) -> TreeArchitecture:
        return TreeArchitecture(game, self.inputs or tuple(game.feature_sets)[:1], self.output)

    def resolved(self, game: Game) -> Self:
        architecture, shapes = self.architecture(game), []
        check_depth(architecture, self.depth)
        for layers in self.shapes:
            with naming("In network.shapes"):
                layers.shape(architecture).check()
            shapes.append(layers.but(links=layers.shape(architecture).links))
        return self.but(inputs=architecture.feature_sets, shapes=tuple(shapes))


class ClassicSettings(Settings):
    population: Population = Population()
    evaluation: Evaluation = Evaluation()
    network: Network = Network()
    variation: Variation = Variation()

    def resolved(self, game: Game) -> Self:
        evaluation = paced(self.evaluation, game, games=4).filled(opponents=(game.sparring,))
        rivals = len(evaluation.opponents or ()) + evaluation.peers
        if rivals == 0:
            raise InputError(
                "Nobody is left to play: set evaluation.opponents or evaluation.peers."
            )
        if evaluation.peers > self.population.size:
            raise InputError("evaluation.peers should be at most population.size.")
        rounds = evaluation.max_rounds if evaluation.stability else 1
        check_generation_games(self.population.size * rivals * evaluation.games * rounds)
        network = self.network.resolved(game)
        return super().resolved(game).but(evaluation=evaluation, network=network)

    def player_specs(self) -> list[str]:
        named = [*(self.evaluation.opponents or ()), *self.population.benchmarks]
        return [*named, *super().player_specs()]

    def score_guide(self) -> ScoreGuide:
        peers = "peers from its generation" if self.evaluation.peers else None
        return ScoreGuide.of(self.evaluation.opponents or (), peers)

    def lightened(self) -> Self:
        return self.but(
            population=self.population.but(size=2),
            evaluation=self.evaluation.but(
                games=1, stability=0, peers=min(self.evaluation.peers, 1)
            ),
            network=self.network.but(depth=min(self.network.depth, 2)),
        )
