"""A strategy: a hill climber, which keeps the best of a genome and its mutants.

ludogen evolve --recipe starter.py
ludogen evolve --recipe starter.py --set strategy.children=40 --generations 100
"""

from typing import Any

import numpy as np


class Starter:
    def __init__(self, space: Any, children: int = 20, step: float = 0.05) -> None:
        """The arguments after `space` are the settings under `strategy`."""
        self.space, self.children, self.step = space, children, step
        # Each generation has a new instance. Only `state` is handed on, and stored.
        self.state = {"parent": space.random_genome()}

    def ask(self, random: Any) -> list[np.ndarray]:
        """The genomes to try. Take random numbers only from `random`, so that a seed repeats."""
        space, parent = self.space, self.state["parent"]
        genomes = [parent]
        for _ in range(self.children):
            noise = random.bell(round(self.step * space.one), parent.size).reshape(parent.shape)
            moved = (parent + noise).clip(-space.limit, space.limit)
            genomes.append(np.where(space.weights, moved, parent))
        return genomes

    def tell(self, genomes: list[np.ndarray], scores: np.ndarray) -> None:
        """Learn from the genomes' scores, which run from 0 to 1 and come from the same deals."""
        self.state["parent"] = genomes[scores.argmax()]
