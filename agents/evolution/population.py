"""Individuals, and the generation that a recipe hands to the store."""

import hashlib
import statistics
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from ludogen.agents.evolution.curve import Rating
from ludogen.agents.networks.architecture import Architecture
from ludogen.agents.networks.sparse.architecture import SparseArchitecture
from ludogen.agents.workers import Handle
from ludogen.games.core.jit import Array

Genes = tuple[tuple[str, Any], ...]
"""Pairs of a name and a value, which is a number, a word or a list of words."""


@dataclass(frozen=True)
class Individual:
    """One network, or one fixed player, with its pedigree. Its genome is kept apart."""

    id: int
    born: int
    """The number of its first generation."""

    origin: str
    """How it was made, such as fresh, mutated or crossed; benchmark for a fixed player."""

    parents: tuple[int, ...]
    founder: int
    """The id of the ancestor at which the line of its first parents ends."""

    mutated_generations: int
    """How often that line has been mutated."""

    player: str | None = None
    """The player's spec, if it is a benchmark."""

    genes: Genes = ()
    """A learner's genes, or whatever else its recipe notes of it."""

    @classmethod
    def founding(cls, id: int, born: int, player: str | None = None) -> "Individual":
        """Return an individual without parents: a fresh network, or the benchmark `player`."""
        return cls(id, born, "benchmark" if player else "fresh", (), id, 0, player)

    def child(self, id: int, born: int, origin: str, *mates: "Individual") -> "Individual":
        """Return a child of this individual and of any `mates`, made as `origin` says."""
        parents = (self.id, *(mate.id for mate in mates))
        mutated = self.mutated_generations + (origin not in ("crossed", "learned"))
        return Individual(id, born, origin, parents, self.founder, mutated)

    def fitted(self, architecture: Architecture) -> Architecture:
        """Return its run's architecture with its own patterns as inputs."""
        if not isinstance(architecture, SparseArchitecture):
            return architecture
        patterns = tuple(dict(self.genes).get("network.patterns", ()))
        stored = architecture.stored and {**architecture.stored, "patterns": patterns}
        return replace(architecture, patterns=patterns, stored=stored if patterns else None)


@dataclass(frozen=True)
class DesignRecord:
    """One set of genes that a run has tried, and what became of it."""

    id: int
    genes: Genes
    """The settings of this design, by their dotted keys."""
    words: str
    """The same in plain words."""
    born: int
    """Its first generation."""
    parents: tuple[int, ...]
    """The ids of the designs that it was bred from. It inherited the weights of the first."""
    ended: int | None = None
    """Its last generation, if it has been dropped."""
    is_winner: bool = False
    """Whether it leads in the run's latest generation."""

    @classmethod
    def stored(cls, fields: Mapping[str, Any]) -> Self:
        """Return the record whose `vars` were stored as `fields`."""
        genes, parents = tuple(map(tuple, fields["genes"])), tuple(fields["parents"])
        return replace(cls(**fields), genes=genes, parents=parents)


@dataclass(frozen=True)
class Standing:
    """An individual's result in one generation: `points` out of `most_points`."""

    individual: Individual
    points: int
    most_points: int
    kept: bool
    """Whether it goes on to breed."""

    @property
    def score(self) -> float:
        """Its share of the points, from 0 to 1, or its mean payoff in a game that has payoffs."""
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
    """The genomes by individuals' ids. The store forgets every other genome."""

    champion: int
    games: int
    stability: float
    memory: Mapping[str, Any] = field(default_factory=dict)
    """The recipe's own state: numbers, strings, lists, dicts and arrays."""

    comparable_scores: tuple[float, ...] = ()
    """The scores to report, if the ranking's are not all against the same opponents."""

    window: Mapping[int, Handle[Array]] = field(default_factory=dict)
    """The parts of a replay buffer, which are shared with the workers and never change."""

    effort: Effort | None = None
    rating: Rating | None = None
    """The champion's place on the run's own curve, if the recipe keeps one."""

    designs: tuple[DesignRecord, ...] = ()
    """Every design that the run has tried, if the recipe evolves designs."""

    def architecture_of(self, id: int, usual: Architecture) -> Architecture:
        """Return the architecture of one of its genomes, given the run's."""
        ranked = (each.individual for each in self.ranking if each.individual.id == id)
        return next((individual.fitted(usual) for individual in ranked), usual)

    @property
    def next_id(self) -> int:
        """The id for the next individual that is born."""
        return 1 + max(standing.individual.id for standing in self.ranking)

    @property
    def best_score(self) -> float:
        """The highest score of its networks."""
        return max(self._network_scores())

    @property
    def median_score(self) -> float:
        """The median score of its networks."""
        return statistics.median(self._network_scores())

    def as_first(self) -> "Generation":
        """Return it as generation 0 of a run that is forked from this one, without benchmarks."""
        ranking = tuple(
            replace(old, individual=replace(old.individual, born=old.individual.born - self.number))
            for old in self.ranking
            if not old.individual.player
        )
        return replace(self, number=0, ranking=ranking, games=0, rating=None, designs=())

    def digest_after(self, previous: str) -> str:
        """Return the run's digest, extended by these scores, pedigrees and new genomes."""
        digest = hashlib.sha256(f"{previous} {self.champion} {self.games}".encode())
        for standing in self.ranking:
            individual = standing.individual
            digest.update(f" {individual.id} {individual.parents} {standing.points}".encode())
            if individual.born == self.number and individual.id in self.genomes:
                genome = self.genomes[individual.id]
                digest.update(genome.astype(genome.dtype.newbyteorder("<")).tobytes())
        return digest.hexdigest()

    def _network_scores(self) -> list[float]:
        ranked = [standing.score for standing in self.ranking if not standing.individual.player]
        return list(self.comparable_scores) or ranked
