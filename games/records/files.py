"""Files of recorded games and of openings: see docs/records.md."""

import contextlib
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, repeat
from pathlib import Path

from ludogen.games.checkers.notation import COLOURS, SEPARATOR
from ludogen.games.core.errors import InputError, naming
from ludogen.games.core.files import MEBIBYTE, naming_os_error
from ludogen.games.core.text import read_lines
from ludogen.games.interface import Game
from ludogen.games.position import Position
from ludogen.games.records.jsonl import format_json, json_reader
from ludogen.games.records.pdn import format_pdn, read_pdn
from ludogen.games.records.pdn_entry import EntryError
from ludogen.games.records.record import BadGame, Record
from ludogen.games.registry import load_game

MAX_LINE_BYTES = 16 * MEBIBYTE
MAX_FILE_BYTES = 64 * MEBIBYTE
"""For PDN and openings, which are held in memory. Other records are read a line at a time."""

_PDN_GAME = "checkers"
_JSON_START = re.compile(r'\[?\s*\{\s*("[^"]*"\s*:|$)|\[$')
_SPREAD_JSON = re.compile(r"\[\s*(\{|$)|\{$")
_PDN_TAG = re.compile(r'\[\s*\w+\s*"')
_PDN_MOVES = re.compile(rf"\d+\s*\.|\d+\s*{SEPARATOR}\s*\d|[{{%;]")

_Lines = Iterator[tuple[int, str]]
_Placed = Iterator[tuple[str, Callable[[], Record]]]
"""Where each game is, and a call that reads it."""


def refuse(bad: BadGame) -> None:
    raise InputError(str(bad)) from None


@dataclass(frozen=True)
class Reading:
    on_bad: Callable[[BadGame], None] = refuse
    """If it returns, the reading goes on without that game."""

    on_note: Callable[[str], None] = lambda note: None


STRICT = Reading()


def check_record_path(path: Path, game: Game) -> None:
    """Raise `InputError` if games of `game` cannot be written in the format of `path`."""
    if is_pdn(path) and game.name != _PDN_GAME:
        raise InputError(
            f"PDN holds only checkers. Record {game.name} in {path.with_suffix('.jsonl')} instead."
        )


def format_record(record: Record, path: Path) -> str:
    """The text to append to `path` for one game, with its line ending."""
    check_record_path(path, record.start.game)
    return format_pdn(record) if is_pdn(path) else format_json(record) + "\n"


def read_records(
    path: Path, named_game: str | None = None, reading: Reading = STRICT
) -> Iterator[Record]:
    """The games of a file, with every move checked. Only a game from a file has to be named."""
    return (record for _, record in numbered_records(path, named_game, reading))


def numbered_records(
    path: Path, named_game: str | None, reading: Reading
) -> Iterator[tuple[int, Record]]:
    """Each with its place in the file, from 1."""
    with naming(path), naming_os_error("it cannot be read"):
        file = path.open("rb")
    with naming(path), file:
        first, lines = _first_line(file)
        is_json_name = path.suffix.lower() in (".json", ".jsonl")
        if _looks_like_json(path, first) or (is_json_name and not _PDN_TAG.match(first)):
            yield from _sifted(_read_json(first, lines, named_game), reading)
        else:
            _check_size(path)
            placed = _read_pdn(path, _limited(lines), load_game(named_game or _PDN_GAME), reading)
            yield from _sifted(placed, reading, _with_result)


def openings_in(
    content: bytes, path: Path, game: Game, plies: int | None, reading: Reading = STRICT
) -> Iterator[Record]:
    """Positions, one a line, or games in either format, each read only for its first `plies`."""
    with naming(path):
        first, lines = _first_line(_as_file(content))
        if _is_position(game, _first_after_tags(content) or first):
            placed = _read_positions(lines, game)
        elif _looks_like_json(path, first):
            placed = _read_json(first, lines, game, plies)
        elif is_pdn(path) or _PDN_TAG.match(first) or _starts_pdn(game, first):
            placed = _read_pdn(path, lines, game, reading, plies)
        else:
            placed = _read_positions(lines, game)
        yield from (record for _, record in _sifted(placed, reading, _opening))


def _sifted(
    placed: _Placed, reading: Reading, finish: Callable[[Record], Record] = lambda record: record
) -> Iterator[tuple[int, Record]]:
    number = good = 0
    for number, (where, read) in enumerate(placed, 1):
        try:
            record = finish(read())
        except InputError as error:
            fault = error.args if isinstance(error, EntryError) else (where, str(error))
            reading.on_bad(BadGame(number, *fault))
        else:
            good += 1
            yield number, record
    if not good:
        raise InputError("none of its games can be read." if number else "it holds no games.")


