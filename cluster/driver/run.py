"""Running an experiment as its driver: take the lock, play, and record how the run ends."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator

from ludogen.agents.arena.play import Context
from ludogen.agents.players.engines.process import stop_engines
from ludogen.agents.workers import LocalWorkers
from ludogen.cluster.experiments.experiment import Experiment
from ludogen.cluster.session.listeners import Listeners, Notify
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.session.process_state import handling, terminate_as_interrupt
from ludogen.cluster.session.start import ray_session
from ludogen.cluster.store.database import Reader, Writer
from ludogen.cluster.store.folder import RunFolder, write_log
from ludogen.games.authoring.faults import blaming_games
from ludogen.games.authoring.hangs import telling_hangs
from ludogen.games.core.errors import LudogenError

Begin = Callable[[RunFolder], None]
"""Creates a run's store, or marks it as running again. It is called under the folder's lock."""

WITHOUT_RAY = "one core, without Ray"
_WATCH_SECONDS = 0.5


class _StopNow(BaseException):
    """`stop --now` was given. It must pass through a user's `except Exception`."""


def run_experiment(
    experiment: Experiment, placement: Placement, begin: Begin, listeners: Listeners
) -> None:
    """Run an experiment to its end: on Ray, or in this process if `placement` has no workers."""
    folder = RunFolder(experiment.folder)

    def note(text: str) -> None:
        write_log(folder, text)
        listeners.on_note(text)

    def advance(progress: int) -> None:
        listeners.on_progress(progress)
        if folder.must_stop_at_once():
            raise _StopNow

    is_here = placement.workers == 0
    where = WITHOUT_RAY if is_here else placement.cluster_address() or "an embedded Ray"
    with holding_run(folder, begin, listeners.on_start, where):
        if is_here:
            with playing_here(folder, listeners.on_note):
                experiment.run(LocalWorkers(_own_context(placement), note), advance)
        else:
            _run_on_ray(experiment, placement, Listeners(on_note=note, on_progress=advance))


def _run_on_ray(experiment: Experiment, placement: Placement, listeners: Listeners) -> None:
    with ray_session(placement, experiment.shared_bytes()):
        # Only `ray_session` may be the first to import Ray.
        from ludogen.cluster.coordinator.actor import coordinate

        coordinate(experiment, placement, listeners)


@contextlib.contextmanager
def holding_run(
    folder: RunFolder, begin: Begin, on_start: Callable[[], None], where: str
) -> Iterator[None]:
    """Hold a run's lock for the block, and write its start and its end to its log and its store."""
    with folder.driving():
        begin(folder)
        on_start()
        write_log(folder, f"Started on {where}.")
        try:
            with folder.reserving_room():
                yield
        except _StopNow:
            with Writer(folder) as store:
                if store.meta("state") == "running":
                    store.set_state("stopped")
        except KeyboardInterrupt:
            write_log(folder, "Interrupted.")
            raise
        except (LudogenError, OSError) as error:
            write_log(folder, f"Failed: {error}")
            # If the disk is full then this fails too, and must not hide the first error.
            with contextlib.suppress(LudogenError, OSError), Writer(folder) as store:
                store.set_state("failed", str(error))
            raise
        with Reader(folder) as ended:
            if (state := ended.meta("state")) != "running":
                write_log(folder, f"{state.capitalize()}.")


@contextlib.contextmanager
def playing_here(folder: RunFolder, notify: Notify) -> Iterator[None]:
    """Surround games that are played in this thread, so that they can be stopped and cleaned up."""

    def tell(note: str) -> None:
        write_log(folder, note)
        notify(note)

    with _obeying_stop_now(folder), terminate_as_interrupt(), blaming_games(), telling_hangs(tell):
        try:
            yield
        finally:
            stop_engines()


@contextlib.contextmanager
def _obeying_stop_now(folder: RunFolder) -> Iterator[None]:
    """Let `stop --now` break into this thread by a signal, since a user's code may hang in it."""
    ended = threading.Event()

    def halt(*signalled: object) -> None:
        if not ended.is_set():
            ended.set()
            raise _StopNow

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


def _own_context(placement: Placement) -> Context:
    if placement.device != "opencl":
        return Context()
    from ludogen.agents.gpu.devices import open_best_device
    from ludogen.agents.gpu.ewn.launcher import Launcher

    return Context.on(Launcher(open_best_device()))
