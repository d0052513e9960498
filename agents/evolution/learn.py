"""The learn recipe: a genetic algorithm whose individuals learn, and pass on what they learned.

The learners of a generation start from one genome, since unrelated networks cannot be averaged,
and each has learning genes mutated from a parent's. Each lives a life of self-play. All are scored
on the same deals, and the best are crossed by averaging, which pools what they learned. The
running mean of the crosses then challenges the champion.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import ClassVar

import numpy as np

from ludogen.agents.evolution.contest import Contender, Contest
from ludogen.agents.evolution.heritage import Heritage
from ludogen.agents.evolution.learn_settings import LearnSettings
from ludogen.agents.evolution.learning_genes import NEUTRAL_GENES, express, mutate_genes
from ludogen.agents.evolution.population import Generation, Individual, Standing
from ludogen.agents.evolution.recipe import Recipe
from ludogen.agents.evolution.selection import Shortlist, rank_candidates, takes_title
from ludogen.agents.learning.life import Life, Lived
from ludogen.agents.learning.self_play import Style
from ludogen.agents.networks.encoding import SparseEncoding
from ludogen.agents.networks.evaluator import Evaluator
from ludogen.agents.networks.sparse import random_sparse_genome
from ludogen.agents.stats.ranking import stability
from ludogen.agents.workers import Job, Work, Workers
from ludogen.games.jit import Array
from ludogen.games.rng import Stream, key_for

_FEWEST_DEALS = 8


@dataclass
class _Season:
    """The generation that is being played."""

    number: int
    heritage: Heritage
    genomes: dict[int, Array]
    workers: Workers
    games: int = 0
    moves_per_deal: int = 1

    def deals_in(self, moves: int) -> int:
        """Budgets are in moves, since one game is fifty times as long as another."""
        return max(_FEWEST_DEALS, moves // self.moves_per_deal)


class Learn(Recipe[LearnSettings]):
    """Sparse networks that learn by self-play, while selection crosses what they learned."""

    name: ClassVar[str] = "learn"
    version: ClassVar[int] = 1
    settings_class = LearnSettings
    default_generations: ClassVar[int] = 20

    @cached_property
    def encoding(self) -> SparseEncoding:
        return SparseEncoding(self.game)

    @property
    def depth(self) -> int:
        return self.settings.network.depth or 1

    def contest(self, number: int) -> Contest:
        return replace(super().contest(number), depth=self.settings.learning.depth)

    def advance(self, previous: Generation | None, workers: Workers) -> Generation:
        season = self._open_season(previous, workers)
        learners = self._conceive(previous, season.number)
        self._live(learners, season)

        last = [standing.individual for standing in previous.ranking] if previous else []
        reigning = [one for one in last if one.id in season.heritage.hall[-1:]]
        contest = self._selection_contest(season)
        shortlist = self._select(contest, learners + reigning, season)
        kept = [learners[index] for index in shortlist.order[: self.settings.population.survivors]]

        challenger = kept[0].child(learners[-1].id + 1, season.number, "crossed", *kept[1:])
        self._cross(kept, challenger, season)
        deals = range(season.deals_in(self.settings.selection.moves))
        own_points = contest.play([season.genomes[challenger.id]], deals, workers)[0].T.ravel()
        self._challenge(challenger, season)

        everyone = [*learners, *reigning, challenger]
        return self._close_season(season, everyone, [*shortlist.points, own_points], kept)

    def _open_season(self, previous: Generation | None, workers: Workers) -> _Season:
        if previous is None:
            stream, hidden = Stream(self.settings.seed, "birth"), self.settings.network.hidden
            genome = random_sparse_genome(self.game.sparse_inputs, hidden, stream)
            return _Season(1, Heritage.first(genome), {}, workers)
        heritage = Heritage(**previous.memory)
        famous = {id: previous.genomes[id] for id in heritage.hall}
        return _Season(previous.number + 1, heritage, famous, workers)

    def _conceive(self, previous: Generation | None, number: int) -> list[Individual]:
        population, first = self.settings.population, previous.next_id if previous else 1
        ranking = previous.ranking if previous else ()
        parents = [s.individual for s in ranking if s.kept and s.individual.genes]
        learners = []
        for id in range(first, first + population.size):
            stream = Stream(self.settings.seed, "birth", id)
            if parents:
                parent = parents[stream.integer(len(parents))]
                learner, genes = parent.child(id, number, "learned"), parent.genes
            else:
                learner, genes = Individual.founding(id, number), NEUTRAL_GENES
            learners.append(
                replace(learner, genes=mutate_genes(genes, population.mutation, stream))
            )
        return learners

    def _live(self, learners: Sequence[Individual], season: _Season) -> None:
        start = season.heritage.newborn(self.settings.population.momentum)
        lives = [self._life(learner, start, season.heritage.generations) for learner in learners]

        def some_lives(part: range) -> Job[list[Lived]]:
            return partial(_live_all, lives[part.start : part.stop])

        parts = season.workers.map(Work("life", range(len(lives)), some_lives))
        ended = [lived for part in parts for lived in part]
        season.genomes |= {one.id: lived.genome for one, lived in zip(learners, ended, strict=True)}
        season.games = sum(lived.games for lived in ended)
        moves = sum(lived.moves for lived in ended)
        season.moves_per_deal = max(1, self.game.seats * moves // season.games)

    def _life(self, learner: Individual, genome: Array, generations: int) -> Life:
        learning, gene = self.settings.learning, partial(express, learner.genes)
        exploration, trace = (
            gene("exploration", learning.exploration),
            gene("trace", learning.trace),
        )
        return Life(
            self.encoding,
            genome,
            Style(exploration, trace, learning.discount or 1),
            # The schedule knows nothing of the run's length, so that any run can be extended.
            rate=gene("rate", learning.rate) / (1 + generations / learning.halving),
            depth=learning.depth,
            moves=learning.moves,
            batch=learning.batch or 1,
            opening_plies=self.settings.opening_plies or 0,
            key=key_for(self.settings.seed, "life", learner.id),
        )

    def _selection_contest(self, season: _Season) -> Contest:
        selection = self.settings.selection
        fixed: list[Contender] = [self.entrants[spec] for spec in selection.opponents or ()]
        hall = [season.genomes[id] for id in season.heritage.hall] or [season.heritage.cross]
        drawn = Stream(self.settings.seed, "hall", season.number).permutation(len(hall))
        famous = [hall[index] for index in drawn[: selection.hall_of_fame]]
        return self.contest(season.number).against([*fixed, *famous], "selection")

    def _select(self, contest: Contest, scored: list[Individual], season: _Season) -> Shortlist:
        selection, population = self.settings.selection, self.settings.population
        shortlist = rank_candidates(
            contest,
            [season.genomes[one.id] for one in scored],
            contenders=population.size,
            keep=population.survivors,
            deals=season.deals_in(selection.moves),
            rounds=selection.rounds if selection.by == "score" else 1,
            workers=season.workers,
        )
        if selection.by == "score":
            return shortlist
        lots = Stream(self.settings.seed, "lots", season.number).permutation(population.size)
        return replace(shortlist, order=lots.tolist())

    def _cross(self, kept: list[Individual], challenger: Individual, season: _Season) -> None:
        genomes, smoothing = (
            [season.genomes[one.id] for one in kept],
            self.settings.population.smoothing,
        )
        season.heritage = season.heritage.after_crossing(genomes, smoothing)
        season.genomes[challenger.id] = season.heritage.challenger

    def _challenge(self, challenger: Individual, season: _Season) -> None:
        selection, hall, is_crowned = self.settings.selection, season.heritage.hall, True
        if hall:
            is_crowned, deals = takes_title(
                self.contest(season.number).against([season.genomes[hall[-1]]], "title"),
                season.genomes[challenger.id],
                season.deals_in(selection.title_moves),
                selection.title_rounds,
                selection.title_lead,
                season.workers,
            )
            season.games += deals * self.game.seats
        if is_crowned:
            season.heritage = season.heritage.after_crowning(challenger.id)

    def _close_season(
        self,
        season: _Season,
        everyone: list[Individual],
        points: list[Array],
        kept: list[Individual],
    ) -> Generation:
        hall, most = season.heritage.hall, self.contest(season.number).most_points
        standings = [
            Standing(one, int(own.sum()), len(own) * most, one in kept or one.id == hall[-1])
            for one, own in zip(everyone, points, strict=True)
        ]
        shared = np.stack([own[: min(map(len, points))] for own in points])
        by_opponent = shared.reshape(
            len(points), season.deals_in(self.settings.selection.moves), -1
        )
        fixed = by_opponent[:, :, : len(self.settings.selection.opponents or ())]
        return Generation(
            season.number,
            tuple(sorted(standings, key=lambda standing: -standing.score)),
            genomes={id: season.genomes[id] for id in [*hall, *(one.id for one in everyone)]},
            champion=hall[-1],
            games=season.games + sum(map(len, points)) * self.game.seats,
            stability=stability(shared),
            memory=vars(season.heritage),
            comparable_scores=tuple(
                int(own.sum()) / (own.size * most) for own in fixed if own.size
            ),
        )


def _live_all(lives: Sequence[Life], evaluator: Evaluator) -> list[Lived]:
    return [life.live(evaluator) for life in lives]
