"""The neat recipe, after Stanley and Miikkulainen's NeuroEvolution of Augmenting Topologies."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import Field

from ludogen.agents.evolution.population import Generation, Individual
from ludogen.agents.evolution.recipe import MOST_GAMES
from ludogen.agents.evolution.strategies import neat_graph as graphs
from ludogen.agents.evolution.strategies.ask_tell import (
    AskTell,
    Births,
    Candidate,
    EvaluationSettings,
    PopulationSettings,
    Strategy,
    Verdict,
)
from ludogen.agents.evolution.strategies.space import NetworkSettings
from ludogen.agents.networks.tree.architecture import TreeArchitecture
from ludogen.agents.networks.tree.genome import GENE, Shape
from ludogen.agents.workers import Workers
from ludogen.games import Array, Game
from ludogen.games.core.errors import InputError, naming
from ludogen.games.core.options import Options
from ludogen.games.rng import Stream

_FIRST_MEMORY: Mapping[str, Any] = {"species": [], "graphs": {}, "threshold": 4.0, "first_free": 0}
# Each generation, the compatibility threshold moves by this factor, within these bounds.
_THRESHOLD_STEP, _THRESHOLD_BOUNDS = 1.1, (0.01, 1e6)
# A species needs this many places before it spends one on keeping its best member unchanged.
_PLACES_FOR_ELITE = 3
# This many of the best species live on, however long they stall.
_SPARED_SPECIES = 2
# Shares of the next generation are counted in millionths, so that they add up exactly.
_SHARE_PARTS = 10**6


class NeatPopulation(Options):
    """Each species breeds from its own best, in proportion to its mean score."""

    size: int = Field(150, ge=2, le=100_000, description="The number of networks.")
    keep: float = Field(0.25, gt=0, le=1, description="The share of a species that breeds.")
    crossed: float = Field(0.75, ge=0, le=1, description="The share of children with two parents.")
    finalists: int = Field(
        4, ge=1, le=100, description="How many top scorers play off to challenge the champion."
    )


class Speciation(Options):
    """Networks that are alike form a species, so that a new structure has time to prove itself."""

    count: int = Field(5, ge=1, le=1000, description="The number of species to aim for.")
    weight_difference: float = Field(
        20,
        ge=0,
        le=1000,
        description="In the distance between networks, a mean difference of 1 in their weights "
        "counts as this many unshared links.",
    )
    patience: int = Field(
        20,
        ge=1,
        le=10**6,
        description="A species dies out after this many generations without a record mean score.",
    )


class NeatNetwork(NetworkSettings):
    """Tree networks, which start with no hidden neuron."""

    links: int = Field(
        50,
        ge=1,
        le=1000,
        description="The most inputs that are linked to each output at the start.",
    )

    def first_shape(self, architecture: TreeArchitecture) -> Shape:
        """Return the shape of the first generation's networks."""
        inputs, outputs = architecture.inputs, architecture.outputs
        return Shape((inputs, outputs), (min(self.links, inputs) * outputs,))

    def resolved(self, game: Game) -> Self:
        resolved = NetworkSettings.resolved(self.preferring_derived_inputs(game), game)
        with naming("In network.links"):
            self.first_shape(resolved.tree_architecture(game)).check()
        return resolved


class NeatEvaluation(EvaluationSettings):
    """How a generation is scored. Survivors play afresh, and all play the same deals and dice."""

    games: int = Field(600, ge=1, le=MOST_GAMES, description="Games against each opponent.")


class NeatSettings(PopulationSettings):
    """The settings of the neat recipe."""

    population: NeatPopulation = NeatPopulation()
    species: Speciation = Speciation()
    variation: graphs.Mutation = graphs.Mutation()
    network: NeatNetwork = NeatNetwork()
    evaluation: NeatEvaluation = NeatEvaluation()


class Neat(AskTell[NeatSettings]):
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
        """Count the first generation, since nobody knows how far the networks will grow."""
        shape = self.settings.network.first_shape(self.architecture)
        graph_bytes = sum(shape.links) * graphs.COLUMNS * np.int64().itemsize
        return self.settings.population.size * (shape.genes * GENE().itemsize + graph_bytes)


@dataclass(frozen=True)
class Species:
    """A group of similar networks, as it is stored between generations."""

    number: int
    """The id of the individual that founded it."""

    parents: list[int]
    """The ids of the members that breed, best first. The first represents the species."""

    share: int = 1
    """Its claim on the next generation's places, relative to the other species."""

    record: float = -math.inf
    """Its best mean score so far. The score of its best member would be mostly luck."""

    stalled: int = 0
    """The generations since that record."""

    def after(self, parents: list[int], mean: float, lowest: float) -> Self:
        """Return the species after a generation in which its members averaged `mean`.

        Its share is how far that lies above the generation's `lowest` score. A mean, unlike a
        total, does not grow with the species, which is NEAT's fitness sharing.
        """
        share = 1 + round(_SHARE_PARTS * max(0, mean - lowest))
        stalled = 0 if mean > self.record else self.stalled + 1
        record = max(mean, self.record)
        return replace(self, parents=parents, share=share, record=record, stalled=stalled)


