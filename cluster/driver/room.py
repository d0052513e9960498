"""Refusing an evolution that its host has no room for, before anything starts."""

import os
import shutil
from pathlib import Path
from typing import Any, NamedTuple

from ludogen.agents.evolution.recipe import Recipe
from ludogen.cluster.session.capacity import Capacity
from ludogen.cluster.session.host import Host
from ludogen.cluster.store.database import LARGEST_PAGE, LOG_PAGES
from ludogen.cluster.store.folder import RunFolder
from ludogen.games.core.databases import log_bytes
from ludogen.games.core.errors import InputError
from ludogen.games.core.files import naming_os_error

# A generation, the one before it, and one packed for its checksum.
_COPIES_IN_MEMORY = 3
# In the database, and in its write-ahead log.
_COPIES_ON_DISK = 2


class _Needs(NamedTuple):
    population: int
    window: int
    window_log: int


def check_room(recipe: Recipe[Any], folder: str | Path | None, host: Host) -> None:
    """The folder need not exist yet. `None` stands for one under `runs/`."""
    window = recipe.window_bytes
    log = LOG_PAGES * LARGEST_PAGE + recipe.window_part_bytes if window else 0
    host.call(_check_here, _Needs(recipe.population_bytes, window, log), Path(folder or "runs"))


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
    """What is free, and what a run that is there has taken already."""
    database, path = RunFolder(folder).database, folder.absolute()
    with naming_os_error(f"Cannot use {folder} for a run"):
        nearest = next(one for one in (path, *path.parents) if os.path.exists(one))  # noqa: PTH110
        taken = database.stat().st_size + log_bytes(database) if database.exists() else 0
        return shutil.disk_usage(nearest).free + taken


def _size(count: int) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:.2f} MB"
