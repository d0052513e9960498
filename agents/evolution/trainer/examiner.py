"""The games that judge a generation's networks: the test among them, and the champion's rating.

These games teach nothing, so they get only a share of what the learners' own work costs.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ludogen.agents.arena.stakes import payoff_span
from ludogen.agents.evolution.curve import Curve, Rating
from ludogen.agents.evolution.population import Individual, Standing
from ludogen.agents.evolution.recipe import Recipe
from ludogen.agents.evolution.scoring import Scoring
from ludogen.agents.evolution.trainer.costs import is_luck_cheap_to_remove, survey_of
from ludogen.agents.evolution.trainer.design import Design
from ludogen.agents.evolution.trainer.jobs import Planner, Stage, StageTimer
from ludogen.agents.evolution.trainer.seasons import Population
from ludogen.agents.evolution.trainer.settings import SelfPlaySettings
from ludogen.games import Array

_FEWEST_DEALS = 2
# A test that drops learners, and one that rates a new anchor, have at least so many deals, unless
# that costs too much.
_DECIDING_DEALS, _RATING_DEALS = 40, 24
# A test that only crowns or rates a champion gets this share of a generation's budget for tests.
_LIGHT_TEST = 0.15


class Network(NamedTuple):
    """A learner's weights, and the design that says how to read them."""

    genome: Array
    design: Design


@dataclass(frozen=True)
class Entrants:
    """Who is tested in a generation. In a run's first, the leader is also the champion."""

    candidates: list[Individual]
    """One for each learner, in their order."""
    champion: Individual
    networks: dict[int, Network]
    """Everyone's network, by id."""

    @property
    def everyone(self) -> list[Individual]:
        """The candidates, and then the champion unless it is one of them."""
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
        every = self.with_leader, self.with_fixed, self.of_champion
        return [stage for stage in every if stage.units]


class Results(NamedTuple):
    """The points of a test."""

    candidates: Array  # [candidate, deal], against the leader
    fixed: Array  # [candidate, deal, fixed player]
    champion: Array  # [deal], against the leader
    games: int


