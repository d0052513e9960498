"""The coordinator actor, which runs an experiment, and the driver's side that watches it."""

import contextlib
import secrets
from collections.abc import Iterator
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


class Coordinator(ThreadedWork):
    """May be killed at any moment: another is started, and the experiment picks up."""

    def __init__(
        self, experiment: Experiment, placement: Placement, namespace: str, restarts: int
    ) -> None:
        def run() -> None:
            light = experiment.with_shared_files(share)
            pool = Pool(placement, light.warm_up, self.note, namespace)
            pool.counts["coordinator_restarts"] = restarts
            with contextlib.closing(pool), monitoring(pool, experiment.folder):
                light.run(pool, self.advance)

        super().__init__(run)


def coordinate(experiment: Experiment, placement: Placement, listeners: Listeners) -> None:
    """Run an experiment on a coordinator on the head, which holds its files.

    One that is lost is replaced from here: Ray would restart one that can never succeed for ever.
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
