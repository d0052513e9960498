"""Crusher's options and notation."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from ludogen.games.core.errors import InputError
from ludogen.games.core.jit import Array
from ludogen.games.crusher import rules as layout
from ludogen.games.crusher.board import (
    MAX_SIZE,
    MIN_SIZE,
    ROOM,
    WAYS,
    count_slots,
    grid_of,
    row_lengths,
)
from ludogen.games.crusher.display import CrusherDisplay
from ludogen.games.crusher.inputs import FACT_SETS, cell_facts, fact_table, feature_names
from ludogen.games.crusher.rules import CrusherRules, count_pieces, note_board, toggle
from ludogen.games.grid import CellFacts, Grid, moved_facts
from ludogen.games.interface import BASIC_FACTS, MAX_PLIES, Game

_DEFAULT_MAX_PLIES = {2: 200, 3: 1000, 4: 1500, 5: 2000, 6: 2500, 7: 3000}
_LETTERS = np.frombuffer(b"-WB", np.uint8)
_MOVE = re.compile(r"([0-9]+)(?:\s*[-x]\s*|\s+)([0-9]+)", re.IGNORECASE)


class Crusher(Game):
    """Crusher, where pieces slide and jump on a hexagon and no board may come back."""

    name: ClassVar[str] = "crusher"
    display_class = CrusherDisplay
    state_size: ClassVar[int] = layout.STATE_SIZE

    size: int = Field(3, ge=MIN_SIZE, le=MAX_SIZE, description="Cells along each side.")
    rule_set: Literal["open", "classic"] = Field("open", alias="rules", description="The rule set.")
    max_plies: int | None = Field(
        None, ge=1, le=MAX_PLIES, description="Moves until a draw; by default, to suit the size."
    )

    @model_validator(mode="after")
    def _check_room(self) -> Self:
        if self.rule_set == "classic" and self.size == MIN_SIZE:
            raise InputError("the classic start does not fit at size 2. Use size 3 or more.")
        return self

    def make_rules(self) -> CrusherRules:
        size, classic = self.size, self.rule_set == "classic"
        return CrusherRules(
            size=size,
            cells=sum(row_lengths(size)),
            classic=classic,
            pieces=2 * size - 1 if classic else sum(range(2, size + 1)),
            fewest=size if classic else 1,
            max_plies=self.max_plies or _DEFAULT_MAX_PLIES[size],
        )

    @property
    def max_moves(self) -> int:
        return WAYS * self.rules.pieces

    @property
    def lookback(self) -> int:
        return self.rules.max_plies + 1

    @cached_property
    def feature_sets(self) -> Mapping[str, int]:
        return {name: len(feature_names(self.rules, name, 0)) for name in ("board", "derived")}

    @property
    def sparse_inputs(self) -> int:
        return self.fact_sets[BASIC_FACTS]

    @cached_property
    def fact_sets(self) -> Mapping[str, int]:
        return {name: fact_table(self.rules, name).size for name in FACT_SETS}

    @property
    def max_active(self) -> int:
        return 4 * self.rules.pieces + 1

    @property
    def move_slots(self) -> int:
        return count_slots(self.size)

    @cached_property
    def grid(self) -> Grid:
        return grid_of(self.size)

    @property
    def symmetries(self) -> Sequence[str]:
        return [*self.grid.possible_symmetries]

    def cell_contents(self, state: Array, seat: int | None) -> list[str]:
        return [letter.strip("-") for letter in self._cells(state)]

    def cell_facts(self, fact_set: str) -> Sequence[CellFacts]:
        return cell_facts(self.rules)

    def fact_images(self, fact_set: str, symmetry: str) -> Array | None:
        """The other set stands the board upright itself. In the basic one, Black sees it turned."""
        if fact_set != BASIC_FACTS:
            return None
        flip = self.grid.symmetry(symmetry)
        seen = flip.then(self.grid.symmetry("turn 180")) if flip.swaps_seats else flip
        return moved_facts(self.cell_facts(fact_set), self.sparse_inputs, seen)

    def image_of(self, start: Array, symmetry: str) -> Array:
        flip = self.grid.symmetry(symmetry)
        cells = "".join(flip.moved(self._cells(start)))
        swapped = cells.translate(str.maketrans("WB", "BW"))
        return self.parse_position(f"{swapped} b" if flip.swaps_seats else f"{cells} w")

    def format_position(self, state: Array, seat: int | None) -> str:
        return f"{self._cells(state)} {'wb'[state[layout.MOVER]]}"

    def parse_position(self, text: str) -> Array:
        *rows, mover = text.upper().replace("/", " ").split() or [""]
        if mover not in ("W", "B") or not rows:
            raise InputError("write the cells, a space, and then the mover, w or b.")
        cells = "".join(rows)
        self._check_cells(cells)
        state = np.zeros(self.state_size, np.int64)
        for cell, letter in enumerate(cells):
            if letter != "-":
                toggle(state, "WB".index(letter), cell)
        state[layout.MOVER] = "WB".index(mover)
        note_board(state, state[layout.HASH])
        return state

    def restore_counters(self, state: Array, earlier: Sequence[Array]) -> None:
        state[layout.PLIES], state[layout.QUIET_PLIES] = len(earlier), 0
        for before in reversed(earlier):
            if any(count_pieces(before, side) != count_pieces(state, side) for side in range(2)):
                break
            state[layout.QUIET_PLIES] += 1
            note_board(state, before[layout.HASH])

    def format_move(self, state: Array, move: int) -> str:
        return f"{move // ROOM + 1}-{move % ROOM + 1}"

    def parse_move(self, state: Array, legal: Sequence[int], text: str) -> int:
        cells = _MOVE.fullmatch(text.strip())
        return super().parse_move(state, legal, "-".join(cells.groups()) if cells else text)

    def draw_board(self, state: Array, seat: int | None) -> str:
        """The pieces, and beside them the cells' numbers."""
        cells, lines, rows = self._cells(state), [], 2 * self.size - 1
        for start, end in pairwise(accumulate(row_lengths(self.size), initial=0)):
            margin = " " * (rows - (end - start))
            numbers = "".join(f"{cell + 1:4}" for cell in range(start, end))
            lines.append(f"{margin}{' '.join(cells[start:end])}{margin}  {2 * margin}{numbers}")
        return "\n".join(lines)

    def _cells(self, state: Array) -> str:
        bits = np.unpackbits(state[:4].astype("<i8").view(np.uint8), bitorder="little")
        white, black = bits.reshape(2, ROOM)[:, : self.rules.cells]
        return _LETTERS[white + 2 * black].tobytes().decode()

    def _check_cells(self, cells: str) -> None:
        rules = self.rules
        if strange := cells.strip("WB-"):
            raise InputError(f"{strange[0]!r} is no piece: use W, B, or - for an empty cell.")
        if len(cells) != rules.cells:
            raise InputError(
                f"a board of size {self.size} has {rules.cells} cells, not {len(cells)}. "
                "Mend the position, or name its size in the game's spec."
            )
        most = max(cells.count("W"), cells.count("B"))
        if most > rules.pieces:
            raise InputError(f"a side can have at most {rules.pieces} pieces, not {most}.")
        if most < rules.fewest:
            raise InputError(f"both sides cannot have lost: one needs {rules.fewest} or more.")
