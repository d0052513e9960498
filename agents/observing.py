"""Learning something from every game that some work plays, whatever else that returns."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Generic, TypeVar

from ludogen.agents.arena.outcomes import Log, Outcomes
from ludogen.agents.arena.play import Context
from ludogen.agents.arena.schedule import Schedule
from ludogen.agents.workers import Job, R, Work, Workers
from ludogen.games.interface import Game

T = TypeVar("T")
Summarise = Callable[[Game, Schedule, Log, Outcomes], T]


class ObservedWorkers(Generic[T]):
    """Workers that keep a summary of each delivered job's games. One that ran twice counts once."""

    def __init__(
        self, workers: Workers, summarise: Summarise[T], total: Callable[[Sequence[T]], T]
    ) -> None:
        self._workers, self._observe = workers, partial(_observed, summarise, total)
        self.fan_out, self.share, self.keep = workers.fan_out, workers.share, workers.keep
        self.wait_until_ready, self.tell = workers.wait_until_ready, workers.tell
        self.summaries: list[T] = []

    @property
    def size(self) -> int:
        return self._workers.size

    def foresee(self, work: Work[Any]) -> None:
        """Nothing starts early, since its games would consult what the last round knew."""

    def map(self, work: Work[R]) -> Iterator[R]:
        def job_for(part: range) -> Job[Any]:
            return partial(self._observe, work.job_for(part))

        observed: Work[Any] = replace(work, job_for=job_for)
        for result, summary in self._workers.map(observed):
            self.summaries.append(summary)
            yield result


def _observed(
    summarise: Summarise[T], total: Callable[[Sequence[T]], T], job: Job[R], context: Context
) -> tuple[R, T]:
    seen: list[T] = []
    result = job(replace(context, observer=lambda *played: seen.append(summarise(*played))))
    return result, total(seen)
