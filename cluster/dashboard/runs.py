"""The routes that list runs, describe a run of any kind, and download its champion or brain.

A function that is passed to `site.call` runs on the machine that holds the runs.
"""

import contextlib
import re
import threading
import time
from collections.abc import Callable
from functools import lru_cache
from operator import methodcaller
from pathlib import Path
from typing import Any

from cachetools import LRUCache

from ludogen.agents.brain import files as brain_files
from ludogen.agents.players.champion_file import MAX_BYTES
from ludogen.cluster.dashboard.evolution import MAX_POINTS
from ludogen.cluster.dashboard.routes import Arguments, Download
from ludogen.cluster.dashboard.site import Site
from ludogen.cluster.settings.toml import leaves
from ludogen.cluster.store.brains import BrainHolder, BrainReader
from ludogen.cluster.store.conclusions import (
    conclusions_of_study,
    conclusions_of_tuning,
    measure_of,
)
from ludogen.cluster.store.database import Reader
from ludogen.cluster.store.evolutions import RunReader
from ludogen.cluster.store.folder import RunFolder, read_log
from ludogen.cluster.store.kinds import open_run
from ludogen.cluster.store.mishaps import mishap_of
from ludogen.cluster.store.reports import RunStatus
from ludogen.cluster.store.studies import StudyReader
from ludogen.cluster.store.tournaments import TournamentReader
from ludogen.cluster.store.tunings import TuningReader
from ludogen.games.core import archives
from ludogen.games.core.errors import InputError, LudogenError, unknown
from ludogen.games.core.files import MEBIBYTE, read_bytes
from ludogen.games.core.formats import CHAMPION_NAME
from ludogen.games.display.board import View

RUNS_PER_PAGE, MAX_CROSS_TABLE, MAX_TABLES, MAX_LOG_LINES = 50, 32, 100, 1000

_RECENT_GENERATIONS = 10
_LISTED_FIELDS = ("folder", "state", "game", "games", "error", "game_limit", "boards")
_MAX_RUN_BYTES_FOR_BRAIN = 512 * MEBIBYTE
_MAX_FILE_NAME, _CACHED_SUMMARIES = 60, 20_000
_FILTERED_FIELDS = ("folder", "game", "kind", "recipe", "state")
_SETTINGS = ("settings", "plan", "spec", "game_limit", "deals", "seeds", "budget")
"""The items of metadata that hold the settings of one kind of run or another."""

_COLUMNS: dict[str, Callable[[View], Any]] = {
    "run": methodcaller("get", "place_by_name"),
    **{name: methodcaller("get", name) for name in ("state", "generation", "games", "rate")},
    "left": methodcaller("get", "seconds_left"),
    "strength": lambda run: run["held_out"].score if run.get("held_out") else None,
}
"""What each column of the list sorts by. A run for which that is `None` comes last."""

_tournament_cache: LRUCache[Path, tuple[Any, Any]] = LRUCache(2 * RUNS_PER_PAGE)
_tournament_lock = threading.Lock()


def list_runs(site: Site, given: Arguments) -> View:
    """Return a page of the runs' summaries from `start`.

    Only runs that match every word of `filter` are listed. `sort` names a column, after a minus
    sign for descending order. Without it, the first page has the runs that changed last.
    """
    folders, start = list(site.runs().values()), given.integer("start", 0)
    words, order = given.text("filter", "").lower().split(), given.text("sort", "")
    if order and order.removeprefix("-") not in _COLUMNS:
        raise unknown("column", order, _COLUMNS)
    runs, total = site.call(_page_of_summaries, folders, start, words, order)
    return {"runs": runs, "total": total, "page": RUNS_PER_PAGE, "is_filtered": bool(words)}


def describe_run(site: Site, given: Arguments) -> View:
    """Return the summary of a `run` of any kind."""
    return site.call(_summary, site.folder(given))


def describe_mishap(site: Site, given: Arguments) -> View | None:
    """Return what happened to a `run` that was killed or failed, and the command to go on."""
    if mishap := site.call(mishap_of, site.folder(given)):
        command = mishap.command(site.address)
        return {"what": mishap.what, "advice": mishap.advice, "command": command}
    return None


def list_settings(site: Site, given: Arguments) -> View:
    """Return the settings of a `run` of any kind, by their dotted keys."""
    return site.read(given, Reader, _settings)


def _settings(reader: Reader) -> View:
    stored = {key: value for key in _SETTINGS if (value := reader.meta(key)) is not None}
    own = {**stored.pop("settings", {}), **stored.pop("plan", {}), **stored}
    return dict(leaves(own))


