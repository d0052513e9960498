"""What both kinds of network are told about exchanges and freedom to move."""

import numpy as np

from ludogen.games.checkers import rules
from ludogen.games.checkers.board import captured_by, standing_at, with_jump
from ludogen.games.checkers.rules import KINGS, MOVER, Side, jumpers, next_jumps, side_of
from ludogen.games.core.bits import count_bits, lowest_bit
from ludogen.games.core.jit import Array, inline, kernel

MOST_LEAD = 4
"""Networks do not tell larger leads apart."""

# [colour, a bit for each direction]: the first of them, as that colour sees the board.
_FIRST_WAY = np.array(
    [[(ways & -ways).bit_length() - 1, ways.bit_length() - 1] for ways in range(16)], np.int8
).T.copy()


@inline
def _long_capture(side: Side, colour: int) -> int:
    """The longest of a side's captures, if each piece takes the first way at every fork."""
    best, pieces = 0, jumpers(side)
    while pieces:
        move = standing_at(lowest_bit(pieces))
        while next_jumps(side, move):
            move = with_jump(move, _FIRST_WAY[colour, next_jumps(side, move)])
        # Of equals, each colour takes the one nearest its own back row.
        if count_bits(captured_by(move)) + colour > count_bits(captured_by(best)):
            best = move
        pieces &= pieces - 1
    return best


@kernel
def settled_leads(state: Array, seat: int) -> tuple[int, int]:
    """The seat's lead in pieces and in kings once the captures that are due have been made.

    A search stops at a fixed depth, often in the middle of an exchange.
    """
    mover, kings = state[MOVER], state[KINGS]
    own, enemy = state[mover], state[1 - mover]
    side = side_of(own, enemy, kings, mover)
    while jumpers(side):
        enemy, own, kings = rules.after_move(own, enemy, kings, mover, _long_capture(side, mover))
        mover = 1 - mover
        side = side_of(own, enemy, kings, mover)
    sign = 1 if mover == seat else -1
    return sign * lead_of(own, enemy), sign * lead_of(own & kings, enemy & kings)


@inline
def lead_of(own: int, enemy: int) -> int:
    return count_bits(own) - count_bits(enemy)


@inline
def safe_steps(own: Side, other: Side) -> int:
    """How many steps end on a square where the enemy could not jump the piece at once."""
    safe = 0
    for shift in (4, 5):
        # Along the line of the step, the square just left is open for the jump to land on.
        across = 9 - shift
        exposed = (other.down << across & own.empty >> across) | (
            other.up >> across & own.empty << across
        )
        free = own.empty & ~exposed
        safe += count_bits(own.down << shift & free & ~(other.up >> shift))
        safe += count_bits(own.up >> shift & free & ~(other.down << shift))
    return safe
