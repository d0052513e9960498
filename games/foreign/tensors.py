"""Facts from a tensor of numbers: each says that one cell is above some value."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ludogen.games.core.jit import Array
from ludogen.games.foreign.source import room_for

_SAMPLE, _STEPS_IN_ALL, _STEPS_A_CELL = 500, 600, 24
# Nominal microseconds: for any position, and for each cell of its tensor.
_POSITION, _CELL = 5, 0.005


class TensorInputs:
    """Each seat has facts of its own, since a tensor need not be from its viewer's side.

    After the cells', one tells who is to move: a seat, or else nobody.
    """

    def __init__(
        self,
        tensor: Callable[[Any, int], Array],
        shape: Sequence[int],
        turn: Callable[[Any], int],
        seats: int,
        positions: Sequence[Any],
    ) -> None:
        self._tensor, self._turn, self._seats = tensor, turn, seats
        some = positions[:: 1 + len(positions) // _SAMPLE]
        sample = np.array([tensor(one, seat).copy() for one in some for seat in range(seats)])
        self._cells, self._floors = _steps(sample, _telling_cells(sample, shape))
        block = len(self._cells) + seats + 1
        self._numbers = np.arange(seats * block).reshape(seats, block)
        self._of_cells = [row[: len(self._cells)] for row in self._numbers]
        self._of_turns = self._numbers[:, len(self._cells) :].tolist()
        most_seen = int((sample[:, self._cells] > self._floors).sum(axis=1).max())
        self.size, self.most_active = seats * block, room_for(most_seen, block)
        self.microseconds = _POSITION + _CELL * sample.shape[1]

    def active(self, position: Any, seat: int) -> list[int]:
        is_true = self._tensor(position, seat).take(self._cells) > self._floors
        turn = self._of_turns[seat][max(self._turn(position), -1)]
        return [turn, *self._of_cells[seat][is_true].tolist()]

    def names(self) -> list[str]:
        steps = zip(self._cells.tolist(), self._floors.tolist(), strict=True)
        block = [f"tensor[{cell}] > {floor:.17g}" for cell, floor in steps]
        block += [*(f"seat {seat} is to move" for seat in range(self._seats)), "no seat is to move"]
        return [f"for seat {seat}: {name}" for seat in range(self._seats) for name in block]


def _telling_cells(sample: Array, shape: Sequence[int]) -> Array:
    """All, but only the first of a plane that repeats one number, such as the side to move."""
    if len(shape) < 3:
        return np.arange(sample.shape[1])
    planes = sample.reshape(len(sample), shape[0], -1)
    is_filled = (planes == planes[:, :, :1]).all(axis=(0, 2)) & planes.any(axis=(0, 2))
    is_telling = np.ones(planes.shape[1:], np.bool_)
    is_telling[is_filled, 1:] = False
    return np.flatnonzero(is_telling)


def _steps(sample: Array, cells: Array) -> tuple[Array, Array]:
    """A cell that is only ever 0 or 1 has one fact. Any other has several, as on a thermometer."""
    is_graded = ((sample != 0) & (sample != 1)).any(axis=0)
    most = min(_STEPS_A_CELL, max(1, _STEPS_IN_ALL // max(1, is_graded[cells].sum())))
    floors = [_floors(sample[:, cell], most) if is_graded[cell] else [0] for cell in cells]
    return np.repeat(cells, [*map(len, floors)]), np.concatenate(floors).astype(sample.dtype)


def _floors(values: Array, most: int) -> Array:
    below_top = np.unique(np.append(values, 0))[:-1]
    count = min(most, len(below_top))
    return below_top[np.arange(count) * len(below_top) // count]
