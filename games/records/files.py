"""Files of recorded games and of openings: see docs/records.md."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, repeat
from pathlib import Path

from ludogen.games.checkers.notation import COLOURS
from ludogen.games.core.errors import InputError, naming
from ludogen.games.core.files import MEBIBYTE, naming_os_error
from ludogen.games.core.text import read_lines
from ludogen.games.interface import Game
from ludogen.games.position import Position
from ludogen.games.records.jsonl import format_json, json_reader
from ludogen.games.records.pdn import format_pdn, read_pdn
from ludogen.games.records.record import Record
from ludogen.games.registry import load_game

MAX_LINE_BYTES = 16 * MEBIBYTE
MAX_FILE_BYTES = 64 * MEBIBYTE
"""For PDN and openings, which are held in memory. Other records are read a line at a time."""

_PDN_GAME = "checkers"
_JSON_START = re.compile(r'\[?\s*\{\s*("[^"]*"\s*:|$)|\[$')
_PDN_TAG = re.compile(r'\[\s*\w+\s*"')
_PDN_MOVES = re.compile(r"\d+\s*\.|\d+\s*[-xX]\s*\d|[{%;]")

_Lines = Iterator[tuple[int, str]]
_Placed = Iterator[tuple[str, Record]]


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


def read_records(path: Path, named_game: str | None = None) -> Iterator[Record]:
    """The games of a file, with every move checked. Only a game from a file has to be named."""
    with naming(path):
        first, lines = _first_line(path)
        is_json_name = path.suffix.lower() in (".json", ".jsonl")
        if _looks_like_json(path, first) or (is_json_name and not _PDN_TAG.match(first)):
            placed = _read_json(lines, named_game)
        else:
            placed = _read_pdn(path, lines, load_game(named_game or _PDN_GAME))
        yield from (record for _, record in placed)


def read_openings(path: Path, game: Game, plies: int | None = None) -> list[Record]:
    """Positions, one a line, or games in either format, each cut to its first `plies` moves."""
    if plies is not None and plies < 0:
        raise InputError(f"An opening cannot have {plies} moves. Give 0 or more.")
    with naming(path):
        _check_size(path)
        first, lines = _first_line(path)
        lines = _limited(lines)
        if _is_position(game, first):
            placed = _read_positions(lines, game)
        elif _looks_like_json(path, first):
            placed = _read_json(lines, game)
        elif is_pdn(path) or _PDN_TAG.match(first) or _starts_pdn(game, first):
            placed = _read_pdn(path, lines, game)
        else:
            placed = _read_positions(lines, game)
        return [_opening(where, record, plies) for where, record in placed]


def _opening(where: str, record: Record, plies: int | None) -> Record:
    opening, game = replace(record, moves=record.moves[:plies], places=None), record.start.game
    if opening.moves and game.has_chance:
        raise InputError(
            f"{where}: {game.name} has chance, so an opening cannot have moves. Give positions."
        )
    *_, last = opening.positions()
    if not last.legal():
        fix = "Cut it to its first moves, or remove it." if opening.moves else "Remove it."
        raise InputError(f"{where}: the game is already over after this opening. {fix}")
    return opening


def _read_json(lines: _Lines, game: Game | str | None) -> _Placed:
    read = json_reader(game)
    for count, (number, line) in enumerate(_with_content(lines), 1):
        where = f"game {count}" if count == number else f"game {count} (line {number})"
        with naming(where):
            record = read(line)
        yield where, record


def _read_pdn(path: Path, lines: _Lines, game: Game) -> _Placed:
    if game.name != _PDN_GAME:
        raise InputError(f"it is not JSON lines, and PDN holds only checkers, not {game.name}.")
    _check_size(path)
    text = "\n".join(line for _, line in _limited(lines))
    count = 0
    for count, record in enumerate(read_pdn(text, game), 1):
        yield f"game {count}", _with_result(f"game {count}", record)
    if not count:
        raise InputError("it holds no games.")


def _with_result(where: str, record: Record) -> Record:
    """Check a PDN game's result. People play on past a draw, so only a loss is binding."""
    *_, last = record.positions()
    actual = None if last.legal() else tuple(last.places())
    if actual and any(actual) and record.places not in (None, actual):
        raise InputError(
            f"{where}: the moves end in a win for {COLOURS[actual.index(0)]}, but the result says "
            "otherwise. Write 1-0 if Black won, and 0-1 if White did."
        )
    return replace(record, places=record.places or actual)


def _read_positions(lines: _Lines, game: Game) -> _Placed:
    for number, line in _with_content(lines):
        with naming(f"line {number}"):
            position = _position(game, line)
        yield f"line {number}", Record(position, (), ("?",) * game.seats, None)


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


def _first_line(path: Path) -> tuple[str, _Lines]:
    """The first line with content, and all the lines, of which those before it are blank."""
    lines = _lines(path)
    for number, line in _with_content(lines):
        return line, chain(zip(range(1, number), repeat("")), [(number, line)], lines)
    raise InputError("it holds no games or positions.")


def _with_content(lines: _Lines) -> _Lines:
    stripped = ((number, line.strip().lstrip("\ufeff")) for number, line in lines)
    return ((number, line) for number, line in stripped if line and not line.startswith("#"))


def _lines(path: Path) -> _Lines:
    with naming_os_error("it cannot be read"), path.open("rb") as file:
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
