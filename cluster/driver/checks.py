"""All that is checked or compiled before a run starts, so that bad input fails at once."""

import contextlib
import os
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple

from numba.core import event

from ludogen.agents.evolution.recipe import Recipe
from ludogen.cluster.experiments.experiment import Experiment
from ludogen.cluster.session.capacity import Capacity
from ludogen.cluster.session.host import Host
from ludogen.cluster.session.listeners import Notify
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.session.process_state import handling
from ludogen.cluster.session.resources import find_resources
from ludogen.cluster.store.folder import RunFolder
from ludogen.games.authoring.faults import blaming_games
from ludogen.games.authoring.hangs import telling_hangs
from ludogen.games.core.databases import log_bytes
from ludogen.games.core.errors import InputError
from ludogen.games.core.files import naming_os_error

# Memory holds a generation, the one before it, and a packed copy for the checksum.
_COPIES_IN_MEMORY = 3
# The disk holds a generation in the database and in its journal.
_COPIES_ON_DISK = 2


def prepare(experiment: Experiment, placement: Placement, notify: Notify) -> Placement:
    """Check the machine and the device, and compile the kernels once for all of this node's actors.

    Returns `placement`, with the CPU as its device if OpenCL is missing or would be of no use.
    """
    players = experiment.fixed_players()
    for note in dict.fromkeys(note for player in players for note in player.notes):
        notify(note)
    if placement.workers == 0 and placement.device == "auto":
        placement = placement.but(device="cpu")
    if placement.cluster_address() is None:
        placement.check_fits_this_machine()
        if placement.device == "opencl" or (placement.device == "auto" and experiment.has_networks):
            placement = _check_opencl(placement, notify)
    with announcing_compiles(notify), blaming_games(), _leaving_a_hang(notify):
        experiment.warm_up()
    is_of_use = experiment.has_networks or placement.device == "opencl"
    return placement if is_of_use else placement.but(device="cpu")


class _Hung(BaseException):
    """A method of the user's game does not return. It must pass through `except Exception`."""


@contextlib.contextmanager
def _leaving_a_hang(notify: Notify) -> Iterator[None]:
    """Leave the block if the game hangs in it. The run then starts, and so can be stopped."""

    def leave(*signalled: object) -> None:
        raise _Hung

    def tell(note: str) -> None:
        notify(note)
        # Only the main thread handles signals.
        if thread == threading.main_thread().ident:
            signal.pthread_kill(thread, signal.SIGUSR1)

    thread = threading.get_ident()
    with contextlib.suppress(_Hung), handling(leave, signal.SIGUSR1), telling_hangs(tell):
        yield


def _check_opencl(placement: Placement, notify: Notify) -> Placement:
    from ludogen.agents.gpu.devices import HOW_TO_INSTALL, NO_OPENCL, candidates

    if candidates():
        return placement
    if placement.device == "opencl":
        raise InputError(f"{NO_OPENCL}. {HOW_TO_INSTALL} Or use --device cpu.")
    notify(f"{NO_OPENCL}, so networks run on the CPU.")
    return placement.but(device="cpu")


def announcing_compiles(notify: Notify) -> AbstractContextManager[None]:
    """Within the block, send one note if numba has to compile a kernel that is not in the cache."""
    return event.install_listener("numba:compile", _CompileAnnouncer(notify))


class _CompileAnnouncer(event.Listener):
    def __init__(self, notify: Notify) -> None:
        self._notify: Notify | None = notify

    def on_start(self, started: Any) -> None:
        if self._notify:
            self._notify("Compiling kernels for this game and these players. This happens once.")
            self._notify = None

    def on_end(self, ended: Any) -> None:
        pass


class _Needs(NamedTuple):
    """The bytes that an evolution's population, replay buffer and its changes will take."""

    population: int
    window: int
    window_log: int


def check_room(
    recipe: Recipe[Any], folder: str | Path | None, host: Host, placement: Placement
) -> None:
    """Raise `InputError` if an evolution would not fit in memory, on disk or in an object store.

    The folder need not exist yet, and `None` stands for one under `runs/`.
    """
    window, path = recipe.window_bytes, Path(folder or "runs")
    # While a generation is written, its examples lie beside those that they replace.
    log = _COPIES_ON_DISK * recipe.window_part_bytes
    host.call(_check_here, _Needs(recipe.population_bytes, window, log), path)
    _, room, where = find_resources(placement, host)
    if room is not None and window > room:
        raise InputError(
            f"This run's window takes {_size(window)}, and Ray's object store on {where} has "
            f"room for {_size(room)}. {host.call(_advice, path, True)}"
        )


def _check_here(needs: _Needs, folder: Path) -> None:
    population, window, window_log = needs
    rooms = (
        ("memory", _COPIES_IN_MEMORY, 0, Capacity.here().memory, "on the machine that holds it"),
        ("disk", _COPIES_ON_DISK, window_log, _disk_room(folder), f"for {folder}"),
    )
    for kind, copies, log, room, where in rooms:
        if (needed := copies * population + window + log) > room:
            parts = f"its population takes {_size(population)}, and is held {copies} times over"
            if window:
                parts += f"; its window takes {_size(window)}"
            if log:
                parts += f", and the log of its changes {_size(log)}"
            raise InputError(
                f"This run needs {_size(needed)} of {kind}, and there is {_size(room)} {where}: "
                f"{parts}. {_advice(folder, window > copies * population)}"
            )


def _advice(folder: Path, is_mostly_window: bool) -> str:
    if RunFolder(folder).database.exists():
        return "Make room, or `ludogen fetch` the run to where there is more, and resume that."
    if is_mostly_window:
        return "Lower window.megabytes."
    return "Lower population.size, or choose smaller networks."


def _disk_room(folder: Path) -> int:
    """Return the free bytes on the folder's disk, plus those that its run has taken already."""
    database, path = RunFolder(folder).database, folder.absolute()
    with naming_os_error(f"Cannot use {folder} for a run"):
        nearest = next(filter(os.path.exists, (path, *path.parents)))
        taken = database.stat().st_size + log_bytes(database) if database.exists() else 0
        return shutil.disk_usage(nearest).free + taken


def _size(count: int) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:.2f} MB"
