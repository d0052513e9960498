"""The list of runs, and an evolution run's curves, population and champion."""

import contextlib
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ludogen.agents.networks.champion import FILE_NAME, MAX_BYTES
from ludogen.cluster.dashboard.catalogue import Catalogue
from ludogen.cluster.dashboard.routes import Arguments, Download, Route
from ludogen.cluster.dashboard.site import Site
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.kinds import open_run
from ludogen.cluster.store.reader import RunReader
from ludogen.cluster.store.reports import RunStatus
from ludogen.games.errors import InputError, LudogenError
from ludogen.games.files import read_bytes

MOST_RUNS, MOST_POINTS, MOST_INDIVIDUALS, MOST_ANCESTORS = 50, 400, 100, 50
_RECENT_GENERATIONS = 10

View = dict[str, Any]


def list_runs(site: Site, given: Arguments) -> View:
    catalogue, start = site.part(Catalogue), given.integer("start", 0)
    folders = list(catalogue.runs().values())
    runs = catalogue.call(_summaries, folders, start)
    return {"runs": runs, "total": len(folders), "page": MOST_RUNS}


def describe_run(site: Site, given: Arguments) -> View:
    catalogue = site.part(Catalogue)
    return catalogue.call(_summary, catalogue.folder(given))


def curve(site: Site, given: Arguments) -> View:
    """Evenly spread generations from `first` to `last`, so an update asks only for what is new."""
    span = given.integer("first", 0), given.integer("last", 2**62)
    return site.part(Catalogue).read(given, RunReader, _curve, *span)


def population(site: Site, given: Arguments) -> View:
    asked = given.integer("generation", None), given.integer("start", 0)
    return site.part(Catalogue).read(given, RunReader, _population, *asked)


def lineage(site: Site, given: Arguments) -> View:
    id, catalogue = given.integer("id"), site.part(Catalogue)
    line = catalogue.read(given, RunReader, RunReader.lineage, id, MOST_ANCESTORS + 1)
    next_id = line.pop().id if len(line) > MOST_ANCESTORS else None
    return {"line": line, "next": next_id}


def champion_id(site: Site, given: Arguments) -> int:
    return site.part(Catalogue).read(given, RunReader, RunReader.latest_report).champion


def champion(site: Site, given: Arguments) -> Download:
    catalogue = site.part(Catalogue)
    return Download(FILE_NAME, catalogue.call(_champion_file, catalogue.folder(given)))


def _summaries(folders: list[RunFolder], start: int) -> list[View]:
    """One page, of which the first holds the runs that changed last."""
    shown = set(sorted(folders, key=_last_change, reverse=True)[start : start + MOST_RUNS])
    return [_summary(folder) for folder in folders if folder in shown]


def _last_change(folder: RunFolder) -> float:
    times = [0.0]
    for path in (folder.database, Path(f"{folder.database}-wal")):
        with contextlib.suppress(OSError):
            times.append(path.stat().st_mtime)
    return max(times)


def _summary(folder: RunFolder) -> View:
    is_driven = folder.is_driven()
    try:
        with open_run(folder) as reader, reader.snapshot():
            status = reader.status(is_driven)
            summary = {**asdict(status), "kind": reader.fact("kind")}
            return summary | (_pace(reader, status) if isinstance(reader, RunReader) else {})
    except LudogenError as error:
        return {"folder": str(folder.path), "state": "unreadable", "error": str(error)}


def _pace(reader: RunReader, status: RunStatus) -> View:
    """A live run's speed is that of its last generations, and an ended run's that of all."""
    is_live, now = status.state == "running", status.generation
    before = reader.reports_at([now - _RECENT_GENERATIONS]) if is_live else []
    since, games, seconds = next(((r.generation, r.games, r.seconds) for r in before), (0, 0, 0))
    spent, ends = status.seconds - seconds, []
    if status.generation_limit and spent:
        ends.append((status.generation_limit - now) * spent / (now - since))
    if deadline := reader.fact("deadline"):
        ends.append(deadline - time.time())
    return {
        "rate": (status.games - games) / spent if spent else None,
        "seconds_left": max(0, min(ends)) if is_live and ends else None,
        "held_out": next(iter(reader.strengths_at([now])), None),
    }


def _curve(reader: RunReader, first: int, last: int) -> View:
    last = min(last, reader.latest_report().generation)
    step = max(1, -(-(last - first) // (MOST_POINTS - 1)))
    numbers = [*range(min(first, last), last, step), last]
    points = [
        {name: getattr(report, name) for name in ("generation", "best", "median", "stability")}
        for report in reader.reports_at(numbers)
    ]
    return {"points": points, "strengths": reader.strengths_at(numbers)}


def _population(reader: RunReader, generation: int | None, start: int) -> View:
    latest = reader.latest_report()
    number = latest.generation if generation is None else generation
    if generation is None and not latest.digest:
        return {"individuals": [], "latest": 0}
    individuals = reader.population(number, start, start + MOST_INDIVIDUALS)
    return {
        "report": reader.reports_at([number])[0],
        "individuals": individuals,
        "total": reader.population_size(number),
        "page": MOST_INDIVIDUALS,
        "latest": latest.generation,
        "with_genomes": sorted(reader.genome_ids() & {one.id for one in individuals}),
    }


def _champion_file(folder: RunFolder) -> bytes:
    # A link could lead out of the run.
    if folder.champion.is_symlink() or not folder.champion.is_file():
        raise InputError(f"The run in {folder.path} has no champion file yet.")
    return read_bytes(folder.champion, MAX_BYTES)


ROUTES = [
    Route("GET", "/api/runs", list_runs),
    Route("GET", "/api/run", describe_run),
    Route("GET", "/api/curve", curve),
    Route("GET", "/api/population", population),
    Route("GET", "/api/lineage", lineage),
    Route("GET", "/api/champion", champion),
    Route("GET", "/api/champion-id", champion_id),
]
