"""A run's driver as a detached actor on the head, so that no command need stay connected."""

import contextlib
import secrets
import threading
import time
from pathlib import Path
from typing import Any

import ray

from ludogen.cluster.coordinator.progress import ThreadedWork, relay
from ludogen.cluster.driver.run import Begin, run_experiment
from ludogen.cluster.experiments.experiment import Experiment
from ludogen.cluster.session.host import Host
from ludogen.cluster.session.join import LinkLostError, naming_lost_link
from ludogen.cluster.session.listeners import Listeners
from ludogen.cluster.session.node_labels import head_node, on_node
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.session.ray_errors import plain
from ludogen.cluster.store.folder import RunFolder
from ludogen.games.core.errors import LudogenError

# Time for a command that follows the run to hear how it ended.
_LINGER_SECONDS = 30
_RELEASE_SECONDS = 10


class Driver(ThreadedWork):
    """The actor that calls `run_experiment` on the head. It ends itself soon after the run."""

    def __init__(self, experiment: Experiment, placement: Placement, begin: Begin) -> None:
        self._folder, self._started = experiment.folder, threading.Event()
        self._actor = ray.get_runtime_context().current_actor
        super().__init__(lambda: self._drive(experiment, placement, begin))

    def refusal(self) -> LudogenError | None:
        """Wait until the run is going. Returns the error if it could not start."""
        while not (self._started.is_set() or self.poll().finished):
            pass
        return None if self._started.is_set() else self.poll().error

    def folder(self) -> Path:
        """Return the path of the run on the head."""
        return self._folder

    def _drive(self, experiment: Experiment, placement: Placement, begin: Begin) -> None:
        listeners = Listeners(self._started.set, self.note, self.advance)
        try:
            run_experiment(experiment, placement, begin, listeners)
        finally:
            threading.Timer(_LINGER_SECONDS, ray.kill, [self._actor]).start()


def start_driver(experiment: Experiment, placement: Placement, begin: Begin) -> Any:
    """Start a `Driver` on the head, and return its handle once the run is going."""
    options = {**on_node(head_node()), "lifetime": "detached", "name": "driver"}
    options["namespace"] = f"ludogen-{secrets.token_hex(6)}"
    with naming_lost_link():
        driver = ray.remote(Driver).options(**options).remote(experiment, placement, begin)
        try:
            if refusal := ray.get(driver.refusal.remote()):
                raise refusal
        except BaseException as error:
            ray.kill(driver)
            if isinstance(error, ray.exceptions.RayError):
                raise LudogenError(f"The run failed to start on the head: {plain(error)}") from None
            raise
    return driver


def driven_folders() -> list[Path]:
    """Return the folders of the runs that have a `Driver` on this cluster."""
    folders = []
    for named in ray.util.list_named_actors(all_namespaces=True):
        if named["name"] == "driver" and named["namespace"].startswith("ludogen-"):
            # A driver that is just starting or just ending may not answer, and is left out.
            with contextlib.suppress(ValueError, ray.exceptions.RayError):
                asked = ray.get_actor(**named).folder.remote()
                folders.append(ray.get(asked, timeout=_RELEASE_SECONDS))
    return folders


def follow_driver(driver: Any, host: Host, folder: RunFolder, listeners: Listeners) -> None:
    """Relay a driver's reports until its run ends. Ctrl-C ends the run, but a lost link won't."""
    try:
        listeners.on_start()
        relay(driver, listeners)
    except (ConnectionError, LinkLostError) as error:
        raise LudogenError(
            f"The connection to the cluster was lost. If the cluster is still there, the run in "
            f"{folder.path} goes on: see `ludogen status`."
        ) from error
    except ray.exceptions.RayError:
        raise LudogenError(
            f"The driver of {folder.path} was lost. Go on with `ludogen resume`."
        ) from None
    except BaseException:
        _dismiss(driver, host, folder)
        raise
    _dismiss(driver, host, folder)


def _dismiss(driver: Any, host: Host, folder: RunFolder) -> None:
    """End a driver, and wait a little for the run's lock to be released."""
    with contextlib.suppress(Exception):
        ray.kill(driver)
        deadline = time.monotonic() + _RELEASE_SECONDS
        while host.call(folder.is_driven) and time.monotonic() < deadline:
            time.sleep(0.1)