@dataclass(frozen=True)
class Examiner:
    """Plans and plays the tests of generation `number`."""

    recipe: Recipe[SelfPlaySettings]
    number: int
    timer: StageTimer

    def test(
        self, plan: Planner, population: Population, entrants: Entrants, season_length: int
    ) -> _Test:
        """Plan the generation's test. `season_length` is 0 unless the test ends a season."""
        recipe, number, learners = self.recipe, self.number, len(population.learners)
        networks = [entrants.networks[each.id] for each in entrants.everyone]
        agents = [replace(plan.tested(*network), adapter=recipe.adapter) for network in networks]
        scoring = self._scoring(plan, networks[0]).against(agents[:1])
        fixed = [recipe.entrants[spec] for spec in recipe.settings.selection.opponents or ()]
        cost = plan.deal_cost(scoring, self._plies(population))
        deals = title_deals = _deals(plan, cost, _LIGHT_TEST)
        if season_length > 0 and learners > 1:
            fewest = min(_DECIDING_DEALS, round(season_length * _affordable(plan, cost) / 2))
            deals = max(_deals(plan, cost, season_length), fewest)
        if recipe.settings.selection.title_lead > 0:
            # A few deals cannot show a lead of several standard errors, however they end.
            deals = title_deals = max(deals, _DECIDING_DEALS)
        candidates, champion = agents[:learners], agents[learners:]
        # Payoffs have no even share to beat, so the leader plays the same deals as a yardstick.
        rivals = candidates if recipe.game.has_payoffs else candidates[1:]
        sparring = scoring.against(fixed, "fixed"), candidates if fixed else []
        return _Test(
            scoring,
            deals,
            plan.testing(f"testing {number}", scoring, rivals, deals, cost),
            plan.testing(f"sparring {number}", *sparring, deals, cost),
            title_deals,
            plan.testing(f"title {number}", scoring, champion, title_deals, cost),
        )

    def results(self, test: _Test) -> Results:
        """Play a test."""
        points = self.timer.points(test.with_leader, test.deals, 1)[:, :, 0]
        opponents = len(self.recipe.settings.selection.opponents or ()) or 1
        fixed = self.timer.points(test.with_fixed, test.deals, opponents)
        champion = self.timer.points(test.of_champion, test.title_deals, 1).ravel()
        games = (points.size + fixed.size + champion.size) * test.scoring.games_a_deal
        if not self.recipe.game.has_payoffs:
            # The leader played no games against itself, and gets an even score.
            points = np.vstack([np.full(test.deals, test.scoring.most_points // 2), points])
        return Results(points, fixed, champion if len(champion) else points[0], games)

    def standings(
        self, entrants: Entrants, results: Results, scoring: Scoring, kept: set[int]
    ) -> list[Standing]:
        """Return everyone's payoffs, or else their scores on a scale where the champion has 50%."""
        standings = []
        for each, points in zip(
            entrants.everyone, [*results.candidates, results.champion], strict=False
        ):
            total, most = int(points.sum()), scoring.most_points * len(points)
            if not self.recipe.game.has_payoffs:
                to_beat = int(results.champion.sum()) * len(points) // len(results.champion)
                total = min(max(0, total - to_beat + most // 2), most)
            standings.append(Standing(each, total, most, each.id in kept))
        return standings

    def rate(
        self, plan: Planner, population: Population, champion: int, network: Network
    ) -> tuple[Rating | None, int]:
        """Rate the champion against the curve's anchor. Return its rating, and the games played.

        If the budget allows too few deals, only a champion that becomes the anchor is rated.
        """
        number, has_payoffs = self.number, self.recipe.game.has_payoffs
        memory = population.curve or _anchor_memory(champion, network, [(number, 0.0, 0.0)])
        curve, population.curve = self._curve(memory), memory
        anchor = memory["genome"], Design().with_genes(memory["genes"])
        scoring, leads, games = self._scoring(plan, network), np.empty(0), 0
        if champion != memory["id"]:
            agents = [plan.tested(*network), plan.tested(*anchor)]
            scoring = scoring.against(agents[1:], "rating")
            cost = plan.deal_cost(scoring, self._plies(population))
            deals = _deals(plan, cost, _LIGHT_TEST)
            if curve.needs_anchor(number):
                generations = number - curve.anchors[-1][0]
                deals = _deals(plan, cost, 2 * _LIGHT_TEST * generations)
                deals = max(deals, min(_RATING_DEALS, round(2 * _affordable(plan, cost))))
            elif deals < _RATING_DEALS:
                return None, 0
            tested = agents if has_payoffs else agents[:1]
            stage = plan.testing(f"rating {number}", scoring, tested, deals, cost)
            points = self.timer.points(stage, deals, 1)[:, :, 0]
            leads = points[0] - (points[1] if has_payoffs else scoring.most_points // 2)
            games = points.size * scoring.games_a_deal
        rating = curve.rating(number, leads, scoring.most_points)
        if curve.needs_anchor(number):
            anchors = [*curve.anchors, (number, rating.value, rating.error)]
            population.curve = _anchor_memory(champion, network, anchors)
        return rating, games

    def pace(self, population: Population) -> float:
        """Return the `Curve.pace` of the run so far."""
        return self._curve(population.curve).pace if population.curve else 1

    def _curve(self, memory: Mapping[str, Any]) -> Curve:
        game = self.recipe.game
        return Curve(memory["anchors"], payoff_span(game)[1] / 2 if game.has_payoffs else None)

    def _scoring(self, plan: Planner, judge: Network) -> Scoring:
        """Return the generation's scoring, with this network as its judge if luck is taken out."""
        scoring, removes_luck = self.recipe.scoring(self.number), plan.settings.play.remove_luck
        if removes_luck is None:
            removes_luck = is_luck_cheap_to_remove(self.recipe.game)
        if scoring.judge is None and removes_luck:
            return scoring.without_luck(plan.judge(*judge))
        return scoring

    def _plies(self, population: Population) -> float:
        """Return about how long a test game is. Unlike one of self-play, it is never abandoned."""
        whole = [each.positions_per_game for each in population.learners if not each.design.abandon]
        return whole[0] if whole else survey_of(self.recipe.game).plies


def _deals(plan: Planner, cost: float, generations: float) -> int:
    """Return how many deals of this `cost` a test may have, to judge so many generations."""
    share = plan.settings.selection.share * generations
    return max(_FEWEST_DEALS, round(share * _affordable(plan, cost)))


def _affordable(plan: Planner, cost: float) -> float:
    """Return how many deals of this `cost` would cost as much as a learner's generation."""
    return plan.settings.rounds * plan.round_cost / cost


def _anchor_memory(
    champion: int, network: Network, anchors: list[tuple[int, float, float]]
) -> dict[str, Any]:
    genes = network.design.genes
    return {"id": champion, "genome": network.genome, "genes": genes, "anchors": anchors}
