"""Running an experiment on as many coordinators as it asks for, each with an equal share."""

import threading
from collections import deque
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

import ray

from ludogen.cluster.coordinator.actor import coordinate
from ludogen.cluster.experiments.experiment import Experiment
from ludogen.cluster.session.listeners import Listeners
from ludogen.cluster.session.placement import Placement

_POLL_SECONDS = 0.2


class _DismissedError(Exception):
    """Another coordinator has failed, or the command was interrupted."""


def coordinate_all(experiment: Experiment, placement: Placement, listeners: Listeners) -> None:
    cores = placement.workers or int(ray.cluster_resources().get("CPU", 0))
    if (count := experiment.coordinators_for(cores)) == 1:
        coordinate(experiment, placement, listeners)
    else:
        # Each keeps its share when the others end, so that all their seconds are worth the same.
        _side_by_side(count, experiment, placement.but(workers=cores // count or None), listeners)


def _side_by_side(
    count: int, experiment: Experiment, placement: Placement, listeners: Listeners
) -> None:
    """A thread watches each coordinator, but the listeners are called in this one."""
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
                threads.submit(coordinate, experiment, placement, relayed) for _ in range(count)
            }
            while going:
                ended, going = wait(going, _POLL_SECONDS, FIRST_EXCEPTION)
                while notes:
                    listeners.on_note(notes.popleft())
                listeners.on_progress(furthest)
                for one in ended:
                    one.result()
        finally:
            is_over.set()
