"""Finding the folders of runs, on this machine or on a cluster."""

import os
from collections.abc import Iterator
from pathlib import Path

from ludogen.cluster.session.host import Host
from ludogen.cluster.session.start import is_in_session
from ludogen.cluster.store.folder import RunFolder
from ludogen.games.core.errors import InputError

_DEPTH = 3
_MOST_FOLDERS = 20_000


def run_folders(host: Host, folder: str | Path | None) -> list[Path]:
    """Return the runs within three levels of `folder` on the host, in natural order.

    Without a folder, it searches the working one, and adds a cluster's detached runs.
    """
    live = []
    if folder is None and host.is_cluster and is_in_session():
        from ludogen.cluster.driver.on_head import driven_folders

        live = driven_folders()
    return host.call(_folders, Path(folder or ""), live)


def _folders(root: Path, live: list[Path]) -> list[Path]:
    if not root.is_dir():
        raise InputError(f"There is no folder {root}.")
    found = {path.resolve(): path for path in [*live, *_search(root)]}
    return sorted(found.values(), key=_in_natural_order)


def _search(root: Path) -> Iterator[Path]:
    """Search breadth first, and give up after so many folders that a home folder stays quick."""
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
            return [path / item.name for item in entries if item.is_dir() and item.name[0] != "."]
    except OSError:
        return []


def _in_natural_order(path: Path) -> tuple[str, int]:
    """Make a sorting key by which ewn-10 follows ewn-9."""
    stem = str(path).rstrip("0123456789")
    return stem, int(str(path)[len(stem) :] or 0)
