"""Running a stored experiment whose folder this process holds, and logging how it ends."""

import contextlib
from collections.abc import Callable, Iterator

from ludogen.cluster.driver.launch import launch
from ludogen.cluster.experiments.experiment import Experiment
from ludogen.cluster.session.listeners import Listeners
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.store.database import Reader, Writer
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.log import write_log
from ludogen.games.core.errors import LudogenError

Begin = Callable[[RunFolder], None]


class _HaltError(Exception):
    """`stop --now` was given."""


def run_stored(experiment: Experiment, placement: Placement, listeners: Listeners) -> None:
    """Launch a run whose folder this process is driving, and record how it ends."""
    folder = RunFolder(experiment.folder)

    def note(text: str) -> None:
        write_log(folder, text)
        listeners.on_note(text)

    def advance(progress: int) -> None:
        listeners.on_progress(progress)
        if folder.must_stop_at_once():
            raise _HaltError

    local = "one core, without Ray" if placement.workers == 0 else "an embedded Ray"
    with logging_ends(folder, placement.cluster_address() or local):
        try:
            launch(experiment, placement, Listeners(on_note=note, on_progress=advance))
        except _HaltError:
            with Writer(folder) as store:
                if store.meta("state") == "running":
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
        if (state := ended.meta("state")) != "running":
            write_log(folder, f"{state.capitalize()}.")
