"""Running a stored experiment whose folder this process holds, and logging how it ends."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator

from ludogen.cluster.driver.launch import launch
from ludogen.cluster.experiments.experiment import Experiment
from ludogen.cluster.session.listeners import Listeners
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.session.process_state import handling
from ludogen.cluster.store.database import Reader, Writer
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.log import write_log
from ludogen.games.core.errors import LudogenError

Begin = Callable[[RunFolder], None]
_WATCH_SECONDS = 0.5


class _HaltError(BaseException):
    """`stop --now` was given. It must pass through a user's `except Exception`."""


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
    halting = halting_by_signal(folder) if placement.workers == 0 else contextlib.nullcontext()
    with logging_ends(folder, placement.cluster_address() or local), halting:
        launch(experiment, placement, Listeners(on_note=note, on_progress=advance))


@contextlib.contextmanager
def halting_by_signal(folder: RunFolder) -> Iterator[None]:
    """Let `stop --now` end a run that plays in this thread, where a user's code may hang."""
    ended = threading.Event()

    def halt(*signalled: object) -> None:
        if not ended.is_set():
            ended.set()
            raise _HaltError

    def watch(thread: int) -> None:
        while not ended.wait(_WATCH_SECONDS):
            if folder.must_stop_at_once():
                signal.pthread_kill(thread, signal.SIGUSR1)

    if threading.current_thread() is not threading.main_thread():
        yield  # Only the main thread handles signals.
        return
    watcher = threading.Thread(target=watch, args=[threading.get_ident()], daemon=True)
    with handling(halt, signal.SIGUSR1):
        watcher.start()
        try:
            yield
        finally:
            ended.set()
            watcher.join()


@contextlib.contextmanager
def logging_ends(folder: RunFolder, where: str) -> Iterator[None]:
    """Note in a run's log that it starts, and how it ends if it does."""
    write_log(folder, f"Started on {where}.")
    try:
        with folder.reserving_room():
            yield
    except _HaltError:
        with Writer(folder) as store:
            if store.meta("state") == "running":
                store.set_state("stopped")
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
