"""The routes that replay and review a finished game, from a tournament or of the person's."""

import json
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from ludogen.agents.analysis.adviser import is_rough
from ludogen.agents.analysis.opinion import Thinker
from ludogen.agents.analysis.review import BLUNDER, ReviewedMove, Reviewer
from ludogen.agents.arena.stakes import stakes_of
from ludogen.agents.luck import Judge
from ludogen.agents.players.entrant import Entrant
from ludogen.cluster.dashboard.boards import after_forfeits, board_view, move_view
from ludogen.cluster.dashboard.champions import champions_for
from ludogen.cluster.dashboard.routes import Arguments
from ludogen.cluster.dashboard.site import Site
from ludogen.cluster.play.hints import adviser_for
from ludogen.cluster.play.scores import DataFolder
from ludogen.cluster.play.sitting import payoffs_of, reason_for
from ludogen.cluster.play.verdicts import costliest_moves, costliest_ply
from ludogen.cluster.store.tournaments import TournamentReader
from ludogen.games import CHANCE, InputError
from ludogen.games.core.errors import naming
from ludogen.games.core.text import decode
from ludogen.games.display.board import View, display_of
from ludogen.games.records.jsonl import format_json, json_reader
from ludogen.games.records.record import Record

FRAMES_PER_REQUEST = 100
REVIEW_SECONDS = 0.5
"""How long one request reviews moves. The page asks again for the rest."""

_SPECTATOR = -2
"""A viewer who has no seat, so that the commentary calls nobody "you"."""
_ROUGH_BLUNDER = 0.5
"""The loss that is a blunder if few rollouts value the moves. Their noise exceeds `BLUNDER`."""


def replay(site: Site, given: Arguments) -> View:
    """Return a game's players and result, and some boards from the one after `start` moves."""
    record, about = _named_game(site, given)
    if record is None:
        return about
    about |= {name: getattr(record, name) for name in ("players", "places", "forfeits")}
    about["payoffs"] = payoffs_of(record) if record.places else None
    return about | _frames(record, given.integer("start", 0))


def review(site: Site, given: Arguments) -> View:
    """Value some of a game's moves after the first `start`, by the player that gives hints.

    The answer that completes the review also has its `conclusions`, and the move to show first.
    """
    record, about = _named_game(site, given)
    if record is None:
        raise InputError("This table has not played yet.")
    game, start, turns = record.start.game, given.integer("start", 0), [*_turns(record)]
    key = format_json(record)
    adviser, done = site.reviews.get(key) or (None, [])
    # A review keeps the adviser that it began with, though a live run's champion changes meanwhile.
    if adviser is None or not start:
        newest = adviser_for(game, chain(_opponents(site, given), champions_for(site, game)))
        adviser, done = newest, done if newest == adviser else []
    blunder = _ROUGH_BLUNDER if is_rough(adviser, game) else BLUNDER
    reviewer = Reviewer(adviser, Judge.of(game, adviser.player(game)), Thinker(), 0, blunder)
    done = _review_more(reviewer, turns, done)
    site.reviews.update({key: (adviser, done)})
    names = [*map("{} ({})".format, display_of(game).seat_names, record.players)]
    conclusions = costliest_moves(done, names, game.has_payoffs, about.get("person"))
    return {
        "reviewer": adviser.name,
        "blunder": blunder * stakes_of(game).reach,
        "moves": [_with_better_move(move, turns[move.ply - 1]) for move in done[start:]],
        "conclusions": conclusions if len(done) == len(turns) else [],
        "costliest": costliest_ply(done, about.get("person")),
        "is_shared_view": game.seats == 2 and not (game.has_secrets or game.has_payoffs),
        "has_payoffs": game.has_payoffs,
    }


def _opponents(site: Site, given: Arguments) -> list[Entrant]:
    """Return the opponents of the open game that a request names, if it names one."""
    if not (id := given.text("id", None)):
        return []
    with site.open_games.locked(id) as game:
        return [*game.sitting.seating.opponents.values()]


def _review_more(
    reviewer: Reviewer, turns: list[Record], done: list[ReviewedMove]
) -> list[ReviewedMove]:
    """Return the moves that were `done`, and as many more as one request has time for."""
    deadline, done = time.monotonic() + REVIEW_SECONDS, [*done]
    for turn in turns[len(done) :]:
        done.append(replace(reviewer.review(turn).moves[0], ply=len(done) + 1))
        if time.monotonic() > deadline:
            break
    return done


def _with_better_move(move: ReviewedMove, turn: Record) -> View:
    """Describe a reviewed move, with the cells of the move that would have been better."""
    *_, before, _ = (position.copy() for position in turn.positions())
    better = move_view(before, before.parse_move(move.best)) if move.loss else None
    return {**vars(move), "better": better}


def _named_game(site: Site, given: Arguments) -> tuple[Record | None, View]:
    """Return the game that a request names, and what the page must know of where it is from.

    That is the `id` of an open game, a `line` of the person's log, or a `run`, `table` and `game`.
    The record is `None` for a table that has not played yet.
    """
    if id := given.text("id", None):
        with site.open_games.locked(id) as game:
            if game.sitting.record is None:
                raise InputError("This game is not over yet.")
            return game.sitting.record, {"person": game.sitting.seating.person}
    if line := given.integer("line", None, low=1):
        return _logged(site, line)
    table, index = given.integer("table"), given.integer("game", 0)
    identity, lines = site.read(given, TournamentReader, _samples, table)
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
    """Yield each move of a seat, with the rolls before it, as a record of its own.

    A game that is not compiled leaves out the rolls, since judging their luck would take minutes.
    """
    start = record.start
    moves: list[int] = []
    for position, move in zip(record.positions(), record.moves, strict=False):
        if position.turn == CHANCE and position.game.slowness > 1:
            continue
        start = start if moves else position.copy()
        moves.append(move)
        if position.turn != CHANCE:
            yield Record(start, tuple(moves), record.players, None)
            moves = []


def _frames(record: Record, start: int) -> View:
    """Return the boards from the one after `start` moves, each with the commentary that led to it.

    There is a board wherever a seat is to move, and one at the end.
    """
    display, wanted = display_of(record.start.game), range(start, start + FRAMES_PER_REQUEST)
    commentary = display.commentary(display.seat_names, _SPECTATOR)
    frames, plies, last_move, last_die, told = [], 0, None, 0, list[str]()
    for position, move in zip(record.positions(), [*record.moves, None], strict=True):
        is_frame = move is None or position.turn != CHANCE
        if is_frame and plies in wanted:
            board = board_view(position, last=last_move) | {"told": told}
            if "die" in board:
                # The position has the next roll, but the caption is about the last move.
                board["die"] = last_die
            places = record.places if move is None else None
            frames.append(after_forfeits(board, places) if record.forfeits else board)
        if move is None:
            break
        if is_frame:
            plies, told = plies + 1, []
        if plies in wanted:
            if is_frame:
                last_move = move_view(position, move)
                last_die = display.board(position, None).get("die", 0)
            after = position.copy()
            after.play(move)
            told += commentary.of_move(position, move, after)
    reason = reason_for(commentary, position, record.forfeits)
    return {"plies": plies, "frames": frames, "reason": reason}
