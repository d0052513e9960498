"""The base of every recipe that evolves networks by their scores alone.

Such a recipe supplies a `Strategy`. Each generation, `AskTell.advance` asks it for candidates,
scores them, tells it the scores, and lets its finalists challenge the champion on fresh deals.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

import numpy as np
from pydantic import Field

from ludogen.agents.arena.stakes import payoff_span
from ludogen.agents.evolution.population import Generation, Individual, Standing
from ludogen.agents.evolution.recipe import (
    MOST_GAMES,
    Recipe,
    ScoreGuide,
    Settings,
    check_generation_games,
    check_no_opponents,
    default_opponents,
    paced,
)
from ludogen.agents.evolution.scoring import Contender, Scoring, Seeded
from ludogen.agents.stats.ranking import lead_in_errors, stability
from ludogen.agents.workers import Workers
from ludogen.games import Array, Game
from ludogen.games.core.options import Options
from ludogen.games.rng import Stream

# By default, the gating test plays at most this many times `evaluation.games`.
_GATING_GAMES_FACTOR = 10


class EvaluationSettings(Options):
    """How a generation is scored. All its candidates play the same deals and dice."""

    opponents: tuple[str, ...] | None = Field(
        None, min_length=1, max_length=100, description="Fixed players that every candidate meets."
    )
    games: int = Field(400, ge=1, le=MOST_GAMES, description="Games against each opponent.")

    @property
    def most_games(self) -> int:
        """The most games that one candidate plays in a generation."""
        return (len(self.opponents or ()) or 1) * self.games


class Gating(Options):
    """The test for a new champion: it and the old one play the opponents again, on fresh deals."""

    games: int = Field(
        2000,
        ge=1,
        le=MOST_GAMES,
        description="Games against each opponent. By default, at most ten times evaluation.games.",
    )
    lead: float = Field(
        0.5, ge=0, le=10, description="The standard errors by which a challenger must lead."
    )


class AskTellSettings(Settings):
    """The settings of every strategy. A subclass adds the tables `network` and `evaluation`."""

    title: Gating = Gating()
    if TYPE_CHECKING:
        evaluation: EvaluationSettings

    def resolved(self, game: Game) -> Self:
        network = self.network.resolved(game)
        check_no_opponents(game, "evaluation.opponents", self.evaluation.opponents)
        evaluation = paced(self.evaluation, game, games=4).filled(opponents=default_opponents(game))
        gating = paced(self.title, game, games=20)
        if "games" not in self.title.model_fields_set:
            gating = gating.but(games=min(gating.games, _GATING_GAMES_FACTOR * evaluation.games))
        resolved = super().resolved(game).measuring_at(network.depth)
        return resolved.but(network=network, evaluation=evaluation, title=gating)

    def player_specs(self) -> list[str]:
        return [*(self.evaluation.opponents or ()), *super().player_specs()]

    def score_guide(self) -> ScoreGuide:
        return ScoreGuide.of(self.evaluation.opponents or ())

    def lightened(self) -> Self:
        return self.but(
            evaluation=self.evaluation.but(games=1),
            title=self.title.but(games=1),
            network=self.network.but(depth=min(self.network.depth, 2)),
        )


class PopulationSettings(AskTellSettings):
    """The settings of a built-in strategy. A subclass adds a table `population` with a `size`."""

    if TYPE_CHECKING:
        population: Any

    def resolved(self, game: Game) -> Self:
        resolved = super().resolved(game)
        check_generation_games(self.population.size * resolved.evaluation.most_games)
        return resolved

    def lightened(self) -> Self:
        return super().lightened().but(population=self.population.but(size=2))


class Candidate(NamedTuple):
    """An individual to be scored, and what plays for it: a genome, its seed, or a benchmark."""

    individual: Individual
    contender: Contender | Seeded


class Verdict(NamedTuple):
    """What a strategy makes of the scores. It names candidates by their index in `ask`'s list."""

    memory: Mapping[str, Any]
    """The state to store, from which the next generation's strategy is built."""

    kept: Collection[int]
    """The candidates that shape the next generation."""

    finalists: Sequence[int]
    """The candidates, one at least, that may challenge the champion."""


class Strategy(ABC):
    """Proposes candidates and learns from their scores.

    An instance lasts for one generation, so that only what is stored can shape a run.
    """

    @abstractmethod
    def ask(self, random: Stream) -> Sequence[Candidate]:
        """Return the candidates to score, drawing random numbers only from `random`.

        Of two with the same score, the earlier is ranked higher.
        """

    @abstractmethod
    def tell(self, scores: Array) -> Verdict:
        """Take the candidates' scores, in the order asked, and select.

        A score is from 0 to 1. With payoffs those are the ends of their range, which it may pass.
        """


class Births:
    """Gives the newcomers of a generation their ids and pedigrees."""

    def __init__(self, previous: Generation | None) -> None:
        self.number = previous.number + 1 if previous else 1
        self._ids = count(previous.next_id if previous else 1)
        ranking = previous.ranking if previous else ()
        self.elders = {standing.individual.id: standing.individual for standing in ranking}
        """The individuals of the previous generation, by id."""

    def founder(self, player: str | None = None) -> Individual:
        """Return a newcomer without parents: a fresh network, or the benchmark with this spec."""
        return Individual.founding(next(self._ids), self.number, player)

    def child(self, parent: Individual, origin: str, *mates: Individual) -> Individual:
        """Return a newcomer with these parents. `origin` says how it was made, such as mutated."""
        return parent.child(next(self._ids), self.number, origin, *mates)


