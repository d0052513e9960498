"""Go, with area scoring, simple ko and no suicide.

A set of points is an integer with a bit for each. Row 0 is the bottom one, and a spare column
between the rows keeps a shift from wrapping round the edge.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

from pydantic import Field

from ludogen.games.core.errors import InputError, shown
from ludogen.games.core.jit import Array
from ludogen.games.foreign.source import OVER, Inputs
from ludogen.games.foreign.standard import StandardGame, StandardSource
from ludogen.games.position import Position

COLUMNS = "ABCDEFGHJKLMNOPQRSTUVWXYZ"
"""The letters of the columns. By custom there is no I."""

PASS = "pass"
_MARKS, _SIDES = "XO.", "bw"
_PLIES_A_POINT = 4


class _GoPosition(NamedTuple):
    stones: tuple[int, int]
    """Black's points, and White's."""

    mover: int = 0
    ko: int = 0
    """The point that the ko rule bans for this move, if any."""

    passes: int = 0


class GoRules(StandardSource):
    """The `Source` of Go. Black is seat 0. A move is `row * size + column`, and then the pass."""

    def __init__(self, size: int, komi: float) -> None:
        self.size, self._komi, self.pass_move = size, komi, size * size
        self.move_numbers = self.pass_move + 1
        self.max_length = _PLIES_A_POINT * self.move_numbers
        cells = [divmod(move, size) for move in range(self.pass_move)]
        self._points = [1 << row * (size + 1) + column for row, column in cells]
        self._board = sum(self._points)
        self._names = [*(f"{COLUMNS[column]}{row + 1}" for row, column in cells), PASS]
        self._numbers = {name.lower(): move for move, name in enumerate(self._names)}

    def start(self) -> _GoPosition:
        return _GoPosition((0, 0))

    def after(self, position: _GoPosition, move: int) -> _GoPosition:
        mover = position.mover
        if move == self.pass_move:
            return _GoPosition(position.stones, 1 - mover, 0, position.passes + 1)
        point = self._points[move]
        own, other = position.stones[mover] | point, position.stones[1 - mover]
        taken = other & ~self._breathing(other, own)
        is_ko = taken.bit_count() == 1 and not self._beside(point) & ~other
        stones = (other ^ taken, own) if mover else (own, other ^ taken)
        return _GoPosition(stones, 1 - mover, taken if is_ko else 0)

    def turn(self, position: _GoPosition) -> int:
        return OVER if position.passes == 2 else position.mover

    def moves(self, position: _GoPosition, turn: int) -> list[int]:
        empty = self._board & ~sum(position.stones)
        allowed = empty & self._beside(empty)
        for point in _each(empty & ~allowed):
            own, other = position.stones[turn] | point, position.stones[1 - turn]
            if self._breathing(other, own) != other or self._breathing(own, other) & point:
                allowed |= point
        return [*self.moves_in(allowed & ~position.ko), self.pass_move]

    def scores(self, position: _GoPosition) -> Sequence[float]:
        return [self.margin(position), 0]

    def estimate(self, position: _GoPosition, seat: int) -> float:
        return position.stones[seat].bit_count() - position.stones[1 - seat].bit_count()

    def margin(self, position: _GoPosition, dead: Collection[str] = ()) -> float:
        """Return Black's lead in area, less the komi, once the `dead` stones are taken off."""
        kept = ~sum({self._points[self._numbers[name.lower()]] for name in dead})
        black, white = (stones & kept for stones in position.stones)
        empty = self._board & ~(black | white)
        reach = [self._spread(stones, stones | empty).bit_count() for stones in (black, white)]
        return reach[0] - reach[1] - self._komi

    def stones_of(self, position: _GoPosition, seat: int) -> list[str]:
        """Return the names of the points on which a seat has stones."""
        return [self._names[move] for move in self.moves_in(position.stones[seat])]

    def moves_in(self, points: int) -> list[int]:
        """Return the move for each of a set of points, in order."""
        return [move for move, point in enumerate(self._points) if points & point]

    def label(self, position: _GoPosition, move: int) -> str:
        return self._names[move]

    def protocol_name(self, move: int) -> str:
        return self._names[move]

    def move_named(self, position: _GoPosition, text: str) -> int:
        if (move := self._numbers.get(text.lower())) is None:
            corners = f"from A1 to {self._names[-2]}"
            raise InputError(f"{shown(text, 40)} is no move. Name a point {corners}, or {PASS}.")
        if move not in self.legal(position):
            raise InputError(f"{text} is not legal here: it is taken, a ko or a suicide.")
        return move

    def drawing(self, position: _GoPosition, seat: int | None) -> str:
        rows = enumerate(self.rows(position))
        lines = [f"{self.size - index:2}  {' '.join(row)}" for index, row in rows]
        return "\n".join([*lines, "", f"    {' '.join(COLUMNS[: self.size])}"])

    def content(self, position: _GoPosition) -> str:
        return self.notation(position)

    def notation(self, position: _GoPosition) -> str:
        """Write the rows from the top, the side to move, any ko, and the passes in a row."""
        ko = "".join(self._names[move] for move in self.moves_in(position.ko)) or "-"
        return f"{'/'.join(self.rows(position))} {_SIDES[position.mover]} {ko} {position.passes}"

    def position_named(self, text: str) -> _GoPosition:
        fields = text.lower().split()
        board, side, ko, passes = [*fields, *["", "b", "-", "0"][len(fields) :]][:4]
        rows, size = board.upper().split("/")[::-1], self.size
        if [*map(len, rows)] != [size] * size or set("".join(rows)) - set(_MARKS):
            raise InputError(f"write {size} rows of {size} marks X, O or . with / between them.")
        is_ko_sound = ko == "-" or (ko in self._numbers and ko != PASS)
        if len(fields) > 4 or side not in (*_SIDES,) or not is_ko_sound or passes not in (*"012",):
            raise InputError("after the rows, write b or w, the ko or -, and the passes in a row.")
        marked = list(zip("".join(rows), self._points, strict=True))
        black, white = (sum(point for mark, point in marked if mark == own) for own in "XO")
        if (self._breathing(black, white), self._breathing(white, black)) != (black, white):
            raise InputError("some of its stones have no liberty.")
        banned = 0 if ko == "-" else self._points[self._numbers[ko]]
        return _GoPosition((black, white), _SIDES.index(side), banned, int(passes))

    def with_stones(self, black: Collection[int], white: Collection[int], mover: int) -> str:
        """Return the notation of a board with stones on the points of these moves."""
        first, second = (sum(self._points[move] for move in {*own}) for own in (black, white))
        return self.notation(_GoPosition((first, second), mover))

    def inputs(self, sample: Sequence[Any]) -> Inputs:
        return _StoneFacts(self, self._names[:-1])

    def rows(self, position: _GoPosition) -> list[str]:
        (black, white), size = position.stones, self.size
        marks = ["X" if black & point else "O" if white & point else "." for point in self._points]
        return ["".join(marks[row * size : (row + 1) * size]) for row in reversed(range(size))]

    def _beside(self, points: int) -> int:
        row = self.size + 1
        return (points << 1 | points >> 1 | points << row | points >> row) & self._board

    def _spread(self, points: int, within: int) -> int:
        """Return the points, and all those `within` that are joined to them."""
        while (wider := points | self._beside(points) & within) != points:
            points = wider
        return points

    def _breathing(self, own: int, other: int) -> int:
        """Return those of the `own` stones whose groups have a liberty."""
        return self._spread(own & self._beside(self._board & ~(own | other)), own)


