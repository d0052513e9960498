"""The networks that strategies evolve: their settings, and the space of their genomes."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, field_validator

from ludogen.agents.networks.architecture import Architecture, Output
from ludogen.agents.networks.registry import ARCHITECTURES
from ludogen.agents.networks.sparse.architecture import SparseArchitecture
from ludogen.agents.networks.sparse.genome import BLOCK, LANES, SECOND_UNITS, check_layers
from ludogen.agents.networks.tree.architecture import TreeArchitecture
from ludogen.agents.networks.tree.genome import GENE, WEIGHT, Shape, split
from ludogen.agents.networks.tree.variation import Variation, random_genome
from ludogen.agents.search.network_player import check_depth
from ludogen.agents.search.options import Depth
from ludogen.games import FULL_SCALE, Array, Game
from ludogen.games.core.errors import InputError, naming
from ludogen.games.core.options import Options, normal_key
from ludogen.games.rng import Stream

LARGEST_GENE = int(np.iinfo(GENE).max)
_LINKS_PER_NEURON = 25

Kind: Any = Literal[tuple(sorted(ARCHITECTURES))]


class TreeLayers(Options):
    """The size of a tree network."""

    hidden: tuple[int, ...] = Field((20,), description="Neurons in each hidden layer.")
    links: tuple[int, ...] | None = Field(
        None, description="Links into each layer after the inputs."
    )

    def shape(self, architecture: TreeArchitecture) -> Shape:
        """Return the whole shape. Without `links`, each neuron gets up to 25 of them."""
        neurons = (architecture.inputs, *self.hidden, architecture.outputs)
        if self.links is not None:
            return Shape(neurons, self.links)
        layers, bare = range(len(neurons) - 1), Shape(neurons, ())
        usual = [min(neurons[layer], _LINKS_PER_NEURON) * neurons[layer + 1] for layer in layers]
        return Shape(neurons, tuple(max(usual[layer], bare.least_links(layer)) for layer in layers))


class NetworkSettings(Options):
    """What every strategy's `network` table has. Its networks are trees unless it has a `kind`."""

    inputs: tuple[str, ...] | None = Field(
        None,
        min_length=1,
        max_length=16,
        description="Which of the game's sets of features a tree network sees.",
    )
    output: Output = Field(
        "value",
        description="Whether a tree network values each next position, or is a policy over moves.",
    )
    depth: Depth = Field(1, description="Moves to look ahead.")

    @field_validator("inputs")
    @classmethod
    def _split_names(cls, names: Any) -> Any:
        return names and tuple(normal_key(name) for item in names for name in item.split(","))

    def architecture(self, game: Game) -> Architecture:
        """Return the architecture that these settings describe for `game`."""
        return self.tree_architecture(game)

    def tree_architecture(self, game: Game) -> TreeArchitecture:
        """Return the architecture of a tree network. By default it sees the game's first set."""
        return TreeArchitecture(game, self.inputs or tuple(game.feature_sets)[:1], self.output)

    def preferring_derived_inputs(self, game: Game) -> Self:
        """Return a copy whose inputs default to the game's `derived` set, if it has one.

        Scores alone teach little, so a few informative inputs are learned far sooner than a board.
        """
        return self.filled(inputs=("derived",)) if "derived" in game.feature_sets else self

    def resolved(self, game: Game) -> Self:
        """Return a copy with its defaults filled in. Raises `InputError` if `game` rules it out."""
        architecture = self.tree_architecture(game)
        check_depth(architecture, self.depth)
        return self.but(inputs=architecture.feature_sets)


class FixedNetwork(NetworkSettings):
    """The kind and size of the networks whose weights the strategy chooses."""

    kind: Kind = Field("sparse", description="The kind of network.")
    hidden: int = Field(
        LANES,
        ge=0,
        description=f"Hidden units. A sparse network needs a multiple of {LANES}, or of {BLOCK} "
        "with a second layer. A tree network may have none.",
    )
    second: int = Field(
        0, description=f"Units in a sparse network's second layer: {SECOND_UNITS}, or 0 for none."
    )

    def architecture(self, game: Game) -> Architecture:
        if self.kind == "tree":
            return self.tree_architecture(game)
        if self.kind == "sparse":
            return SparseArchitecture(game, second=self.second)
        return ARCHITECTURES[self.kind](game)

    def tree_shape(self, game: Game) -> Shape:
        """Return the shape of a tree network with `hidden` neurons in one layer."""
        layers = TreeLayers(hidden=(self.hidden,) if self.hidden else ())
        return layers.shape(self.tree_architecture(game))

    def resolved(self, game: Game) -> Self:
        if self.second and self.kind != "sparse":
            raise InputError("network.second needs network.kind = sparse.")
        if self.kind == "tree":
            resolved = super().resolved(game)
            with naming("In network.hidden"):
                self.tree_shape(game).check()
            return resolved
        check_depth(self.architecture(game), self.depth)
        with naming("In network.second"):
            check_layers(BLOCK, self.second)
        with naming("In network.hidden"):
            self.architecture(game).random_genome(self.hidden, Stream())
        if self.inputs or self.output != "value":
            raise InputError("network.inputs and network.output need network.kind = tree.")
        return self


class Space:
    """The genomes of a run, which are integer arrays of one `shape`. Users' strategies get one.

    The genes where the mask `weights` is true may be anything from `-limit` to `limit`, and `one`
    stands for 1. The other genes hold a tree network's structure.
    """

    def __init__(self, network: FixedNetwork, game: Game, stream: Stream) -> None:
        self.kind = network.kind
        self._stream, self._hidden = stream, network.hidden
        self._architecture = network.architecture(game)
        self._tree = network.tree_shape(game) if network.kind == "tree" else None
        if self._tree:
            self.one = self.limit = FULL_SCALE
            self.weights = np.zeros(self._tree.genes, bool)
            links, _ = split(self.weights, self._tree)
            links[:, WEIGHT] = True
        else:
            self.one, self.limit = self._architecture.one, LARGEST_GENE
            example = self._architecture.random_genome(self._hidden, Stream())
            self.weights = np.ones_like(example, bool)
        self.shape: tuple[int, ...] = self.weights.shape

    @property
    def genome_bytes(self) -> int:
        """The size of one genome in memory."""
        return self.weights.size * GENE().itemsize

    def random_genome(self) -> Array:
        """Return a valid genome, a different one at each call."""
        if self._tree:
            return random_genome(self._tree, self._stream, Variation())
        return self._architecture.random_genome(self._hidden, self._stream)
