"""Reading and writing Portable Draughts Notation."""

import re
import textwrap
from collections.abc import Iterator

from ludogen.games.checkers.board import SQUARES
from ludogen.games.checkers.notation import COLOURS
from ludogen.games.core.errors import InputError, shown
from ludogen.games.interface import Game
from ludogen.games.position import Position
from ludogen.games.records.pdn_syntax import Entry, entries
from ludogen.games.records.record import Forfeit, Record

_ENGLISH = "21"
_OTHER_GAME_TYPES = {
    "0": "chess",
    "20": "international draughts",
    "22": "Italian draughts",
    "23": "pool checkers",
    "24": "Spanish draughts",
    "25": "Russian draughts",
    "26": "Brazilian draughts",
    "27": "Canadian draughts",
    "28": "Portuguese draughts",
    "29": "Czech draughts",
    "30": "Turkish draughts",
    "31": "Thai draughts",
    "40": "Frisian draughts",
    "41": "Spantsiretti draughts",
}
_ONLY_ENGLISH = f"Only English draughts (GameType {_ENGLISH}) can be read."
_PLACES = {"black": (0, 1), "white": (1, 0), "draw": (0, 0)}
_RESULTS: dict[tuple[int, ...] | None, str] = {
    (0, 1): "1-0",
    (1, 0): "0-1",
    (0, 0): "1/2-1/2",
    None: "*",
}
_LINE_WIDTH = 79


def read_pdn(text: str, game: Game) -> Iterator[Record]:
    """Each game's main line, checked against the rules. Raises `InputError` at a bad one."""
    for entry in entries(text):
        _check_game_type(entry)
        start = _start_of(entry, game)
        players = tuple(name or colour for name, colour in zip(entry.players, COLOURS, strict=True))
        places, reason = _PLACES.get(entry.result), entry.tag("forfeit")
        forfeits = (Forfeit(places.index(1), reason),) if reason and places and any(places) else ()
        yield Record(start, _moves_of(entry, start), players, places, forfeits)


def format_pdn(record: Record) -> str:
    """One game, ending in a blank line."""
    result, fen = _RESULTS[record.places], record.start.text()
    tags = dict(zip(COLOURS, record.players, strict=True), Result=result, GameType=_ENGLISH)
    if fen != Position.start(record.start.game).text():
        tags.update(SetUp="1", FEN=fen)
    if record.forfeits:
        tags.update(Forfeit=record.forfeits[0].reason)
    header = "".join(f'[{name} "{_escaped(value)}"]\n' for name, value in tags.items())
    words = " ".join([*_numbered_moves(record), result])
    body = textwrap.fill(words, _LINE_WIDTH, break_on_hyphens=False).replace("_", " ")
    return f"{header}\n{body}\n\n"


def _escaped(value: str) -> str:
    return re.sub(r'["\\]', r"\\\g<0>", " ".join(value.splitlines()))


def _numbered_moves(record: Record) -> Iterator[str]:
    """As in checkers books, a number comes before each move of the side that begins."""
    for ply, (move, position) in enumerate(zip(record.moves, record.positions(), strict=False)):
        # The underscore keeps a number on the same line as its move.
        yield ("" if ply % 2 else f"{ply // 2 + 1}._") + position.format_move(move)


def _check_game_type(entry: Entry) -> None:
    number = entry.tag("gametype").partition(",")[0].strip()
    if number and number != _ENGLISH:
        name = _OTHER_GAME_TYPES.get(number, "an unknown game")
        raise entry.error(
            f"GameType {shown(number)} is {name}, another variant than checkers. {_ONLY_ENGLISH}"
        )


def _start_of(entry: Entry, game: Game) -> Position:
    fen = entry.tag("fen")
    try:
        return Position.parse(game, fen) if fen else Position.start(game)
    except InputError as error:
        raise entry.error(f"{error}{_variant_hint(entry)}") from None


def _moves_of(entry: Entry, start: Position) -> tuple[int, ...]:
    """Moves past a draw that nobody claimed are checked, but not kept."""
    position, moves, is_drawn = start.copy(), [], False
    for word in entry.words:
        if not position.legal():
            # FEN holds neither the history nor the count of moves, so only a loss is final.
            position, is_drawn = Position.parse(position.game, position.text()), True
        try:
            move = position.parse_move(word.text)
        except InputError as error:
            where = f"{COLOURS[position.turn]}'s move {word.move_number}"
            raise entry.error(f"{where}, {error}{_variant_hint(entry)}", word.offset) from None
        position.play(move)
        if not is_drawn:
            moves.append(move)
    return tuple(moves)


def _variant_hint(entry: Entry) -> str:
    """For a game that failed and has no GameType, what its notation suggests."""
    if entry.tag("gametype"):
        return ""
    moves = " ".join(word.text for word in entry.words)
    fen = entry.tag("fen")
    numbers = re.findall(r"(?<=[-x:,WBK])[0-9]{2}\b|\b[0-9]{2}(?=[-x:])", f"{moves} {fen}")
    if re.search(r"[a-j][0-9][-x:,]?[a-j][0-9]|:[WB]K?[a-j][0-9]", f"{moves} {fen}"):
        sign, example = "Its squares have letters", "Russian or Brazilian"
    elif any(int(number) > SQUARES for number in numbers):
        sign, example = f"It has squares above {SQUARES}", "international"
    elif not fen and re.match(r"(2[1-4]|3[12])-", moves):
        sign, example = "White moves first", "Italian or international"
    else:
        return ""
    return f" {sign}, so it looks like another variant, such as {example} draughts. {_ONLY_ENGLISH}"
