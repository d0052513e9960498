"""Playing the words of a PDN game, and telling a list of short games from one that wraps."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ludogen.games.checkers.notation import COLOURS, routes_for
from ludogen.games.core.errors import InputError
from ludogen.games.position import Position
from ludogen.games.records.pdn_entry import Entry, Word


class Doubt(NamedTuple):
    """A word that named no move or several, and where it stood."""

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
    forks: dict[int, Doubt] = field(default_factory=dict)  # by ply
    drawn_after: int | None = None

    def after(self, word: Word) -> list["_Course"]:
        if not (legal := self.position.legal()):
            # FEN holds neither the history nor the count of moves, so only a loss is final.
            self.position = Position.parse(self.position.game, self.position.text())
            self.drawn_after, legal = self.drawn_after or len(self.moves), self.position.legal()
        routes = routes_for(word.text, legal)
        if len(routes) > 1:
            self.forks[len(self.moves)] = Doubt(word, self.position.copy())
        courses = [self, *(self._copy() for _ in routes[1:])] if routes else []
        for course, move in zip(courses, routes, strict=True):
            course.position.play(move)
            course.moves.append(move)
        return courses

    def _copy(self) -> "_Course":
        return _Course(self.position.copy(), [*self.moves], {**self.forks}, self.drawn_after)


def moves_of(words: Sequence[Word], start: Position, plies: int | None) -> list[int] | Doubt:
    """The first `plies` moves, or all. Those past a draw that nobody claimed are not kept.

    Later words are read only while they may tell which route an earlier capture took.
    """
    courses = [_Course(start.copy())]
    for ply, word in enumerate(words):
        if plies is not None and ply >= plies and not _open_fork(courses, plies):
            break
        if not (further := [one for course in courses for one in course.after(word)]):
            return Doubt(word, courses[0].position)
        courses = further
    return _open_fork(courses, plies) or courses[0].moves[: courses[0].drawn_after][:plies]


def _open_fork(courses: list[_Course], plies: int | None) -> Doubt | None:
    if len(courses) == 1:
        return None
    by_ply = enumerate(zip(*(course.moves[:plies] for course in courses), strict=True))
    return next((courses[0].forks[ply] for ply, moves in by_ply if len(set(moves)) > 1), None)


@dataclass
class ListJudge:
    """Decides, for one file, whether bare lines of moves are a game each."""

    start: Position
    prefers_list: bool
    on_note: Callable[[str], None]
    _has_found_list: bool = False
    _has_told: bool = False

    def is_list(self, entry: Entry) -> bool:
        """The reading in which more moves are legal wins, so that a typo decides nothing."""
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
            courses = [one for course in courses for one in course.after(word)]
            yield bool(courses)

    def _either(self, entry: Entry) -> str:
        taken = "a game each" if self.prefers_list else "one game"
        return (
            f"lines {entry.words[0].line} to {entry.words[-1].line} could be one game or a game "
            f"each, and are read as {taken}. To leave no doubt, put a space and * after each game."
        )
