"""The neat recipe, after Stanley and Miikkulainen's NeuroEvolution of Augmenting Topologies."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ludogen.agents.evolution.population import Generation, Individual
from ludogen.agents.evolution.recipes.ask_tell.recipe import Gated
from ludogen.agents.evolution.recipes.ask_tell.strategy import Births, Candidate, Strategy, Verdict
from ludogen.agents.evolution.recipes.neat import graph as graphs
from ludogen.agents.evolution.recipes.neat.expression import expressed
from ludogen.agents.evolution.recipes.neat.settings import NeatSettings
from ludogen.agents.evolution.recipes.neat.species import (
    FIRST_THRESHOLD,
    Sorter,
    Species,
    next_threshold,
    quotas,
    surviving,
)
from ludogen.agents.networks.tree.architecture import TreeArchitecture
from ludogen.agents.networks.tree.genome import GENE
from ludogen.agents.workers import Workers
from ludogen.games import Array, InputError
from ludogen.games.rng import Stream

# A species with fewer places spends none on keeping its best unchanged.
_PLACES_FOR_ELITE = 3
_NO_MEMORY: Mapping[str, Any] = {
    "species": [],
    "graphs": {},
    "threshold": FIRST_THRESHOLD,
    "first_free": 0,
}


class Neat(Gated[NeatSettings]):
    """NEAT: tree networks that grow from no hidden neuron, with innovation numbers and species."""

    name = "neat"
    version = 1
    settings_class = NeatSettings
    default_generations = 100
    architecture: TreeArchitecture

    def strategy(self, previous: Generation | None, births: Births, workers: Workers) -> Strategy:
        return _Breeding(self.settings, self.architecture, previous, births)

    @property
    def population_bytes(self) -> int:
        """At the start: nobody knows how far they will grow."""
        shape = self.settings.network.first_shape(self.architecture)
        graph_bytes = sum(shape.links) * graphs.COLUMNS * np.int64().itemsize
        return self.settings.population.size * (shape.genes * GENE().itemsize + graph_bytes)


class _Member(NamedTuple):
    individual: Individual
    graph: Array
    genome: Array
    species: int


class _Breeding(Strategy):
    def __init__(
        self,
        settings: NeatSettings,
        architecture: TreeArchitecture,
        previous: Generation | None,
        births: Births,
    ) -> None:
        memory = previous.memory if previous else _NO_MEMORY
        self._settings, self._births = settings, births
        self._ends = architecture.inputs, architecture.outputs
        self._species = {one["number"]: Species(**one) for one in memory["species"]}
        self._graphs, self._genomes = memory["graphs"], previous.genomes if previous else {}
        self._threshold, living = memory["threshold"], self._graphs.values()
        self._innovations = graphs.Innovations(*self._ends, living, memory["first_free"])
        examples = {number: self._graphs[one.parents[0]] for number, one in self._species.items()}
        self._sorter = Sorter(examples, self._threshold, settings.species)
        self._members: list[_Member] = []

    def ask(self, random: Stream) -> list[Candidate]:
        size, species = self._settings.population.size, list(self._species.values())
        for one, places in zip(species, quotas(species, size), strict=True):
            self._members += self._offspring(one, places, random)
        self._members += [self._founder(random) for _ in range(size - len(self._members))]
        return [Candidate(member.individual, member.genome) for member in self._members]

    def tell(self, scores: Array) -> Verdict:
        settings, order = self._settings, (-scores).argsort(kind="stable").tolist()
        groups = defaultdict(list)
        for at in order:
            groups[self._members[at].species].append(at)
        lowest = float(scores.min())
        judged = [self._judged(number, group, scores, lowest) for number, group in groups.items()]
        species = surviving(judged, settings.species.patience)
        places = {member.individual.id: at for at, member in enumerate(self._members)}
        kept = {id: places[id] for one in species for id in one.parents}
        memory = {
            "species": [vars(one) for one in species],
            "graphs": {id: self._members[at].graph for id, at in kept.items()},
            "threshold": next_threshold(self._threshold, len(groups), settings.species.count),
            "first_free": self._innovations.first_free,
        }
        return Verdict(memory, kept.values(), order[: settings.population.finalists])

    def _judged(self, number: int, group: list[int], scores: Array, lowest: float) -> Species:
        """`group` has the places of its members, best first."""
        breeding = group[: math.ceil(self._settings.population.keep * len(group))]
        parents = [self._members[at].individual.id for at in breeding]
        mean = math.fsum(scores[group].tolist()) / len(group)
        return self._species.get(number, Species(number, [])).after(parents, mean, lowest)

    def _founder(self, random: Stream) -> _Member:
        graph = graphs.first_graph(self._settings.network.links, self._innovations, random)
        return self._newborn(self._births.founder(), graph, expressed(graph, *self._ends))

    def _offspring(self, species: Species, places: int, random: Stream) -> Iterator[_Member]:
        if places >= _PLACES_FOR_ELITE:
            best, places = species.parents[0], places - 1
            elite = self._births.elders[best], self._graphs[best], self._genomes[best]
            yield _Member(*elite, species.number)
        for is_crossed in random.chances(self._settings.population.crossed, places).tolist():
            drawn = sorted(set(random.integers(len(species.parents), 1 + is_crossed).tolist()))
            yield self._child(*(species.parents[at] for at in drawn), random=random)

    def _child(self, fitter: int, *mates: int, random: Stream) -> _Member:
        graph = self._graphs[fitter]
        for mate in mates:
            graph = graphs.crossed(graph, self._graphs[mate], random)
        graph = graphs.mutated(graph, self._settings.variation, self._innovations, random)
        try:
            genome = expressed(graph, *self._ends)
        except InputError:  # It has outgrown the kernels.
            graph, genome, mates = self._graphs[fitter], self._genomes[fitter], ()
        parent, *others = (self._births.elders[id] for id in (fitter, *mates))
        individual = self._births.child(parent, "crossed" if mates else "mutated", *others)
        return self._newborn(individual, graph, genome)

    def _newborn(self, individual: Individual, graph: Array, genome: Array) -> _Member:
        species = self._sorter.species_of(individual.id, graph)
        hidden = {at for at in graph[:, graphs.TARGET].tolist() if at >= sum(self._ends)}
        links = int(graph[:, graphs.IS_ON].sum())
        notes = ("species", species), ("hidden", len(hidden)), ("links", links)
        return _Member(replace(individual, genes=notes), graph, genome, species)
