"""Playing many small matches as one piece of work, and keeping only the first player's points."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from ludogen.agents.arena.outcomes import POINT
from ludogen.agents.arena.play import Context
from ludogen.agents.stats.tally import Tally
from ludogen.agents.tournaments.match import Match
from ludogen.agents.workers import Job, Work, Workers


class Trial(NamedTuple):
    candidate: int
    """Whose result it adds to."""

    match: Match
    deals: range


@dataclass(frozen=True)
class Result:
    points: int = 0
    """Without their luck, if there is a judge."""

    most_points: int = 0
    forfeits: int = 0
    """By anyone at the table."""

    first_forfeit: str | None = None

    @classmethod
    def of(cls, match: Match, tally: Tally) -> "Result":
        counts = tally.deal_points[0].tolist()
        plain = POINT * sum(points * count for points, count in enumerate(counts))
        points = int(tally.adjusted.points[0]) if tally.adjusted else plain
        reasons = (f"{match.entrants[row.player].name} {row.reason}" for row in tally.forfeits)
        forfeits = sum(row.games for row in tally.forfeits)
        return cls(points, POINT * (len(counts) - 1) * tally.deals, forfeits, next(reasons, None))

    def __add__(self, other: "Result") -> "Result":
        points = self.points + other.points, self.most_points + other.most_points
        first = self.first_forfeit or other.first_forfeit
        return Result(*points, self.forfeits + other.forfeits, first)

    @property
    def score(self) -> float:
        return self.points / self.most_points


def play_trials(trials: Sequence[Trial], workers: Workers) -> list[Result]:
    """By candidate. The units are the deals of all the trials, end to end."""
    starts = [0, *accumulate(len(trial.deals) for trial in trials)]

    def parts_in(units: range) -> Iterator[Trial]:
        for index in range(bisect_right(starts, units.start) - 1, bisect_right(starts, units[-1])):
            trial, start = trials[index], starts[index]
            deals = trial.deals[max(0, units.start - start) : units.stop - start]
            yield trial._replace(deals=deals)

    def job_for(units: range) -> Job[list[tuple[int, Result]]]:
        return partial(_play, [*parts_in(units)])

    results = [Result()] * (1 + max(trial.candidate for trial in trials))
    for played in workers.map(Work("deal of a trial", range(starts[-1]), job_for)):
        for candidate, result in played:
            results[candidate] += result
    return results


def _play(trials: Sequence[Trial], context: Context) -> list[tuple[int, Result]]:
    return [(own, Result.of(match, match.play(deals, context))) for own, match, deals in trials]
