"""A recorded game of any kind, as one line of JSON."""

import json
from collections.abc import Callable
from dataclasses import asdict
from functools import lru_cache
from itertools import islice
from typing import Any, get_args

from ludogen.games.core.errors import InputError, shown
from ludogen.games.core.formats import check_version
from ludogen.games.core.spec import parse_spec
from ludogen.games.interface import Game
from ludogen.games.position import Position
from ludogen.games.records.record import Forfeit, Record, Ruling, RulingKind, places_after
from ludogen.games.records.walking import Walk
from ludogen.games.registry import check_identity, identity_of, restore_game

FORMAT = "ludogen-game"
VERSION = 1


def format_json(record: Record) -> str:
    """Return a game as one line of JSON, without a line ending."""
    name, steps = record.start.game.format_move, Walk.of(record.start).steps(record.moves)
    fields = {
        "format": FORMAT,
        "version": VERSION,
        "game": identity_of(record.start.game),
        "players": record.players,
        "start": record.start.text(),
        "moves": [name(state, move) for state, move, _ in steps],
        "places": record.places,
    }
    if record.forfeits:
        fields["forfeits"] = [asdict(forfeit) for forfeit in record.forfeits]
    if record.ruling:
        fields["ruling"] = {"kind": record.ruling.kind, "reason": record.ruling.reason}
    return json.dumps(fields)


def json_reader(known: Game | str | None, plies: int | None = None) -> Callable[[str], Record]:
    """Return a function that reads a line as a `Record`, or raises `InputError`.

    `known` is the game that every line must be of, or the spec that the user named, or `None`.
    With `plies`, only so many moves of each game are read, and no result.
    """

    @lru_cache(maxsize=16)
    def game_for(identity_text: str) -> Game:
        identity = json.loads(identity_text)
        if not isinstance(known, Game):
            return restore_game(identity, known)
        check_identity(identity, known)
        if parse_spec(identity["spec"]) != parse_spec(known.spec):
            raise InputError(f"it is for {shown(identity['spec'])}, not {known.spec}.")
        return known

    def read(line: str) -> Record:
        fields = _fields(line)
        return _record(game_for(json.dumps(fields.get("game"))), fields, plies)

    return read


def _fields(line: str) -> dict[str, Any]:
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError):
        raise InputError(
            f"{shown(line, 40)} is cut short or is not JSON. Each line should hold one whole game."
        ) from None
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise InputError(f'it is not a recorded game, which has "format": "{FORMAT}".')
    check_version(fields.get("version"), VERSION, "it")
    return fields


def _record(game: Game, fields: dict[str, Any], plies: int | None) -> Record:
    players = _list_of(str, fields, "players", "a name for each seat", game.seats)
    if not all(name.isprintable() for name in players):
        raise InputError(f"players should be plain text, not {shown(players)}.")
    if not isinstance(fields.get("start"), str):
        raise InputError(f"start should be a position, not {shown(fields.get('start'))}.")
    start = Position.parse(game, fields["start"])
    end = Walk.of(start)
    moves = tuple(islice(end.play_named(_list_of(str, fields, "moves", "moves as text")), plies))
    if plies is not None:
        return Record(start, moves, players, None)
    forfeits = _forfeits(game, fields)
    places = _places(end, fields, forfeits)
    return Record(start, moves, players, places, forfeits, _ruling(fields, places))


def _ruling(fields: dict[str, Any], places: tuple[int, ...] | None) -> Ruling | None:
    if (item := fields.get("ruling")) is None:
        return None
    kind, reason = (item.get("kind"), item.get("reason")) if isinstance(item, dict) else ("", "")
    if not (places and kind in get_args(RulingKind) and isinstance(reason, str)):
        kinds = ", ".join(get_args(RulingKind))
        raise InputError(f"a ruling needs places, a kind ({kinds}) and a reason: {shown(item)}.")
    return Ruling(places, item["kind"], reason)


def _forfeits(game: Game, fields: dict[str, Any]) -> tuple[Forfeit, ...]:
    if fields.get("forfeits") is None:
        return ()
    reasons: dict[int, str] = {}
    for item in _list_of(dict, fields, "forfeits", "an object for each"):
        seat, reason = item.get("seat"), item.get("reason")
        is_new_seat = type(seat) is int and 0 <= seat < game.seats and seat not in reasons
        if not (is_new_seat and isinstance(reason, str)):
            raise InputError(f"a forfeit needs a seat of its own and a reason, not {shown(item)}.")
        reasons[seat] = reason
    return tuple(Forfeit(seat, reason) for seat, reason in reasons.items())


def _places(
    end: Position, fields: dict[str, Any], forfeits: tuple[Forfeit, ...]
) -> tuple[int, ...] | None:
    """Return the result: that of the rules, or the recorded one if the game was given up."""
    actual = None if end.legal() else tuple(places_after(forfeits, end.places()))
    is_one_side = end.game.interests == "shared"
    if len(forfeits) >= (1 if is_one_side else end.game.seats - 1):
        actual = tuple(places_after(forfeits, [0] * end.game.seats))
    if fields.get("places") is None:
        return actual
    places = _list_of(int, fields, "places", "a number for each seat", end.game.seats)
    # A count in Go takes off dead stones, which the rules alone leave on the board.
    is_counted = isinstance(ruling := fields.get("ruling"), dict) and ruling.get("kind") == "count"
    if actual and actual != places and not is_counted:
        raise InputError(f"places is {shown([*places])}, but the moves lead to {[*actual]}.")
    if any(own != sum(other < own for other in places) for own in places):
        raise InputError(f"places should count the seats ahead of each, not {shown([*places])}.")
    return places


def _list_of(
    kind: type, fields: dict[str, Any], key: str, what: str, length: int | None = None
) -> tuple[Any, ...]:
    items = fields.get(key)
    is_list = isinstance(items, list) and set(map(type, items)) <= {kind}
    if not is_list or length not in (None, len(fields[key])):
        raise InputError(f"{key} should be a list, with {what}, not {shown(items)}.")
    return tuple(fields[key])