def _each(points: int) -> Iterator[int]:
    """Yield each of a set of points, as a set of one."""
    while points:
        yield (lowest := points & -points)
        points ^= lowest


class _StoneFacts:
    """Whose stone is on each point, who is to move, and whether the last move was a pass."""

    _OTHERS = ("I am Black", "I am to move", "the last move was a pass")

    def __init__(self, rules: GoRules, points: Sequence[str]) -> None:
        self._rules, self._points = rules, points
        self.size = 2 * len(points) + len(self._OTHERS)
        self.most_active = len(points) + len(self._OTHERS)
        self.microseconds = 10 + len(points) / 4

    def active(self, position: _GoPosition, seat: int) -> list[int]:
        count, moves_in = len(self._points), self._rules.moves_in
        theirs = [count + move for move in moves_in(position.stones[1 - seat])]
        truths = enumerate([seat == 0, seat == position.mover, position.passes > 0], 2 * count)
        return [
            *moves_in(position.stones[seat]),
            *theirs,
            *(fact for fact, holds in truths if holds),
        ]

    def names(self) -> list[str]:
        sides = ("my", "their")
        stones = [f"{side} stone is on {point}" for side in sides for point in self._points]
        return [*stones, *self._OTHERS]


class Go(StandardGame):
    """Go, scored by area. Moves are points such as D4, and Black moves first."""

    name: ClassVar[str] = "go"
    protocol: ClassVar[str] = "gtp"

    size: int = Field(19, ge=2, le=len(COLUMNS), description="The points along each side.")
    komi: float = Field(7.5, ge=-1000, le=1000, description="The points that White is given.")

    def make_source(self) -> GoRules:
        return GoRules(self.size, self.komi)

    def stones(self, state: Array, seat: int) -> list[str]:
        """Return the names of the points on which a seat has stones."""
        return self.source.stones_of(self.host.positions.of(state), seat)

    def margin(self, state: Array, dead: Collection[str] = ()) -> float:
        """Return Black's lead in points, once the stones on the `dead` points are taken off."""
        return self.source.margin(self.host.positions.of(state), dead)

    def handed_to(self, start: Position, moves: list[int], seat: int) -> Position:
        """Add or drop passes at the end of `moves` until `seat` is to move, and return the result.

        Files and GUIs may let a side move twice, or play on after two passes.
        """
        passing, position = self.source.pass_move, start.copy()
        moves += [passing] * ((start.turn + len(moves) + seat) % 2)
        while moves[-2:] == [passing, passing]:
            del moves[-2:]
        for move in moves:
            position.play(move)
        return position
