"""Tournaments and matches: their results, and the games that they keep as samples."""

from itertools import islice
from typing import Any

from ludogen.cluster.dashboard.boards import board_view, move_view
from ludogen.cluster.dashboard.catalogue import Catalogue
from ludogen.cluster.dashboard.routes import Arguments, Route
from ludogen.cluster.dashboard.site import Site
from ludogen.cluster.dashboard.summaries import status_and_pace
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.tournaments import TournamentReader
from ludogen.games import CHANCE, InputError
from ludogen.games.display.board import View
from ludogen.games.records.jsonl import json_reader
from ludogen.games.records.record import Record

MOST_CROSSED, MOST_TABLES, MOST_FRAMES = 32, 100, 100


def describe_tournament(site: Site, given: Arguments) -> View:
    catalogue = site.part(Catalogue)
    return catalogue.call(_results, catalogue.folder(given), given.integer("after", 0))


def list_tables(site: Site, given: Arguments) -> View:
    """Those at which the named players meet."""
    names = {given.text(key, None) for key in ("player", "rival")} - {None}
    catalogue = site.part(Catalogue)
    tables = catalogue.read(given, TournamentReader, TournamentReader.tables_of, names, MOST_TABLES)
    return {"tables": [{"number": number, "players": own} for number, own in tables.items()]}


def replay(site: Site, given: Arguments) -> View:
    """Some of a game's boards, from the one after `start` moves."""
    table, index = given.integer("table"), given.integer("game", 0)
    identity, lines = site.part(Catalogue).read(given, TournamentReader, _samples, table)
    if not lines:
        return {"games": 0}
    if index >= len(lines):
        raise InputError(f"This table keeps only its first {len(lines)} games.")
    record = json_reader(site.restore_game(identity, "replay these games"))(lines[index])
    frames, plies = _frames(record, given.integer("start", 0))
    about = {name: getattr(record, name) for name in ("players", "places", "forfeits")}
    return {"games": len(lines), **about, "plies": plies, "frames": frames}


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


def _samples(reader: TournamentReader, table: int) -> tuple[Any, list[str]]:
    return reader.meta("game"), reader.samples(table)


def _frames(record: Record, start: int) -> tuple[list[View], int]:
    """A board wherever a seat is to move, and the last; and the number of the seats' moves."""
    frames, plies, last = [], 0, None
    for position, move in zip(record.positions(), [*record.moves, None], strict=True):
        if move is not None and position.turn == CHANCE:
            continue
        if start <= plies < start + MOST_FRAMES:
            frames.append(board_view(position, last=last))
        if move is not None:
            plies += 1
            last = move_view(position, move) if start <= plies < start + MOST_FRAMES else None
    return frames, plies


ROUTES = [
    Route("GET", "/api/tournament", describe_tournament),
    Route("GET", "/api/tournament/tables", list_tables),
    Route("GET", "/api/tournament/game", replay),
]
