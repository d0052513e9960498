"""EWN's options and notation."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from ludogen.games.core.errors import InputError
from ludogen.games.core.jit import Array
from ludogen.games.ewn import rules
from ludogen.games.ewn.display import EwnDisplay
from ludogen.games.ewn.inputs import FACTS, MAX_ACTIVE, cell_facts, feature_sizes
from ludogen.games.ewn.rules import DIE, GOAL, GONE, MOVER, STONES, EwnRules, pack
from ludogen.games.grid import CellFacts, Grid
from ludogen.games.interface import Game

_LETTERS = ("ABCDEF", "abcdef")
_EXAMPLE = "abc../de.../f...A/...BC/..DEF w 1"
_TYPED_MOVE = re.compile(r"([a-e][1-5])\s*[-x]?\s*([a-e][1-5])", re.IGNORECASE)


class Ewn(Game):
    """EinStein würfelt nicht!, a race of six stones a side, moved by a die."""

    name: ClassVar[str] = "ewn"
    has_chance: ClassVar[bool] = True
    benchmark: ClassVar[str] = "simple"
    display_class = EwnDisplay
    state_size: ClassVar[int] = rules.STATE_SIZE
    max_moves: ClassVar[int] = 2 * rules.ALL_DIRECTIONS
    sparse_inputs: ClassVar[int] = FACTS.size
    max_active: ClassVar[int] = MAX_ACTIVE
    grid: ClassVar[Grid] = Grid.rectangle(
        5, 5, {letter: seat for seat, letters in enumerate(_LETTERS) for letter in letters}
    )
    symmetries: ClassVar[Sequence[str]] = (
        "flip diagonal",
        "flip antidiagonal, swap seats",
        "turn 180, swap seats",
    )

    variant: Literal["standard", "black-hole", "backward-capture"] = Field(
        "standard", description="The rule set."
    )

    def make_rules(self) -> EwnRules:
        return EwnRules(self.variant == "black-hole", self.variant == "backward-capture")

    @property
    def move_slots(self) -> int:
        ways = rules.ALL_DIRECTIONS if self.rules.backward_capture else rules.FORWARD_DIRECTIONS
        return STONES * ways

    @property
    def feature_sets(self) -> Mapping[str, int]:
        return feature_sizes(self.move_slots)

    def cell_contents(self, state: Array, seat: int | None) -> list[str]:
        return [letter.strip(".") for letter in "".join(_rows(state))]

    def cell_facts(self, fact_set: str) -> Sequence[CellFacts]:
        return cell_facts()

    def fact_images(self, fact_set: str, symmetry: str) -> None:
        """The facts are from the viewer's side and mirror the board themselves."""

    def image_of(self, start: Array, symmetry: str) -> Array:
        flip = self.grid.symmetry(symmetry)
        _, mover, die = self.format_position(start, None).split()
        board = "".join(flip.moved("".join(_rows(start))))
        rows = "/".join(_in_rows(board.swapcase() if flip.swaps_seats else board))
        return self.parse_position(f"{rows} {'wb'[flip.seat('wb'.index(mover))]} {die}")

    def format_position(self, state: Array, seat: int | None) -> str:
        return f"{'/'.join(_rows(state))} {'wb'[state[MOVER]]} {state[DIE] or '-'}"

    def parse_position(self, text: str) -> Array:
        parts = text.split()
        if len(parts) != 3:
            raise InputError(f"write the rows, the mover and the die, as in {_EXAMPLE!r}.")
        board, mover, die = _parse_board(parts[0]), parts[1].lower(), parts[2]
        if mover not in ("w", "b"):
            raise InputError("the mover should be w or b.")
        if die not in list("-123456"):
            raise InputError("the die should be 1 to 6, or - before the roll.")
        if self.rules.black_hole and board[rules.CENTRE] != ".":
            raise InputError("no stone can stand in the black hole.")
        sides = [
            [_as_seen_by(side, board.index(name)) if name in board else GONE for name in letters]
            for side, letters in enumerate(_LETTERS)
        ]
        face = 0 if die == "-" else int(die)
        return np.array([*map(pack, sides), "wb".index(mover), face, _winner(sides)], np.int64)

    def format_move(self, state: Array, move: int) -> str:
        words = state.tolist()
        if words[DIE] == 0:
            return str(move)
        mover = words[MOVER]
        return _step_name(mover, words[mover] >> 8 * (move >> 3) & 255, move & 7)

    def parse_move(self, state: Array, legal: Sequence[int], text: str) -> int:
        cells = _TYPED_MOVE.fullmatch(text.strip())
        return super().parse_move(state, legal, "-".join(cells.groups()) if cells else text)

    def draw_board(self, state: Array, seat: int | None) -> str:
        rows = [f"{5 - index}  {' '.join(row)}" for index, row in enumerate(_rows(state))]
        return "\n".join([*rows, "   a b c d e"])


def _as_seen_by(side: int, cell: int) -> int:
    """Convert between a side's numbering of the cells and the board's, which is White's."""
    return rules.HOME - cell if side else cell


@cache
def _step_name(mover: int, origin: int, direction: int) -> str:
    cells = (_as_seen_by(mover, cell) for cell in (origin, int(rules.STEP[origin, direction])))
    return "-".join(f"{'abcde'[cell % 5]}{5 - cell // 5}" for cell in cells)


def _cells(state: Array, side: int) -> bytes:
    return int(state[side]).to_bytes(STONES, "little")


def _rows(state: Array) -> list[str]:
    board = ["."] * 25
    for side, letters in enumerate(_LETTERS):
        for letter, cell in zip(letters, _cells(state, side), strict=True):
            if cell != GONE:
                board[_as_seen_by(side, cell)] = letter
    return _in_rows("".join(board))


def _in_rows(board: str) -> list[str]:
    return [board[start : start + 5] for start in range(0, 25, 5)]


def _parse_board(text: str) -> str:
    rows = text.split("/")
    if [len(row) for row in rows] != [5] * 5:
        raise InputError("the board should be five rows of five cells, with / between them.")
    board = "".join(rows)
    for letter in board.replace(".", ""):
        if letter not in "".join(_LETTERS):
            raise InputError(f"{letter!r} is no stone: use A-F, a-f, or . for an empty cell.")
        if board.count(letter) > 1:
            raise InputError(f"stone {letter} stands on the board twice.")
    return board


def _winner(sides: list[list[int]]) -> int:
    winners = [side for side in (0, 1) if GOAL in sides[side] or set(sides[1 - side]) == {GONE}]
    if len(winners) == 2:
        raise InputError("both sides cannot have won.")
    return winners[0] if winners else rules.NOBODY