class Speciator:
    """Puts each network in the nearest species within the threshold, or else in a new one."""

    def __init__(
        self, representatives: dict[int, Array], threshold: float, settings: Speciation
    ) -> None:
        self._representatives = dict(representatives)
        self._threshold, self._settings = threshold, settings

    def species_of(self, id: int, graph: Array) -> int:
        """Return the number of the species that the network `id` joins or founds."""
        weight = self._settings.weight_difference
        distances = (
            (graphs.distance(graph, representative, weight), number)
            for number, representative in self._representatives.items()
        )
        nearest, number = min(distances, default=(math.inf, id))
        # The species are capped: too many would be slow to compare, and too small to select in.
        if nearest <= self._threshold or len(self._representatives) >= 4 * self._settings.count:
            return number
        self._representatives[id] = graph
        return id


def next_threshold(threshold: float, species: int, wanted: int) -> float:
    """Return the compatibility threshold, moved a step so as to give `wanted` species."""
    if species != wanted:
        threshold *= _THRESHOLD_STEP if species > wanted else 1 / _THRESHOLD_STEP
    return min(max(threshold, _THRESHOLD_BOUNDS[0]), _THRESHOLD_BOUNDS[1])


def surviving(everyone: Sequence[Species], patience: int) -> list[Species]:
    """Return the species that have not stalled for `patience` generations, best first."""
    ranked = sorted(everyone, key=lambda species: -species.share)
    improving = [species for species in ranked[_SPARED_SPECIES:] if species.stalled < patience]
    return ranked[:_SPARED_SPECIES] + improving


def quotas(everyone: Sequence[Species], size: int) -> list[int]:
    """Divide `size` places among the species by their shares, by the largest remainder method."""
    total = sum(species.share for species in everyone)
    parts = [divmod(size * species.share, total) for species in everyone]
    places = [whole for whole, _ in parts]
    for at in sorted(range(len(parts)), key=lambda at: -parts[at][1])[: size - sum(places)]:
        places[at] += 1
    return places


class _Member(NamedTuple):
    individual: Individual
    graph: Array
    genome: Array
    species: int


class _Breeding(Strategy):
    """One generation of NEAT. Its memory holds the species and their parents' graphs."""

    def __init__(
        self,
        settings: NeatSettings,
        architecture: TreeArchitecture,
        previous: Generation | None,
        births: Births,
    ) -> None:
        memory = previous.memory if previous and previous.memory else _FIRST_MEMORY
        self._settings, self._births = settings, births
        self._inputs_outputs = architecture.inputs, architecture.outputs
        self._species = {stored["number"]: Species(**stored) for stored in memory["species"]}
        self._graphs, self._genomes = memory["graphs"], previous.genomes if previous else {}
        self._threshold, living = memory["threshold"], self._graphs.values()
        self._innovations = graphs.Innovations(*self._inputs_outputs, living, memory["first_free"])
        representatives = {
            number: self._graphs[species.parents[0]] for number, species in self._species.items()
        }
        self._speciator = Speciator(representatives, self._threshold, settings.species)
        self._members: list[_Member] = []

    def ask(self, random: Stream) -> list[Candidate]:
        size, living = self._settings.population.size, list(self._species.values())
        for species, places in zip(living, quotas(living, size), strict=True):
            self._members += self._offspring(species, places, random)
        self._members += [self._founder(random) for _ in range(size - len(self._members))]
        return [Candidate(member.individual, member.genome) for member in self._members]

    def tell(self, scores: Array) -> Verdict:
        settings, order = self._settings, (-scores).argsort(kind="stable").tolist()
        groups = defaultdict(list)
        for at in order:
            groups[self._members[at].species].append(at)
        lowest = float(scores.min())
        judged = [self._judged(number, group, scores, lowest) for number, group in groups.items()]
        living = surviving(judged, settings.species.patience)
        places = {member.individual.id: at for at, member in enumerate(self._members)}
        kept = {id: places[id] for species in living for id in species.parents}
        memory = {
            "species": [vars(species) for species in living],
            "graphs": {id: self._members[at].graph for id, at in kept.items()},
            "threshold": next_threshold(self._threshold, len(groups), settings.species.count),
            "first_free": self._innovations.first_free,
        }
        return Verdict(memory, kept.values(), order[: settings.population.finalists])

    def _judged(self, number: int, group: list[int], scores: Array, lowest: float) -> Species:
        """Return a species after this generation. `group` has its members' indices, best first."""
        breeding = group[: math.ceil(self._settings.population.keep * len(group))]
        parents = [self._members[at].individual.id for at in breeding]
        mean = math.fsum(scores[group].tolist()) / len(group)
        return self._species.get(number, Species(number, [])).after(parents, mean, lowest)

    def _founder(self, random: Stream) -> _Member:
        graph = graphs.first_graph(self._settings.network.links, self._innovations, random)
        return self._newborn(
            self._births.founder(), graph, graphs.expressed(graph, *self._inputs_outputs)
        )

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
            genome = graphs.expressed(graph, *self._inputs_outputs)
        except InputError:  # It is too large for a tree network, so copy the parent.
            graph, genome, mates = self._graphs[fitter], self._genomes[fitter], ()
        parent, *others = (self._births.elders[id] for id in (fitter, *mates))
        individual = self._births.child(parent, "crossed" if mates else "mutated", *others)
        return self._newborn(individual, graph, genome)

    def _newborn(self, individual: Individual, graph: Array, genome: Array) -> _Member:
        species = self._speciator.species_of(individual.id, graph)
        hidden = {at for at in graph[:, graphs.TARGET].tolist() if at >= sum(self._inputs_outputs)}
        links = int(graph[:, graphs.IS_ON].sum())
        notes = ("species", species), ("hidden", len(hidden)), ("links", links)
        return _Member(replace(individual, genes=notes), graph, genome, species)
