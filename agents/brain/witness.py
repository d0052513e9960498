"""Gathering the experience of every game that some work plays, whatever else it returns."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from ludogen.agents.arena import Witness
from ludogen.agents.brain.experience import Experience
from ludogen.agents.networks.evaluator import Evaluator
from ludogen.agents.workers import Handle, Job, Service, Work, Workers

R = TypeVar("R")


class Witnessed:
    """Workers that keep the experience of each job whose result they deliver.

    A job that is run twice is delivered once, so its games count once.
    """

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self.experiences: list[Experience] = []

    @property
    def size(self) -> int:
        return self._workers.size

    def warm_up(self) -> None:
        self._workers.warm_up()

    def map(self, work: Work[R]) -> Iterator[R]:
        def job_for(part: range) -> Job[Any]:
            return partial(_watch, work.job_for(part))

        watched: Work[Any] = replace(work, job_for=job_for)
        for result, experience in self._workers.map(watched):
            self.experiences.append(experience)
            yield result

    def fan_out(self, work: Work[R]) -> Iterator[R]:
        return self._workers.fan_out(work)

    def share(self, value: R) -> Handle[R]:
        return self._workers.share(value)

    def keep(self, name: str, factory: Callable[[], object]) -> Service:
        return self._workers.keep(name, factory)


def _watch(job: Job[R], evaluator: Evaluator) -> tuple[R, Experience]:
    seen: list[Experience] = []
    result = job(Witness(evaluator, lambda *played: seen.append(Experience.of_batch(*played))))
    return result, Experience.total(seen)
