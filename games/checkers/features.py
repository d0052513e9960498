"""Checkers as a tree network sees it: its own side first, with the board turned its way."""

from ludogen.games import interface
from ludogen.games.checkers import board
from ludogen.games.checkers.board import CROWN_ROWS, SEEN, SQUARES, mask_of
from ludogen.games.checkers.rules import (
    KINGS,
    MAX_MOVES,
    MAX_PIECES,
    MOVER,
    CheckersRules,
    side_in,
    step_masks,
    victims,
)
from ludogen.games.checkers.tactics import MOST_LEAD, lead_of, safe_steps, settled_leads
from ludogen.games.core.bits import count_bits, lowest_bit
from ludogen.games.core.jit import Array, inline, kernel
from ludogen.games.interface import FULL_SCALE

_DERIVED_PER_SIDE = 9
FEATURE_SIZES = {"board": SQUARES, "derived": 2 * _DERIVED_PER_SIDE + 2}
_FIRST_STEPS = 4 * SQUARES
MOVE_SLOTS = _FIRST_STEPS + MAX_MOVES - 1

_CENTRE = mask_of(10, 11, 14, 15, 18, 19, 22, 23)
_EDGES = mask_of(4, 5, 12, 13, 20, 21, 28, 29)


@interface.write_features.register(CheckersRules)
def _write_features(
    rules: CheckersRules, state: Array, seat: int, feature_set: int, out: Array
) -> None:
    if feature_set == 0:
        _write_pieces(state[seat], state[KINGS], seat, FULL_SCALE // 2, out)
        _write_pieces(state[1 - seat], state[KINGS], seat, -FULL_SCALE // 2, out)
    else:
        _write_derived(state, seat, out)
        _write_derived(state, 1 - seat, out[_DERIVED_PER_SIDE:])
        for index, lead in enumerate(settled_leads(state, seat)):
            out[2 * _DERIVED_PER_SIDE + index] = _share(lead, MOST_LEAD)


@inline
def _write_pieces(pieces: int, kings: int, seat: int, man: int, out: Array) -> None:
    while pieces:
        bit = lowest_bit(pieces)
        out[SEEN[seat, bit]] = man * (1 + (kings >> bit & 1))
        pieces &= pieces - 1


@inline
def _share(amount: int, most: int) -> int:
    return max(-most, min(amount, most)) * (FULL_SCALE // most)


@kernel
def _write_derived(state: Array, colour: int, out: Array) -> None:
    own, other, pieces = side_in(state, colour), side_in(state, 1 - colour), state[colour]
    men, (down, up) = pieces & ~state[KINGS], step_masks(own)
    out[0] = _share(count_bits(men), MAX_PIECES)
    out[1] = _share(count_bits(pieces & state[KINGS]), MAX_PIECES)
    out[2] = _share(count_bits(men & CROWN_ROWS[1 - colour]), 4)
    out[3] = _share(count_bits(pieces & _CENTRE), 8)
    out[4] = _share(count_bits(pieces & _EDGES), 8)
    out[5] = _share(count_bits(down) + count_bits(up), 16)
    out[6] = _share(safe_steps(own, other), 16)
    out[7] = _share(count_bits(victims(other)), 4)
    rows = 0
    while men:
        rows += SEEN[colour, lowest_bit(men)] // 4
        men &= men - 1
    out[8] = _share(rows, 40)


@interface.estimate.register(CheckersRules)
def _estimate(rules: CheckersRules, state: Array, seat: int) -> int:
    """Material, with a king worth a man and a half."""
    own, enemy, kings = state[seat], state[1 - seat], state[KINGS]
    return 500 * lead_of(own, enemy) + 250 * lead_of(own & kings, enemy & kings)


@interface.move_slot.register(CheckersRules)
def _move_slot(rules: CheckersRules, state: Array, move: int) -> int:
    """The square left and the first direction. Captures that branch off later have spare slots."""
    if board.branch_of(move):
        return _FIRST_STEPS + board.branch_of(move) - 1
    mover = state[MOVER]
    return 4 * SEEN[mover, board.origin_of(move)] + (board.first_direction(move) ^ 3 * mover)
