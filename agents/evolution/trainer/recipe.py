"""The trainer: a population of learners that train on games of self-play.

A generation is one or more rounds. In a round, a learner trains on the examples of earlier rounds,
while the network that it had a round before plays new games. The two need nothing of each other, so
they run side by side, and the next round's games can start early too.

`examiner.py` tests the networks as they were before a generation's last round, so that the test can
run beside that round. The best may become champion. At the end of a season, `seasons.py` drops some
learners and breeds others.
"""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

from ludogen.agents.arena.stakes import stakes_of
from ludogen.agents.evolution.population import Generation, Individual
from ludogen.agents.evolution.recipe import Recipe, is_tactical
from ludogen.agents.evolution.trainer.costs import survey_of
from ludogen.agents.evolution.trainer.design import Design, GenePool, tuning_of
from ludogen.agents.evolution.trainer.examiner import Entrants, Examiner, Network, Results
from ludogen.agents.evolution.trainer.jobs import Planner, StageTimer
from ludogen.agents.evolution.trainer.learners import Learner, SelfPlayRequest
from ludogen.agents.evolution.trainer.scale import MOST_CORES_WITHOUT_SEARCH
from ludogen.agents.evolution.trainer.seasons import Breeder, Population, without_buffers
from ludogen.agents.evolution.trainer.settings import (
    MEGABYTE,
    LearnSettings,
    PopulationSettings,
    SelfPlaySettings,
    position_bytes,
)
from ludogen.agents.learning.adam import genome_of, state_of
from ludogen.agents.learning.replay_buffer import ReplayBuffer, joined
from ludogen.agents.networks.sparse.architecture import SparseArchitecture
from ludogen.agents.networks.sparse.genome import BLOCK, EXTRA_ROWS, with_second_layer
from ludogen.agents.search.options import Tuning
from ludogen.agents.stats.ranking import stability
from ludogen.agents.workers import LocalWorkers, Workers
from ludogen.games import Array, InputError
from ludogen.games.rng import Stream

