"""The coordinator actor, which runs an experiment, and the driver's side that watches it."""

import contextlib
import secrets
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import ray

from ludogen.cluster.experiments.experiment import Experiment
from ludogen.cluster.runtime.cargo import with_shared_brains
from ludogen.cluster.runtime.clerk import head_node, naming_lost_link, on_node
from ludogen.cluster.runtime.monitor import monitoring
from ludogen.cluster.runtime.news import Newsroom, relay
from ludogen.cluster.runtime.placement import Placement
from ludogen.cluster.runtime.pool import Pool
from ludogen.cluster.runtime.services import share
from ludogen.cluster.runtime.sharing import claimant_name
from ludogen.games.errors import LudogenError

R = TypeVar("R")

_MOST_DEATHS = 5


class Coordinator(Newsroom):
    """May be killed at any moment: another is started, and the experiment picks up."""

    def __init__(
        self, experiment: Experiment[Any], placement: Placement, namespace: str, restarts: int
    ) -> None:
        def run() -> Any:
            light = with_shared_brains(experiment, share)
            pool = Pool(placement, light.rehearse, self.note, namespace)
            pool.counts["coordinator_restarts"] = restarts
            with contextlib.closing(pool), monitoring(pool, getattr(experiment, "folder", None)):
                return light.run(pool, self.advance)

        super().__init__(run)


def coordinate(
    experiment: Experiment[R],
    placement: Placement,
    on_note: Callable[[str], None],
    on_progress: Callable[[int], None],
) -> R:
    """Run an experiment on a coordinator on the head, which holds its files.

    One that is lost is replaced from here: Ray would restart one that can never succeed for ever.
    """
    furthest = deaths = restarts = 0

    def advance(progress: int) -> None:
        nonlocal furthest, deaths
        on_progress(progress)
        if progress > furthest:
            furthest, deaths = progress, 0

    while True:
        try:
            with naming_lost_link(), _coordinator(experiment, placement, restarts) as coordinator:
                return relay(coordinator, on_note, advance)
        except ray.exceptions.RayError as error:
            deaths, restarts = deaths + 1, restarts + 1
            _check_is_worth_replacing(error, deaths)
            on_note("The coordinator was lost. Another picks up its work.")


@contextlib.contextmanager
def _coordinator(experiment: Experiment[Any], placement: Placement, restarts: int) -> Iterator[Any]:
    namespace = f"ludogen-{secrets.token_hex(6)}"
    options = on_node(head_node()) | {"name": claimant_name(placement), "namespace": namespace}
    placement = placement.pinned()
    actor = ray.remote(Coordinator).options(**options)
    coordinator = actor.remote(experiment, placement, namespace, restarts)
    try:
        yield coordinator
    finally:
        ray.kill(coordinator)


def _check_is_worth_replacing(error: Any, deaths: int) -> None:
    was_killed = isinstance(error, ray.exceptions.RayActorError | ray.exceptions.OutOfMemoryError)
    if not was_killed or getattr(error, "actor_init_failed", False):
        raise LudogenError(f"The coordinator could not go on: {error}") from None
    if deaths == _MOST_DEATHS:
        raise LudogenError(f"{deaths} coordinators died without getting further: {error}") from None
