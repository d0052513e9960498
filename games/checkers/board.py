"""The checkers board as bits, and moves as integers.

Squares 1 to 32 take 35 bits, with an unused bit after every eight. Each diagonal step is then a
shift by 4 or 5 on every row, and a step over the edge lands on no square. "Down" is toward the
higher squares, the way Black's men go.

A move holds, from its lowest bits up: the origin's bit, the target's bit, the direction of each
step or jump, a branch number, and a mask of the captured pieces. The branch number tells apart
captures that begin with the same jump: it is 0 for one of them, and unique in the position for
each of the others.
"""

from functools import lru_cache

import numpy as np

from ludogen.games.core.bits import count_bits
from ludogen.games.core.jit import inline

BLACK, WHITE = 0, 1
SQUARES = 32
BITS = 35
BIT_OF = {square: square - 1 + (square - 1) // 8 for square in range(1, SQUARES + 1)}
SQUARE_OF = {bit: square for square, bit in BIT_OF.items()}
SQUARE_AT = [SQUARE_OF.get(bit, 1) for bit in range(BITS)]
"""For making tables by bit: square 1 stands in for the unused bits."""

SEEN = np.array([[square - 1, SQUARES - square] for square in SQUARE_AT], np.int8).T.copy()
"""[side, bit]: the square's number from 0, counted from the side's own back row."""

OFFSETS = np.array([4, 5, -5, -4])
"""[direction]: turning the board round makes a direction `3 - direction`."""

# No piece on the edge is ever captured, so the branch may overlap the mask's five lowest bits.
_TARGET, _PATH, _BRANCH, _CAPTURED = 6, 12, 30, 32


def mask_of(*squares: int) -> int:
    """Return a word with the bits of these squares, which count from 1."""
    return sum(1 << BIT_OF[square] for square in squares)


def squares_of(mask: int) -> list[int]:
    """Return the squares whose bits are set in `mask`."""
    return [square for square, bit in BIT_OF.items() if int(mask) >> bit & 1]


def row_and_column(square: int) -> tuple[int, int]:
    """Return a square's row and column, from 0 at the top left, with Black at the top."""
    row, place = divmod(square - 1, 4)
    return row, 2 * place + 1 - row % 2


BOARD = mask_of(*BIT_OF)
CROWN_ROWS = np.array([mask_of(29, 30, 31, 32), mask_of(1, 2, 3, 4)])
"""[side]: where its men are crowned, which is the other side's back row."""


def step_move(origin: int, direction: int) -> int:
    """Return the move that steps from the bit `origin`, and captures nothing."""
    return origin | origin + int(OFFSETS[direction]) << _TARGET | direction << _PATH


@inline
def standing_at(origin: int) -> int:
    """Return the start of a capture from the bit `origin`, which has made no jump yet."""
    return origin | origin << _TARGET


@inline
def with_jump(move: int, direction: int) -> int:
    """Return the capture `move` with one more jump."""
    offset, jumps = OFFSETS[direction], count_bits(captured_by(move))
    victim = 1 << target_of(move) + offset
    return move + (2 * offset << _TARGET) | direction << _PATH + 2 * jumps | victim << _CAPTURED


@inline
def origin_of(move: int) -> int:
    """Return the bit on which a move begins."""
    return move & 63


@inline
def target_of(move: int) -> int:
    """Return the bit on which a move ends."""
    return move >> _TARGET & 63


@inline
def first_direction(move: int) -> int:
    """Return the direction of a move's step or first jump."""
    return move >> _PATH & 3


@inline
def captured_by(move: int) -> int:
    """Return the mask of the pieces that a move captures."""
    return move >> _CAPTURED & ~31


@inline
def branch_of(move: int) -> int:
    """Return the number that tells a capture from others with the same first jump."""
    return move >> _BRANCH & 127


@inline
def with_branch(move: int, branch: int) -> int:
    """Return `move` with another branch number."""
    return move & ~(127 << _BRANCH) | branch << _BRANCH


@lru_cache(maxsize=4096)
def path_of(move: int) -> tuple[int, ...]:
    """Return the squares on which a move's piece stands, from first to last."""
    bits, jumps = [origin_of(move)], captured_by(move).bit_count()
    for index in range(max(1, jumps)):
        offset = int(OFFSETS[move >> _PATH + 2 * index & 3])
        bits.append(bits[-1] + (2 * offset if jumps else offset))
    return tuple(SQUARE_OF[bit] for bit in bits)
