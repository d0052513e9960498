"""The learn recipe: a genetic algorithm whose individuals learn, and pass on what they learned.

A generation goes like this. The learners start from one genome, a step beyond the last cross, with
learning genes mutated from the last generation's best. Each lives a life of self-play. All are
scored on the same deals, and the best are crossed by averaging, which pools what they learned.
A blend of the latest crosses then challenges the champion.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np

from ludogen.agents.evolution.contest import Contender, Contest
from ludogen.agents.evolution.learn_settings import LearnSettings
from ludogen.agents.evolution.population import Generation, Individual, Standing
from ludogen.agents.evolution.recipe import Recipe
from ludogen.agents.evolution.selection import Shortlist, rank_candidates, takes_title
from ludogen.agents.learning.life import Life
from ludogen.agents.learning.self_play import Style
from ludogen.agents.networks.encoding import SparseEncoding
from ludogen.agents.networks.evaluator import Evaluator
from ludogen.agents.networks.sparse import random_sparse_genome
from ludogen.agents.stats.ranking import stability
from ludogen.agents.workers import Work, Workers
from ludogen.games.jit import Array
from ludogen.games.rng import Stream, key_for

# Genes are thousandths of the setting. Left free, selection would drive the rate toward zero,
# since a learner that learns less is less noisy at the end of its own life.
_GENES = ("rate", "trace", "exploration")
_NEUTRAL, _LEAST, _MOST = 1000, 667, 1500
_HALL_SIZE = 16


@dataclass(frozen=True)
class _Heritage:
    """What a generation leaves to the next: a `Generation`'s `memory`."""

    generations: int
    """Lived so far, those of a run that this one was forked from included."""

    cross: Array
    cross_before: Array
    challenger: Array
    hall: list[int]
    """Champions, the present one last."""


