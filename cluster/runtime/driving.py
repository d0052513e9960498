"""Driving a stored run: holding its lock and keeping its log, here or in the background."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ludogen.cluster.experiments.experiment import StoredExperiment
from ludogen.cluster.runtime.host import Host
from ludogen.cluster.runtime.launch import Notify, launch
from ludogen.cluster.runtime.placement import Placement
from ludogen.cluster.store.database import Reader, Writer
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.log import write_log
from ludogen.games.errors import LudogenError

Begin = Callable[[RunFolder], None]


class _HaltError(Exception):
    """`stop --now` was given."""


def drive(
    host: Host,
    experiment: StoredExperiment,
    placement: Placement,
    *,
    begin: Begin,
    detach: bool,
    on_start: Callable[[], None] = lambda: None,
    on_note: Notify,
    on_progress: Callable[[int], None],
) -> None:
    """Run an experiment to its end; or with `detach`, until it is going in the background.

    `begin` runs on the host, under the folder's lock: it creates the store, or marks it running.
    """
    folder = RunFolder(experiment.folder)
    movable: Any = experiment
    experiment = replace(movable, folder=host.call(Path.absolute, folder.path))
    if host.is_local and not detach:
        with folder.driving():
            begin(folder)
            on_start()
            attend(experiment, placement, on_note, on_progress)
        return
    if not host.is_cluster:
        from ludogen.cluster.runtime.background import start_in_background

        start_in_background(experiment, placement, begin)
        return
    from ludogen.cluster.runtime.driver_actor import follow, start_driver

    driver = start_driver(experiment, placement.but(address=host.address or "auto"), begin)
    if not detach:
        follow(driver, host, folder, on_start, on_note, on_progress)


def attend(
    experiment: StoredExperiment,
    placement: Placement,
    on_note: Notify = lambda note: None,
    on_progress: Callable[[int], None] = lambda progress: None,
) -> None:
    """Launch a run whose folder this process is driving, and record how it ends."""
    folder = RunFolder(experiment.folder)

    def note(text: str) -> None:
        write_log(folder, text)
        on_note(text)

    def advance(progress: int) -> None:
        on_progress(progress)
        if folder.must_stop_at_once():
            raise _HaltError

    with logging_ends(folder, placement.cluster_address() or "an embedded Ray"):
        try:
            launch(experiment, placement, note, advance)
        except _HaltError:
            with Writer(folder) as store:
                if store.fact("state") == "running":
                    store.set_state("stopped")


@contextlib.contextmanager
def logging_ends(folder: RunFolder, where: str) -> Iterator[None]:
    """Note in a run's log that it starts, and how it ends if it does."""
    write_log(folder, f"Started on {where}.")
    try:
        with folder.reserving_room():
            yield
    except KeyboardInterrupt:
        write_log(folder, "Interrupted.")
        raise
    except (LudogenError, OSError) as error:
        write_log(folder, f"Failed: {error}")
        # The failure may be a full disk, and is then the only thing worth telling.
        with contextlib.suppress(LudogenError, OSError), Writer(folder) as store:
            store.set_state("failed", str(error))
        raise
    with Reader(folder) as ended:
        if (state := ended.fact("state")) != "running":
            write_log(folder, f"{state.capitalize()}.")
