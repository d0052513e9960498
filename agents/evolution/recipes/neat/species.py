"""Species: who belongs to which, and how many children each may have."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from ludogen.agents.evolution.recipes.neat.graph import distance
from ludogen.agents.evolution.recipes.neat.settings import Speciation
from ludogen.games import Array

FIRST_THRESHOLD = 4.0
_THRESHOLD_STEP, _THRESHOLD_BOUNDS = 1.1, (0.01, 1e6)
# However long they stall, so many of the best species live on.
_SPARED = 2
# Shares are whole numbers, so that they add up exactly.
_SHARE_PARTS = 10**6


@dataclass(frozen=True)
class Species:
    number: int
    """The id of the individual that founded it."""

    parents: list[int]
    """Their ids, best first. The first stands for the species when newcomers are sorted."""

    share: int = 1
    """Its claim on the next generation."""

    record: float = -math.inf
    """Its best mean score. The best member's would be mostly luck."""

    stalled: int = 0

    def after(self, parents: list[int], mean: float, lowest: float) -> Self:
        """A mean, unlike a total, does not grow with the species: this is fitness sharing."""
        share = 1 + round(_SHARE_PARTS * max(0, mean - lowest))
        stalled = 0 if mean > self.record else self.stalled + 1
        record = max(mean, self.record)
        return replace(self, parents=parents, share=share, record=record, stalled=stalled)


class Sorter:
    """Puts each network in the nearest species within the threshold, or else in a new one."""

    def __init__(self, examples: dict[int, Array], threshold: float, settings: Speciation) -> None:
        self._examples, self._threshold, self._settings = dict(examples), threshold, settings

    def species_of(self, id: int, graph: Array) -> int:
        weight = self._settings.weight_difference
        distances = ((distance(graph, one, weight), at) for at, one in self._examples.items())
        nearest, number = min(distances, default=(math.inf, id))
        # Comparing everyone with everyone would take long, and leave nothing to select among.
        if nearest <= self._threshold or len(self._examples) >= 4 * self._settings.count:
            return number
        self._examples[id] = graph
        return id


def next_threshold(threshold: float, species: int, wanted: int) -> float:
    if species != wanted:
        threshold *= _THRESHOLD_STEP if species > wanted else 1 / _THRESHOLD_STEP
    return min(max(threshold, _THRESHOLD_BOUNDS[0]), _THRESHOLD_BOUNDS[1])


def surviving(species: Sequence[Species], patience: int) -> list[Species]:
    """The best first."""
    ranked = sorted(species, key=lambda one: -one.share)
    return [one for at, one in enumerate(ranked) if at < _SPARED or one.stalled < patience]


def quotas(species: Sequence[Species], size: int) -> list[int]:
    """Places in proportion to the shares. The largest remainders are rounded up."""
    total = sum(one.share for one in species)
    parts = [divmod(size * one.share, total) for one in species]
    places = [whole for whole, _ in parts]
    for at in sorted(range(len(parts)), key=lambda at: -parts[at][1])[: size - sum(places)]:
        places[at] += 1
    return places
