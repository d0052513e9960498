"""The classic recipe: a plain genetic algorithm over tree networks."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from ludogen.agents.evolution.population import Generation, Individual, Standing
from ludogen.agents.evolution.recipe import Recipe
from ludogen.agents.evolution.recipes.classic.settings import ClassicSettings
from ludogen.agents.evolution.scoring import Contender
from ludogen.agents.networks.tree.architecture import TreeArchitecture
from ludogen.agents.networks.tree.genome import GENE, Shape
from ludogen.agents.networks.tree.variation import cross, mutate, random_genome
from ludogen.agents.stats.ranking import stability
from ludogen.agents.workers import Workers
from ludogen.games.core.jit import Array
from ludogen.games.rng import Stream

_Networks = dict[Individual, Array]


class Classic(Recipe[ClassicSettings]):
    """A genetic algorithm that mutates and crosses tree networks."""

    name = "classic"
    version = 1
    settings_class = ClassicSettings
    default_generations = 60
    architecture: TreeArchitecture

    def advance(self, previous: Generation | None, workers: Workers) -> Generation:
        number = previous.number + 1 if previous else 1
        specs = self.settings.population.benchmarks
        benchmarks = [Individual.founding(id, 1, spec) for id, spec in enumerate(specs, 1)]
        networks = self._breed(previous, number, previous.next_id if previous else len(specs) + 1)
        contenders: list[Contender] = [*networks.values(), *(self.entrants[s] for s in specs)]
        points = self._score(contenders, number, workers)
        most_points = points.shape[1] * self.scoring(number).most_points
        ranking = self._rank([*networks, *benchmarks], points.sum(axis=1), most_points)
        return Generation(
            number,
            ranking,
            genomes={individual.id: genome for individual, genome in networks.items()},
            champion=next(standing.individual.id for standing in ranking if standing.kept),
            games=points.size * self.game.seats,
            stability=stability(points[: len(networks)]),
        )

    def inherit(self, last: Generation) -> Generation:
        population = self.settings.population
        return last.as_first(population.size, reserved_ids=len(population.benchmarks))

    @property
    def population_bytes(self) -> int:
        """Any shape may take over."""
        genes = max(one.shape(self.architecture).genes for one in self.settings.network.shapes)
        return self.settings.population.size * genes * GENE().itemsize

    def _breed(self, previous: Generation | None, number: int, first_id: int) -> _Networks:
        """The survivors, best first, and then the newcomers."""
        population, ids = self.settings.population, count(first_id)
        if previous is None:
            return dict(self._fresh(next(ids), number) for _ in range(population.size))
        kept = (standing.individual for standing in previous.ranking if standing.kept)
        survivors = {individual: previous.genomes[individual.id] for individual in kept}
        room = population.size - len(survivors)
        fresh = round(room * population.fresh)
        crossed = min(room - fresh, round(room * population.crossed))
        networks = survivors | dict(self._offspring(survivors, number, ids, room - fresh, crossed))
        return networks | dict(self._fresh(next(ids), number) for _ in range(fresh))

    def _fresh(self, id: int, number: int) -> tuple[Individual, Array]:
        shapes, stream = self.settings.network.shapes, Stream(self.settings.seed, "birth", id)
        shape = shapes[id % len(shapes)].shape(self.architecture)
        genome = random_genome(shape, stream, self.settings.variation)
        return Individual.founding(id, number), genome

    def _offspring(
        self, survivors: _Networks, number: int, ids: Iterator[int], total: int, crossed: int
    ) -> Iterator[tuple[Individual, Array]]:
        """A parent with no mate of its own shape is mutated rather than crossed."""
        parents, variation = list(survivors), self.settings.variation
        by_shape: dict[Shape, list[Individual]] = {}
        for parent, genome in survivors.items():
            by_shape.setdefault(Shape.of(genome), []).append(parent)
        for index, id in zip(range(total), ids, strict=False):
            stream = Stream(self.settings.seed, "birth", id)
            parent = parents[stream.integer(len(parents))]
            genome = survivors[parent]
            mates = by_shape[Shape.of(genome)]
            if index < crossed and len(mates) > 1:
                mate = mates[stream.integer(len(mates) - 1)]
                mate = mates[-1] if mate is parent else mate
                child = cross(genome, survivors[mate], stream, variation)
                yield parent.child(id, number, "crossed", mate), child
            else:
                yield parent.child(id, number, "mutated"), mutate(genome, stream, variation)

    def _score(self, contenders: list[Contender], number: int, workers: Workers) -> Array:
        """[contender, deal]: points, from as many rounds as the ranking needs to be stable."""
        evaluation, size = self.settings.evaluation, self.settings.population.size
        fixed: list[Contender] = [self.entrants[spec] for spec in evaluation.opponents or ()]
        points = np.zeros((len(contenders), 0), np.int16)
        for round_number in range(evaluation.max_rounds):
            order = Stream(self.settings.seed, "peers", number, round_number).permutation(size)
            peers = [contenders[index] for index in order[: evaluation.peers]]
            scoring = self.scoring(number).against(fixed + peers, round_number)
            played = scoring.play(contenders, range(scoring.deals_for(evaluation.games)), workers)
            points = np.hstack([points, played.reshape(len(contenders), -1)])
            if not evaluation.stability or stability(points[:size]) >= evaluation.stability:
                break
        return points

    def _rank(self, everyone: list[Individual], totals: Array, most: int) -> tuple[Standing, ...]:
        """A tie goes to the younger, so that a population can drift across a plateau."""
        scored = zip(totals.tolist(), everyone, strict=True)
        ranked = sorted(scored, key=lambda pair: (-pair[0], -pair[1].id))
        networks = [individual for _, individual in ranked if not individual.player]
        kept = set(networks[: self.settings.population.survivors])
        return tuple(Standing(one, points, most, one in kept) for points, one in ranked)
