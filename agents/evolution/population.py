"""Individuals, and the generation that a recipe hands to the store."""

import hashlib
import statistics
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from ludogen.agents.workers import Handle
from ludogen.games.core.jit import Array

Genes = tuple[tuple[str, int], ...]
"""Pairs of a name and a whole number."""


@dataclass(frozen=True)
class Individual:
    id: int
    born: int
    """The number of its first generation."""

    origin: str
    """How it was made, such as fresh, mutated or crossed; benchmark for a fixed player."""

    parents: tuple[int, ...]
    founder: int
    """The ancestor without parents that its first parents lead back to."""

    mutated_generations: int
    """How often that line has been mutated."""

    player: str | None = None
    """A benchmark's spec."""

    genes: Genes = ()
    """By name: a learner's learning genes, or what else its recipe notes of it."""

    @classmethod
    def founding(cls, id: int, born: int, player: str | None = None) -> "Individual":
        return cls(id, born, "benchmark" if player else "fresh", (), id, 0, player)

    def child(self, id: int, born: int, origin: str, *mates: "Individual") -> "Individual":
        parents = (self.id, *(mate.id for mate in mates))
        mutated = self.mutated_generations + (origin != "crossed")
        return Individual(id, born, origin, parents, self.founder, mutated)

    def shifted(self, ids: int, generations: int) -> "Individual":
        parents = tuple(parent + ids for parent in self.parents)
        born, founder = self.born + generations, self.founder + ids
        return replace(self, id=self.id + ids, born=born, parents=parents, founder=founder)


@dataclass(frozen=True)
class Standing:
    individual: Individual
    points: int
    most_points: int
    kept: bool
    """Whether it goes on to breed."""

    @property
    def score(self) -> float:
        return self.points / self.most_points


@dataclass(frozen=True)
class Effort:
    """Where a generation's time went, and how its training fared. No result depends on it."""

    stages: Mapping[str, float]
    """The seconds of each stage's jobs, added up."""

    longest: float
    """The seconds of its longest job, which no number of cores shortens."""

    cores: int
    loss: float
    """The mean squared error of the leading learner, where a win is 1 and a loss -1."""


@dataclass(frozen=True)
class Generation:
    """A generation's results, and all that its recipe needs to make the next."""

    number: int
    ranking: tuple[Standing, ...]
    genomes: Mapping[int, Array]
    """By individual. The store forgets every other genome."""

    champion: int
    games: int
    stability: float
    memory: Mapping[str, Any] = field(default_factory=dict)
    """The recipe's own state: numbers, strings, lists, dicts and arrays."""

    comparable_scores: tuple[float, ...] = ()
    """The scores to report, if the ranking's are not all against the same opponents."""

    window: Mapping[int, Handle[Array]] = field(default_factory=dict)
    """Large arrays that are shared with the workers, and never change. The store keeps these."""

    effort: Effort | None = None

    @property
    def next_id(self) -> int:
        return 1 + max(standing.individual.id for standing in self.ranking)

    @property
    def best_score(self) -> float:
        return max(self._network_scores())

    @property
    def median_score(self) -> float:
        return statistics.median(self._network_scores())

    def as_first(self, most_kept: int | None = None, reserved_ids: int = 0) -> "Generation":
        """As generation 0 of another run, which has benchmarks of its own. All keep their age.

        Ids move up only to make way for `reserved_ids`, so a recipe that reserves any must have no
        id in `memory`.
        """
        networks = [standing for standing in self.ranking if not standing.individual.player]
        kept = set(islice((standing for standing in networks if standing.kept), most_kept))
        everyone = [standing.individual for standing in networks]
        lowest = min(min(one.id, one.founder, *one.parents) for one in everyone)
        shift = max(0, reserved_ids + 1 - lowest)
        ranking = tuple(
            replace(one, individual=one.individual.shifted(shift, -self.number), kept=one in kept)
            for one in networks
        )
        genomes = {id + shift: genome for id, genome in self.genomes.items()}
        champion = self.champion + shift
        return replace(self, number=0, ranking=ranking, genomes=genomes, champion=champion, games=0)

    def digest_after(self, previous: str) -> str:
        """Extend a run's digest by this generation's scores, pedigrees and new genomes."""
        digest = hashlib.sha256(f"{previous} {self.champion} {self.games}".encode())
        for standing in self.ranking:
            one = standing.individual
            digest.update(f" {one.id} {one.parents} {standing.points}".encode())
            if one.born == self.number and one.id in self.genomes:
                genome = self.genomes[one.id]
                digest.update(genome.astype(genome.dtype.newbyteorder("<")).tobytes())
        return digest.hexdigest()

    def _network_scores(self) -> list[float]:
        ranked = [standing.score for standing in self.ranking if not standing.individual.player]
        return list(self.comparable_scores) or ranked
