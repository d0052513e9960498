"""A strategy of your own: try random steps around one genome, and move toward the best tries.

ludogen evolve --recipe examples/evolution_strategy.py --set strategy.size=64
"""

from typing import Any

import numpy as np


class EvolutionStrategy:
    def __init__(self, space: Any, size: int = 48, step: float = 0.05, keep: float = 0.25) -> None:
        self.space, self.size, self.step, self.keep = space, size, step, keep
        # `state` alone lasts from one generation to the next.
        self.state = {"centre": space.random_genome()}

    def ask(self, random: Any) -> list[np.ndarray]:
        space, centre = self.space, self.state["centre"]
        genomes = []
        for _ in range(self.size):
            noise = random.bell(round(self.step * space.one), centre.size).reshape(space.shape)
            moved = (centre + noise).clip(-space.limit, space.limit)
            genomes.append(np.where(space.weights, moved, centre))
        return genomes

    def tell(self, genomes: list[np.ndarray], scores: np.ndarray) -> None:
        best = np.argsort(-scores, kind="stable")[: max(1, round(self.keep * self.size))]
        self.state["centre"] = np.mean([genomes[index] for index in best], axis=0).round()
