"""The trainer: a population of learners that train on games of self-play.

A generation is one or more rounds. In a round, a learner trains on the examples of earlier rounds,
while the network that it had a round before plays new games. The two need nothing of each other, so
they run side by side, and the next round's games can start early too.

The networks are tested as they were before a generation's last round, so that the test can run
beside that round. The best may become champion. At the end of a season, `seasons.py` drops some
learners and breeds others.
"""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ludogen.agents.arena.stakes import payoff_span, stakes_of
from ludogen.agents.evolution.curve import Curve, Rating
from ludogen.agents.evolution.population import Generation, Individual, Standing
from ludogen.agents.evolution.recipe import Recipe, is_tactical
from ludogen.agents.evolution.scoring import Scoring
from ludogen.agents.evolution.trainer.costs import is_luck_cheap_to_remove, survey_of
from ludogen.agents.evolution.trainer.design import Design, GenePool, tuning_of
from ludogen.agents.evolution.trainer.jobs import Planner, Stage, StageTimer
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
_FEWEST_DEALS = 2
# The fewest deals of a test that drops learners, and of one that rates a champion, unless dear.
_DECIDING_DEALS, _RATING_DEALS = 40, 24
# A test that only crowns or rates a champion costs as much as one for so many generations.
_LIGHT_TEST = 0.15
# The bytes of a weight in a genome, in the next round's request, and in the optimiser's state.
_BYTES_PER_WEIGHT = 2 + 2 + 12


@dataclass(frozen=True)
class _Entrants:
    """Who is tested in a generation. In a run's first, the leader is also the champion."""

    candidates: list[Individual]
    """One for each learner, in their order."""
    champion: Individual
    genomes: dict[int, Array]

    @property
    def everyone(self) -> list[Individual]:
        is_listed = self.champion in self.candidates
        return self.candidates if is_listed else [*self.candidates, self.champion]


@dataclass(frozen=True)
class _Test:
    """A generation's test: everyone meets the leader, and the candidates meet any fixed players."""

    scoring: Scoring
    deals: int
    with_leader: Stage[Array]
    with_fixed: Stage[Array]
    title_deals: int
    """The champion plays only the first deals, since no design depends on its score."""
    of_champion: Stage[Array]

    @property
    def stages(self) -> list[Stage[Array]]:
        return [
            each for each in (self.with_leader, self.with_fixed, self.of_champion) if each.units
        ]


