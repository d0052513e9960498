"""Tournaments and matches: their results and their tables."""

from itertools import islice

from ludogen.cluster.dashboard.catalogue import Catalogue
from ludogen.cluster.dashboard.routes import Arguments, Route
from ludogen.cluster.dashboard.site import Site
from ludogen.cluster.dashboard.summaries import status_and_pace
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.tournaments import TournamentReader
from ludogen.games.display.board import View

MOST_CROSSED, MOST_TABLES = 32, 100


def describe_tournament(site: Site, given: Arguments) -> View:
    catalogue = site.part(Catalogue)
    return catalogue.call(_results, catalogue.folder(given), given.integer("after", 0))


def list_tables(site: Site, given: Arguments) -> View:
    """Those at which the named players meet."""
    names = {given.text(key, None) for key in ("player", "rival")} - {None}
    catalogue = site.part(Catalogue)
    tables = catalogue.read(given, TournamentReader, TournamentReader.tables_of, names, MOST_TABLES)
    return {"tables": [{"number": number, "players": own} for number, own in tables.items()]}


def _results(folder: RunFolder, after: int) -> View:
    is_driven = folder.is_driven()
    with TournamentReader(folder) as reader, reader.snapshot():
        status, pace = status_and_pace(folder, reader, is_driven)
        checks = reader.sprt_history(after)
    crossed = islice(getattr(status, "cross_table", ()), MOST_CROSSED)
    cross_table = [row[:MOST_CROSSED] for row in crossed]
    gauntlet = (getattr(status, "gauntlet", None) or ())[:MOST_TABLES]
    cut = {"cross_table": cross_table, "gauntlet": gauntlet}
    return {**vars(status), **pace, **cut, "checks": checks}


ROUTES = [
    Route("GET", "/api/tournament", describe_tournament),
    Route("GET", "/api/tournament/tables", list_tables),
]
