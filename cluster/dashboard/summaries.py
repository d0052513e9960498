"""A run of any kind in a few figures. These functions run where the runs are kept."""

import contextlib
import threading
import time
from pathlib import Path
from typing import Any

from cachetools import LRUCache

from ludogen.cluster.store.database import Reader
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.kinds import open_run
from ludogen.cluster.store.reader import RunReader
from ludogen.cluster.store.reports import RunStatus
from ludogen.cluster.store.tournaments import TournamentReader
from ludogen.games.core.errors import LudogenError
from ludogen.games.display.board import View

MOST_RUNS = 50
_RECENT_GENERATIONS = 10
_LISTED = ("folder", "state", "game", "games", "error", "game_limit", "boards")

_rated: LRUCache[Path, tuple[Any, Any]] = LRUCache(2 * MOST_RUNS)
_rating = threading.Lock()


def page_of_summaries(folders: list[RunFolder], start: int) -> list[View]:
    """The first page holds the runs that changed last."""
    shown = set(sorted(folders, key=_last_change, reverse=True)[start : start + MOST_RUNS])
    return [summary_of(folder) for folder in folders if folder in shown]


def summary_of(folder: RunFolder) -> View:
    is_driven = folder.is_driven()
    try:
        with open_run(folder) as reader, reader.snapshot():
            kind, (status, pace) = reader.meta("kind"), status_and_pace(folder, reader, is_driven)
    except LudogenError as error:
        return {"folder": str(folder.path), "state": "unreadable", "error": str(error)}
    fields = vars(status)
    if not isinstance(status, RunStatus):
        fields = {name: fields.get(name) for name in _LISTED}
    return {**fields, **pace, "kind": kind}


def status_and_pace(folder: RunFolder, reader: Reader, is_driven: bool) -> tuple[Any, View]:
    if isinstance(reader, RunReader):
        status = reader.status(is_driven)
        return status, _evolution_pace(reader, status)
    if not isinstance(reader, TournamentReader):
        return reader.status(is_driven), {}
    status = _ratings(folder, reader, is_driven)
    rate = status.games / status.seconds if status.seconds else None
    # A sequential test may end at any moment.
    can_tell = is_driven and rate and getattr(status, "sprt", None) is None
    left = (status.game_limit - status.games) / rate if can_tell else None
    return status, {"rate": rate, "seconds_left": left}


def _ratings(folder: RunFolder, reader: TournamentReader, is_driven: bool) -> Any:
    """Fitting a large field takes seconds, so it is done once for each change of the results."""
    stamp = (reader.meta("totals"), reader.meta("deals"), reader.state(is_driven))
    with _rating:
        if _rated.get(folder.path, [None])[0] != stamp:
            _rated[folder.path] = stamp, reader.status(is_driven)
        return _rated[folder.path][1]


def _evolution_pace(reader: RunReader, status: RunStatus) -> View:
    """A live run's speed is that of its last generations, and an ended run's that of all."""
    is_live, now = status.state == "running", status.generation
    before = reader.reports_at([now - _RECENT_GENERATIONS]) if is_live else []
    since, games, seconds = next(((r.generation, r.games, r.seconds) for r in before), (0, 0, 0))
    spent, ends = status.seconds - seconds, []
    if status.generation_limit and spent:
        ends.append((status.generation_limit - now) * spent / (now - since))
    if status.game_limit and status.games > games:
        ends.append((status.game_limit - status.games) * spent / (status.games - games))
    if deadline := reader.meta("deadline"):
        ends.append(deadline - time.time())
    return {
        "rate": (status.games - games) / spent if spent else None,
        "seconds_left": max(0, min(ends)) if is_live and ends else None,
        "held_out": next(iter(reader.strengths_at([now])), None),
    }


def _last_change(folder: RunFolder) -> float:
    """An empty log does not count, since merely opening a run makes one."""
    times = [0.0]
    for path in (folder.database, Path(f"{folder.database}-wal")):
        with contextlib.suppress(OSError):
            if (file := path.stat()).st_size:
                times.append(file.st_mtime)
    return max(times)
