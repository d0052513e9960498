"""Reading and writing Portable Draughts Notation. `pdn_syntax.py` cuts the text into games."""

import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from ludogen.games.checkers.board import SQUARES
from ludogen.games.checkers.notation import COLOURS, routes_for
from ludogen.games.core.errors import InputError, shown
from ludogen.games.interface import Game
from ludogen.games.position import Position
from ludogen.games.records.pdn_syntax import Entry, Word, entries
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
    """Yield for each game a call that returns its main line, or raises `EntryError`.

    With `plies`, only so many moves are read. Bare lines of moves may fit both as one game and as
    a game each. `on_note` is then told, and they are a game each if the caller `prefers_list`.
    """
    judge = _ListJudge(Position.start(game), prefers_list, on_note)
    return (partial(_record_of, entry, game, plies) for entry in entries(text, judge.is_list))


def _record_of(entry: Entry, game: Game, plies: int | None) -> Record:
    # The rest of a list that was mistaken for one game must not be dropped unread.
    checked = None if entry.may_be_list else plies
    _check_syntax(entry, checked)
    _check_game_type(entry)
    start = _start_of(entry, game)
    moves = _moves_of(entry.words, start, checked)
    if isinstance(moves, _UnclearMove):
        raise entry.error(f"{moves.problem()}{_variant_hint(entry)}", moves.word.line)
    players = tuple(name or colour for name, colour in zip(entry.players, COLOURS, strict=True))
    places, reason = _PLACES.get(entry.result), entry.tag("forfeit")
    forfeits = (Forfeit(places.index(1), reason),) if reason and places and any(places) else ()
    return Record(start, tuple(moves[:plies]), players, places, forfeits)


def format_pdn(record: Record) -> str:
    """Return one game as PDN, ending in a blank line."""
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
    """For a game that failed and has no GameType, say if its notation suggests another variant."""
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


class _UnclearMove(NamedTuple):
    """A word that names no legal move, or several, and the position in which it stands."""

    word: Word
    position: Position

    def problem(self) -> str:
        try:
            self.position.parse_move(self.word.text)
        except InputError as error:
            return f"{COLOURS[self.position.turn]}'s move {self.word.move_number}, {error}"
        raise AssertionError(f"{self.word.text} is in no doubt")


@dataclass
class _Course:
    """One way in which the game may have gone. A short capture can leave several."""

    position: Position
    moves: list[int] = field(default_factory=list)
    forks: dict[int, _UnclearMove] = field(default_factory=dict)  # by ply
    drawn_after: int | None = None

    def after(self, word: Word) -> list["_Course"]:
        if not (legal := self.position.legal()):
            # FEN holds neither the history nor the count of moves, so only a loss is final.
            self.position = Position.parse(self.position.game, self.position.text())
            self.drawn_after, legal = self.drawn_after or len(self.moves), self.position.legal()
        routes = routes_for(word.text, legal)
        if len(routes) > 1:
            self.forks[len(self.moves)] = _UnclearMove(word, self.position.copy())
        courses = [self, *(self._copy() for _ in routes[1:])] if routes else []
        for course, move in zip(courses, routes, strict=True):
            course.position.play(move)
            course.moves.append(move)
        return courses

    def _copy(self) -> "_Course":
        return _Course(self.position.copy(), [*self.moves], {**self.forks}, self.drawn_after)


def _moves_of(
    words: Sequence[Word], start: Position, plies: int | None
) -> list[int] | _UnclearMove:
    """Return the first `plies` moves, or all, but none past a draw that nobody claimed.

    Later words are read only while they may tell which route an earlier capture took.
    """
    courses = [_Course(start.copy())]
    for ply, word in enumerate(words):
        if plies is not None and ply >= plies and not _open_fork(courses, plies):
            break
        if not (further := [fork for course in courses for fork in course.after(word)]):
            return _UnclearMove(word, courses[0].position)
        courses = further
    return _open_fork(courses, plies) or courses[0].moves[: courses[0].drawn_after][:plies]


def _open_fork(courses: list[_Course], plies: int | None) -> _UnclearMove | None:
    """Return the first capture, within `plies`, whose route is still in doubt."""
    if len(courses) == 1:
        return None
    by_ply = enumerate(zip(*(course.moves[:plies] for course in courses), strict=True))
    return next((courses[0].forks[ply] for ply, moves in by_ply if len(set(moves)) > 1), None)


@dataclass
class _ListJudge:
    """Decides, for one file, whether bare lines of moves are a game each."""

    start: Position
    prefers_list: bool
    on_note: Callable[[str], None]
    _has_found_list: bool = False
    _has_told: bool = False

    def is_list(self, entry: Entry) -> bool:
        """Prefer the reading in which more moves are legal, so that one typo decides nothing."""
        if self._has_found_list:
            return True
        alone = [sum(self._legal(line.words)) for line in entry.lines()]
        lead = sum(alone) - sum(self._legal(entry.words))
        if lead < 0 or 2 * alone.count(0) >= len(alone):
            return False
        if lead == 0 and not self._has_told:
            self._has_told = True
            self.on_note(self._either(entry))
        self._has_found_list = lead > 0 or self.prefers_list
        return self._has_found_list

    def _legal(self, words: Sequence[Word]) -> Iterator[bool]:
        courses = [_Course(self.start.copy())]
        for word in words:
            courses = [fork for course in courses for fork in course.after(word)]
            yield bool(courses)

    def _either(self, entry: Entry) -> str:
        taken = "a game each" if self.prefers_list else "one game"
        return (
            f"lines {entry.words[0].line} to {entry.words[-1].line} could be one game or a game "
            f"each, and are read as {taken}. To leave no doubt, put a space and * after each game."
        )
