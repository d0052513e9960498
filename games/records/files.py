"""Reading and writing files of recorded games and of openings: see docs/records.md."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ludogen.games.checkers.notation import COLOURS, SEPARATOR
from ludogen.games.core.errors import InputError, naming
from ludogen.games.core.files import MEBIBYTE, naming_os_error
from ludogen.games.core.text import decode, encoding_of
from ludogen.games.foreign.standard import StandardGame
from ludogen.games.interface import Game
from ludogen.games.position import Position
from ludogen.games.records.jsonl import format_json, json_reader
from ludogen.games.records.pdn import read_pdn
from ludogen.games.records.pdn_syntax import EntryError
from ludogen.games.records.record import BadGame, Record
from ludogen.games.registry import load_game

MAX_LINE_BYTES = 16 * MEBIBYTE
MAX_FILE_BYTES = 64 * MEBIBYTE
"""The most that is held in memory: a block of JSON lines, or the whole of another file."""

_PDN_GAME = "checkers"
_GAMES_OF_FORMATS = {"pdn": _PDN_GAME, "pgn": "chess", "sgf": "go"}
_SNIFFED_CHARACTERS, _SNIFFED_LINES = 1 << 16, 5
_SGF_START = re.compile(r"^\ufeff?\s*\(\s*;\s*[A-Za-z]+\s*\[", re.MULTILINE)
_CHESS_MOVE = re.compile(r"\d\.\s*(?:[NBRQK]x?[a-h]|[a-h][1-8](?![-x:\w])|O-O)")
_CHECKERS_MOVE = re.compile(rf"\d\.\s*\d+\s*{SEPARATOR}\s*0?[1-9]")
_JSON_START = re.compile(r'\[?\s*\{\s*("[^"]*"\s*:|$)|\[$')
_SPREAD_JSON = re.compile(r"\[\s*(\{|$)|\{$")
_PDN_TAG = re.compile(r'\[\s*\w+\s*"')
_PDN_MOVES = re.compile(rf"\d+\s*\.|\d+\s*{SEPARATOR}\s*\d|[{{%;]")

_PendingGames = Iterator[tuple[str, Callable[[], Record]]]
"""For each game of a file, where it stands and a call that reads it."""


def refuse(bad: BadGame) -> None:
    """Raise `InputError` for a game that cannot be read."""
    raise InputError(str(bad)) from None


@dataclass(frozen=True)
class Reading:
    """What to do about a bad game, and about a remark on the file, while a file is read."""

    on_bad: Callable[[BadGame], None] = refuse
    """If this returns, the reading goes on without that game."""

    on_note: Callable[[str], None] = lambda note: None
    is_wanted: Callable[[int], bool] = lambda number: True
    """Whether to read the game with this place in the file. The others are not even checked."""


STRICT = Reading()


def format_of(path: Path) -> str:
    """Return the format in which games are written to `path`: pdn, pgn, sgf, or else jsonl."""
    suffix = path.suffix.lower().removeprefix(".")
    return suffix if suffix in _GAMES_OF_FORMATS else "jsonl"


def is_pdn(path: Path) -> bool:
    """Whether games are written to `path` as PDN."""
    return format_of(path) == "pdn"


def check_record_path(path: Path, game: Game) -> None:
    """Raise `InputError` if games of `game` cannot be written in the format of `path`."""
    kind = format_of(path)
    if kind == "jsonl":
        return
    if game.name != _GAMES_OF_FORMATS[kind] or not (is_pdn(path) or isinstance(game, StandardGame)):
        raise InputError(
            f"{kind.upper()} holds only {_GAMES_OF_FORMATS[kind]}. "
            f"Record {game.name} in {path.with_suffix('.jsonl')} instead."
        )
    _function("format", kind)


def _function(verb: str, kind: str) -> Any:
    """Return a format's reader or writer, such as `read_pgn` or `format_sgf`.

    Its module is imported only now, and raises `InputError` if its optional library is missing.
    """
    return getattr(import_module(f"ludogen.games.records.{kind}"), f"{verb}_{kind}")


def format_record(record: Record, path: Path) -> str:
    """Return the text to append to `path` for one game, with its line ending."""
    check_record_path(path, record.start.game)
    kind = format_of(path)
    return format_json(record) + "\n" if kind == "jsonl" else _function("format", kind)(record)


def read_records(
    path: Path, named_game: str | None = None, reading: Reading = STRICT
) -> Iterator[Record]:
    """Yield the games of a file in any format, with every move checked.

    `named_game` is the user's spec. It is needed only if the rules come from a file.
    """
    return (record for _, record in numbered_records(path, named_game, reading))


def numbered_records(
    path: Path, named_game: str | None, reading: Reading
) -> Iterator[tuple[int, Record]]:
    """Yield the games of `read_records`, each after its place in the file, from 1."""
    with naming(path):
        blocks = _blocks(path)
        text = next(blocks, "")
        first = _first_line(text)
        is_json_name = path.suffix.lower() in (".json", ".jsonl")
        if _looks_like_json(path, first) or (is_json_name and not _PDN_TAG.match(first)):
            yield from _good_games(_read_json(first, chain([text], blocks), named_game), reading)
        elif len(text) > MAX_FILE_BYTES or next(blocks, ""):
            raise _too_big("it", MAX_FILE_BYTES)
        elif kind := _standard_format(
            path, text, game := load_game(named_game) if named_game else None
        ):
            yield from _good_games(_function("read", kind)(text, game, None, False), reading)
        else:
            pending = _read_pdn(path, text, game or load_game(_PDN_GAME), reading)
            yield from _good_games(pending, reading, _with_result)


def openings_in(
    content: bytes, path: Path, game: Game, plies: int | None, reading: Reading = STRICT
) -> Iterator[Record]:
    """Yield the openings in `content`, which was read from `path`.

    It holds positions, one a line, or games in any format, which are cut to their first `plies`.
    """
    with naming(path):
        text = decode(content)
        first = _first_line(text)
        # A FEN tag reads as a position, and only what follows tells whether it begins a game.
        untagged = (line for _, line in _lines([text]) if not _PDN_TAG.match(line))
        if _is_position(game, next(untagged, first)):
            pending = _read_positions(text, game)
        elif _looks_like_json(path, first):
            pending = _read_json(first, [text], game, plies)
        elif (kind := _standard_format(path, text, game)) and not _lists_positions(
            path, text, game
        ):
            pending = _function("read", kind)(text, game, plies, True)
        elif is_pdn(path) or _PDN_TAG.match(first) or _starts_pdn(game, first):
            pending = _read_pdn(path, text, game, reading, plies)
        else:
            pending = _read_positions(text, game)
        yield from (record for _, record in _good_games(pending, reading, _opening))


def _good_games(
    pending: _PendingGames,
    reading: Reading,
    finish: Callable[[Record], Record] = lambda record: record,
) -> Iterator[tuple[int, Record]]:
    number = bad = 0
    for number, (where, read) in enumerate(pending, 1):
        if not reading.is_wanted(number):
            continue
        try:
            record = finish(read())
        except InputError as error:
            fault = error.args if isinstance(error, EntryError) else (where, str(error))
            reading.on_bad(BadGame(number, *fault))
            bad += 1
        else:
            yield number, record
    if bad == number:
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
    first: str, blocks: Iterable[str], game: Game | str | None, plies: int | None = None
) -> _PendingGames:
    if _SPREAD_JSON.match(first):
        raise InputError("it is an array, or indented. Each line should hold one whole game.")
    read = json_reader(game, plies)
    for count, (number, line) in enumerate(_lines(blocks), 1):
        where = f"game {count}" if count == number else f"game {count} (line {number})"
        yield where, partial(read, line)


def _read_pdn(
    path: Path, text: str, game: Game, reading: Reading, plies: int | None = None
) -> _PendingGames:
    if game.name != _PDN_GAME:
        raise InputError(f"it is not JSON lines, and PDN holds only checkers, not {game.name}.")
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


def _read_positions(text: str, game: Game) -> _PendingGames:
    def read(line: str) -> Record:
        start = _position(game, line)
        if isinstance(game, StandardGame):
            game.source.check_opening(line)
        return Record(start, (), ("?",) * game.seats, None)

    return ((f"line {number}", partial(read, line)) for number, line in _lines([text]))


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


def _standard_format(path: Path, text: str, game: Game | None) -> str | None:
    """Return pgn or sgf if a file that is not JSON is in one of those, by its game or content."""
    if isinstance(game, StandardGame):
        return next(kind for kind, name in _GAMES_OF_FORMATS.items() if name == game.name)
    start, kind = text[:_SNIFFED_CHARACTERS], format_of(path)
    if is_pdn(path):
        return None
    # SGF is told first, since its comments may hold anything that looks like another game's moves.
    if _SGF_START.search(start):
        return "sgf"
    if kind != "sgf" and _CHESS_MOVE.search(start):
        return "pgn"
    return None if kind == "jsonl" or _CHECKERS_MOVE.search(start) else kind


def _lists_positions(path: Path, text: str, game: Game) -> bool:
    """Whether a book holds positions, though its first line may be a bad one."""
    lines = islice(_lines([text]), _SNIFFED_LINES)
    return path.suffix.lower() == ".epd" or any(_is_position(game, line) for _, line in lines)


def _starts_pdn(game: Game, line: str) -> bool:
    return game.name == _PDN_GAME and bool(_PDN_MOVES.match(line))


def _looks_like_json(path: Path, line: str) -> bool:
    # A lone brace may as well open a comment in PDN or PGN.
    return bool(_JSON_START.match(line)) and not (format_of(path) != "jsonl" and line == "{")


def _blocks(path: Path) -> Iterator[str]:
    """Yield a file's text in blocks of whole lines. A file within the limit is one block."""
    with naming_os_error("it cannot be read"), path.open("rb") as file:
        while block := file.read(MAX_FILE_BYTES):
            rest_of_line = file.readline(MAX_LINE_BYTES + 1)
            if rest_of_line and encoding_of(block[:4]).startswith("utf-16"):
                raise InputError("it is too large to read as UTF-16. Save it as UTF-8.")
            yield decode(block + rest_of_line)


def _lines(blocks: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Yield the lines that are neither blank nor comments, each after its number."""
    lines = (line[0] for block in blocks for line in re.finditer(r".+\n?|\n", block))
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_LINE_BYTES:
            raise _too_big(f"line {number}", MAX_LINE_BYTES)
        content = line.strip().lstrip("\ufeff")
        if content and not content.startswith("#"):
            yield number, content


def _first_line(text: str) -> str:
    for _, line in _lines([text]):
        return line
    raise InputError("it holds no games or positions.")


def _too_big(what: str, limit: int) -> InputError:
    return InputError(f"{what} is over the limit of {limit // MEBIBYTE} MiB. Split it.")
