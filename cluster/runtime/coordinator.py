"""The coordinator actor, which runs an experiment, and the driver's side that watches it."""

import contextlib
import functools
import secrets
import threading
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import ray

from ludogen.cluster.experiments.experiment import Experiment
from ludogen.cluster.runtime.placement import Placement
from ludogen.cluster.runtime.pool import Pool, on_node
from ludogen.games.errors import LudogenError

R = TypeVar("R")

_POLL_SECONDS = 0.2
_MOST_DEATHS = 5


@dataclass
class _News:
    notes: list[str] = field(default_factory=list)
    progress: int = 0
    finished: bool = False
    result: Any = None
    error: LudogenError | None = None


class Coordinator:
    """May be killed at any moment: another is started, and the experiment picks up."""

    def __init__(self, experiment: Experiment[Any], placement: Placement) -> None:
        self._news, self._finished = _News(), threading.Event()
        threading.Thread(target=self._run, args=(experiment, placement), daemon=True).start()

    def news(self) -> _News:
        finished = self._finished.wait(_POLL_SECONDS)
        return replace(self._news, finished=finished)

    def _run(self, experiment: Experiment[Any], placement: Placement) -> None:
        try:
            pool = Pool(placement, experiment.rehearse, self._note)
            pool.wait_until_ready()
            self._news.result = experiment.run(pool, self._advance)
        except LudogenError as error:
            self._news.error = error
        except Exception as error:
            self._news.error = LudogenError("".join(traceback.format_exception(error)).strip())
        finally:
            self._finished.set()

    def _note(self, note: str) -> None:
        if note not in self._news.notes:
            self._news.notes.append(note)

    def _advance(self, progress: int) -> None:
        self._news.progress = progress


def coordinate(
    experiment: Experiment[R],
    placement: Placement,
    on_note: Callable[[str], None],
    on_progress: Callable[[int], None],
) -> R:
    """Run an experiment on a coordinator on this node, which holds its files.

    One that is lost is replaced from here: Ray would restart one that can never succeed for ever.
    """
    tell_once, furthest, deaths = functools.cache(on_note), 0, 0
    while True:
        try:
            with _coordinator(experiment, placement) as coordinator:
                news = _News()
                while not news.finished:
                    news = ray.get(coordinator.news.remote())
                    for note in news.notes:
                        tell_once(note)
                    on_progress(news.progress)
                    if news.progress > furthest:
                        furthest, deaths = news.progress, 0
            if news.error:
                raise news.error
            return news.result
        except ray.exceptions.RayError as error:
            deaths += 1
            _check_is_worth_replacing(error, deaths)
            on_note("The coordinator was lost. Another picks up its work.")


@contextlib.contextmanager
def _coordinator(experiment: Experiment[Any], placement: Placement) -> Iterator[Any]:
    options = on_node(ray.get_runtime_context().get_node_id())
    options |= {"name": "coordinator", "namespace": f"ludogen-{secrets.token_hex(6)}"}
    actor = ray.remote(Coordinator).options(**options).remote(experiment, placement)
    try:
        yield actor
    finally:
        ray.kill(actor)


def _check_is_worth_replacing(error: Any, deaths: int) -> None:
    was_killed = isinstance(error, ray.exceptions.RayActorError | ray.exceptions.OutOfMemoryError)
    if not was_killed or getattr(error, "actor_init_failed", False):
        raise LudogenError(f"The coordinator could not go on: {error}") from None
    if deaths == _MOST_DEATHS:
        raise LudogenError(f"{deaths} coordinators died without getting further: {error}") from None
