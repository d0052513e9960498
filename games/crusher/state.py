"""Crusher's state: the pieces as bits, their Zobrist hash, and what is known of earlier boards.

Only the boards since the last capture can come back. The state keeps a Bloom filter of those, one
bit for each, so that most moves are cleared without reading the history. PAST is their hash.
"""

from typing import NamedTuple

import numpy as np

from ludogen.games.core.bits import count_bits, lowest_bit
from ludogen.games.core.jit import Array, inline, kernel
from ludogen.games.crusher.board import ROOM
from ludogen.games.rng import draw_many, key_for


class CrusherRules(NamedTuple):
    size: int
    cells: int
    classic: int
    pieces: int  # of each side at the start
    fewest: int  # pieces with which a side is still in the game
    max_plies: int


# The words of a state, after two for White's pieces and two for Black's.
MOVER, PLIES, QUIET_PLIES, HASH, PAST, FILTER = range(4, 10)
# A larger filter is slower to copy, and a smaller one fills up in a long game. Deep networks see
# its mistakes, so a change to its size or to the keys changes how stored champions play.
_FILTER_WORDS = 64
STATE_SIZE = FILTER + _FILTER_WORDS

_KEYS = draw_many(key_for("crusher"), np.arange(2 * ROOM)).reshape(2, ROOM)


@inline
def pieces_in(state: Array, side: int, word: int) -> int:
    return state[(2 * side + word) & 3]


@inline
def count_pieces(state: Array, side: int) -> int:
    return count_bits(pieces_in(state, side, 0)) + count_bits(pieces_in(state, side, 1))


@inline
def is_duel(state: Array) -> bool:
    return count_pieces(state, 0) == 1 and count_pieces(state, 1) == 1


@inline
def count_words(rules: CrusherRules) -> int:
    return 1 if rules.cells <= 64 else 2


@inline
def first_piece(low: int, high: int) -> tuple[int, int, int]:
    """The first cell of a set that is not empty, and the two words of the rest."""
    if low:
        return lowest_bit(low), low & (low - 1), high
    return 64 + lowest_bit(high), low, high & (high - 1)


@inline
def holds(state: Array, side: int, cell: int) -> int:
    return pieces_in(state, side, cell >> 6) >> (cell & 63) & 1


@inline
def toggle(state: Array, side: int, cell: int) -> None:
    """Put a piece on an empty cell, or take it off again."""
    state[(2 * side + (cell >> 6)) & 3] ^= 1 << (cell & 63)
    state[HASH] ^= piece_key(side, cell)


@inline
def piece_key(side: int, cell: int) -> int:
    return _KEYS[side & 1, cell & (ROOM - 1)]


@inline
def _filter_word(board_hash: int) -> int:
    return FILTER + (board_hash >> 6 & (_FILTER_WORDS - 1))


@inline
def note_board(state: Array, board_hash: int) -> None:
    state[PAST] += board_hash
    state[_filter_word(board_hash)] |= 1 << (board_hash & 63)


@inline
def may_have_seen(state: Array, board_hash: int) -> int:
    return state[_filter_word(board_hash)] >> (board_hash & 63) & 1


@kernel
def _contains(hashes: Array, wanted: int) -> bool:
    # With no early exit, the loop compiles to vector instructions.
    found = 0
    for index in range(len(hashes)):
        found += hashes[index] == wanted
    return found != 0


@inline
def has_seen(state: Array, history: Array, board_hash: int) -> bool:
    return _contains(history[max(0, len(history) - 1 - state[QUIET_PLIES]) :], board_hash)
