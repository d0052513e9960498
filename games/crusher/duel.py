"""Facts about one piece against one, which ends when a side has used up its safe boards.

The board alone says little of that, so these count the cells that are still fresh: those where a
piece would neither be taken nor bring a board back. The state's filter may miss a few.
"""

from ludogen.games.core.bits import count_bits
from ludogen.games.core.jit import Array, inline, kernel
from ludogen.games.crusher.board import JUMPS, SLIDES, table_row
from ludogen.games.crusher.state import (
    HASH,
    CrusherRules,
    count_pieces,
    count_words,
    first_piece,
    may_have_seen,
    piece_key,
    pieces_in,
)

# How many values of a count are told apart. The last stands for all higher ones.
COUNTS = 16
# For each side: its fresh cells within a move, and those anywhere.
DUEL_FACTS = 2 * 2
DUEL_INPUTS = DUEL_FACTS * COUNTS


@inline
def is_duel(state: Array) -> bool:
    return count_pieces(state, 0) == 1 and count_pieces(state, 1) == 1


@kernel
def write_duel_facts(rules: CrusherRules, state: Array, seat: int, first: int, out: Array) -> int:
    for side in range(2):
        near, anywhere = _count_fresh(rules, state, seat ^ side)
        out[2 * side] = first + 2 * side * COUNTS + min(near, COUNTS - 1)
        out[2 * side + 1] = first + (2 * side + 1) * COUNTS + min(anywhere, COUNTS - 1)
    return DUEL_FACTS


@inline
def _count_fresh(rules: CrusherRules, state: Array, side: int) -> tuple[int, int]:
    cell, enemy = _lone_piece(state, side), _lone_piece(state, 1 - side)
    row, lifted = table_row(rules.size, cell), state[HASH] ^ piece_key(side, cell)
    near = anywhere = 0
    for word in range(count_words(rules)):
        unsafe = JUMPS[table_row(rules.size, enemy), word] | pieces_in(state, 1 - side, word)
        fresh = _unseen(rules, state, side, lifted, word) & ~unsafe
        near += count_bits(fresh & (SLIDES[row, word] | JUMPS[row, word]))
        anywhere += count_bits(fresh)
    return near, anywhere


@inline
def _lone_piece(state: Array, side: int) -> int:
    return first_piece(pieces_in(state, side, 0), pieces_in(state, side, 1))[0]


@inline
def _unseen(rules: CrusherRules, state: Array, side: int, lifted: int, word: int) -> int:
    """One word of the cells on which the lifted piece would make a new board."""
    cells = 0
    for bit in range(min(64, rules.cells - 64 * word)):
        after = lifted ^ piece_key(side, 64 * word + bit)
        cells |= (1 - may_have_seen(rules, state, after)) << bit
    return cells
