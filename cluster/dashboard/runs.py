"""The list of runs, and an evolution run's curves, population and champion."""

import io
import zipfile
from pathlib import Path

from ludogen.agents.brain import files as brain_files
from ludogen.agents.players.champion_file import MAX_BYTES
from ludogen.cluster.dashboard.catalogue import Catalogue
from ludogen.cluster.dashboard.routes import Arguments, Download, Route
from ludogen.cluster.dashboard.site import Site
from ludogen.cluster.dashboard.summaries import MOST_RUNS, page_of_summaries, summary_of
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.rating import read_rating
from ludogen.cluster.store.reader import RunReader
from ludogen.games.core.errors import InputError
from ludogen.games.core.files import MEBIBYTE, read_bytes
from ludogen.games.core.formats import CHAMPION_NAME
from ludogen.games.display.board import View

MOST_POINTS, MOST_INDIVIDUALS, MOST_ANCESTORS = 400, 100, 50
_LARGEST_RUN_WITH_BRAIN = 512 * MEBIBYTE


def list_runs(site: Site, given: Arguments) -> View:
    catalogue, start = site.part(Catalogue), given.integer("start", 0)
    folders = list(catalogue.runs().values())
    runs = catalogue.call(page_of_summaries, folders, start)
    return {"runs": runs, "total": len(folders), "page": MOST_RUNS}


def describe_run(site: Site, given: Arguments) -> View:
    catalogue = site.part(Catalogue)
    return catalogue.call(summary_of, catalogue.folder(given))


def curve(site: Site, given: Arguments) -> View:
    """Evenly spread generations from `first` to `last`, so an update asks only for what is new."""
    span = given.integer("first", 0), given.integer("last", 2**62)
    return site.part(Catalogue).read(given, RunReader, _curve, *span)


def rating(site: Site, given: Arguments) -> View:
    """What `ludogen rate` last found. The dashboard plays no games for it."""
    catalogue = site.part(Catalogue)
    folder = catalogue.folder(given)
    try:
        return {"rating": catalogue.call(read_rating, folder)}
    except InputError as error:
        # The rest of the page is not at fault.
        return {"rating": None, "error": str(error)}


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
    """Its file; or, if it needs a brain, an archive of both."""
    catalogue = site.part(Catalogue)
    content, brain = catalogue.call(_champion_and_brain, catalogue.folder(given))
    if brain is None:
        return Download(CHAMPION_NAME, content)
    both = io.BytesIO()
    with zipfile.ZipFile(both, "w") as archive:
        archive.writestr(CHAMPION_NAME, content)
        archive.writestr(brain_files.beside(Path(CHAMPION_NAME)).name, brain)
    return Download("champion.zip", both.getvalue())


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


def _champion_and_brain(folder: RunFolder) -> tuple[bytes, bytes | None]:
    # A link could lead out of the run.
    if folder.champion.is_symlink() or not folder.champion.is_file():
        raise InputError(f"The run in {folder.path} has no champion file yet.")
    content = read_bytes(folder.champion, MAX_BYTES)
    with RunReader(folder) as reader:
        if not reader.has_brain():
            return content, None
        if folder.database.stat().st_size > _LARGEST_RUN_WITH_BRAIN:
            raise InputError("This champion's brain may be too large. Use `ludogen export`.")
        return content, brain_files.to_bytes(reader.brain())


ROUTES = [
    Route("GET", "/api/runs", list_runs),
    Route("GET", "/api/run", describe_run),
    Route("GET", "/api/curve", curve),
    Route("GET", "/api/rating", rating),
    Route("GET", "/api/population", population),
    Route("GET", "/api/lineage", lineage),
    Route("GET", "/api/champion", champion),
    Route("GET", "/api/champion-id", champion_id),
]
