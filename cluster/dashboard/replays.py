"""A finished game, a tournament's or a person's: its boards, and a review of its moves."""

import json
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from ludogen.agents.analysis.opinion import Thinker
from ludogen.agents.analysis.review import BLUNDER, Reviewer
from ludogen.agents.luck import Judge
from ludogen.cluster.dashboard.boards import after_forfeits, board_view, move_view
from ludogen.cluster.dashboard.catalogue import Catalogue
from ludogen.cluster.dashboard.open_games import OpenGames
from ludogen.cluster.dashboard.routes import Arguments, Route
from ludogen.cluster.dashboard.site import Site
from ludogen.cluster.play.data_folder import DataFolder
from ludogen.cluster.play.ending import reason_for
from ludogen.cluster.play.hints import STAND_IN, adviser_for
from ludogen.cluster.store.tournaments import TournamentReader
from ludogen.games import CHANCE, InputError
from ludogen.games.core.errors import naming
from ludogen.games.core.text import decode
from ludogen.games.display.board import View, display_of
from ludogen.games.records.jsonl import json_reader
from ludogen.games.records.record import Record

MOST_FRAMES = 100
REVIEW_SECONDS = 0.5
"""A request starts on no further move after so long. The page asks again for the rest."""

_SPECTATOR = -2
_ROUGH_BLUNDER = 0.5
"""Among many moves, luck alone parts the values of a hundred rollouts by more than `BLUNDER`."""


def replay(site: Site, given: Arguments) -> View:
    """Some of a game's boards, from the one after `start` moves."""
    record, about = _named_game(site, given)
    if record is None:
        return about
    about |= {name: getattr(record, name) for name in ("players", "places", "forfeits")}
    return about | _frames(record, given.integer("start", 0))


def review(site: Site, given: Arguments) -> View:
    """Some of a game's moves, from the one after `start`, as the adviser of hints values them."""
    record, _ = _named_game(site, given)
    if record is None:
        raise InputError("This table has not played yet.")
    game, start, moves = record.start.game, given.integer("start", 0), []
    adviser = adviser_for(game)
    blunder = _ROUGH_BLUNDER if adviser.name == STAND_IN else BLUNDER
    reviewer = Reviewer(adviser, Judge.of(game, adviser.player(game)), Thinker(), 0, blunder)
    deadline = time.monotonic() + REVIEW_SECONDS
    for ply, turn in enumerate(islice(_turns(record), start, None), start + 1):
        moves.append(replace(reviewer.review(turn).moves[0], ply=ply))
        if time.monotonic() > deadline:
            break
    about = {"reviewer": adviser.name, "blunder": blunder}
    return about | {"is_shared_view": game.seats == 2 and not game.has_secrets, "moves": moves}


def _named_game(site: Site, given: Arguments) -> tuple[Record | None, View]:
    """By the `id` of an open game, a `line` of the person's log, or a `run` and its `table`."""
    if id := given.text("id", None):
        with site.part(OpenGames).held(id) as game:
            if game.sitting.record is None:
                raise InputError("This game is not over yet.")
            return game.sitting.record, {"person": game.sitting.seating.person}
    if line := given.integer("line", None, low=1):
        return _logged(site, line)
    table, index = given.integer("table"), given.integer("game", 0)
    identity, lines = site.part(Catalogue).read(given, TournamentReader, _samples, table)
    if lines and index >= len(lines):
        raise InputError(f"This table keeps only its first {len(lines)} games.")
    return _read(site, identity, lines[index]) if lines else None, {"games": len(lines)}


def _samples(reader: TournamentReader, table: int) -> tuple[Any, list[str]]:
    return reader.meta("game"), reader.samples(table)


def _logged(site: Site, number: int) -> tuple[Record, View]:
    line = decode(next(islice(DataFolder().log_lines(), number - 1, None), b""))
    try:
        fields = json.loads(line)
        identity, person = dict(fields["game"]), int(fields["person"])
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
        raise InputError(f"Line {number} of your log holds no game.") from None
    return _read(site, identity, line), {"person": person}


def _read(site: Site, identity: Any, line: str) -> Record:
    game = site.restore_game(identity, "replay these games")
    with naming("Cannot replay this game"):
        return json_reader(game)(line)


def _turns(record: Record) -> Iterator[Record]:
    """Each move of a seat, with the rolls before it, as a game of its own."""
    start = record.start
    moves: list[int] = []
    for position, move in zip(record.positions(), record.moves, strict=False):
        start = start if moves else position.copy()
        moves.append(move)
        if position.turn != CHANCE:
            yield Record(start, tuple(moves), record.players, None)
            moves = []


def _frames(record: Record, start: int) -> View:
    """A board wherever a seat is to move, and the last, each with what led to it in words."""
    display, wanted = display_of(record.start.game), range(start, start + MOST_FRAMES)
    commentary = display.commentary(display.seat_names, _SPECTATOR)
    frames, plies, last, told = [], 0, None, list[str]()
    for position, move in zip(record.positions(), [*record.moves, None], strict=True):
        is_frame = move is None or position.turn != CHANCE
        if is_frame and plies in wanted:
            board = board_view(position, last=last) | {"told": told}
            places = record.places if move is None else None
            frames.append(after_forfeits(board, places) if record.forfeits else board)
        if move is None:
            break
        plies, told = plies + is_frame, [] if is_frame else told
        if plies in wanted:
            last, after = move_view(position, move) if is_frame else last, position.copy()
            after.play(move)
            told += commentary.of_move(position, move, after)
    reason = reason_for(commentary, position, record.forfeits)
    return {"plies": plies, "frames": frames, "reason": reason}


ROUTES = [
    Route("GET", "/api/game", replay),
    Route("GET", "/api/tournament/game", replay),
    Route("GET", "/api/review", review),
]
