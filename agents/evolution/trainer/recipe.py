"""The trainer: self-play fills a replay buffer, and a population of learners trains on it.

A generation is one or more rounds. In a round, the learners train on the examples of earlier
rounds, while the network that led at the start of the round before plays new games. The two need
nothing of each other, so they run side by side, and the next round's games can start early too.

Beside a generation's last round, the networks that the learners had at its start play the champion.
The best may become champion itself, and once a season it breeds.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from ludogen.agents.arena.stakes import stakes_of
from ludogen.agents.evolution.population import Generation, Individual, Standing
from ludogen.agents.evolution.recipe import Recipe
from ludogen.agents.evolution.scoring import Scoring
from ludogen.agents.evolution.trainer.jobs import Planner, SelfPlayRequest, StageTimer
from ludogen.agents.evolution.trainer.learners import Learner, genes_from, tuning_of
from ludogen.agents.evolution.trainer.scale import MOST_CORES_WITHOUT_SEARCH
from ludogen.agents.evolution.trainer.settings import (
    MEGABYTE,
    LearnSettings,
    SelfPlaySettings,
    default_most_hidden,
)
from ludogen.agents.learning.adam import genome_of, state_of
from ludogen.agents.learning.replay_buffer import ReplayBuffer, joined
from ludogen.agents.networks.sparse.architecture import SparseArchitecture
from ludogen.agents.networks.sparse.genome import (
    BLOCK,
    EXTRA_ROWS,
    silent_genome,
    with_second_layer,
)
from ludogen.agents.search.options import Tuning
from ludogen.agents.stats.ranking import stability
from ludogen.agents.workers import Workers
from ludogen.games import Array, InputError
from ludogen.games.rng import Stream

_GUESSED_POSITIONS_PER_GAME = 50
# A network that comes with no optimiser has learned already, and so counts as this many rounds
# old: its rounds start larger, and its rate lower.
_TRAINED_AGE = 100


@dataclass
class _Progress:
    """The state of training, which each round changes and each generation stores as its memory."""

    learners: list[Learner]
    """The leader comes first."""
    age: int = 0
    """The rounds for which the learners have trained."""
    season_age: int = 0
    """The generations since the last breeding."""
    positions_per_game: float = _GUESSED_POSITIONS_PER_GAME
    request: SelfPlayRequest | None = None
    """The next round's games."""
    buffer: ReplayBuffer = field(default_factory=ReplayBuffer)

    @classmethod
    def stored(cls, generation: Generation) -> Self:
        memory = dict(generation.memory)
        learners, request = map(Learner.stored, memory.pop("learners")), memory.pop("request")
        buffer = ReplayBuffer(generation.window, memory.pop("buffer"))
        return cls(
            [*learners], request=request and SelfPlayRequest(*request), buffer=buffer, **memory
        )

    def memory(self) -> dict[str, Any]:
        """The store keeps the buffer's examples apart, so only their sizes go here."""
        learners = [vars(learner) for learner in self.learners]
        return {**vars(self), "learners": learners, "buffer": self.buffer.sizes}


@dataclass(frozen=True)
class _Entrants:
    """Who is tested in a generation. In a run's first, the first candidate is also the champion."""

    candidates: list[Individual]
    """One for each learner, in their order."""
    champion: Individual
    genomes: dict[int, Array]


