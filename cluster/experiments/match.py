"""A plain match inside another experiment, which has no store of its own."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from ludogen.agents.match import Match
from ludogen.agents.stats.tally import Tally
from ludogen.agents.tournaments.tournament import deals_for
from ludogen.agents.workers import LocalWorkers, Work, Workers


@dataclass(frozen=True)
class MatchExperiment:
    match: Match
    deals: int
    tally: Tally

    @classmethod
    def of(cls, match: Match, games: int) -> "MatchExperiment":
        return cls(match, deals_for(games, match.game.seats), Tally.empty(match.game.seats))

    def rehearse(self) -> None:
        light = replace(self.match, entrants=tuple(e.rehearsal() for e in self.match.entrants))
        replace(self, match=light, deals=1).run(LocalWorkers(), lambda games: None)

    def run(self, workers: Workers, on_progress: Callable[[int], None]) -> "MatchExperiment":
        tally = self.tally
        work = Work("match", range(self.deals), lambda part: partial(self.match.play, part))
        for part in workers.map(work):
            tally += part
            on_progress(tally.games)
        return replace(self, tally=tally)
