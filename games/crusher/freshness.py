"""Facts about a game's past. Long games go to the side that does not use up its safe boards.

The board alone says little of that, so these count what is still fresh: the moves and cells by
which a piece would neither be attacked nor bring a board back. The state's filter may miss a few.
"""

import math

from ludogen.games.core.bits import count_bits, lowest_bit
from ludogen.games.core.jit import Array, inline
from ludogen.games.crusher.moves import empty_targets
from ludogen.games.crusher.state import (
    HASH,
    QUIET_PLIES,
    CrusherRules,
    count_words,
    first_piece,
    is_duel,
    may_have_seen,
    piece_key,
    pieces_in,
)

# How many values of a count are told apart. The last stands for all higher ones.
COUNTS = 16
# The counts. All but the first are the viewer's, and then the enemy's.
_STALENESS, _MOVES, _DUEL_MOVES, _DUEL_CELLS, _END = 0, 1, 3, 5, 7
FRESHNESS_INPUTS = _END * COUNTS

Cells = tuple[int, int]


@inline
def write_freshness(
    rules: CrusherRules,
    state: Array,
    seat: int,
    reaches: tuple[Cells, Cells],
    first: int,
    out: Array,
) -> int:
    """`reaches` has the cells that the viewer attacks, and those that its enemy does."""
    out[0], count = _fact(first, _STALENESS, int(math.sqrt(state[QUIET_PLIES])) // 2), 1
    for side in range(2):
        attacked = reaches[0] if side else reaches[1]
        moves = _count_fresh_moves(rules, state, seat ^ side, attacked)
        out[count] = _fact(first, (_DUEL_MOVES if is_duel(state) else _MOVES) + side, moves)
        count += 1
        if is_duel(state):
            cells = _count_fresh_cells(rules, state, seat ^ side, attacked)
            out[count] = _fact(first, _DUEL_CELLS + side, cells)
            count += 1
    return count


@inline
def _fact(first: int, kind: int, count: int) -> int:
    return first + kind * COUNTS + min(count, COUNTS - 1)


@inline
def _count_fresh_moves(rules: CrusherRules, state: Array, side: int, attacked: Cells) -> int:
    low, high, fresh = pieces_in(state, side, 0), pieces_in(state, side, 1), 0
    while low | high:
        origin, low, high = first_piece(low, high)
        for word in range(count_words(rules)):
            safe = empty_targets(rules, state, side, origin, word) & ~_word(attacked, word)
            fresh += _count_unseen(state, side, origin, word, safe)
    return fresh


@inline
def _count_fresh_cells(rules: CrusherRules, state: Array, side: int, attacked: Cells) -> int:
    """For a side's last piece, however far they are."""
    origin, fresh = first_piece(pieces_in(state, side, 0), pieces_in(state, side, 1))[0], 0
    for word in range(count_words(rules)):
        beyond = rules.cells - 64 * word
        board = (1 << beyond) - 1 if beyond < 64 else -1
        safe = board & ~(_word(attacked, word) | pieces_in(state, 1 - side, word))
        fresh += _count_unseen(state, side, origin, word, safe)
    return fresh


@inline
def _word(cells: Cells, word: int) -> int:
    return cells[1] if word else cells[0]


@inline
def _count_unseen(state: Array, side: int, origin: int, word: int, targets: int) -> int:
    lifted, unseen = state[HASH] ^ piece_key(side, origin), count_bits(targets)
    while targets:
        unseen -= may_have_seen(state, lifted ^ piece_key(side, 64 * word + lowest_bit(targets)))
        targets &= targets - 1
    return unseen
