"""A strategy that wraps a library's optimiser, and keeps it through `save` and `load`.

pip install cmaes
ludogen evolve --recipe examples/library_strategy.py
"""

import io
from typing import Any

import numpy as np
from cmaes import SepCMA


class LibraryStrategy:
    def __init__(self, space: Any, size: int = 64, step: float = 0.08) -> None:
        self.space = space
        # `state` is kept as well. Here it has the genes that are not weights.
        self.state = space.random_genome()
        weights = self.state[space.weights] / space.one
        self.optimiser = SepCMA(weights, step, population_size=size)

    def ask(self, random: Any) -> list[np.ndarray]:
        self.optimiser.reseed_rng(random.integer(2**30))
        self.points = [self.optimiser.ask() for _ in range(self.optimiser.population_size)]
        return [self._genome(point) for point in self.points]

    def tell(self, genomes: list[np.ndarray], scores: np.ndarray) -> None:
        self.optimiser.tell(list(zip(self.points, -scores, strict=True)))  # it minimises

    def save(self) -> bytes:
        """Arrays rather than a pickle, so that a run from somebody else can run no code."""
        file, parts = io.BytesIO(), self.optimiser.__getstate__()
        np.savez(file, **{name: part for name, part in parts.items() if part is not None})
        return file.getvalue()

    def load(self, data: bytes) -> None:
        parts = np.load(io.BytesIO(data))
        self.optimiser.__setstate__({name: part[()] for name, part in parts.items()})

    def _genome(self, point: np.ndarray) -> np.ndarray:
        space, genome = self.space, self.state.copy()
        genome[space.weights] = (point * space.one).round().clip(-space.limit, space.limit)
        return genome