class _Results(NamedTuple):
    """The points of a test."""

    candidates: Array  # [candidate, deal], against the leader
    fixed: Array  # [candidate, deal, fixed player]
    champion: Array  # [deal], against the leader
    games: int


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
        test = self._test(population, entrants, number, length if ends_season else 0, workers)
        for stage in test.stages:
            workers.foresee(stage)
        # A learner that may be dropped does not start the next round's games.
        goes_on = not ends_season or self.settings.population.size == 1
        last_games, loss = self._play_and_train(population, last + 1, timer, goes_on)
        results = self._results(test, timer)

        champion = self._select(population, entrants, results, number)
        population.season_age += 1
        if ends_season:
            pace = self._curve(population.curve).pace if population.curve else 1
            self._breeder.end_season(population, number, pace)
        rating, rating_games = self._rate(population, entrants, champion, number, timer)
        kept = {champion.id, *(learner.parents[0] for learner in population.learners)}
        standings = self._standings(entrants, results, test.scoring, kept)
        most_points = test.deals * test.scoring.most_points
        scores = [standing.score for standing in standings[: len(entrants.candidates)]]
        # Scores against fixed players can be compared between generations, so they come first.
        fixed = [int(own.sum()) / (own.shape[1] * most_points) for own in results.fixed]
        return Generation(
            number,
            tuple(sorted(standings, key=lambda standing: -standing.score)),
            entrants.genomes,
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
    ) -> _Entrants:
        ranking = previous.ranking if previous else ()
        before = {standing.individual.id: standing.individual for standing in ranking}
        candidates, genomes = [], {}
        for id, learner in enumerate(population.learners, previous.next_id if previous else 1):
            born = Individual.founding(id, number)
            if learner.parents:
                parent, *mates = (before[parent] for parent in learner.parents)
                born = parent.child(id, number, learner.origin, *mates)
            candidates.append(replace(born, genes=learner.design.genes))
            genomes[id] = genome_of(learner.state)
        if previous is None:
            return _Entrants(candidates, candidates[0], genomes)
        genomes[previous.champion] = previous.genomes[previous.champion]
        return _Entrants(candidates, before[previous.champion], genomes)

    def _test(
        self,
        population: Population,
        entrants: _Entrants,
        number: int,
        season: int,
        workers: Workers,
    ) -> _Test:
        """Plan a generation's test. `season` is the length of the season that it ends, or 0."""
        plan, everyone = self._plan(population, workers), entrants.everyone
        networks = [self._network(each, entrants.genomes) for each in everyone]
        agents = [replace(plan.tested(*network), adapter=self.adapter) for network in networks]
        scoring = self._scoring(number, plan, *networks[0]).against(agents[:1])
        fixed = [self.entrants[spec] for spec in self.settings.selection.opponents or ()]
        cost = plan.deal_cost(scoring, self._plies(population))
        deals = title_deals = self._deals(plan, cost, _LIGHT_TEST)
        if season > 0 and len(population.learners) > 1:
            fewest = min(_DECIDING_DEALS, round(season * self._affordable(plan, cost) / 2))
            deals = max(self._deals(plan, cost, season), fewest)
        candidates, champion = (
            agents[: len(population.learners)],
            agents[len(population.learners) :],
        )
        # Payoffs have no even share to beat, so the leader plays the same deals as a yardstick.
        rivals = candidates if self.game.has_payoffs else candidates[1:]
        sparring = scoring.against(fixed, "fixed"), candidates if fixed else []
        return _Test(
            scoring,
            deals,
            plan.testing(f"testing {number}", scoring, rivals, deals, cost),
            plan.testing(f"sparring {number}", *sparring, deals, cost),
            title_deals,
            plan.testing(f"title {number}", scoring, champion, title_deals, cost),
        )

    def _results(self, test: _Test, timer: StageTimer) -> _Results:
        """Play a test."""
        points = timer.points(test.with_leader, test.deals, 1)[:, :, 0]
        opponents = len(self.settings.selection.opponents or ()) or 1
        fixed = timer.points(test.with_fixed, test.deals, opponents)
        champion = timer.points(test.of_champion, test.title_deals, 1).ravel()
        games = (points.size + fixed.size + champion.size) * test.scoring.games_a_deal
        if not self.game.has_payoffs:
            # The leader played no games against itself, and gets an even score.
            points = np.vstack([np.full(test.deals, test.scoring.most_points // 2), points])
        return _Results(points, fixed, champion if len(champion) else points[0], games)

    def _select(
        self, population: Population, entrants: _Entrants, results: _Results, number: int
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

    def _standings(
        self, entrants: _Entrants, results: _Results, scoring: Scoring, kept: set[int]
    ) -> list[Standing]:
        """Return everyone's payoffs, or else their scores on a scale where the champion has 50%."""
        standings = []
        for each, points in zip(
            entrants.everyone, [*results.candidates, results.champion], strict=False
        ):
            total, most = int(points.sum()), scoring.most_points * len(points)
            if not self.game.has_payoffs:
                to_beat = int(results.champion.sum()) * len(points) // len(results.champion)
                total = min(max(0, total - to_beat + most // 2), most)
            standings.append(Standing(each, total, most, each.id in kept))
        return standings

    def _rate(
        self,
        population: Population,
        entrants: _Entrants,
        champion: Individual,
        number: int,
        timer: StageTimer,
    ) -> tuple[Rating | None, int]:
        """Rate the champion against the curve's anchor. Return its rating, and the games played.

        If the budget allows too few deals, only a champion that becomes the anchor is rated.
        """
        plan, network = (
            self._plan(population, timer.workers),
            self._network(champion, entrants.genomes),
        )
        memory = population.curve or _anchor_memory(champion, network, [(number, 0.0, 0.0)])
        curve, population.curve = self._curve(memory), memory
        anchor = memory["genome"], Design().with_genes(memory["genes"])
        scoring, leads, games = self._scoring(number, plan, *network), np.empty(0), 0
        if champion.id != memory["id"]:
            agents = [plan.tested(*network), plan.tested(*anchor)]
            scoring = scoring.against(agents[1:], "rating")
            cost = plan.deal_cost(scoring, self._plies(population))
            deals = self._deals(plan, cost, _LIGHT_TEST)
            if curve.needs_anchor(number):
                generations = number - curve.anchors[-1][0]
                deals = self._deals(plan, cost, 2 * _LIGHT_TEST * generations)
                deals = max(deals, min(_RATING_DEALS, round(2 * self._affordable(plan, cost))))
            elif deals < _RATING_DEALS:
                return None, 0
            tested = agents if self.game.has_payoffs else agents[:1]
            stage = plan.testing(f"rating {number}", scoring, tested, deals, cost)
            points = timer.points(stage, deals, 1)[:, :, 0]
            leads = points[0] - (points[1] if self.game.has_payoffs else scoring.most_points // 2)
            games = points.size * scoring.games_a_deal
        rating = curve.rating(number, leads, scoring.most_points)
        if curve.needs_anchor(number):
            anchors = [*curve.anchors, (number, rating.value, rating.error)]
            population.curve = _anchor_memory(champion, network, anchors)
        return rating, games

    def _curve(self, memory: Mapping[str, Any]) -> Curve:
        half_span = payoff_span(self.game)[1] / 2 if self.game.has_payoffs else None
        return Curve(memory["anchors"], half_span)

    def _scoring(self, number: int, plan: Planner, genome: Array, design: Design) -> Scoring:
        """Return a generation's scoring, with this network as its judge if luck is taken out."""
        scoring, removes_luck = self.scoring(number), self.settings.play.remove_luck
        if removes_luck is None:
            removes_luck = is_luck_cheap_to_remove(self.game)
        if scoring.judge is None and removes_luck:
            return scoring.without_luck(plan.judge(genome, design))
        return scoring

    def _deals(self, plan: Planner, cost: float, generations: float) -> int:
        """Return how many deals of this `cost` a test may have, to judge so many generations."""
        share = self.settings.selection.share * generations
        return max(_FEWEST_DEALS, round(share * self._affordable(plan, cost)))

    def _affordable(self, plan: Planner, cost: float) -> float:
        """Return how many deals of this `cost` would cost as much as a learner's generation."""
        return self.settings.rounds * plan.round_cost / cost

    def _plies(self, population: Population) -> float:
        """Return about how long a test game is. Unlike one of self-play, it is never abandoned."""
        whole = [each.positions_per_game for each in population.learners if not each.design.abandon]
        return whole[0] if whole else survey_of(self.game).plies

    def _network(
        self, individual: Individual, genomes: Mapping[int, Array]
    ) -> tuple[Array, Design]:
        """Return an individual's genome and its design."""
        genome = genomes[individual.id]
        design = replace(self._breeder.pool.first, patterns=()).with_genes(individual.genes)
        return genome, replace(design, hidden=genome.shape[1])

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
            genome, design = self._network(individual, previous.genomes)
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


def _anchor_memory(
    champion: Individual, network: tuple[Array, Design], anchors: list[tuple[int, float, float]]
) -> dict[str, Any]:
    return {"id": champion.id, "genome": network[0], "genes": network[1].genes, "anchors": anchors}
