"""What a strategy is told about genomes, and the checks on those that a user's hands back."""

from typing import Any

import numpy as np

from ludogen.agents.evolution.recipes.ask_tell.settings import Network
from ludogen.agents.evolution.recipes.ask_tell.state import non_finite
from ludogen.agents.networks.tree.genome import GENE, WEIGHT, split
from ludogen.agents.networks.tree.variation import Variation, random_genome
from ludogen.games import FULL_SCALE, Array, Game
from ludogen.games.core.errors import InputError, shown
from ludogen.games.rng import Stream

_MOST = int(np.iinfo(GENE).max)


class Space:
    """The genomes of a run: integer arrays of one `shape`.

    The genes where the mask `weights` is true may be anything from `-limit` to `limit`, and `one`
    stands for 1. The others hold a tree network's structure.
    """

    def __init__(self, network: Network, game: Game, stream: Stream) -> None:
        self.kind = network.kind
        self._stream, self._hidden = stream, network.hidden
        self._architecture = network.architecture(game)
        self._tree = network.tree_shape(game) if network.kind == "tree" else None
        if self._tree:
            self.one = self.limit = FULL_SCALE
            self.weights = np.zeros(self._tree.genes, bool)
            split(self.weights, self._tree)[0][:, WEIGHT] = True
        else:
            self.one, self.limit = self._architecture.one, _MOST
            self.weights = np.ones_like(
                self._architecture.random_genome(self._hidden, Stream()), bool
            )
        self.shape: tuple[int, ...] = self.weights.shape

    @property
    def genome_bytes(self) -> int:
        return self.weights.size * GENE().itemsize

    def random_genome(self) -> Array:
        """A valid genome, another at each call."""
        if self._tree:
            return random_genome(self._tree, self._stream, Variation())
        return self._architecture.random_genome(self._hidden, self._stream)

    def checked(self, asked: Any) -> Array:
        """A copy that the kernels can safely run. Errors are clauses."""
        if not (isinstance(asked, np.ndarray) and asked.dtype.kind in "iuf"):
            raise InputError(f"it should be a numpy array of numbers, not {shown(asked)}.")
        # A tree's genome describes its own shape, so a strategy may grow or prune it.
        if not self._tree and asked.shape != self.shape:
            raise InputError(f"its shape should be {self.shape}, not {asked.shape}.")
        wide = np.array(asked, float, order="C")
        if found := next(non_finite(wide, "its gene "), None):
            raise InputError(f"{found}. Look for an overflow, or a division by zero.")
        if not (wide == wide.round()).all():
            raise InputError("its genes should be whole numbers. Round them.")
        if (abs(wide) > _MOST).any():
            raise InputError(f"it has a gene beyond ±{self.limit}. Clip it to space.limit.")
        genome = wide.astype(GENE)
        self._architecture.check(genome)
        return genome
