"""The learn recipe: a genetic algorithm whose individuals learn, and pass on what they learned.

The learners of a generation start from one genome, since unrelated networks cannot be averaged,
and each has learning genes mutated from a parent's. Each trains by self-play. All are scored
on the same deals, and the best are crossed by averaging, which pools what they learned. The
running mean of the crosses then challenges the champion.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ludogen.agents.arena.play import Context
from ludogen.agents.evolution.genes import express, mutate_genes, neutral_genes
from ludogen.agents.evolution.population import Generation, Individual, Standing
from ludogen.agents.evolution.recipe import Recipe
from ludogen.agents.evolution.recipes.learn.averaging import HALL_SIZE, Averages
from ludogen.agents.evolution.recipes.learn.settings import LearnSettings
from ludogen.agents.evolution.scoring import Contender, Scoring
from ludogen.agents.evolution.selection import Shortlist, passes_gating, rank_candidates
from ludogen.agents.learning.self_play import Style
from ludogen.agents.learning.training import Trained, Training
from ludogen.agents.networks.sparse.genome import random_sparse_genome
from ludogen.agents.stats.ranking import stability
from ludogen.agents.workers import Job, Work, Workers
from ludogen.games.core.jit import Array
from ludogen.games.rng import Stream, key_for

_FEWEST_DEALS = 8
_GENES = dict.fromkeys(("rate", "trace", "exploration"), (667, 1500))


@dataclass
class _Underway:
    """The generation that is being played."""

    number: int
    averages: Averages
    genomes: dict[int, Array]
    workers: Workers
    games: int = 0
    moves_per_deal: int = 1

    def deals_in(self, moves: int) -> int:
        """Budgets are in moves, since one game is fifty times as long as another."""
        return max(_FEWEST_DEALS, moves // self.moves_per_deal)


class Learn(Recipe[LearnSettings]):
    """Sparse networks that learn by self-play, while selection crosses what they learned."""

    name = "learn"
    version = 1
    settings_class = LearnSettings
    default_generations = 20
    gates_champions = True
    predicts_results = True

    @classmethod
    def hall_of_fame(cls, generation: Generation) -> list[int]:
        return generation.memory["hall"]

    def inherit(self, last: Generation) -> Generation:
        return last.as_first(self.settings.population.size)

    @property
    def population_bytes(self) -> int:
        genome = self.architecture.random_genome(self.settings.network.hidden, Stream())
        return (self.settings.population.size + HALL_SIZE) * genome.nbytes

    def scoring(self, number: int) -> Scoring:
        return replace(super().scoring(number), depth=self.settings.learning.depth)

    def advance(self, previous: Generation | None, workers: Workers) -> Generation:
        underway = self._begin(previous, workers)
        learners = self._new_learners(previous, underway.number)
        self._train(learners, underway)

        last = [standing.individual for standing in previous.ranking] if previous else []
        reigning = [one for one in last if one.id in underway.averages.hall[-1:]]
        scoring = self._selection_scoring(underway)
        shortlist = self._select(scoring, learners + reigning, underway)
        kept = [learners[index] for index in shortlist.order[: self.settings.population.survivors]]

        challenger = kept[0].child(learners[-1].id + 1, underway.number, "crossed", *kept[1:])
        self._cross(kept, challenger, underway)
        deals = range(underway.deals_in(self.settings.selection.moves))
        own_points = scoring.play([underway.genomes[challenger.id]], deals, workers)[0].T.ravel()
        self._challenge(challenger, underway)

        everyone = [*learners, *reigning, challenger]
        return self._conclude(underway, everyone, [*shortlist.points, own_points], kept)

    def _begin(self, previous: Generation | None, workers: Workers) -> _Underway:
        if previous is None:
            stream, hidden = Stream(self.settings.seed, "birth"), self.settings.network.hidden
            genome = random_sparse_genome(self.game.sparse_inputs, hidden, stream)
            return _Underway(1, Averages.first(genome), {}, workers)
        averages = Averages(**previous.memory)
        past = {id: previous.genomes[id] for id in averages.hall}
        return _Underway(previous.number + 1, averages, past, workers)

    def _new_learners(self, previous: Generation | None, number: int) -> list[Individual]:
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
                learner, genes = Individual.founding(id, number), neutral_genes(_GENES)
            mutated = mutate_genes(genes, _GENES, population.mutation, stream)
            learners.append(replace(learner, genes=mutated))
        return learners

    def _train(self, learners: Sequence[Individual], underway: _Underway) -> None:
        start = underway.averages.newborn(self.settings.population.momentum)
        trainings = [
            self._training(learner, start, underway.averages.generations) for learner in learners
        ]

        def some_trainings(part: range) -> Job[list[Trained]]:
            return partial(_train_all, trainings[part.start : part.stop])

        parts = underway.workers.map(Work("learner", range(len(trainings)), some_trainings))
        ended = [trained for part in parts for trained in part]
        for learner, trained in zip(learners, ended, strict=True):
            underway.genomes[learner.id] = trained.genome
        underway.games = sum(trained.games for trained in ended)
        moves = sum(trained.moves for trained in ended)
        underway.moves_per_deal = max(1, self.game.seats * moves // underway.games)

    def _training(self, learner: Individual, genome: Array, generations: int) -> Training:
        learning, gene = self.settings.learning, partial(express, learner.genes)
        exploration = gene("exploration", learning.exploration)
        return Training(
            self.architecture,
            genome,
            Style(exploration, gene("trace", learning.trace), learning.discount or 1),
            # The schedule knows nothing of the run's length, so that any run can be extended.
            rate=gene("rate", learning.rate) / (1 + generations / learning.halving),
            depth=learning.depth,
            moves=learning.moves,
            batch=learning.batch or 1,
            opening_plies=self.settings.opening_plies or 0,
            key=key_for(self.settings.seed, "life", learner.id),
        )

    def _selection_scoring(self, underway: _Underway) -> Scoring:
        selection = self.settings.selection
        fixed: list[Contender] = [self.entrants[spec] for spec in selection.opponents or ()]
        hall = [underway.genomes[id] for id in underway.averages.hall] or [underway.averages.cross]
        drawn = Stream(self.settings.seed, "hall", underway.number).permutation(len(hall))
        past = [hall[index] for index in drawn[: selection.hall_of_fame]]
        return self.scoring(underway.number).against([*fixed, *past], "selection")

    def _select(self, scoring: Scoring, scored: list[Individual], underway: _Underway) -> Shortlist:
        selection, population = self.settings.selection, self.settings.population
        shortlist = rank_candidates(
            scoring,
            [underway.genomes[one.id] for one in scored],
            contenders=population.size,
            keep=population.survivors,
            deals=underway.deals_in(selection.moves),
            rounds=selection.rounds if selection.by == "score" else 1,
            workers=underway.workers,
        )
        if selection.by == "score":
            return shortlist
        lots = Stream(self.settings.seed, "lots", underway.number).permutation(population.size)
        return replace(shortlist, order=lots.tolist())

    def _cross(self, kept: list[Individual], challenger: Individual, underway: _Underway) -> None:
        genomes = [underway.genomes[one.id] for one in kept]
        smoothing = self.settings.population.smoothing
        underway.averages = underway.averages.after_crossing(genomes, smoothing)
        underway.genomes[challenger.id] = underway.averages.challenger

    def _challenge(self, challenger: Individual, underway: _Underway) -> None:
        selection, hall, is_promoted = self.settings.selection, underway.averages.hall, True
        if hall:
            is_promoted, deals = passes_gating(
                self.scoring(underway.number).against([underway.genomes[hall[-1]]], "title"),
                underway.genomes[challenger.id],
                underway.deals_in(selection.title_moves),
                selection.title_rounds,
                selection.title_lead,
                underway.workers,
            )
            underway.games += deals * self.game.seats
        if is_promoted:
            underway.averages = underway.averages.with_champion(challenger.id)

    def _conclude(
        self,
        underway: _Underway,
        everyone: list[Individual],
        points: list[Array],
        kept: list[Individual],
    ) -> Generation:
        hall, most = underway.averages.hall, self.scoring(underway.number).most_points
        standings = [
            Standing(one, int(own.sum()), len(own) * most, one in kept or one.id == hall[-1])
            for one, own in zip(everyone, points, strict=True)
        ]
        shared = np.stack([own[: min(map(len, points))] for own in points])
        deals = underway.deals_in(self.settings.selection.moves)
        by_opponent = shared.reshape(len(points), deals, -1)
        fixed = by_opponent[:, :, : len(self.settings.selection.opponents or ())]
        return Generation(
            underway.number,
            tuple(sorted(standings, key=lambda standing: -standing.score)),
            genomes={id: underway.genomes[id] for id in [*hall, *(one.id for one in everyone)]},
            champion=hall[-1],
            games=underway.games + sum(map(len, points)) * self.game.seats,
            stability=stability(shared),
            memory=vars(underway.averages),
            comparable_scores=tuple(
                int(own.sum()) / (own.size * most) for own in fixed if own.size
            ),
        )


def _train_all(trainings: Sequence[Training], context: Context) -> list[Trained]:
    return [training.run(context) for training in trainings]
