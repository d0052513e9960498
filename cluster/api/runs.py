"""Stored runs of any kind: finding them, looking at them and stopping them.

With an `address`, a run's folder is on that cluster's head.
"""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from ludogen.agents.evolution.population import Individual
from ludogen.cluster.api.notebook import show_note, shown_as_table
from ludogen.cluster.driver.finding import run_folders
from ludogen.cluster.session.host import Host, open_host
from ludogen.cluster.session.listeners import Notify
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.session.start import ray_session
from ludogen.cluster.store.database import Reader
from ludogen.cluster.store.evolutions import RunReader
from ludogen.cluster.store.folder import RunFolder, read_log
from ludogen.cluster.store.kinds import Status, kind_of, status_of
from ludogen.cluster.store.reports import (
    GenerationReport,
    IndividualReport,
    RunStatus as RunStatus,
    Strength as Strength,
)
from ludogen.games.authoring.hangs import HANG
from ludogen.games.core.errors import InputError, LudogenError

R = TypeVar("R")

_QUIET_SECONDS, _NOW_SECONDS = 1, 15
_LATEST_NOTES = 3
_WAITING = (
    "Waiting for the run to finish the work under way. If that hangs or takes too long, press "
    "Ctrl-C and stop it with --now, which drops only that work."
)
_NO_ANSWER = "The run does not answer yet. You may kill its process: all that it stored is safe."


@dataclass(frozen=True)
class RunEntry:
    """One run in the list that `find_runs` returns."""

    folder: str
    state: str
    """The state in its status; or "unreadable", and then `error` says why."""

    kind: str | None = None
    game: str | None = None
    generation: int | None = None
    games: int = 0
    error: str | None = None


def connect(address: str | None = None, workers: int | None = None) -> AbstractContextManager[None]:
    """Keep one Ray for all the calls inside a `with` block, rather than start one for each.

    It is the cluster at `address`, or else an embedded Ray for `workers` game actors.
    """
    placement = Placement.given(address, workers, None)
    if workers == 0:
        raise InputError("workers=0 needs no Ray to connect to. Give it to each call instead.")
    # The calls to come are not known, so its object store gets room for any default replay buffer.
    return ray_session(placement, shared_bytes=2 * 10**9)


@shown_as_table
def find_runs(folder: str | Path | None = None, *, address: str | None = None) -> list[RunEntry]:
    """List the runs within three levels of a folder, by default the working one or the head's.

    A cluster's list also has its detached runs, wherever they are kept.
    """
    with open_host(address) as host:
        return host.call(_entries, run_folders(host, folder))


@shown_as_table
def status(folder: str | Path, *, address: str | None = None) -> Status:
    """Return the status of a live or ended run. Its class depends on the kind of run."""
    with open_host(address) as host:
        return host.call(status_of, RunFolder(Path(folder)))


@shown_as_table
def history(folder: str | Path, *, address: str | None = None) -> list[GenerationReport]:
    """Return a report on each generation, with the champion's strength where it was measured."""
    return read_run(folder, address, RunReader.reports)


@shown_as_table
def population(
    folder: str | Path, generation: int | None = None, *, address: str | None = None
) -> list[IndividualReport]:
    """Return the individuals of a generation, by default the latest, best first."""
    return read_run(folder, address, _population, generation)


@shown_as_table
def lineage(folder: str | Path, id: int, *, address: str | None = None) -> list[Individual]:
    """Return an individual, its first parent, and so on back to a founder or an inherited one."""
    return read_run(folder, address, RunReader.lineage, id)


def logs(folder: str | Path, *, address: str | None = None) -> list[str]:
    """Return the lines of a run's log: its starts and ends, what it lost, and why it failed."""
    with open_host(address) as host:
        return host.call(_log_of, RunFolder(Path(folder)))


@shown_as_table
def stop(
    folder: str | Path,
    *,
    now: bool = False,
    address: str | None = None,
    on_note: Notify = show_note,
) -> Status:
    """Let a run end cleanly, and wait until it has. Returns its `status`.

    With `now`, the work under way is dropped, and no champion is measured. `on_note` is told if the
    wait grows long.
    """
    run = RunFolder(Path(folder))
    with open_host(address) as host:
        if status(folder).state == "running":
            host.call(run.ask_to_stop, now)
            if not _ends_within(host, run, _NOW_SECONDS if now else _QUIET_SECONDS):
                on_note(_NO_ANSWER if now else _WAITING)
                while not _ends_within(host, run, _QUIET_SECONDS):
                    # Work that hangs would never be finished.
                    if HANG in "".join(host.call(read_log, run)[-_LATEST_NOTES:]):
                        host.call(run.ask_to_stop, True)
        return status(folder)


def _ends_within(host: Host, run: RunFolder, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while host.call(run.is_driven):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True


def read_run(folder: str | Path, address: str | None, read: Callable[..., R], *arguments: Any) -> R:
    """Apply a function to an evolution run's reader, on the machine that holds the run."""
    with open_host(address) as host:
        return host.call(RunReader.apply, RunFolder(Path(folder)), read, *arguments)


def _population(reader: RunReader, generation: int | None) -> list[IndividualReport]:
    latest = reader.latest_report()
    if generation is None and not latest.digest:
        return []
    return reader.population(latest.generation if generation is None else generation)


def _log_of(folder: RunFolder) -> list[str]:
    if not folder.log.exists():
        # This raises if there is no run. If there is a log, even a damaged run's is worth reading.
        with Reader(folder):
            pass
    return read_log(folder)


def _entries(paths: list[Path]) -> list[RunEntry]:
    return [_entry(RunFolder(path)) for path in paths]


def _entry(folder: RunFolder) -> RunEntry:
    try:
        kind, now = kind_of(folder), status_of(folder)
    except LudogenError as error:
        return RunEntry(str(folder.path), "unreadable", error=str(error))
    generation = getattr(now, "generation", None)
    return RunEntry(str(folder.path), now.state, kind, now.game, generation, now.games, now.error)
