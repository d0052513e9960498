"""The selfplay recipe: searched games label positions, and a population trains on them all.

A generation's stages need nothing of each other, and so run side by side. It trains the learners on
the examples of earlier generations, tests the networks that they had at its start, and plays with
the network that led at the start of the one before. So the next one's games can begin, too.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ludogen.agents.evolution.population import Generation, Individual, Standing
from ludogen.agents.evolution.recipe import Recipe
from ludogen.agents.evolution.recipes.selfplay.learners import Learner, tuning_of
from ludogen.agents.evolution.recipes.selfplay.planning import Order, Planner
from ludogen.agents.evolution.recipes.selfplay.scale import MOST_CORES_WITHOUT_SEARCH
from ludogen.agents.evolution.recipes.selfplay.settings import (
    MEGABYTE,
    SelfPlaySettings,
    default_megabytes,
    default_most_hidden,
)
from ludogen.agents.evolution.recipes.selfplay.stages import Stopwatch
from ludogen.agents.evolution.recipes.selfplay.window import Window
from ludogen.agents.learning.adam import genome_of, state_of
from ludogen.agents.learning.examples import joined
from ludogen.agents.networks.deep.genome import BLOCK, deepened
from ludogen.agents.search.deepening.player import Tuning
from ludogen.agents.stats.ranking import stability
from ludogen.agents.workers import Workers
from ludogen.games import Array
from ludogen.games.rng import Stream

_GUESSED_POSITIONS_A_GAME = 50
# A network that has learned already starts with larger generations, and a gentler rate.
_HEIR_AGE = 100


@dataclass(frozen=True)
class _Memory:
    learners: list[Learner]
    """The one that leads comes first."""

    age: int = 0
    season_age: int = 0
    positions_a_game: float = _GUESSED_POSITIONS_A_GAME
    order: Order | None = None
    window_sizes: Mapping[int, int] | None = None

    @classmethod
    def stored(cls, memory: Mapping[str, Any]) -> Self:
        learners, order = map(Learner.stored, memory["learners"]), memory["order"]
        return cls(**{**memory, "learners": [*learners], "order": order and Order(*order)})

    def to_store(self) -> dict[str, Any]:
        return {**vars(self), "learners": [vars(learner) for learner in self.learners]}


@dataclass(frozen=True)
class _Field:
    """Who is tested in a generation. The champion is the last, unless it is a founder."""

    everyone: list[Individual]
    genomes: dict[int, Array]
    champion: Individual


class SelfPlay(Recipe[SelfPlaySettings]):
    """Deep networks that learn from searched games, played on every core there is."""

    name = "selfplay"
    version = 1
    settings_class = SelfPlaySettings
    default_generations = 150
    gates_champions = True
    predicts_results = True
    genome_keys = ("facts",)
    builds_on = ("learn",)

    @classmethod
    def settings_after(cls, other: Mapping[str, Any]) -> dict[str, Any]:
        hidden = -(-other["network"]["hidden"] // BLOCK) * BLOCK
        return super().settings_after(other) | {"network": {"facts": "sparse", "hidden": hidden}}

    @classmethod
    def settings_for_heir(cls, stored: Mapping[str, Any]) -> dict[str, Any]:
        """Default limits follow the heir: of the window its `cores`, of width its `hidden`."""
        heir, network = dict(stored), stored["network"]
        if stored["window"]["megabytes"] == default_megabytes(stored["cores"]):
            heir["window"] = {}
        if network["most_hidden"] == default_most_hidden(network["hidden"]):
            heir["network"] = {**network, "most_hidden": None}
        return heir

    def inherit(self, last: Generation) -> Generation:
        """The window stays behind. Of a learn run, only the champion comes."""
        first, stream = last.as_first(), Stream(self.settings.seed, "heirs")
        if "learners" in first.memory:
            memory = _Memory.stored(first.memory)
            learners = self._heirs(memory.learners, stream)
            return replace(first, memory=_Memory(learners, memory.age).to_store())
        genome = deepened(first.genomes[first.champion], stream)
        heir = Learner(state_of(genome), parent=first.champion)
        (standing,) = (one for one in first.ranking if one.individual.id == first.champion)
        champion = replace(standing, individual=replace(standing.individual, genes=heir.genes))
        memory = _Memory(self._heirs([heir], stream), age=_HEIR_AGE)
        genomes = {first.champion: genome}
        return replace(first, ranking=(champion,), genomes=genomes, memory=memory.to_store())

    def tuning_of(self, individual: Individual) -> Tuning:
        return tuning_of(individual.genes, self.settings.play)

    @property
    def population_bytes(self) -> int:
        widest = self.architecture.random_genome(self.settings.network.most_hidden or 0, Stream())
        return self.settings.population.size * (widest.nbytes + state_of(widest).nbytes)

    @property
    def window_bytes(self) -> int:
        return (self.settings.window.megabytes or 1) * MEGABYTE

    @property
    def window_part_bytes(self) -> int:
        return min(self.window_bytes, self.settings.most_generation_bytes(self.game))

    def idle_advice(self, cores: int) -> str | None:
        usable = min(cores, MOST_CORES_WITHOUT_SEARCH) if self.game.has_secrets else cores
        sized = min(self.settings.cores, usable)
        if cores < 4 * sized:
            return None
        idle = f"This run is sized for {sized} cores, and will leave some of these {cores} idle."
        if usable == cores:
            return f"{idle} One with --set cores={cores} would use them; --from carries this on."
        return f"{idle} A game with secrets is not searched, and gains nothing past cores={usable}."

    def advance(self, previous: Generation | None, workers: Workers) -> Generation:
        number = previous.number + 1 if previous else 1
        memory = _Memory.stored(previous.memory) if previous else self._founders()
        plan = Planner(
            self.settings, self.architecture, workers, memory.age, memory.positions_a_game
        )
        field = self._field(previous, memory.learners, number)
        next_order = plan.order(field.genomes[field.everyone[0].id], field.everyone[0].genes)
        order, games, watch = memory.order or next_order, 0, Stopwatch(workers)
        window = Window(previous.window if previous else {}, memory.window_sizes or {})
        if memory.order is None:
            examples = joined(watch.results(plan.playing(order, number - 1)))
            window, games = self._extended(window, number - 1, examples, 0, workers), order.games

        thinkers = {one: plan.thinker(field.genomes[one.id], one.genes) for one in field.everyone}
        judge = plan.judge(field.genomes[field.champion.id])
        scoring = self.scoring(number).against([thinkers[field.champion]]).without_luck(judge)
        testing = plan.testing(scoring, [*thinkers.values()][: len(memory.learners)], number)
        playing = plan.playing(order, number)
        for work in (testing, playing, plan.playing(next_order, number + 1)):
            workers.foresee(work)
        trained = watch.results(plan.training(memory.learners, window.parts, number))
        points = np.concatenate(watch.results(testing)).reshape(len(trained), -1)
        examples = joined(watch.results(playing))

        leads = points.astype(np.int64) - scoring.most_points // 2
        learners = [
            Learner(state, one.genes, steps, one.id, leads=np.concatenate([before.leads, lead]))
            for before, one, (state, steps, _), lead in zip(
                memory.learners, field.everyone, trained, leads, strict=False
            )
        ]
        learners, champion, is_new_season = self._select(
            learners, len(leads[0]), field, memory, number
        )
        window = self._extended(window, number, examples, memory.age, workers)
        after = _Memory(
            learners,
            memory.age + 1,
            0 if is_new_season else memory.season_age + 1,
            max(1, len(examples) / order.games),
            next_order,
            window.sizes,
        )
        kept = {champion, *(learner.parent for learner in learners)}
        ranking = self._ranking(field.everyone, points, scoring.most_points, kept)
        return Generation(
            number,
            ranking,
            field.genomes,
            champion,
            games + order.games + points.size * self.game.seats,
            stability(points),
            after.to_store(),
            comparable_scores=tuple(one.score for one in ranking if one.individual.born == number),
            window=window.parts,
            effort=watch.effort(trained[0].loss),
        )

    def _founders(self) -> _Memory:
        stream = Stream(self.settings.seed, "birth")
        genome = self.architecture.random_genome(self.settings.network.hidden, stream)
        return _Memory(self._population([Learner(state_of(genome))], stream))

    def _heirs(self, parents: Sequence[Learner], stream: Stream) -> list[Learner]:
        hidden = self.settings.network.hidden
        return self._population([one.widened(hidden, stream) for one in parents], stream)

    def _population(self, parents: Sequence[Learner], stream: Stream) -> list[Learner]:
        """As many of the parents as there is room for, and then mutants of the first."""
        population, widest = self.settings.population, self.settings.network.most_hidden or BLOCK
        learners = list(parents[: population.size])
        while len(learners) < population.size:
            learners.append(parents[0].mutated(population.mutation, widest, stream))
        return [replace(one, leads=one.leads[:0]) for one in learners]

    def _field(self, previous: Generation | None, learners: list[Learner], number: int) -> _Field:
        before = {s.individual.id: s.individual for s in (previous.ranking if previous else ())}
        everyone, genomes = [], {}
        for id, learner in enumerate(learners, previous.next_id if previous else 1):
            born = Individual.founding(id, number)
            if learner.parent is not None:
                born = before[learner.parent].child(id, number, learner.origin)
            everyone.append(replace(born, genes=learner.genes))
            genomes[id] = genome_of(learner.state)
        if previous is None:
            return _Field(everyone, genomes, everyone[0])
        champion = before[previous.champion]
        genomes[champion.id] = previous.genomes[champion.id]
        return _Field([*everyone, champion], genomes, champion)

    def _select(
        self, learners: list[Learner], deals: int, field: _Field, memory: _Memory, number: int
    ) -> tuple[list[Learner], int, bool]:
        """The next learners, the champion, and whether a new season begins."""
        selection, stream = self.settings.selection, Stream(self.settings.seed, "season", number)
        if selection.by == "score":
            ranked = sorted(learners, key=lambda learner: -learner.leads.sum())
        else:
            ranked = [learners[index] for index in stream.permutation(len(learners))]
        # An even score will do: the one that has trained longer is likelier to be the stronger.
        is_match = ranked[0].leads[-deals:].sum() >= 0
        champion = (ranked[0].parent if is_match else None) or field.champion.id
        if memory.season_age + 1 < selection.season:
            return ranked, champion, False
        survivors = ranked[: len(ranked) - (len(ranked) + 1) // 3]
        return self._population(survivors, stream), champion, True

    def _extended(
        self, window: Window, number: int, examples: Array, age: int, workers: Workers
    ) -> Window:
        span = self.settings.scale(self.game).window_span(age)
        return window.extended(number, examples, span, self.window_bytes, workers)

    def _ranking(
        self, everyone: list[Individual], points: Array, most: int, kept: set[int | None]
    ) -> tuple[Standing, ...]:
        """The champion's points are those of the seats that it held in the learners' games."""
        seats, totals = self.game.seats, points.sum(axis=1).tolist()
        scores = [(total, most * points.shape[1]) for total in totals]
        scores.append(
            (most * points.size * seats // 2 - sum(totals), most * points.size * (seats - 1))
        )
        standings = (
            Standing(one, *score, one.id in kept)
            for one, score in zip(everyone, scores, strict=False)
        )
        return tuple(sorted(standings, key=lambda standing: -standing.score))
