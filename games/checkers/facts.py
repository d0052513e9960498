"""The inputs of a sparse network: the viewer's facts, then the enemy's, then those of both.

Each side's squares are counted from its own back row, so one network plays either colour.
"""

import numpy as np

from ludogen.games import interface
from ludogen.games.checkers import board
from ludogen.games.checkers.board import BIT_OF, CROWN_ROWS, SEEN, SQUARES, mask_of, row_and_column
from ludogen.games.checkers.rules import (
    KINGS,
    MAX_PIECES,
    MOVER,
    QUIET,
    QUIET_LIMIT,
    CheckersRules,
    side_in,
    victims,
)
from ludogen.games.checkers.tactics import MOST_LEAD, lead_of, safe_steps, settled_leads
from ludogen.games.core.bits import count_bits, lowest_bit
from ludogen.games.core.jit import Array, inline, kernel

_MOST_STEPS, _FARTHEST = 11, 7
_PHASES, _QUIET_BANDS = 8, 8
# Where each group of facts begins: within a side's own, then after those of both sides.
(
    FIRST_MAN,
    FIRST_KING,
    FIRST_ATTACKED,
    _MAN_COUNT,
    _KING_COUNT,
    _SAFE_STEPS,
    _GUARDS,
    _CHASE,
    FACTS_PER_SIDE,
) = (
    np.cumsum([0, *[SQUARES] * 3, *[MAX_PIECES + 1] * 2, _MOST_STEPS + 1, 16, _FARTHEST + 1])
).tolist()
_LEAD, _KING_LEAD, _TEMPO, _QUIET, SPARSE_INPUTS = np.cumsum(
    [2 * FACTS_PER_SIDE, (2 * MOST_LEAD + 1) * _PHASES, 2 * MOST_LEAD + 1, 6, _QUIET_BANDS]
).tolist()
FACT_SETS = {"pieces": SPARSE_INPUTS, interface.BASIC_FACTS: SPARSE_INPUTS}
_BASIC = [*FACT_SETS].index(interface.BASIC_FACTS)
MAX_ACTIVE = 2 * (3 * MAX_PIECES + 4) + 4


def _within(distance: int, centre: int) -> int:
    places = np.array([row_and_column(square) for square in BIT_OF])
    near = np.abs(places - places[centre - 1]).max(axis=1) <= distance
    return mask_of(*(np.flatnonzero(near) + 1).tolist())


# [bit, distance]: the squares that a king there could reach in so many steps.
_NEAR = np.array([[_within(steps, square) for steps in range(8)] for square in board.SQUARE_AT])
# [side, the four bits of its back row]: the same, as that side sees them.
_BACK_ROW = np.array([range(16), [int(f"{row:04b}"[::-1], 2) for row in range(16)]], np.int8)
_EVEN_ROWS = mask_of(*(square for square in BIT_OF if row_and_column(square)[0] % 2 == 0))


@inline
def _distance(bit: int, targets: int) -> int:
    """In steps, to the nearest of `targets`."""
    steps = 0
    for distance in range(_FARTHEST):
        steps += _NEAR[bit, distance] & targets == 0
    return steps


@inline
def _opposition(state: Array, seat: int) -> int:
    """1 or 2 for which side would have to give way if the pieces met; 0 if their numbers differ."""
    parity = (count_bits((state[0] | state[1]) & _EVEN_ROWS) ^ state[MOVER] ^ seat) & 1
    return 0 if lead_of(state[0], state[1]) else 1 + parity


@inline
def _add_squares(pieces: int, seat: int, first: int, out: Array, count: int) -> int:
    while pieces:
        out[count] = first + SEEN[seat, lowest_bit(pieces)]
        pieces &= pieces - 1
        count += 1
    return count


@inline
def _add_pieces(state: Array, colour: int, first: int, out: Array, count: int) -> int:
    count = _add_squares(state[colour] & ~state[KINGS], colour, first + FIRST_MAN, out, count)
    return _add_squares(state[colour] & state[KINGS], colour, first + FIRST_KING, out, count)


@kernel
def _add_side(state: Array, colour: int, first: int, out: Array, count: int) -> int:
    own, other = side_in(state, colour), side_in(state, 1 - colour)
    men, kings = state[colour] & ~state[KINGS], state[colour] & state[KINGS]
    count = _add_pieces(state, colour, first, out, count)
    count = _add_squares(victims(other), colour, first + FIRST_ATTACKED, out, count)
    guards = (men & CROWN_ROWS[1 - colour]) >> (board.BITS - 4) * colour
    out[count] = first + _MAN_COUNT + count_bits(men)
    out[count + 1] = first + _KING_COUNT + count_bits(kings)
    out[count + 2] = first + _SAFE_STEPS + min(safe_steps(own, other), _MOST_STEPS)
    out[count + 3] = first + _GUARDS + _BACK_ROW[colour, guards]
    count += 4
    while kings:
        out[count] = first + _CHASE + _distance(lowest_bit(kings), own.enemy)
        kings &= kings - 1
        count += 1
    return count


@inline
def _lead_band(lead: int) -> int:
    return max(-MOST_LEAD, min(lead, MOST_LEAD)) + MOST_LEAD


@inline
def _lead_fact(state: Array, lead: int) -> int:
    phase = (count_bits(state[0] | state[1]) - 1) * _PHASES // (2 * MAX_PIECES)
    return _LEAD + _PHASES * _lead_band(lead) + phase


@inline
def _tempo_fact(state: Array, seat: int) -> int:
    return _TEMPO + 2 * _opposition(state, seat) + (state[MOVER] == seat)


@interface.list_active.register(CheckersRules)
def _list_active(rules: CheckersRules, state: Array, seat: int, out: Array) -> int:
    count = _add_side(state, 1 - seat, FACTS_PER_SIDE, out, _add_side(state, seat, 0, out, 0))
    lead, king_lead = settled_leads(state, seat)
    out[count], out[count + 1] = _lead_fact(state, lead), _KING_LEAD + _lead_band(king_lead)
    out[count + 2] = _tempo_fact(state, seat)
    out[count + 3] = _QUIET + min(state[QUIET] * _QUIET_BANDS // QUIET_LIMIT, _QUIET_BANDS - 1)
    return count + 4


@interface.list_facts.register(CheckersRules)
def _list_facts(rules: CheckersRules, state: Array, seat: int, fact_set: int, out: Array) -> int:
    """The set "pieces" has the pieces, the seat's attacked ones, the plain lead and the tempo."""
    if fact_set == _BASIC:
        return interface.list_active(rules, state, seat, out)
    count = _add_pieces(state, 1 - seat, FACTS_PER_SIDE, out, _add_pieces(state, seat, 0, out, 0))
    count = _add_squares(victims(side_in(state, 1 - seat)), seat, FIRST_ATTACKED, out, count)
    out[count] = _lead_fact(state, lead_of(state[seat], state[1 - seat]))
    out[count + 1] = _tempo_fact(state, seat)
    return count + 2