class Learn(Recipe[LearnSettings]):
    """Sparse networks that learn by self-play, while selection crosses what they learned."""

    name: ClassVar[str] = "learn"
    version: ClassVar[int] = 1
    settings_class = LearnSettings
    default_generations: ClassVar[int] = 40

    @cached_property
    def encoding(self) -> SparseEncoding:
        return SparseEncoding(self.game)

    @property
    def depth(self) -> int:
        return self.settings.network.depth or 1

    def contest(self, number: int) -> Contest:
        return replace(super().contest(number), depth=self.settings.learning.depth or 1)

    def advance(self, previous: Generation | None, workers: Workers) -> Generation:
        number = previous.number + 1 if previous else 1
        heritage = _Heritage(**previous.memory) if previous else self._first_heritage()
        genomes = {id: previous.genomes[id] for id in heritage.hall} if previous else {}
        learners = self._conceive(previous, number)
        lived, games = self._live(learners, heritage, workers)
        genomes |= {learner.id: genome for learner, genome in zip(learners, lived, strict=True)}

        reigning = (
            [s.individual for s in previous.ranking if s.individual.id == previous.champion]
            if previous
            else []
        )
        contest = self._selection_contest(number, [genomes[id] for id in heritage.hall], heritage)
        shortlist = self._select(
            contest, [genomes[one.id] for one in learners + reigning], number, workers
        )
        kept = [learners[index] for index in shortlist.order[: self.settings.population.survivors]]

        heritage = self._cross([genomes[one.id] for one in kept], heritage)
        challenger = kept[0].child(learners[-1].id + 1, number, "crossed", *kept[1:])
        genomes[challenger.id] = heritage.challenger
        own_points = contest.play([heritage.challenger], self._deals(contest), workers)
        crowned, title_deals = self._challenge(heritage, genomes, number, workers)
        if crowned:
            heritage = replace(heritage, hall=_thinned([*heritage.hall, challenger.id]))

        points = [*shortlist.points, own_points.ravel()]
        staying = {one.id for one in kept} | {heritage.hall[-1]}
        standings = [
            Standing(one, int(own.sum()), len(own) * contest.most_points, one.id in staying)
            for one, own in zip([*learners, *reigning, challenger], points, strict=True)
        ]
        needed = {standing.individual.id for standing in standings} | set(heritage.hall)
        return Generation(
            number,
            tuple(sorted(standings, key=lambda standing: -standing.score)),
            genomes={id: genome for id, genome in genomes.items() if id in needed},
            champion=heritage.hall[-1],
            games=games + (sum(map(len, points)) + title_deals) * self.game.seats,
            stability=stability(np.stack([own[: own_points.size] for own in points])),
            memory=vars(heritage),
        )

    def _first_heritage(self) -> _Heritage:
        """One genome for all, since unrelated networks cannot be averaged."""
        stream, hidden = Stream(self.settings.seed, "birth"), self.settings.network.hidden
        genome = random_sparse_genome(self.game.sparse_inputs, hidden, stream)
        return _Heritage(0, genome, genome, genome, [])

    def _conceive(self, previous: Generation | None, number: int) -> list[Individual]:
        size, first = self.settings.population.size, previous.next_id if previous else 1
        ranking = previous.ranking if previous else ()
        parents = [s.individual for s in ranking if s.kept and s.individual.genes]
        learners = []
        for id in range(first, first + size):
            stream = Stream(self.settings.seed, "birth", id)
            if parents:
                parent = parents[stream.integer(len(parents))]
                learner, genes = parent.child(id, number, "learned"), dict(parent.genes)
            else:
                learner, genes = Individual.founding(id, number), dict.fromkeys(_GENES, _NEUTRAL)
            learners.append(replace(learner, genes=self._mutated(genes, stream)))
        return learners

    def _mutated(self, genes: dict[str, int], stream: Stream) -> tuple[tuple[str, int], ...]:
        reach = round(self.settings.population.mutation * _NEUTRAL)
        changed = (
            (name, gene + stream.integer(2 * reach + 1) - reach) for name, gene in genes.items()
        )
        return tuple((name, max(_LEAST, min(gene, _MOST))) for name, gene in changed)

    def _live(
        self, learners: Sequence[Individual], heritage: _Heritage, workers: Workers
    ) -> tuple[list[Array], int]:
        start = _blend(heritage.cross, heritage.cross_before, -self.settings.population.momentum)
        lives = [self._life(learner, start, heritage.generations) for learner in learners]
        work = Work(
            "life",
            range(len(lives)),
            lambda part: partial(_live_all, lives[part.start : part.stop]),
        )
        results = [result for part in workers.map(work) for result in part]
        return [genome for genome, _ in results], sum(games for _, games in results)

    def _life(self, learner: Individual, genome: Array, generations: int) -> Life:
        learning = self.settings.learning
        rate, trace, exploration = (
            min(1, getattr(learning, name) * gene / _NEUTRAL) for name, gene in learner.genes
        )
        return Life(
            self.encoding,
            genome,
            Style(exploration, trace, learning.discount or 1),
            rate / (1 + generations / learning.halving),
            learning.depth or 1,
            learning.moves,
            learning.batch,
            self.settings.opening_plies or 0,
            key_for(self.settings.seed, "life", learner.id),
        )

    def _selection_contest(self, number: int, hall: list[Array], heritage: _Heritage) -> Contest:
        selection, hall = self.settings.selection, hall or [heritage.cross]
        fixed: list[Contender] = [self.entrants[spec] for spec in selection.opponents or ()]
        drawn = Stream(self.settings.seed, "hall", number).permutation(len(hall))
        famous = [hall[index] for index in drawn[: selection.hall_of_fame]]
        return self.contest(number).against([*fixed, *famous], "selection")

    def _deals(self, contest: Contest) -> range:
        return range(contest.deals_for(self.settings.selection.games or 1))

    def _select(
        self, contest: Contest, genomes: list[Array], number: int, workers: Workers
    ) -> Shortlist:
        selection, population = self.settings.selection, self.settings.population
        by_score = selection.by == "score"
        shortlist = rank_candidates(
            contest,
            genomes,
            population.size,
            population.survivors,
            len(self._deals(contest)),
            selection.rounds if by_score else 1,
            workers,
        )
        lots = Stream(self.settings.seed, "lots", number).permutation(population.size)
        return shortlist if by_score else replace(shortlist, order=lots.tolist())

    def _cross(self, genomes: list[Array], heritage: _Heritage) -> _Heritage:
        total = np.stack(genomes).astype(np.int64).sum(axis=0)
        cross = _rounded(total, len(genomes))
        memory = self.settings.population.memory if heritage.generations else 0
        challenger = _blend(cross, heritage.challenger, memory)
        return _Heritage(heritage.generations + 1, cross, heritage.cross, challenger, heritage.hall)

    def _challenge(
        self, heritage: _Heritage, genomes: dict[int, Any], number: int, workers: Workers
    ) -> tuple[bool, int]:
        if not heritage.hall:
            return True, 0
        selection = self.settings.selection
        contest = self.contest(number).against([genomes[heritage.hall[-1]]], "title")
        deals = contest.deals_for(selection.title_games or 1)
        rounds, lead = selection.title_rounds, selection.title_lead
        return takes_title(contest, heritage.challenger, deals, rounds, lead, workers)


def _live_all(lives: Sequence[Life], evaluator: Evaluator) -> list[tuple[Array, int]]:
    return [life.live(evaluator) for life in lives]


def _blend(genome: Array, other: Array, share: float) -> Array:
    """`genome` moved toward `other` by a share of the way, or away if the share is negative."""
    wide = genome.astype(np.int64)
    return _rounded(_NEUTRAL * wide + round(share * _NEUTRAL) * (other - wide), _NEUTRAL)


def _rounded(total: Array, divisor: int) -> Array:
    """Halves go to the even number, so that no drift builds up over the generations."""
    floor = (2 * total + divisor) // (2 * divisor)
    is_half = (2 * total + divisor) % (2 * divisor) == 0
    return (floor - (is_half & (floor % 2 == 1))).clip(-32767, 32767).astype(np.int16)


def _thinned(hall: list[int]) -> list[int]:
    """A full hall drops every other one of its older half, so it always spans the whole run."""
    half = _HALL_SIZE // 2
    return hall if len(hall) <= _HALL_SIZE else hall[1:half:2] + hall[half:]
