"""The classic recipe: a plain genetic algorithm over tree networks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from ludogen.agents.arena.stakes import is_shared
from ludogen.agents.evolution.population import Generation, Individual
from ludogen.agents.evolution.recipe import ScoreGuide, check_no_opponents
from ludogen.agents.evolution.scoring import Scoring, Seeded
from ludogen.agents.evolution.strategies.ask_tell import (
    AskTell,
    Births,
    Candidate,
    EvaluationSettings,
    PopulationSettings,
    Strategy,
    Verdict,
    network_indices,
    play,
)
from ludogen.agents.evolution.strategies.space import NetworkSettings, TreeLayers
from ludogen.agents.networks.tree.architecture import TreeArchitecture
from ludogen.agents.networks.tree.genome import GENE, Shape
from ludogen.agents.networks.tree.variation import Variation, cross, mutate, random_genome
from ludogen.agents.stats.ranking import stability
from ludogen.agents.workers import Workers
from ludogen.games import Array, Game
from ludogen.games.core.errors import InputError, naming
from ludogen.games.core.options import Options
from ludogen.games.rng import Stream


class ClassicPopulation(Options):
    """Each generation keeps the best networks and the champion, and replaces the rest."""

    size: int = Field(150, ge=2, le=100_000, description="The number of networks.")
    keep: float = Field(0.2, gt=0, lt=1, description="The share that survives and breeds.")
    fresh: float = Field(0.02, ge=0, le=1, description="The share of newcomers that are random.")
    crossed: float = Field(
        0.4,
        ge=0,
        le=1,
        description="The share of newcomers that have two parents.",
    )
    finalists: int = Field(
        4, ge=1, le=100, description="How many top scorers play off to challenge the champion."
    )
    benchmarks: tuple[str, ...] = Field(
        (), max_length=100, description="Fixed players that are ranked too, but never breed."
    )

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        if self.fresh + self.crossed > 1:
            raise ValueError("fresh and crossed should add up to 1 at most.")
        return self

    @property
    def survivors(self) -> int:
        """How many networks are kept for their scores."""
        return min(self.size - 1, max(1, round(self.size * self.keep)))


class ClassicEvaluation(EvaluationSettings):
    """How a generation is scored. Survivors play afresh, and all play the same deals and dice."""

    opponents: tuple[str, ...] | None = Field(
        None, max_length=100, description="Fixed players that every candidate meets."
    )
    peers: int = Field(
        0, ge=0, description="Members of the population, drawn each round, that everyone meets."
    )
    stability: float = Field(
        0,
        ge=0,
        le=1,
        description="Repeat the games, in rounds, until the ranking is this stable. 0 plays one.",
    )
    max_rounds: int = Field(8, ge=1, le=1000, description="The most rounds in a generation.")

    @property
    def most_games(self) -> int:
        rounds = self.max_rounds if self.stability else 1
        return (len(self.opponents or ()) + self.peers or 1) * self.games * rounds


class ClassicNetwork(NetworkSettings):
    """The tree networks."""

    shapes: tuple[TreeLayers, ...] = Field(
        (TreeLayers(),),
        min_length=1,
        max_length=100,
        description="Neurons in each hidden layer, and links into each layer after the inputs. "
        "Fresh networks take the shapes in turn.",
    )

    def resolved(self, game: Game) -> Self:
        resolved, shapes = super().resolved(game), []
        for layers in self.shapes:
            with naming("In network.shapes"):
                shape = layers.shape(self.tree_architecture(game))
                shape.check()
            shapes.append(layers.but(links=shape.links))
        return resolved.but(shapes=tuple(shapes))


class ClassicSettings(PopulationSettings):
    """The settings of the classic recipe."""

    population: ClassicPopulation = ClassicPopulation()
    evaluation: ClassicEvaluation = ClassicEvaluation()
    network: ClassicNetwork = ClassicNetwork()
    variation: Variation = Variation()

    def resolved(self, game: Game) -> Self:
        check_no_opponents(game, "evaluation.peers", self.evaluation.peers)
        if self.evaluation.opponents == () and not (self.evaluation.peers or is_shared(game)):
            raise InputError(
                "Nobody is left to play: set evaluation.opponents or evaluation.peers."
            )
        if self.evaluation.peers > self.population.size:
            raise InputError("evaluation.peers should be at most population.size.")
        return super().resolved(game)

    def player_specs(self) -> list[str]:
        return [*self.population.benchmarks, *super().player_specs()]

    def score_guide(self) -> ScoreGuide:
        peers = "peers from its generation" if self.evaluation.peers else None
        return ScoreGuide.of(self.evaluation.opponents or (), peers)

    def lightened(self) -> Self:
        light, peers = super().lightened(), min(self.evaluation.peers, 1)
        return light.but(evaluation=light.evaluation.but(stability=0, peers=peers))


class Classic(AskTell[ClassicSettings]):
    """A genetic algorithm that mutates and crosses tree networks."""

    name = "classic"
    version = 2
    settings_class = ClassicSettings
    default_generations = 60
    architecture: TreeArchitecture

    def strategy(self, previous: Generation | None, births: Births, workers: Workers) -> Strategy:
        return _GeneticAlgorithm(self, previous, births)

    def contest(self, everyone: Sequence[Candidate], number: int, *purpose: int | str) -> Scoring:
        """Add `evaluation.peers` of the networks, drawn at random, to the fixed opponents."""
        scoring, networks = super().contest(everyone, number, *purpose), network_indices(everyone)
        order = Stream(self.settings.seed, "peers", number, *purpose).permutation(len(networks))
        drawn = (everyone[networks[at]].contender for at in order[: self.settings.evaluation.peers])
        peers = (peer for peer in drawn if not isinstance(peer, Seeded))
        return replace(scoring, opponents=(*scoring.opponents, *peers))

    def evaluate(self, everyone: Sequence[Candidate], number: int, workers: Workers) -> Array:
        """Play as many rounds as the ranking needs to reach `evaluation.stability`."""
        evaluation, networks = self.settings.evaluation, network_indices(everyone)
        points = np.zeros((len(everyone), 0), np.int16)
        for round_number in range(evaluation.max_rounds):
            scoring = self.contest(everyone, number, round_number)
            points = np.hstack([points, play(scoring, everyone, evaluation.games, workers)])
            if not evaluation.stability or stability(points[networks]) >= evaluation.stability:
                break
        return points

    @property
    def population_bytes(self) -> int:
        """Assume the largest shape, since any may take over the population."""
        shapes = [layers.shape(self.architecture) for layers in self.settings.network.shapes]
        genes = max(shape.genes for shape in shapes)
        return self.settings.population.size * genes * GENE().itemsize


@dataclass
class _GeneticAlgorithm(Strategy):
    """It needs no memory: the parents are those that the previous ranking marks as kept."""

    recipe: Classic
    previous: Generation | None
    births: Births
    asked: list[Candidate] = field(default_factory=list)

    def ask(self, random: Stream) -> list[Candidate]:
        population, parents = self.recipe.settings.population, self._survivors()
        places = population.size - len(parents)
        fresh = round(places * population.fresh) if parents else places
        crossed = min(places - fresh, round(places * population.crossed))
        self.asked = [
            *self._benchmarks(),
            *(Candidate(parent, genome) for parent, genome in parents.items()),
            *self._offspring(parents, places - fresh, crossed, random),
            *(self._fresh(random) for _ in range(fresh)),
        ]
        # The youngest come first and so win ties, which lets a population drift across a plateau.
        self.asked.sort(key=lambda candidate: -candidate.individual.id)
        return self.asked

    def tell(self, scores: Array) -> Verdict:
        population = self.recipe.settings.population
        ranked = sorted(network_indices(self.asked), key=lambda index: -scores[index])
        return Verdict({}, ranked[: population.survivors], ranked[: population.finalists])

    def _survivors(self) -> dict[Individual, Array]:
        """Return the kept networks, best first. They leave room for one newcomer at least."""
        if self.previous is None:
            return {}
        kept = [standing.individual for standing in self.previous.ranking if standing.kept]
        most = self.recipe.settings.population.size - 1
        return {survivor: self.previous.genomes[survivor.id] for survivor in kept[:most]}

    def _benchmarks(self) -> list[Candidate]:
        """Benchmark players are born in a run's first generation, and stay to its end."""
        specs = self.recipe.settings.population.benchmarks
        existing = [elder for elder in self.births.elders.values() if elder.player]
        benchmarks = existing or [self.births.founder(spec) for spec in specs]
        return [Candidate(fixed, self.recipe.entrants[fixed.player or ""]) for fixed in benchmarks]

    def _offspring(
        self, parents: dict[Individual, Array], count: int, crossed: int, random: Stream
    ) -> Iterator[Candidate]:
        """The first `crossed` children have two parents, if the first has a mate of its shape."""
        variation, pool = self.recipe.settings.variation, list(parents)
        by_shape = defaultdict(list)
        for parent, genome in parents.items():
            by_shape[Shape.of(genome)].append(parent)
        for index in range(count):
            parent = pool[random.integer(len(pool))]
            genome = parents[parent]
            mates = by_shape[Shape.of(genome)]
            if index < crossed and len(mates) > 1:
                # The last mate stands in for the parent itself, so all others are equally likely.
                mate = mates[random.integer(len(mates) - 1)]
                mate = mates[-1] if mate is parent else mate
                child = cross(genome, parents[mate], random, variation)
                yield Candidate(self.births.child(parent, "crossed", mate), child)
            else:
                child = mutate(genome, random, variation)
                yield Candidate(self.births.child(parent, "mutated"), child)

    def _fresh(self, random: Stream) -> Candidate:
        settings, individual = self.recipe.settings, self.births.founder()
        layers = settings.network.shapes[individual.id % len(settings.network.shapes)]
        shape = layers.shape(self.recipe.architecture)
        return Candidate(individual, random_genome(shape, random, settings.variation))
