"""The list of runs, and the figures at the head of a run's page."""

from ludogen.cluster.dashboard.catalogue import Catalogue
from ludogen.cluster.dashboard.curves import MOST_POINTS
from ludogen.cluster.dashboard.routes import Arguments, Route
from ludogen.cluster.dashboard.site import Site
from ludogen.cluster.dashboard.summaries import MOST_RUNS, page_of_summaries, summary_of
from ludogen.cluster.store.brains import BrainReader
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.reader import RunReader
from ludogen.games.display.board import View


def list_runs(site: Site, given: Arguments) -> View:
    catalogue, start = site.part(Catalogue), given.integer("start", 0)
    folders = list(catalogue.runs().values())
    runs = catalogue.call(page_of_summaries, folders, start)
    return {"runs": runs, "total": len(folders), "page": MOST_RUNS}


def describe_run(site: Site, given: Arguments) -> View:
    catalogue = site.part(Catalogue)
    return catalogue.call(summary_of, catalogue.folder(given))


def describe_brain(site: Site, given: Arguments) -> View:
    catalogue = site.part(Catalogue)
    return catalogue.call(_brain, catalogue.folder(given))


def champion_id(site: Site, given: Arguments) -> int:
    return site.part(Catalogue).read(given, RunReader, RunReader.latest_report).champion


def _brain(folder: RunFolder) -> View:
    is_driven = folder.is_driven()
    with BrainReader(folder) as reader, reader.snapshot():
        summaries = reader.brain_growth(MOST_POINTS)
        growth = [{"games": one.games, "boards": one.boards} for one in summaries]
        status, settings = reader.status(is_driven), reader.meta("settings")
    return {**vars(status), "kind": status.kind, "settings": settings, "growth": growth}


ROUTES = [
    Route("GET", "/api/runs", list_runs),
    Route("GET", "/api/run", describe_run),
    Route("GET", "/api/brain", describe_brain),
    Route("GET", "/api/champion-id", champion_id),
]
