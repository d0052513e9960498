"""Measuring the champion while a run goes on, within a share of the run's time."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ludogen.agents.arena.stakes import payoff_span
from ludogen.agents.evolution.population import Generation
from ludogen.agents.evolution.recipe import Recipe
from ludogen.agents.players.champion_file import Champion
from ludogen.agents.players.entrant import Entrant, resolve_player
from ludogen.agents.stats.elo import estimate_score
from ludogen.agents.stats.payoffs import mean_of
from ludogen.agents.workers import Workers
from ludogen.cluster.store.reports import Strength

_FIRST_PART = 10
"""The first measurement, whose cost nobody knows, plays one in this many of a full one's deals."""


def champion_of(recipe: Recipe[Any], generation: Generation) -> Champion:
    """Return a generation's champion, with the limit and the margins that its file will have."""
    ranked = (standing.individual for standing in generation.ranking)
    individual = next(each for each in ranked if each.id == generation.champion)
    architecture, genome = individual.fitted(recipe.architecture), generation.genomes[individual.id]
    tuning = recipe.tuning_of(individual)
    return Champion(architecture, genome, recipe.depth, tuning=tuning, nodes=recipe.nodes)


def champion_entrant(recipe: Recipe[Any], generation: Generation) -> Entrant:
    """Return a generation's champion as a player, which consults any brain of the recipe's."""
    files = {"champion": champion_of(recipe, generation).to_bytes()}
    entrant = resolve_player("net:path=champion", recipe.game, files)
    return replace(entrant, adapter=recipe.adapter)


class HeldOut:
    """Measures champions on fresh games. The clock decides which, and on how many games.

    Nothing that steers a run reads these figures, so they change no result.
    """

    def __init__(self, recipe: Recipe[Any], clock: Callable[[], float] = time.perf_counter) -> None:
        self._clock, self._settings = clock, recipe.settings.strength
        self._most_deals = recipe.scoring(0).deals_for(self._settings.games)
        self._deals, self._debt = max(1, self._most_deals // _FIRST_PART), 0.0
        self._champion: int | None = None
        self._points: list[int] = []
        """The champion's, by deal. One that goes on reigning adds to them, up to a full set."""

    def after(
        self, recipe: Recipe[Any], generation: Generation, seconds: float, workers: Workers
    ) -> Strength | None:
        """Measure the champion of a generation that took `seconds`, if there is time to spare."""
        if self._settings.every:
            return None
        earned = self._settings.share * seconds
        # Little of the time that was not used is saved up, or a burst could stall the run.
        self._debt = max(-earned, self._debt) - earned
        if generation.champion != self._champion:
            self._champion, self._points = generation.champion, []
        deals = min(self._deals, self._most_deals - len(self._points))
        if self._debt >= 0 or not deals:
            return None
        started = self._clock()
        strength = self._measure(recipe, generation, range(deals), workers)
        took = self._clock() - started
        self._debt += took
        if took < earned:
            self._deals = min(2 * self._deals, self._most_deals)
        return strength

    def _measure(
        self, recipe: Recipe[Any], generation: Generation, deals: range, workers: Workers
    ) -> Strength:
        opponent = recipe.entrants[self._settings.opponent]
        scoring = recipe.scoring(generation.number).against([opponent], "held out")
        scoring = replace(scoring, judge=None)
        points = scoring.play([champion_entrant(recipe, generation)], deals, workers)
        self._points += points.ravel().tolist()
        about = generation.number, opponent.name, len(self._points) * scoring.games_a_deal
        if recipe.game.has_payoffs:
            mean, error = mean_of(np.array(self._points) / scoring.most_points)
            return Strength(*about, mean, payoff_span(recipe.game)[1] if error is None else error)
        counts = np.bincount(self._points, minlength=scoring.most_points + 1).tolist()
        return Strength(*about, *estimate_score(counts))