# A network that comes with no optimiser has learned already, and so counts as this many rounds
# old: its rounds start larger, and its rate lower.
_TRAINED_AGE = 100
# The bytes of a weight in a genome, in the next round's request, and in the optimiser's state.
_BYTES_PER_WEIGHT = 2 + 2 + 12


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
        population = self._population_after(previous)
        length = self._breeder.season_length(population)
        ends_season = population.season_age + 1 >= length
        *earlier, last = range((number - 1) * self.settings.rounds, number * self.settings.rounds)
        games = sum(self._play_and_train(population, early + 1, timer)[0] for early in earlier)

        entrants = self._entrants(previous, population, number)
        examiner = Examiner(self, number, timer)
        plan = self._plan(population, workers)
        test = examiner.test(plan, population, entrants, length if ends_season else 0)
        for stage in test.stages:
            workers.foresee(stage)
        # A learner that may be dropped does not start the next round's games.
        goes_on = not ends_season or self.settings.population.size == 1
        last_games, loss = self._play_and_train(population, last + 1, timer, goes_on)
        results = examiner.results(test)

        champion = self._select(population, entrants, results, number)
        population.season_age += 1
        if ends_season:
            self._breeder.end_season(population, number, examiner.pace(population))
        plan, network = self._plan(population, workers), entrants.networks[champion.id]
        rating, rating_games = examiner.rate(plan, population, champion.id, network)
        kept = {champion.id, *(learner.parents[0] for learner in population.learners)}
        standings = examiner.standings(entrants, results, test.scoring, kept)
        most_points = test.deals * test.scoring.most_points
        scores = [standing.score for standing in standings[: len(entrants.candidates)]]
        # Scores against fixed players can be compared between generations, so they come first.
        fixed = [int(own.sum()) / (own.shape[1] * most_points) for own in results.fixed]
        return Generation(
            number,
            tuple(sorted(standings, key=lambda standing: -standing.score)),
            {id: network.genome for id, network in entrants.networks.items()},
            champion.id,
            games + last_games + results.games + rating_games,
            stability(results.candidates),
            population.memory(),
            tuple(fixed or scores),
            {key: part for each in population.learners for key, part in each.buffer.parts.items()},
            timer.effort(loss),
            rating,
            population.records(),
        )

    def _play_and_train(
        self, population: Population, number: int, timer: StageTimer, goes_on: bool = True
    ) -> tuple[int, float]:
        """Bring the population through round `number`. Return its games, and the leader's loss.

        If it `goes_on` with the same learners, the next round's games start too.
        """
        plan, games = self._plan(population, timer.workers), 0
        learners, hosts = population.learners, population.hosts
        if not any(learner.buffer.parts or learner.request for learner in learners):
            # New learners have no examples to train on, so they first play an extra round.
            first = [plan.request(host, population.guests_of(host)) for host in hosts]
            playing = plan.playing(hosts, first, number - 1)
            games += self._add_games(population, first, timer.results(playing), plan)
            learners, hosts = population.learners, population.hosts
        upcoming = {host.number: plan.request(host, population.guests_of(host)) for host in hosts}
        requests = [host.request or upcoming[host.number] for host in hosts]
        playing = plan.playing(hosts, requests, number)
        timer.workers.foresee(playing)
        if goes_on:
            timer.workers.foresee(plan.playing(hosts, [*upcoming.values()], number + 1))
        trained = timer.results(plan.training(learners, number))
        games += self._add_games(population, requests, timer.results(playing), plan)
        population.learners = [
            replace(
                learner,
                state=result.state,
                steps=result.steps,
                request=upcoming.get(learner.number) if goes_on else None,
            )
            for learner, result in zip(population.learners, trained, strict=True)
        ]
        population.age += 1
        return games, trained[0].loss

    def _add_games(
        self,
        population: Population,
        requests: Sequence[SelfPlayRequest],
        played: Sequence[Array],
        plan: Planner,
    ) -> int:
        """Add the examples of the hosts' jobs to each learner's buffer. Return the games played.

        Of games that are shared, each learner gets as many positions as it could afford alone.
        """
        results, fed = iter(played), {}
        views, has_luck = 1 + stakes_of(self.game).needs_every_view, not is_tactical(self.game)
        # A lone leader leaves room for one challenger's buffer. More challengers shrink its own.
        shares = max(len(population.learners), min(2, self.settings.population.size or 1))
        for host, request in zip(population.hosts, requests, strict=True):
            examples = joined([*itertools.islice(results, request.jobs)])
            length = max(1, len(examples) / views / request.games)
            sharers = [host, *population.guests_of(host)]
            most = max(map(plan.positions, sharers))
            for learner in sharers:
                own = examples[: -(-len(examples) * plan.positions(learner) // most)]
                span = plan.scale(learner.design).buffer_span(plan.age, has_luck)
                population.last_part += 1
                buffer = learner.buffer.extended(
                    population.last_part, own, span, self.window_bytes // shares, plan.workers
                )
                fed[learner.number] = replace(learner, buffer=buffer, positions_per_game=length)
        population.learners = [fed[learner.number] for learner in population.learners]
        return sum(request.games for request in requests)

    def _entrants(
        self, previous: Generation | None, population: Population, number: int
    ) -> Entrants:
        ranking = previous.ranking if previous else ()
        before = {standing.individual.id: standing.individual for standing in ranking}
        candidates, networks = [], {}
        for id, learner in enumerate(population.learners, previous.next_id if previous else 1):
            born = Individual.founding(id, number)
            if learner.parents:
                parent, *mates = (before[parent] for parent in learner.parents)
                born = parent.child(id, number, learner.origin, *mates)
            candidates.append(replace(born, genes=learner.design.genes))
            networks[id] = self._network(candidates[-1], genome_of(learner.state))
        if previous is None:
            return Entrants(candidates, candidates[0], networks)
        champion = before[previous.champion]
        networks[champion.id] = self._network(champion, previous.genomes[champion.id])
        return Entrants(candidates, champion, networks)

    def _select(
        self, population: Population, entrants: Entrants, results: Results, number: int
    ) -> Individual:
        """Rank the learners, and return the champion."""
        points, fixed, champion, _ = results
        totals = points + (fixed.sum(axis=2) if len(fixed) else 0)
        population.learners = [
            replace(
                learner,
                parents=(candidate.id,),
                origin="learned",
                lead=learner.lead + sum(leads),
                variance=learner.variance + sum(lead * lead for lead in leads),
            )
            for learner, candidate, leads in zip(
                population.learners, entrants.candidates, (totals - totals[0]).tolist(), strict=True
            )
        ]
        population.learners = self._breeder.ranked(population, number)
        best = [each.id for each in entrants.candidates].index(population.learners[0].parents[0])
        # By default an even score will do, since the network that has trained longer is likelier
        # to be the stronger.
        margins = (points[best, : len(champion)] - champion).tolist()
        error = math.sqrt(sum(margin * margin for margin in margins))
        passes = sum(margins) >= self.settings.selection.title_lead * error
        return entrants.candidates[best] if passes else entrants.champion

    def _network(self, individual: Individual, genome: Array) -> Network:
        design = replace(self._breeder.pool.first, patterns=()).with_genes(individual.genes)
        return Network(genome, replace(design, hidden=genome.shape[1]))

    def _plan(self, population: Population, workers: Workers) -> Planner:
        first, size = self._breeder.pool.first, len(population.hosts)
        return Planner(self.settings, self.architecture, first, workers, population.age, size)

    @cached_property
    def _breeder(self) -> Breeder:
        return Breeder(self.settings, self.architecture, GenePool(self.settings, self.architecture))

    def _population_after(self, previous: Generation | None) -> Population:
        if previous is None:
            return self._breeder.founded()
        if previous.memory:
            return Population.stored(previous)
        # The generation has networks but no optimisers, as after an upgrade.
        sizes = {number: part.get().nbytes for number, part in previous.window.items()}
        buffer, plies = ReplayBuffer(previous.window, sizes), survey_of(self.game).plies
        kept = [standing.individual for standing in previous.ranking if standing.kept]
        learners = []
        for individual in sorted(kept, key=lambda each: each.id != previous.champion):
            genome, design = self._network(individual, previous.genomes[individual.id])
            learner = Learner(0, design, state_of(genome), plies, buffer=buffer)
            learners.append(replace(learner, parents=(individual.id,)))
        age = max(_TRAINED_AGE, previous.number * self.settings.rounds)
        population = self._breeder.adopted(learners, age, 1, previous.number + 1)
        return replace(population, last_part=max(sizes, default=0))

    def inherit(self, last: Generation) -> Generation:
        """Take over the learners, but not their buffers. Networks may gain a second layer."""
        first, stream = last.as_first(), Stream(self.settings.seed, "fork")
        own = first.architecture_of(first.champion, self.architecture)
        assert isinstance(own, SparseArchitecture)
        has_second = len(first.genomes[first.champion]) > own.inputs + EXTRA_ROWS
        if has_second and not self.architecture.second:
            raise InputError("its networks have a second layer, which they cannot lose.")
        if self.architecture.second and not has_second:
            genomes = {
                id: with_second_layer(genome, stream) for id, genome in first.genomes.items()
            }
            return replace(first, genomes=genomes, memory={})
        if not first.memory:
            return first
        old, size = Population.stored(first), self.settings.population.size or 1
        # The race goes on from where it stood, unless the user asks for a population of their own.
        if size == PopulationSettings().defaults(self.settings.cores)["size"]:
            size = old.size
        population = self._breeder.adopted(without_buffers(old.learners), old.age, size, 1)
        return replace(first, memory=population.memory())

    @classmethod
    def settings_for_fork(cls, stored: Mapping[str, Any]) -> dict[str, Any]:
        """Return a parent's settings, less the defaults that should follow the new run's cores.

        From a run with the other budget, it leaves out the tables in which the budgets differ.
        """
        settings, network = dict(stored), dict(stored["network"])
        if network["hidden"] and network["most_hidden"] == max(network["hidden"], 2 * BLOCK):
            network["most_hidden"] = None
        usual = PopulationSettings().defaults(stored["cores"])
        settings["population"] = {
            key: value for key, value in stored["population"].items() if usual.get(key) != value
        }
        if stored["recipe"] != cls.name:
            settings |= {table: {} for table in ("play", "window", "learning", "selection")}
            settings["recipe"] = cls.name
            hidden = network["hidden"] and -(-network["hidden"] // BLOCK) * BLOCK
            network |= {"hidden": hidden, "second": None, "most_hidden": None}
        elif stored["window"]["megabytes"] == cls.settings_class.default_megabytes(stored["cores"]):
            settings["window"] = {}
        return settings | {"network": network}

    @property
    def nodes(self) -> int | None:
        return self.settings.network.nodes

    def tuning_of(self, individual: Individual) -> Tuning:
        play = self.settings.play
        given = [(f"play.{key}", getattr(play, key)) for key in ("futility", "reduction")]
        usual = Design().with_genes(tuple(gene for gene in given if gene[1] is not None))
        return tuning_of(dict(individual.genes), usual)

    @property
    def population_bytes(self) -> int:
        extra, founders = EXTRA_ROWS + self.architecture.second, self._breeder.founders
        rows = sum(replace(self.architecture, patterns=f.patterns).inputs + extra for f in founders)
        return rows * self._breeder.pool.widest * _BYTES_PER_WEIGHT

    @property
    def window_bytes(self) -> int:
        return (self.settings.window.megabytes or 1) * MEGABYTE

    @property
    def window_part_bytes(self) -> int:
        plan = Planner(
            self.settings, self.architecture, self._breeder.pool.first, LocalWorkers(), 0
        )
        positions = sum(plan.scale(design).positions for design in self._breeder.founders)
        return min(self.window_bytes, self.settings.rounds * positions * position_bytes(self.game))

    def idle_advice(self, cores: int) -> str | None:
        usable = min(cores, MOST_CORES_WITHOUT_SEARCH) if self.game.has_secrets else cores
        sized = min(self.settings.cores, usable)
        if cores < 4 * sized:
            return None
        idle = f"This run is sized for {sized} cores, and will leave some of these {cores} idle."
        if usable == cores:
            return f"{idle} To use them all, carry it on by `evolve --from` with --cores {cores}."
        return f"{idle} A game with secrets is not searched, and gains nothing past {usable} cores."


class Learn(SelfPlay):
    """Networks that learn by self-play, with a short budget of about a minute on two cores."""

    name = "learn"
    settings_class = LearnSettings
    default_generations = 20
    builds_on = ("selfplay",)
