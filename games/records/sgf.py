"""Reading and writing Go in the Smart Game Format, with the optional library sgfmill."""

import contextlib
import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any, get_args

from ludogen.games.core.errors import InputError, shown
from ludogen.games.foreign.go import Go
from ludogen.games.foreign.standard import needing
from ludogen.games.interface import Game
from ludogen.games.position import Position
from ludogen.games.records.record import (
    FILE_SEPARATOR,
    OUT_OF_TIME,
    Annotation,
    Forfeit,
    Record,
    Ruling,
    RulingKind,
)

with needing("sgfmill", "SGF"):
    from sgfmill import sgf, sgf_grammar
    from sgfmill.common import move_from_vertex

_COLOURS, _SIDES = "bw", ("Black", "White")
_DRAWS = ("0", "draw", "jigo")
_FORFEIT = "Forfeit"
# The start of a game. Only its first node may have the property GM, FF or SZ.
_ROOT = re.compile(
    r"\(\s*;(?:\s*[A-Za-z]++(?:\s*\[(?:[^\\\]]|\\.)*+\])++)*?\s*(?:GM|FF|SZ)\s*\[", re.DOTALL
)
_START = re.compile(rb"\(\s*;")
_FILE_NAME = re.compile(rf"^{FILE_SEPARATOR}(.*)\n", re.MULTILINE)
_CHARSET = re.compile(r"\bCA\s*\[([\w-]{1,40})\]")


def format_sgf(record: Record) -> str:
    """Return one game as SGF, with its clocks and evaluations. A file may hold many in a row."""
    start, game = record.start, record.start.game
    assert isinstance(game, Go)
    written = sgf.Sgf_game(game.size)
    root, notes = written.get_root(), iter(record.annotations)
    for name, value in _root_properties(record, game).items():
        root.set(name, value)
    named = (game.stones(start.state, seat) for seat in range(game.seats))
    stones = [[move_from_vertex(name, game.size) for name in own] for own in named]
    if any(stones) or start.turn:
        root.set_setup_stones(*stones)
        root.set("PL", _COLOURS[start.turn])
    for ply, move in enumerate(record.moves):
        node, seat = written.extend_main_sequence(), (start.turn + ply) % 2
        node.set_move(_COLOURS[seat], _point(game, move))
        if annotation := next(notes, None):
            _annotate(node, annotation, seat)
    return written.serialise().decode()


def _point(game: Go, move: int) -> tuple[int, int] | None:
    return None if move == game.size**2 else divmod(move, game.size)


def _root_properties(record: Record, game: Go) -> dict[str, Any]:
    properties = {"KM": game.komi, "RU": "Chinese", "RE": _result(record, game)}
    properties.update(zip(("PB", "PW"), record.players, strict=True))
    if any(controls := record.time_controls):
        properties["OT"] = " and ".join(dict.fromkeys(control or "none" for control in controls))
    if record.forfeits:
        properties["GC"] = f"{_FORFEIT}: {record.forfeits[0].reason}"
    elif record.ruling:
        properties["GC"] = f"{record.ruling.kind.title()}: {record.ruling.reason}"
    return properties


def _result(record: Record, game: Go) -> str:
    if record.places is None or not any(record.places):
        return "?" if record.places is None else "0"
    winner, ruling = f"{'BW'[record.places.index(0)]}+", record.ruling
    if record.forfeits:
        return winner + ("T" if record.forfeits[0].reason.startswith(OUT_OF_TIME) else "F")
    if ruling and ruling.margin is None:
        return winner + "R" * (ruling.kind == "resignation")
    *_, end = record.positions()
    margin = ruling.margin if ruling and ruling.margin else game.margin(end.state)
    return f"{winner}{abs(margin):g}"


def _annotate(node: Any, annotation: Annotation, seat: int) -> None:
    if annotation.clock is not None:
        node.set(f"{'BW'[seat]}L", round(annotation.clock, 3))
    if annotation.score is not None:
        node.set("V", (-annotation.score if seat else annotation.score) / 100)
    node.set("C", f"{annotation.seconds:.3f} s")


def read_sgf(
    text: str, game: Game | None, plies: int | None, is_opening: bool
) -> Iterator[tuple[str, Callable[[], Record]]]:
    """Yield for each game where it stands, and a call that returns its main line.

    With `plies`, only so many moves are read. The call raises `InputError` for a bad game.
    """
    if not (game is None or isinstance(game, Go)):
        raise InputError(f"Ludogen reads SGF only for go, not {game.name}.")
    unnamed, *named = _FILE_NAME.split(text)
    for name, content in zip(named[::2], named[1::2], strict=True) if named else [("", unnamed)]:
        for number, (line, game_text) in enumerate(_cut(_as_declared(content)), 1):
            read = partial(_record_of, game_text, game if is_opening else None, plies)
            where = f"game {number}, line {line}"
            yield (f"{name}, {where}" if name else where), read


def _as_declared(text: str) -> str:
    """Read the text again in the encoding that it declares, if it was taken for Latin-1."""
    with contextlib.suppress(LookupError, ValueError):
        if declared := _CHARSET.search(text):
            again = text.encode("latin-1").decode(declared[1])
            # A text in UTF-16 has been read rightly already, and would lose its declaration.
            return again if declared[0] in again else text
    return text