class SelfPlay(Recipe[SelfPlaySettings]):
    """Networks that learn by self-play, with a long budget that can fill any number of cores."""

    name = "selfplay"
    version = 2
    settings_class = SelfPlaySettings
    default_generations = 150
    predicts_results = True
    genome_keys = ("facts",)
    builds_on: ClassVar[Sequence[str]] = ("learn",)
    architecture: SparseArchitecture

    def advance(self, previous: Generation | None, workers: Workers) -> Generation:
        number, timer = previous.number + 1 if previous else 1, StageTimer(workers)
        progress = self._progress_after(previous)
        *earlier, last = range((number - 1) * self.settings.rounds, number * self.settings.rounds)
        games = sum(self._play_and_train(progress, early + 1, timer)[0] for early in earlier)

        entrants, plan = self._entrants(previous, progress, number), self._plan(progress, workers)
        agents = {
            individual.id: replace(
                plan.agent(entrants.genomes[individual.id], individual.genes), adapter=self.adapter
            )
            for individual in (*entrants.candidates, entrants.champion)
        }
        fixed = [self.entrants[spec] for spec in self.settings.selection.opponents or ()]
        scoring = self.scoring(number).against([agents[entrants.champion.id], *fixed])
        if scoring.judge is None and self.settings.play.remove_luck:
            scoring = scoring.without_luck(plan.judge(entrants.genomes[entrants.champion.id]))
        # Payoffs have no even share to beat, so the champion plays the same deals as a yardstick.
        tested = [*entrants.candidates, *[entrants.champion] * self.game.has_payoffs]
        testing = plan.testing(scoring, [agents[each.id] for each in tested], number)
        workers.foresee(testing)
        last_games, loss = self._play_and_train(progress, last + 1, timer)
        shape = len(tested), -1, scoring.rivals
        played = np.concatenate(timer.results(testing)).astype(np.int64).reshape(shape)
        points = played[: len(entrants.candidates)]

        to_beat = played[-1] if self.game.has_payoffs else scoring.most_points // 2
        champion = self._select(progress, entrants, points - to_beat, number)
        kept = {champion, *(learner.parent for learner in progress.learners)}
        reported = points[:, :, 1:] if fixed else points
        return Generation(
            number,
            self._ranking(entrants, played[:, :, 0], scoring, kept),
            entrants.genomes,
            champion,
            games + last_games + played.size * scoring.games_a_deal,
            stability(points.sum(axis=2)),
            progress.memory(),
            tuple(int(own.sum()) / (own.size * scoring.most_points) for own in reported),
            window=progress.buffer.parts,
            effort=timer.effort(loss),
        )

    def _play_and_train(
        self, progress: _Progress, number: int, timer: StageTimer
    ) -> tuple[int, float]:
        """Bring `progress` through round `number`. Return its games, and the leader's loss."""
        workers, leader, games = timer.workers, progress.learners[0], 0
        plan = self._plan(progress, workers)
        upcoming = plan.request(genome_of(leader.state), leader.genes)
        request = progress.request or upcoming

        def add_to_buffer(played: int, examples: Array) -> None:
            span = self.settings.scale(self.game).buffer_span(progress.age)
            limits = span, self.window_bytes
            progress.buffer = progress.buffer.extended(played, examples, *limits, workers)

        if not (progress.request or progress.buffer.parts):
            add_to_buffer(number - 1, joined(timer.results(plan.playing(request, number - 1))))
            games = request.games
        playing = plan.playing(request, number)
        workers.foresee(playing)
        workers.foresee(plan.playing(upcoming, number + 1))
        trained = timer.results(plan.training(progress.learners, progress.buffer, number))
        add_to_buffer(number, examples := joined(timer.results(playing)))

        progress.learners = [
            replace(learner, state=result.state, steps=result.steps)
            for learner, result in zip(progress.learners, trained, strict=True)
        ]
        progress.age, progress.request = progress.age + 1, upcoming
        views = 1 + stakes_of(self.game).needs_every_view
        progress.positions_per_game = max(1, len(examples) / views / request.games)
        return games + request.games, trained[0].loss

    def _select(self, progress: _Progress, entrants: _Entrants, leads: Array, number: int) -> int:
        """Rank the learners, breed if the season is over, and return the champion's id.

        `leads` is [learner, deal, opponent]: the points beyond an even share, or with payoffs
        beyond the champion's. The first opponent is the champion.
        """
        selection, stream = self.settings.selection, Stream(self.settings.seed, "season", number)
        learners = [
            replace(learner, parent=tested.id, origin="learned", lead=learner.lead + int(own.sum()))
            for learner, tested, own in zip(
                progress.learners, entrants.candidates, leads, strict=True
            )
        ]
        if selection.by == "score":
            order = sorted(range(len(learners)), key=lambda index: -learners[index].lead)
        else:
            order = stream.permutation(len(learners)).tolist()
        progress.learners = [learners[index] for index in order]
        progress.season_age = (progress.season_age + 1) % selection.season
        if progress.season_age == 0:
            survivors = len(learners) - (len(learners) + 1) // 3
            progress.learners = self._population(progress.learners[:survivors], stream)
        # By default an even score will do, since the network that has trained longer is likelier
        # to be the stronger.
        margins = leads[order[0], :, 0].tolist()
        error = math.sqrt(sum(margin * margin for margin in margins))
        passes = sum(margins) >= selection.title_lead * error
        return (entrants.candidates[order[0]] if passes else entrants.champion).id

    def _plan(self, progress: _Progress, workers: Workers) -> Planner:
        return Planner(
            self.settings, self.architecture, workers, progress.age, progress.positions_per_game
        )

    def _progress_after(self, previous: Generation | None) -> _Progress:
        stream, network = Stream(self.settings.seed, "birth"), self.settings.network
        if previous is None:
            facts, second = self.architecture.inputs, self.architecture.second
            founder = Learner(state_of(silent_genome(facts, network.hidden, stream, second)))
            return _Progress(self._population([founder], stream))
        if previous.memory:
            return _Progress.stored(previous)
        # The generation has networks but no optimisers, as after an upgrade.
        kept = [standing.individual for standing in previous.ranking if standing.kept]
        parents = [
            Learner(state_of(previous.genomes[each.id]), genes_from(each.genes), parent=each.id)
            for each in sorted(kept, key=lambda each: each.id != previous.champion)
        ]
        sizes = {number: part.get().nbytes for number, part in previous.window.items()}
        age = max(_TRAINED_AGE, previous.number * self.settings.rounds)
        buffer = ReplayBuffer(previous.window, sizes)
        return _Progress(self._population(parents, stream), age, buffer=buffer)

    def _population(self, parents: Sequence[Learner], stream: Stream) -> list[Learner]:
        """Start a season with as many parents as there is room for, and mutants of the first."""
        population, network = self.settings.population, self.settings.network
        learners = [parent.widened(network, stream) for parent in parents[: population.size]]
        while len(learners) < population.size:
            learners.append(learners[0].mutated(population.mutation, network, stream))
        return [replace(learner, lead=0) for learner in learners]

    def _entrants(self, previous: Generation | None, progress: _Progress, number: int) -> _Entrants:
        ranking = previous.ranking if previous else ()
        before = {standing.individual.id: standing.individual for standing in ranking}
        candidates, genomes = [], {}
        for id, learner in enumerate(progress.learners, previous.next_id if previous else 1):
            born = Individual.founding(id, number)
            if learner.parent is not None:
                born = before[learner.parent].child(id, number, learner.origin)
            candidates.append(replace(born, genes=learner.genes))
            genomes[id] = genome_of(learner.state)
        if previous is None:
            return _Entrants(candidates, candidates[0], genomes)
        genomes[previous.champion] = previous.genomes[previous.champion]
        return _Entrants(candidates, before[previous.champion], genomes)

    def _ranking(
        self, entrants: _Entrants, points: Array, scoring: Scoring, kept: set[int | None]
    ) -> tuple[Standing, ...]:
        """Rank by `points`, [learner, deal].

        With payoffs, the last row is the champion's. Otherwise it has the rest of the points.
        """
        seats, most, totals = self.game.seats, scoring.most_points, points.sum(axis=1).tolist()
        standings = [
            Standing(candidate, total, most * points.shape[1], candidate.id in kept)
            for candidate, total in zip(entrants.candidates, totals, strict=False)
        ]
        if (champion := entrants.champion) not in entrants.candidates:
            score = most * points.size * seats // 2 - sum(totals), most * points.size * (seats - 1)
            if self.game.has_payoffs:
                score = totals[-1], most * points.shape[1]
            standings.append(Standing(champion, *score, champion.id in kept))
        return tuple(sorted(standings, key=lambda standing: -standing.score))

    def inherit(self, last: Generation) -> Generation:
        """Take over the learners, but not the replay buffer. Networks may gain a second layer."""
        first, stream = last.as_first(), Stream(self.settings.seed, "fork")
        has_second = len(first.genomes[first.champion]) > self.architecture.inputs + EXTRA_ROWS
        if has_second and not self.architecture.second:
            raise InputError("its networks have a second layer, which they cannot lose.")
        if self.architecture.second and not has_second:
            genomes = {
                id: with_second_layer(genome, stream) for id, genome in first.genomes.items()
            }
            return replace(first, genomes=genomes, memory={})
        if not first.memory:
            return first
        progress = _Progress.stored(first)
        learners = self._population(progress.learners, stream)
        return replace(first, memory=_Progress(learners, progress.age).memory())

    @classmethod
    def settings_for_fork(cls, stored: Mapping[str, Any]) -> dict[str, Any]:
        """Limits that had their defaults are left out, so that they follow the new settings.

        From a run with the other budget, it leaves out the tables in which the budgets differ.
        """
        settings, network = dict(stored), dict(stored["network"])
        if network["most_hidden"] == default_most_hidden(network["hidden"]):
            network["most_hidden"] = None
        if stored["recipe"] != cls.name:
            settings |= {
                "recipe": cls.name,
                "play": {},
                "window": {},
                "learning": {},
                "selection": {},
            }
            network |= {
                "hidden": -(-network["hidden"] // BLOCK) * BLOCK,
                "second": None,
                "most_hidden": None,
            }
        elif stored["window"]["megabytes"] == cls.settings_class.default_megabytes(stored["cores"]):
            settings["window"] = {}
        return settings | {"network": network}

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
        added = self.settings.rounds * self.settings.most_round_bytes(self.game)
        return min(self.window_bytes, added)

    def idle_advice(self, cores: int) -> str | None:
        usable = min(cores, MOST_CORES_WITHOUT_SEARCH) if self.game.has_secrets else cores
        sized = min(self.settings.cores, usable)
        if cores < 4 * sized:
            return None
        idle = f"This run is sized for {sized} cores, and will leave some of these {cores} idle."
        if usable == cores:
            return f"{idle} One with --cores {cores} would use them; --from carries this on."
        return f"{idle} A game with secrets is not searched, and gains nothing past cores={usable}."


class Learn(SelfPlay):
    """Networks that learn by self-play, with a short budget of about a minute on two cores."""

    name = "learn"
    settings_class = LearnSettings
    default_generations = 20
    builds_on = ("selfplay",)
