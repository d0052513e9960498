"""A generation by ask and tell: a strategy's candidates are scored, and it is told the scores."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from ludogen.agents.evolution.population import Generation, Standing
from ludogen.agents.evolution.recipe import Recipe
from ludogen.agents.evolution.recipes.ask_tell.settings import AskTellSettings, GatedSettings
from ludogen.agents.evolution.recipes.ask_tell.strategy import Births, Candidate, Strategy
from ludogen.agents.evolution.scoring import Scoring, Seeded
from ludogen.agents.stats.ranking import lead_in_errors, stability
from ludogen.agents.workers import Workers
from ludogen.games import Array
from ludogen.games.rng import Stream

S = TypeVar("S", bound=AskTellSettings)
G = TypeVar("G", bound=GatedSettings)


class AskTell(Recipe[S]):
    @abstractmethod
    def strategy(self, previous: Generation | None, births: Births, workers: Workers) -> Strategy:
        """As the previous generation's `memory` left it."""

    def crown(
        self, finalists: list[Candidate], holder: Candidate | None, number: int, workers: Workers
    ) -> tuple[Candidate, int]:
        """The champion, and the games that it took to choose."""
        return finalists[0], 0

    def advance(self, previous: Generation | None, workers: Workers) -> Generation:
        births = Births(previous)
        number, strategy = births.number, self.strategy(previous, births, workers)
        asked = strategy.ask(Stream(self.settings.seed, "ask", number))
        holder = None
        if previous and self.gates_champions:
            holder = Candidate(
                births.elders[previous.champion], previous.genomes[previous.champion]
            )
        everyone = _joined(asked, holder)

        scoring = self.against_opponents(number)
        points = play(scoring, everyone, self.settings.evaluation.games, workers)
        totals, most = points.sum(axis=1), points.shape[1] * scoring.most_points
        verdict = strategy.tell(totals[: len(asked)] / most)
        finalists = [asked[at] for at in verdict.finalists]
        champion, title_games = self.crown(finalists, holder, number, workers)

        order = (-totals).argsort(kind="stable").tolist()
        kept = {champion.individual.id, *(asked[at].individual.id for at in verdict.kept)}
        ranked = ((everyone[at].individual, int(totals[at])) for at in order)
        # Of the candidates that are only seeds, the best alone is worth a genome in the store.
        stored = [one for one in everyone if not isinstance(one.genome, Seeded)]
        stored += [everyone[order[0]], champion]
        return Generation(
            number,
            tuple(Standing(one, total, most, one.id in kept) for one, total in ranked),
            genomes={one.individual.id: _genome_of(one) for one in stored},
            champion=champion.individual.id,
            games=points.size * self.game.seats + title_games,
            stability=stability(points),
            memory=verdict.memory,
        )

    def against_opponents(self, number: int, *purpose: str) -> Scoring:
        opponents = [self.entrants[spec] for spec in self.settings.evaluation.opponents or ()]
        return self.scoring(number).against(opponents, *purpose)


class Gated(AskTell[G]):
    """The title is decided on fresh deals, since a top score is mostly luck."""

    gates_champions = True

    def crown(
        self, finalists: list[Candidate], holder: Candidate | None, number: int, workers: Workers
    ) -> tuple[Candidate, int]:
        title, deals = self.settings.title, 0
        rivals = [one for one in finalists if not holder or one.individual != holder.individual]
        if len(rivals) > 1:
            heat = play(self.against_opponents(number, "heat"), rivals, title.games, workers)
            rivals, deals = [rivals[heat.sum(axis=1).argmax()]], heat.size
        if holder is None or not rivals:
            return holder or rivals[0], deals * self.game.seats
        # One at a time, so that their deals are spread over the workers.
        scoring = self.against_opponents(number, "title")
        own, held = (play(scoring, [one], title.games, workers)[0] for one in (rivals[0], holder))
        lead = lead_in_errors(own.astype(np.int64) - held)
        champion = rivals[0] if lead > 0 and lead >= title.lead else holder
        return champion, (deals + 2 * len(own)) * self.game.seats


def play(scoring: Scoring, candidates: Sequence[Candidate], games: int, workers: Workers) -> Array:
    """[candidate, deal]: the points from so many games with each opponent."""
    genomes = [candidate.genome for candidate in candidates]
    return scoring.play(genomes, range(scoring.deals_for(games)), workers).reshape(len(genomes), -1)


def _joined(asked: Sequence[Candidate], holder: Candidate | None) -> Sequence[Candidate]:
    """A champion that the strategy has left behind is still ranked."""
    if holder is None or any(one.individual.id == holder.individual.id for one in asked):
        return asked
    return [*asked, holder]


def _genome_of(candidate: Candidate) -> Array:
    genome = candidate.genome
    return genome.genome() if isinstance(genome, Seeded) else genome
