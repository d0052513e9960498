"""What a strategy is: it proposes a generation's candidates, and is told how they scored."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

from ludogen.agents.evolution.population import Generation, Individual
from ludogen.agents.evolution.scoring import Seeded
from ludogen.games import Array
from ludogen.games.rng import Stream


class Candidate(NamedTuple):
    individual: Individual
    genome: Array | Seeded


class Verdict(NamedTuple):
    """Candidates are named by their places in what `ask` returned."""

    memory: Mapping[str, Any]
    kept: Collection[int]
    """Those that shape the next generation."""

    finalists: Sequence[int]
    """Those that it puts forward as the champion."""


class Strategy(ABC):
    """It lasts one generation, so that only what is stored can shape a run."""

    @abstractmethod
    def ask(self, random: Stream) -> Sequence[Candidate]: ...

    @abstractmethod
    def tell(self, scores: Array) -> Verdict:
        """The scores are from 0 to 1, in the order asked."""


class Births:
    """Gives the newcomers of a generation their ids and pedigrees."""

    def __init__(self, previous: Generation | None) -> None:
        self.number = previous.number + 1 if previous else 1
        self._ids = count(previous.next_id if previous else 1)
        ranking = previous.ranking if previous else ()
        self.elders = {standing.individual.id: standing.individual for standing in ranking}
        """The last generation, by id."""

    def founder(self) -> Individual:
        return Individual.founding(next(self._ids), self.number)

    def child(self, parent: Individual, origin: str, *mates: Individual) -> Individual:
        return parent.child(next(self._ids), self.number, origin, *mates)
