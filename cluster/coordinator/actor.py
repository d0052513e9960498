"""The coordinator actor, which runs an experiment, and the driver's side that watches it."""

import contextlib
import secrets
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import Any

import ray

from ludogen.cluster.actors.services import share
from ludogen.cluster.coordinator.metrics import monitoring
from ludogen.cluster.coordinator.progress import ThreadedWork, relay
from ludogen.cluster.experiments.experiment import Experiment
from ludogen.cluster.pool.fair_share import claimant_name
from ludogen.cluster.pool.pool import Pool
from ludogen.cluster.session.join import naming_lost_link
from ludogen.cluster.session.listeners import Listeners
from ludogen.cluster.session.node_labels import head_node, on_node
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.session.ray_errors import plain
from ludogen.games.core.errors import LudogenError

_MOST_DEATHS = 5
_POLL_SECONDS = 0.2


class Coordinator(ThreadedWork):
    """The actor that calls `Experiment.run`, with a pool of game actors as its workers.

    It may be killed at any moment: another is started, and the experiment goes on from its store.
    """

    def __init__(
        self, experiment: Experiment, placement: Placement, namespace: str, restarts: int
    ) -> None:
        def run() -> None:
            light = experiment.with_shared_files(share)
            pool = Pool(placement, light.warm_up, self.note, namespace, light.buffer_bytes())
            pool.counts["coordinator_restarts"] = restarts
            with contextlib.closing(pool), monitoring(pool, experiment.folder):
                light.run(pool, self.advance)

        super().__init__(run)


def coordinate(experiment: Experiment, placement: Placement, listeners: Listeners) -> None:
    """Run an experiment to its end on a `Coordinator` on the head, or on several for a study."""
    cores = placement.workers or int(ray.cluster_resources().get("CPU", 0))
    if (count := experiment.coordinators_for(cores)) == 1:
        _supervise(experiment, placement, listeners)
    else:
        # Each keeps its share when the others end, so that all their seconds are worth the same.
        _supervise_all(count, experiment, placement.but(workers=cores // count or None), listeners)


def _supervise(experiment: Experiment, placement: Placement, listeners: Listeners) -> None:
    """Start one coordinator, relay its reports, and replace it if it is lost.

    Ray's own restarts are not used, since they would go on for ever with one that cannot succeed.
    """
    furthest = deaths = restarts = 0

    def advance(progress: int) -> None:
        nonlocal furthest, deaths
        listeners.on_progress(progress)
        if progress > furthest:
            furthest, deaths = progress, 0

    while True:
        try:
            with naming_lost_link(), _coordinator(experiment, placement, restarts) as coordinator:
                return relay(coordinator, listeners._replace(on_progress=advance))
        except ray.exceptions.RayError as error:
            deaths, restarts = deaths + 1, restarts + 1
            _check_is_worth_replacing(error, deaths)
            listeners.on_note("The coordinator was lost. Another picks up its work.")


class _DismissedError(Exception):
    """Another coordinator has failed, or the command was interrupted."""


def _supervise_all(
    count: int, experiment: Experiment, placement: Placement, listeners: Listeners
) -> None:
    """Supervise each coordinator in a thread of its own, but call the listeners in this thread."""
    notes, is_over, furthest = deque[str](), threading.Event(), 0

    def advance(progress: int) -> None:
        nonlocal furthest
        furthest = max(furthest, progress)
        if is_over.is_set():
            raise _DismissedError

    relayed = Listeners(on_note=notes.append, on_progress=advance)
    with ThreadPoolExecutor(count, "coordinator") as threads:
        try:
            going = {
                threads.submit(_supervise, experiment, placement, relayed) for _ in range(count)
            }
            while going:
                ended, going = wait(going, _POLL_SECONDS, FIRST_EXCEPTION)
                while notes:
                    listeners.on_note(notes.popleft())
                listeners.on_progress(furthest)
                for future in ended:
                    future.result()
        finally:
            is_over.set()


@contextlib.contextmanager
def _coordinator(experiment: Experiment, placement: Placement, restarts: int) -> Iterator[Any]:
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
        raise LudogenError(f"The coordinator could not go on: {plain(error)}") from None
    if deaths == _MOST_DEATHS:
        raise LudogenError(f"{deaths} coordinators died without getting further: {error}") from None