S = TypeVar("S", bound=AskTellSettings)


class AskTell(Recipe[S]):
    """A recipe that scores, ranks and gates the candidates of a `Strategy`."""

    @abstractmethod
    def strategy(self, previous: Generation | None, births: Births, workers: Workers) -> Strategy:
        """Build the strategy for the generation after `previous`, whose `memory` may be empty."""

    def advance(self, previous: Generation | None, workers: Workers) -> Generation:
        births = Births(previous)
        number, strategy = births.number, self.strategy(previous, births, workers)
        asked = strategy.ask(Stream(self.settings.seed, "ask", number))

        # The champion is ranked even if the strategy has left it behind.
        everyone, champion = list(asked), None
        if previous:
            reigning = births.elders[previous.champion]
            champion = Candidate(reigning, previous.genomes[reigning.id])
            if all(candidate.individual.id != reigning.id for candidate in asked):
                everyone.append(champion)

        points = self.evaluate(everyone, number, workers)
        scoring, (low, width) = self.scoring(number), payoff_span(self.game)
        totals, most = points.sum(axis=1), points.shape[1] * scoring.most_points
        verdict = strategy.tell((totals[: len(asked)] / most - low) / width)
        finalists = [asked[index] for index in verdict.finalists]
        champion, gating_games = self.gate(finalists, champion, everyone, number, workers)

        order = (-totals).argsort(kind="stable").tolist()
        kept = {champion.individual.id, *(asked[index].individual.id for index in verdict.kept)}
        ranked = ((everyone[index].individual, int(totals[index])) for index in order)
        return Generation(
            number,
            tuple(Standing(member, total, most, member.id in kept) for member, total in ranked),
            genomes=_genomes_to_store(everyone, best=everyone[order[0]], champion=champion),
            champion=champion.individual.id,
            games=points.size * scoring.games_a_deal + gating_games,
            stability=stability(points[network_indices(everyone)]),
            memory=verdict.memory,
        )

    def contest(self, everyone: Sequence[Candidate], number: int, *purpose: int | str) -> Scoring:
        """Return the scoring against the opponents of generation `number`.

        Each `purpose` has its own deals and dice. A subclass may draw opponents from `everyone`.
        """
        opponents = [self.entrants[spec] for spec in self.settings.evaluation.opponents or ()]
        return self.scoring(number).against(opponents, *purpose)

    def evaluate(self, everyone: Sequence[Candidate], number: int, workers: Workers) -> Array:
        """Play the games that rank a generation. Returns the points, as [candidate, deal]."""
        scoring = self.contest(everyone, number)
        return play(scoring, everyone, self.settings.evaluation.games, workers)

    def gate(
        self,
        finalists: Sequence[Candidate],
        champion: Candidate | None,
        everyone: Sequence[Candidate],
        number: int,
        workers: Workers,
    ) -> tuple[Candidate, int]:
        """Return the next champion, and the number of games that it took to decide.

        A top score among many is mostly luck, so it counts for nothing here. The finalists play a
        heat on fresh deals. Its winner and the champion then play other fresh deals, on which the
        challenger must lead by `title.lead` standard errors.
        """
        gating, a_deal, games = self.settings.title, self.scoring(number).games_a_deal, 0
        reigning = champion and champion.individual
        challengers = [finalist for finalist in finalists if finalist.individual != reigning]
        if champion and not challengers:
            return champion, 0
        challenger = challengers[0]
        if len(challengers) > 1:
            heat = play(self.contest(everyone, number, "heat"), challengers, gating.games, workers)
            challenger, games = challengers[heat.sum(axis=1).argmax()], heat.size * a_deal
        if champion is None:
            return challenger, games

        # Each plays alone, because only a lone candidate's deals are spread over the workers.
        scoring = self.contest(everyone, number, "title")
        (challenger_points,) = play(scoring, [challenger], gating.games, workers)
        (champion_points,) = play(scoring, [champion], gating.games, workers)
        lead = lead_in_errors(challenger_points.astype(np.int64) - champion_points)
        winner = challenger if lead > 0 and lead >= gating.lead else champion
        return winner, games + 2 * len(champion_points) * a_deal


def play(scoring: Scoring, candidates: Sequence[Candidate], games: int, workers: Workers) -> Array:
    """Have each candidate play `games` against each opponent. Returns points[candidate, deal]."""
    contenders = [candidate.contender for candidate in candidates]
    points = scoring.play(contenders, range(scoring.deals_for(games)), workers)
    return points.reshape(len(candidates), -1)


def network_indices(candidates: Sequence[Candidate]) -> list[int]:
    """Return the indices of the candidates that are networks rather than benchmark players."""
    return [index for index, candidate in enumerate(candidates) if not candidate.individual.player]


def _genomes_to_store(
    everyone: Sequence[Candidate], best: Candidate, champion: Candidate
) -> dict[int, Array]:
    """Of the candidates that are only seeds, just the best and the champion get a genome."""
    genomes = {}
    for individual, contender in everyone:
        if isinstance(contender, np.ndarray):
            genomes[individual.id] = contender
    for individual, contender in (best, champion):
        if isinstance(contender, Seeded):
            genomes[individual.id] = contender.genome()
    return genomes
