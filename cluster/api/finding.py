"""Finding the runs on this machine or on a cluster."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ludogen.cluster.runtime.host import Host, open_host
from ludogen.cluster.runtime.session import is_in_session
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.kinds import kind_of, status_of
from ludogen.games.errors import InputError, LudogenError

_DEPTH = 3
_MOST_FOLDERS = 20_000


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


def run_folders(host: Host, folder: str | Path | None) -> list[Path]:
    live = []
    if folder is None and host.is_cluster and is_in_session():
        from ludogen.cluster.runtime.driver_actor import driven_folders

        live = driven_folders()
    return host.call(_folders, Path(folder or ""), live)


def _folders(root: Path, live: list[Path]) -> list[Path]:
    if not root.is_dir():
        raise InputError(f"There is no folder {root}.")
    found = {path.resolve(): path for path in [*live, *_search(root)]}
    return sorted(found.values(), key=_in_natural_order)


def _entries(paths: list[Path]) -> list[RunEntry]:
    return [_entry(RunFolder(path)) for path in paths]


def _search(root: Path) -> Iterator[Path]:
    level, budget = [root], _MOST_FOLDERS
    for depth in range(_DEPTH + 1):
        deeper: list[Path] = []
        for path in level[:budget]:
            if os.path.isfile(RunFolder(path).database):  # noqa: PTH113
                yield path
            elif depth < _DEPTH:
                deeper += _subfolders(path)
        level, budget = deeper, max(0, budget - len(level))


def _subfolders(path: Path) -> list[Path]:
    try:
        with os.scandir(path) as entries:
            return [path / one.name for one in entries if one.is_dir() and one.name[0] != "."]
    except OSError:
        return []


def _in_natural_order(path: Path) -> tuple[str, int]:
    """So that ewn-10 follows ewn-9."""
    stem = str(path).rstrip("0123456789")
    return stem, int(str(path)[len(stem) :] or 0)


def _entry(folder: RunFolder) -> RunEntry:
    try:
        kind, now = kind_of(folder), status_of(folder)
    except LudogenError as error:
        return RunEntry(str(folder.path), "unreadable", error=str(error))
    generation = getattr(now, "generation", None)
    return RunEntry(now.folder, now.state, kind, now.game, generation, now.games, now.error)
