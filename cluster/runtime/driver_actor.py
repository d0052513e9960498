"""A run's driver as a detached actor on the head, so that no command need stay connected."""

import contextlib
import secrets
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ray

from ludogen.cluster.experiments.experiment import StoredExperiment
from ludogen.cluster.runtime.clerk import LinkLostError, head_node, naming_lost_link, on_node
from ludogen.cluster.runtime.driving import Begin, attend
from ludogen.cluster.runtime.host import Host
from ludogen.cluster.runtime.launch import Notify
from ludogen.cluster.runtime.news import Newsroom, relay
from ludogen.cluster.runtime.placement import Placement
from ludogen.cluster.store.folder import RunFolder
from ludogen.games.errors import LudogenError

# Time for a command that follows the run to hear how it ended.
_LINGER_SECONDS = 30
_RELEASE_SECONDS = 10


class Driver(Newsroom):
    def __init__(self, experiment: StoredExperiment, placement: Placement, begin: Begin) -> None:
        self._folder, self._claimed = RunFolder(experiment.folder), threading.Event()
        self._actor = ray.get_runtime_context().current_actor
        super().__init__(lambda: self._drive(experiment, placement, begin))

    def refusal(self) -> LudogenError | None:
        """Wait until the run is going, or say why it is not."""
        while not (self._claimed.is_set() or self.news().finished):
            pass
        return None if self._claimed.is_set() else self.news().error

    def folder(self) -> Path:
        return self._folder.path

    def _drive(self, experiment: StoredExperiment, placement: Placement, begin: Begin) -> None:
        try:
            with self._folder.driving():
                begin(self._folder)
                self._claimed.set()
                attend(experiment, placement, self.note, self.advance)
        finally:
            threading.Timer(_LINGER_SECONDS, ray.kill, [self._actor]).start()


def start_driver(experiment: StoredExperiment, placement: Placement, begin: Begin) -> Any:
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
                raise LudogenError(f"The run failed to start on the head: {error}") from None
            raise
    return driver


def driven_folders() -> list[Path]:
    folders = []
    for named in ray.util.list_named_actors(all_namespaces=True):
        if named["name"] == "driver" and named["namespace"].startswith("ludogen-"):
            # One that is just ending, or just starting, is no loss.
            with contextlib.suppress(ValueError, ray.exceptions.RayError):
                asked = ray.get_actor(**named).folder.remote()
                folders.append(ray.get(asked, timeout=_RELEASE_SECONDS))
    return folders


def follow(
    driver: Any,
    host: Host,
    folder: RunFolder,
    on_start: Callable[[], None],
    on_note: Notify,
    on_progress: Callable[[int], None],
) -> None:
    """Watch a run to its end. Ctrl-C ends it too, but a lost connection does not."""
    try:
        on_start()
        relay(driver, on_note, on_progress)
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
    with contextlib.suppress(Exception):
        ray.kill(driver)
        deadline = time.monotonic() + _RELEASE_SECONDS
        while host.call(folder.is_driven) and time.monotonic() < deadline:
            time.sleep(0.1)