def _opening(record: Record) -> Record:
    opening, game = replace(record, places=None), record.start.game
    if opening.moves and game.has_chance:
        raise InputError(
            f"{game.name} has chance, so an opening cannot have moves. Give positions."
        )
    *_, last = opening.positions()
    if not last.legal():
        fix = "Cut it to its first moves, or remove it." if opening.moves else "Remove it."
        raise InputError(f"the game is already over after this opening. {fix}")
    return opening


def _read_json(
    first: str, lines: _Lines, game: Game | str | None, plies: int | None = None
) -> _Placed:
    if _SPREAD_JSON.match(first):
        raise InputError("it is an array, or indented. Each line should hold one whole game.")
    read = json_reader(game, plies)
    for count, (number, line) in enumerate(_with_content(lines), 1):
        where = f"game {count}" if count == number else f"game {count} (line {number})"
        yield where, partial(read, line)


def _read_pdn(
    path: Path, lines: _Lines, game: Game, reading: Reading, plies: int | None = None
) -> _Placed:
    if game.name != _PDN_GAME:
        raise InputError(f"it is not JSON lines, and PDN holds only checkers, not {game.name}.")
    text = "\n".join(line for _, line in lines)
    games = read_pdn(
        text, game, plies, not is_pdn(path), lambda note: reading.on_note(f"{path}: {note}")
    )
    return ((f"game {count}", read) for count, read in enumerate(games, 1))


def _with_result(record: Record) -> Record:
    """Check a PDN game's result. People play on past a draw, so only a loss is binding."""
    *_, last = record.positions()
    actual = None if last.legal() else tuple(last.places())
    if actual and any(actual) and record.places not in (None, actual):
        raise InputError(
            f"the moves end in a win for {COLOURS[actual.index(0)]}, but the result says "
            "otherwise. Write 1-0 if Black won, and 0-1 if White did."
        )
    return replace(record, places=record.places or actual)


def _read_positions(lines: _Lines, game: Game) -> _Placed:
    def read(line: str) -> Record:
        return Record(_position(game, line), (), ("?",) * game.seats, None)

    return ((f"line {number}", partial(read, line)) for number, line in _with_content(lines))


def _position(game: Game, line: str) -> Position:
    try:
        return Position.parse(game, line)
    except InputError:
        # Only now is # taken for a comment, as a game's notation may use it.
        return Position.parse(game, re.split(r"\s#", line)[0])


def _is_position(game: Game, line: str) -> bool:
    try:
        _position(game, line)
    except InputError:
        return False
    return True


def is_pdn(path: Path) -> bool:
    return path.suffix.lower() == ".pdn"


def _starts_pdn(game: Game, line: str) -> bool:
    return game.name == _PDN_GAME and bool(_PDN_MOVES.match(line))


def _looks_like_json(path: Path, line: str) -> bool:
    # A lone brace may as well open a comment in PDN.
    return bool(_JSON_START.match(line)) and not (is_pdn(path) and line == "{")


def _first_line(file: io.BufferedReader) -> tuple[str, _Lines]:
    """The first line with content, and all the lines, of which those before it are blank."""
    lines = _lines(file)
    for number, line in _with_content(lines):
        return line, chain(zip(range(1, number), repeat("")), [(number, line)], lines)
    raise InputError("it holds no games or positions.")


def _first_after_tags(content: bytes) -> str | None:
    """A FEN tag reads as a position, and only what follows tells whether it begins a game."""
    lines = _with_content(_lines(_as_file(content)))
    return next((line for _, line in lines if not _PDN_TAG.match(line)), None)


def _as_file(content: bytes) -> io.BufferedReader:
    return io.BufferedReader(io.BytesIO(content))


def _with_content(lines: _Lines) -> _Lines:
    stripped = ((number, line.strip().lstrip("\ufeff")) for number, line in lines)
    return ((number, line) for number, line in stripped if line and not line.startswith("#"))


def _lines(file: io.BufferedReader) -> _Lines:
    with naming_os_error("it cannot be read"):
        for number, line in enumerate(read_lines(file, 4 * MAX_LINE_BYTES), 1):
            if len(line) > MAX_LINE_BYTES:
                raise _too_big(f"line {number}", MAX_LINE_BYTES)
            yield number, line.rstrip("\n")


def _check_size(path: Path) -> None:
    with contextlib.suppress(OSError):
        if path.stat().st_size > MAX_FILE_BYTES:
            raise _too_big("it", MAX_FILE_BYTES)


def _limited(lines: _Lines) -> _Lines:
    """For a pipe, whose size is not known in advance."""
    size = 0
    for number, line in lines:
        size += len(line) + 1
        if size > MAX_FILE_BYTES + 1:
            raise _too_big("it", MAX_FILE_BYTES)
        yield number, line


def _too_big(what: str, limit: int) -> InputError:
    return InputError(f"{what} is over the limit of {limit // MEBIBYTE} MiB. Split it.")