def show_log(site: Site, given: Arguments) -> View:
    """Return the last lines of the log of a `run`, and how many it has in all."""
    lines = site.call(read_log, site.folder(given))
    return {"lines": lines[-MAX_LOG_LINES:], "total": len(lines)}


def _page_of_summaries(
    folders: list[RunFolder], start: int, words: list[str], order: str
) -> tuple[list[View], int]:
    """Return a page of `list_runs`, and how many runs match. Only a filter or a sort reads all."""
    page = slice(start, start + RUNS_PER_PAGE)
    if words:
        folders = [folder for folder in folders if _matches(_listed_summary(folder), words)]
    if not order:
        latest = set(sorted(folders, key=_last_change, reverse=True)[page])
        runs = [_listed_summary(folder) for folder in folders if folder in latest]
        return sorted(runs, key=lambda run: run["state"] != "running"), len(folders)
    key = _COLUMNS[order.removeprefix("-")]
    runs = [_listed_summary(folder) | {"place_by_name": at} for at, folder in enumerate(folders)]
    known = sorted((run for run in runs if key(run) is not None), key=key, reverse=order[0] == "-")
    return [*known, *(run for run in runs if key(run) is None)][page], len(folders)


def _matches(run: View, words: list[str]) -> bool:
    text = " ".join(run.get(name) or "" for name in _FILTERED_FIELDS).lower()
    return all(word in text for word in words)


def _listed_summary(folder: RunFolder) -> View:
    """Return a run's summary. That of a run at rest is read again only when its files change."""
    return _summary(folder) if folder.is_driven() else _summary_at(folder, _last_change(folder))


@lru_cache(maxsize=_CACHED_SUMMARIES)
def _summary_at(folder: RunFolder, last_change: float) -> View:
    return _summary(folder)


def _last_change(folder: RunFolder) -> float:
    times = [0.0]
    for path in (folder.database, Path(f"{folder.database}-wal")):
        with contextlib.suppress(OSError):
            # Older versions kept a write-ahead log. An empty one is from merely opening the run.
            if (file := path.stat()).st_size:
                times.append(file.st_mtime)
    return max(times)


def _summary(folder: RunFolder) -> View:
    is_driven, pace = folder.is_driven(), View()
    try:
        with open_run(folder) as reader, reader.snapshot():
            kind = reader.meta("kind")
            if isinstance(reader, RunReader):
                status = reader.status(is_driven)
                return {**vars(status), **_evolution_pace(reader, status), "kind": kind}
            if isinstance(reader, TournamentReader):
                status, pace = _tournament_status(folder, reader, is_driven)
            else:
                status = reader.status(is_driven)
    except LudogenError as error:
        return {"folder": str(folder.path), "state": "unreadable", "error": str(error)}
    return {name: getattr(status, name, None) for name in _LISTED_FIELDS} | pace | {"kind": kind}


def _evolution_pace(reader: RunReader, status: RunStatus) -> View:
    """Return a run's speed and time left. A live run's speed is that of its last generations."""
    is_live = status.state == "running"
    generations, games, seconds = status.generation, status.games, status.seconds
    if is_live and (before := reader.reports_at([generations - _RECENT_GENERATIONS])):
        generations -= before[0].generation
        games -= before[0].games
        seconds -= before[0].seconds
    seconds_to_limits = []
    if status.generation_limit and seconds:
        left = status.generation_limit - status.generation
        seconds_to_limits.append(left * seconds / generations)
    if status.game_limit and games:
        seconds_to_limits.append((status.game_limit - status.games) * seconds / games)
    if deadline := reader.meta("deadline"):
        seconds_to_limits.append(deadline - time.time())
    return {
        "rate": games / seconds if seconds else None,
        "seconds_left": max(0, min(seconds_to_limits)) if is_live and seconds_to_limits else None,
        "held_out": status.strength or next(iter(reader.strengths_at([status.generation])), None),
    }


def describe_study(site: Site, given: Arguments) -> View:
    """Return the status of a study, with its conclusions and the title of each arm's chart."""
    study = site.call(_status, StudyReader, site.folder(given))
    arms = [{**vars(arm), "measure": measure_of(arm)} for arm in study.arms]
    return {
        **vars(study),
        "kind": "study",
        "arms": arms,
        "conclusions": conclusions_of_study(study),
    }


def describe_tuning(site: Site, given: Arguments) -> View:
    """Return the status of a tuning, with its conclusions."""
    tuning = site.call(_status, TuningReader, site.folder(given))
    return {**vars(tuning), "kind": "tuning", "conclusions": conclusions_of_tuning(tuning)}


def _status(kind: type[Reader], folder: RunFolder) -> Any:
    return kind.apply(folder, kind.status, folder.is_driven())


