"""Listing the runs on this machine or on a cluster."""

from dataclasses import dataclass
from pathlib import Path

from ludogen.cluster.driver.finding import run_folders
from ludogen.cluster.session.host import open_host
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.kinds import kind_of, status_of
from ludogen.games.core.errors import LudogenError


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


def _entries(paths: list[Path]) -> list[RunEntry]:
    return [_entry(RunFolder(path)) for path in paths]


def _entry(folder: RunFolder) -> RunEntry:
    try:
        kind, now = kind_of(folder), status_of(folder)
    except LudogenError as error:
        return RunEntry(str(folder.path), "unreadable", error=str(error))
    generation = getattr(now, "generation", None)
    return RunEntry(str(folder.path), now.state, kind, now.game, generation, now.games, now.error)