def _cut(text: str) -> Iterator[tuple[int, bytes]]:
    """Yield each game's first line number and its text. A text without games is one bad game."""
    if not _START.search(text.encode()):
        yield 1, b""
    # Cutting at each first node keeps a game that is never closed from swallowing the next.
    roots, line = sorted({0, *(found.start() for found in _ROOT.finditer(text)), len(text)}), 1
    for part in (text[start:end].encode() for start, end in pairwise(roots)):
        counted = end = 0
        while found := _START.search(part, end):
            line, counted = line + part.count(b"\n", counted, found.start()), found.start()
            tokens, end = sgf_grammar.tokenise(part, found.start())
            if tokens.count(("D", b"(")) != tokens.count(("D", b")")):
                # What follows the fault may be a variation, which must not pass for a game.
                end = len(part)
            yield line, part[found.start() : end]
        line += part.count(b"\n", counted)


def _record_of(text: bytes, wanted: Go | None, plies: int | None) -> Record:
    try:
        tree = sgf_grammar.parse_sgf_game(text)
    except ValueError as error:
        raise InputError(f"its syntax is broken ({error}).") from None
    try:
        read = sgf.Sgf_game.from_coarse_game_tree(tree, override_encoding="UTF-8")
        root = read.get_root()
        if root.has_property("GM") and root.get("GM") != 1:
            raise InputError(f"it has GM[{root.get('GM')}], and Go is GM[1].")
        game = wanted or _game(read.get_size(), _komi(root))
        if read.get_size() != game.size:
            raise InputError(
                f"its board has size {read.get_size()}, and the match's has {game.size}."
            )
        start, moves = _main_line(game, read.get_main_sequence(), plies)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(
            f"it has a bad value: {str(error) or 'a point is off the board'}."
        ) from None
    names = (_text(root, name) for name in ("PB", "PW"))
    players = tuple(name or side for name, side in zip(names, _SIDES, strict=True))
    result = _text(root, "RE").lower()
    places = {"b+": (0, 1), "w+": (1, 0)}.get(result[:2], (0, 0) if result in _DRAWS else None)
    forfeits, ruling = _ending(places, result[2:3], _text(root, "GC")) if places else ((), None)
    return Record(start, moves, players, places, forfeits, ruling)


def _ending(
    places: tuple[int, ...], letter: str, comment: str
) -> tuple[tuple[Forfeit, ...], Ruling | None]:
    """Return a game's forfeits and ruling, by its comment and the letter after its result's +."""
    label, _, reason = comment.partition(": ")
    usual = {"t": OUT_OF_TIME, "f": "broke a rule"}.get(letter)
    if usual and any(places):
        return (Forfeit(places.index(1), reason if label == _FORFEIT else usual),), None
    for kind in get_args(RulingKind):
        if label == kind.title():
            return (), Ruling(places, kind, reason)
    return (), Ruling(places, "resignation", "") if letter == "r" else None


@lru_cache(maxsize=64)
def _game(size: int, komi: float) -> Go:
    return Go.checked({"size": size, "komi": komi}, "its board")


def _komi(root: Any) -> float:
    """Return the komi. It changes no move, so a game is not refused for a garbled one."""
    found = re.match(r"[-+]?\d{1,3}(?:[.,]\d+)?", _text(root, "KM"))
    return float(found[0].replace(",", ".")) if found else 0


def _text(node: Any, name: str) -> str:
    raw = sgf_grammar.simpletext_value(node.get_raw(name)) if node.has_property(name) else b""
    return "".join(filter(str.isprintable, raw.decode())).strip()


def _main_line(game: Go, nodes: list[Any], plies: int | None) -> tuple[Position, tuple[int, ...]]:
    stones, first = [set[int](), set[int]()], None
    played: list[tuple[int, int]] = []
    for node in nodes:
        if len(played) == plies and played:
            break
        if node.has_setup_stones():
            if played:
                raise InputError(f"stones are set up after move {len(played)}. Split the game.")
            *added, cleared = (
                {game.size * r + c for r, c in own} for own in node.get_setup_stones()
            )
            changed = cleared.union(*added)
            stones = [own - changed | more for own, more in zip(stones, added, strict=True)]
        if node.has_property("PL") and not played:
            first = _COLOURS.index(node.get("PL"))
        colour, point = node.get_move()
        if colour:
            move = game.size**2 if point is None else game.size * point[0] + point[1]
            played.append((_COLOURS.index(colour), move))
    # After handicap stones, it is White's move.
    usual = int(bool(stones[0] and not stones[1])) if first is None else first
    first = played[0][0] if played else usual
    start = Position.parse(game, game.source.with_stones(*stones, first))
    return start, _legal_moves(game, start, played[:plies])


def _legal_moves(game: Go, start: Position, played: list[tuple[int, int]]) -> tuple[int, ...]:
    position, moves = start.copy(), list[int]()
    for number, (seat, move) in enumerate(played, 1):
        if not position.legal() or position.turn != seat:
            position = game.handed_to(start, moves, seat)
        if move not in position.legal():
            name = shown(game.source.protocol_name(move))
            raise InputError(f"move {number}, {_SIDES[seat]}'s {name}, is not legal.")
        position.play(move)
        moves.append(move)
    return tuple(moves)