def describe_tournament(site: Site, given: Arguments) -> View:
    """Return the results of a tournament or match, with its SPRT checks `after` so many pairs."""
    return site.call(_tournament, site.folder(given), given.integer("after", 0))


def list_tables(site: Site, given: Arguments) -> View:
    """Return a tournament's tables: all of them, or those that seat `player` and `rival`."""
    names = {given.text(key, None) for key in ("player", "rival")} - {None}
    tables = site.read(given, TournamentReader, TournamentReader.tables_of, names, MAX_TABLES)
    return {"tables": [{"number": number, "players": own} for number, own in tables.items()]}


def _tournament(folder: RunFolder, after: int) -> View:
    is_driven = folder.is_driven()
    with TournamentReader(folder) as reader, reader.snapshot():
        status, pace = _tournament_status(folder, reader, is_driven)
        checks = reader.sprt_history(after)
    best_rows = getattr(status, "cross_table", ())[:MAX_CROSS_TABLE]
    return {
        **vars(status),
        **pace,
        "cross_table": [row[:MAX_CROSS_TABLE] for row in best_rows],
        "gauntlet": (getattr(status, "gauntlet", None) or ())[:MAX_TABLES],
        "checks": checks,
    }


def _tournament_status(
    folder: RunFolder, reader: TournamentReader, is_driven: bool
) -> tuple[Any, View]:
    """Return the status of a tournament or match, and its speed and time left."""
    # Fitting the ratings of a large field takes seconds, so it is done only when results change.
    stamp = (reader.meta("totals"), reader.meta("deals"), reader.state(is_driven))
    with _tournament_lock:
        cached_stamp, status = _tournament_cache.get(folder.path, (None, None))
        if cached_stamp != stamp:
            status = reader.status(is_driven)
            _tournament_cache[folder.path] = stamp, status
    rate = status.games / status.seconds if status.seconds else None
    # A sequential test may end at any moment.
    can_forecast = is_driven and rate and getattr(status, "sprt", None) is None
    left = (status.game_limit - status.games) / rate if can_forecast else None
    return status, {"rate": rate, "seconds_left": left}


def describe_brain(site: Site, given: Arguments) -> View:
    """Return the status and settings of a brain's training, and how its boards grew in number."""
    return site.call(_brain_training, site.folder(given))


def _brain_training(folder: RunFolder) -> View:
    is_driven = folder.is_driven()
    with BrainReader(folder) as reader, reader.snapshot():
        points = reader.brain_growth(MAX_POINTS)
        growth = [{"games": point.games, "boards": point.boards} for point in points]
        status, settings = reader.status(is_driven), reader.meta("settings")
    return {**vars(status), "kind": status.kind, "settings": settings, "growth": growth}


def download_champion(site: Site, given: Arguments) -> Download:
    """Return a run's champion file or, if the champion needs a brain, an archive of both."""
    return site.call(_champion_download, site.folder(given))


def download_brain(site: Site, given: Arguments) -> Download:
    """Return the brain of a training run as a file."""
    return site.call(_brain_download, site.folder(given))


def _champion_download(folder: RunFolder) -> Download:
    # A link could lead out of the run.
    if folder.champion.is_symlink() or not folder.champion.is_file():
        raise InputError(f"The run in {folder.path} has no champion file yet.")
    content = read_bytes(folder.champion, MAX_BYTES)
    with RunReader(folder) as reader, reader.snapshot():
        stem = f"{_file_name(folder)}-generation-{reader.latest_report().generation}"
        if not reader.has_brain():
            return Download(f"{stem}.json", content)
        both = {CHAMPION_NAME: content, brain_files.IN_ARCHIVE: _brain_bytes(folder, reader)}
    return Download(stem + archives.SUFFIX, archives.archive_of(both))


def _brain_download(folder: RunFolder) -> Download:
    with BrainReader(folder) as reader, reader.snapshot():
        name = f"{_file_name(folder)}-{reader.games()}-games{brain_files.SUFFIX}"
        return Download(name, _brain_bytes(folder, reader))


def _brain_bytes(folder: RunFolder, reader: BrainHolder) -> bytes:
    if folder.database.stat().st_size > _MAX_RUN_BYTES_FOR_BRAIN:
        raise InputError("This run's brain may be too large. Use `ludogen export`.")
    return brain_files.to_bytes(reader.brain())


def _file_name(folder: RunFolder) -> str:
    """Return the run's name in letters, digits and hyphens, so that it can be typed as a player."""
    return "-".join(re.findall(r"\w+", folder.path.resolve().name))[:_MAX_FILE_NAME] or "run"
