"""Finding runs, looking at them and stopping them. With an address, they are on the head."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from ludogen.agents.evolution.population import Individual
from ludogen.cluster.driver.finding import run_folders
from ludogen.cluster.session.host import Host, open_host
from ludogen.cluster.session.listeners import Notify, log_note
from ludogen.cluster.store.database import Reader
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.kinds import Status, kind_of, status_of
from ludogen.cluster.store.log import read_log
from ludogen.cluster.store.reader import RunReader
from ludogen.cluster.store.reports import GenerationReport, IndividualReport
from ludogen.games.core.errors import LudogenError

R = TypeVar("R")

_QUIET_SECONDS, _NOW_SECONDS = 1, 15
_WAITING = (
    "Waiting for the run to finish the work under way. If that hangs or takes too long, press "
    "Ctrl-C and stop it with --now, which drops only that work."
)
_NO_ANSWER = "The run does not answer yet. You may kill its process: all that it stored is safe."


@dataclass(frozen=True)
class RunEntry:
    folder: str
    state: str
    """As in a status, or else unreadable."""

    kind: str | None = None
    game: str | None = None
    generation: int | None = None
    games: int = 0
    error: str | None = None


def find_runs(folder: str | Path | None = None, *, address: str | None = None) -> list[RunEntry]:
    """The runs within three levels of a folder, by default the working one or the head's root.

    A cluster's list also has its detached runs, wherever they are kept.
    """
    with open_host(address) as host:
        return host.call(_entries, run_folders(host, folder))


def status(folder: str | Path, *, address: str | None = None) -> Status:
    """Of a run of any kind."""
    with open_host(address) as host:
        return host.call(status_of, RunFolder(Path(folder)))


def history(folder: str | Path, *, address: str | None = None) -> list[GenerationReport]:
    """A report for each generation so far, with the champion's strength where it was measured."""
    return read_run(folder, address, RunReader.reports)


def population(
    folder: str | Path, generation: int | None = None, *, address: str | None = None
) -> list[IndividualReport]:
    """The individuals of a generation, by default the latest, best first."""
    return read_run(folder, address, _population, generation)


def lineage(folder: str | Path, id: int, *, address: str | None = None) -> list[Individual]:
    """An individual, its first parent, and so on back to a founder or to one that was inherited."""
    return read_run(folder, address, RunReader.lineage, id)


def logs(folder: str | Path, *, address: str | None = None) -> list[str]:
    """The lines of a run's log: its starts and ends, what it lost, and why it failed."""
    with open_host(address) as host:
        return host.call(_log_of, RunFolder(Path(folder)))


def stop(
    folder: str | Path, *, now: bool = False, address: str | None = None, on_note: Notify = log_note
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
                _ends_within(host, run, math.inf)
        return status(folder)


def _ends_within(host: Host, run: RunFolder, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while host.call(run.is_driven):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True


def status_on(host: Host, folder: RunFolder) -> Any:
    """For a caller that knows the kind of run."""
    return host.call(status_of, folder)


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
        # Only to say that there is no run. The log of a damaged one is still worth reading.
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
