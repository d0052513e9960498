"""Checkers as a `Game`."""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import ClassVar

import numpy as np

from ludogen.games.checkers import inputs, notation, rules
from ludogen.games.checkers.board import BIT_OF, BLACK, WHITE, row_and_column
from ludogen.games.checkers.display import CheckersDisplay
from ludogen.games.checkers.rules import KINGS, MOVER, CheckersRules
from ludogen.games.core.jit import Array
from ludogen.games.grid import CellFacts, Grid
from ludogen.games.interface import Game, list_moves


class Checkers(Game):
    """English draughts on an 8x8 board, with forced captures and no flying kings."""

    name: ClassVar[str] = "checkers"
    benchmark: ClassVar[str] = "level:n=4"
    display_class = CheckersDisplay
    state_size: ClassVar[int] = rules.STATE_SIZE
    max_moves: ClassVar[int] = rules.MAX_MOVES
    lookback: ClassVar[int] = rules.QUIET_LIMIT
    feature_sets: ClassVar[Mapping[str, int]] = inputs.FEATURE_SIZES
    move_slots: ClassVar[int] = inputs.MOVE_SLOTS
    sparse_inputs: ClassVar[int] = inputs.FACTS.size
    fact_sets: ClassVar[Mapping[str, int]] = inputs.FACT_SETS
    max_active: ClassVar[int] = inputs.MAX_ACTIVE
    grid: ClassVar[Grid] = Grid(
        tuple(map(row_and_column, BIT_OF)), owners={"b": BLACK, "B": BLACK, "w": WHITE, "W": WHITE}
    )
    symmetries: ClassVar[Sequence[str]] = ("turn 180, swap seats",)

    def make_rules(self) -> CheckersRules:
        return CheckersRules()

    def cell_contents(self, state: Array, seat: int | None) -> list[str]:
        """A man is `b` or `w`, and a king has a capital."""
        black, white, kings = (int(state[word]) for word in (BLACK, WHITE, KINGS))
        men = {bit: "b" * (black >> bit & 1) + "w" * (white >> bit & 1) for bit in BIT_OF.values()}
        return [letter.upper() if kings >> bit & 1 else letter for bit, letter in men.items()]

    def cell_facts(self, fact_set: str) -> Sequence[CellFacts]:
        return inputs.cell_facts()

    def fact_images(self, fact_set: str, symmetry: str) -> None:
        """Each seat sees the board from its own side, so an image has the same facts."""

    def image_of(self, start: Array, symmetry: str) -> Array:
        image = start.copy()
        image[MOVER] ^= 1
        return image

    def format_position(self, state: Array, seat: int | None) -> str:
        return notation.format_fen(state)

    def parse_position(self, text: str) -> Array:
        return notation.parse_fen(text)

    def format_move(self, state: Array, move: int) -> str:
        moves, no_history = np.empty(rules.MAX_MOVES, np.int64), np.empty(0, np.int64)
        count = list_moves(self.rules, state, no_history, moves)
        return notation.format_move(int(move), moves[:count].tolist())

    def parse_move(self, state: Array, legal: Sequence[int], text: str) -> int:
        return notation.parse_move(text, legal)

    def restore_counters(self, state: Array, earlier: Sequence[Array]) -> None:
        now, latest = _progress(state), reversed(earlier[-rules.QUIET_LIMIT :])
        state[rules.QUIET] = len(list(takewhile(now.__eq__, map(_progress, latest))))

    def draw_board(self, state: Array, seat: int | None) -> str:
        """The pieces, with kings in capitals, beside the squares' numbers."""
        pieces, numbers = ([[""] * 8 for _ in range(8)] for _ in range(2))
        for square, letter in enumerate(self.cell_contents(state, seat), 1):
            row, column = row_and_column(square)
            pieces[row][column], numbers[row][column] = letter or ".", str(square)
        rows = ([*left, "", "|", *right] for left, right in zip(pieces, numbers, strict=True))
        return "\n".join("".join(f"{cell:>3}" for cell in row).rstrip() for row in rows)


def _progress(state: Array) -> tuple[int, int]:
    """What a capture or a man's move changes for good: where the men are, and how many kings."""
    return int((state[BLACK] | state[WHITE]) & ~state[KINGS]), int(state[KINGS]).bit_count()
