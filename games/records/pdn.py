"""Reading and writing Portable Draughts Notation."""

import re
import textwrap
from collections.abc import Callable, Iterator
from functools import partial

from ludogen.games.checkers.board import SQUARES
from ludogen.games.checkers.notation import COLOURS
from ludogen.games.core.errors import InputError, shown
from ludogen.games.interface import Game
from ludogen.games.position import Position
from ludogen.games.records.pdn_entry import Entry
from ludogen.games.records.pdn_moves import Doubt, ListJudge, moves_of
from ludogen.games.records.pdn_syntax import entries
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


def read_pdn(
    text: str,
    game: Game,
    plies: int | None = None,
    prefers_list: bool = False,
    on_note: Callable[[str], None] = lambda note: None,
) -> Iterator[Callable[[], Record]]:
    """For each game, a call that checks its main line, or raises `EntryError`.

    With `plies`, only so many moves are read. Bare lines of moves that could be one game or a game
    each are noted, and read as the latter if the caller `prefers_list`.
    """
    judge = ListJudge(Position.start(game), prefers_list, on_note)
    return (partial(_record_of, entry, game, plies) for entry in entries(text, judge.is_list))


def _record_of(entry: Entry, game: Game, plies: int | None) -> Record:
    # The rest of a list that was mistaken for one game must not be dropped unread.
    checked = None if entry.may_be_list else plies
    _check_syntax(entry, checked)
    _check_game_type(entry)
    start = _start_of(entry, game)
    moves = moves_of(entry.words, start, checked)
    if isinstance(moves, Doubt):
        raise entry.error(f"{moves.problem()}{_variant_hint(entry)}", moves.word.line)
    players = tuple(name or colour for name, colour in zip(entry.players, COLOURS, strict=True))
    places, reason = _PLACES.get(entry.result), entry.tag("forfeit")
    forfeits = (Forfeit(places.index(1), reason),) if reason and places and any(places) else ()
    return Record(start, tuple(moves[:plies]), players, places, forfeits)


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


def _check_syntax(entry: Entry, plies: int | None) -> None:
    for fault in entry.faults:
        if plies is None or fault.words_before < max(plies, 1):
            raise entry.error(fault.problem, fault.line)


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
