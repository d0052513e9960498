"""The rules of Crusher.

The board is a hexagon with `size` cells a side. White starts at the top and moves first. A piece
slides to an empty neighbour, or jumps two cells in a line onto an empty cell or onto an enemy,
which it captures. No capture is forced, and none continues. A move may not bring back a board
that the game has already seen, whoever was then to move. A side that cannot move has lost.

Under the open rules a jump may pass over anything, each side fills a wedge of rows of `size`,
`size` - 1, ..., 2 pieces, and it loses when all are gone. Under the classic rules a jump must pass
over a piece of the mover's, each side fills the first two of those rows, and it loses when fewer
than `size` are left. A game that nobody has lost after `max_plies` moves is drawn.

A state holds the pieces as bits, and their Zobrist hash. Only the boards since the last capture can
come back. The state keeps a Bloom filter of those, so that most moves are cleared without reading
the history. A move is `128 * origin + target`.
"""

from typing import NamedTuple

import numpy as np

from ludogen.games import interface
from ludogen.games.core.bits import count_bits, lowest_bit
from ludogen.games.core.jit import Array, inline, kernel
from ludogen.games.crusher.board import JUMPS, ROOM, SLIDES, TARGET_SETS, WAYS, table_row
from ludogen.games.rng import draw, draw_many, key_for


class CrusherRules(NamedTuple):
    """The options, and the sizes that follow from them."""

    size: int
    cells: int
    classic: int
    pieces: int  # of each side at the start
    fewest: int  # pieces with which a side is still in the game
    max_plies: int


# The words of a state, after two for White's pieces and two for Black's. QUIET_PLIES
# counts the plies since a capture, and PAST is the sum of the hashes of the boards since then.
MOVER, PLIES, QUIET_PLIES, HASH, PAST, FILTER = range(4, 10)
# A larger filter is slower to copy, and a smaller one fills up in a long game. The facts include
# its mistakes, so a change to its size or to the keys changes how stored champions play.
_FILTER_WORDS = 64
STATE_SIZE = FILTER + _FILTER_WORDS

_KEYS = draw_many(key_for("crusher"), np.arange(2 * ROOM)).reshape(2, ROOM)


@inline
def pieces_in(state: Array, side: int, word: int) -> int:
    """Return one of the two words of a side's pieces: cells 0 to 63, or 64 and up."""
    return state[(2 * side + word) & 3]


@inline
def count_pieces(state: Array, side: int) -> int:
    """Return how many pieces a side has."""
    return count_bits(pieces_in(state, side, 0)) + count_bits(pieces_in(state, side, 1))


@inline
def is_duel(state: Array) -> bool:
    """Whether each side has just one piece."""
    return count_pieces(state, 0) == 1 and count_pieces(state, 1) == 1


@inline
def count_words(rules: CrusherRules) -> int:
    """Return how many words a set of cells needs on this board."""
    return 1 if rules.cells <= 64 else 2


@inline
def first_piece(low: int, high: int) -> tuple[int, int, int]:
    """Return the first cell of a set that is not empty, and the two words of the rest."""
    if low:
        return lowest_bit(low), low & (low - 1), high
    return 64 + lowest_bit(high), low, high & (high - 1)


@inline
def _holds(state: Array, side: int, cell: int) -> int:
    return pieces_in(state, side, cell >> 6) >> (cell & 63) & 1


@inline
def toggle(state: Array, side: int, cell: int) -> None:
    """Put a piece on an empty cell, or take it off again."""
    state[(2 * side + (cell >> 6)) & 3] ^= 1 << (cell & 63)
    state[HASH] ^= piece_key(side, cell)


@inline
def piece_key(side: int, cell: int) -> int:
    """Return the Zobrist key of a side's piece on a cell."""
    return _KEYS[side & 1, cell & (ROOM - 1)]


@inline
def _filter_word(board_hash: int) -> int:
    return FILTER + (board_hash >> 6 & (_FILTER_WORDS - 1))


@inline
def note_board(state: Array, board_hash: int) -> None:
    """Add a board to the filter, and to the hash of the past."""
    state[PAST] += board_hash
    state[_filter_word(board_hash)] |= 1 << (board_hash & 63)


@inline
def may_have_seen(state: Array, board_hash: int) -> int:
    """Return 0 if a board is surely new, and 1 if the filter cannot tell."""
    return state[_filter_word(board_hash)] >> (board_hash & 63) & 1


@kernel
def _contains(hashes: Array, wanted: int) -> bool:
    # With no early exit, the loop compiles to vector instructions.
    found = 0
    for index in range(len(hashes)):
        found += hashes[index] == wanted
    return found != 0


@inline
def _has_seen(state: Array, history: Array, board_hash: int) -> bool:
    return _contains(history[max(0, len(history) - 1 - state[QUIET_PLIES]) :], board_hash)


@inline
def jumps_from(rules: CrusherRules, state: Array, side: int, cell: int, word: int) -> int:
    """Return one word of the cells that a piece could jump to, whatever stands there."""
    row = table_row(rules.size, cell)
    if not rules.classic:
        return JUMPS[row, word & 1]
    low, high, reached = pieces_in(state, side, 0), pieces_in(state, side, 1), 0
    for way in range(WAYS // 2):
        crossed = TARGET_SETS[row, way, 0] & low | TARGET_SETS[row, way, 1] & high
        reached |= TARGET_SETS[row, WAYS // 2 + way, word & 1] if crossed else 0
    return reached


@inline
def empty_targets(rules: CrusherRules, state: Array, side: int, cell: int, word: int) -> int:
    """Return one word of the empty cells that a piece can slide or jump to."""
    slides = SLIDES[table_row(rules.size, cell), word & 1]
    occupied = pieces_in(state, 0, word) | pieces_in(state, 1, word)
    return (slides | jumps_from(rules, state, side, cell, word)) & ~occupied


@kernel
def _generate(rules: CrusherRules, state: Array, history: Array, moves: Array, quiet: int) -> int:
    """List the captures, which give a search its cut-offs, and then up to `quiet` others."""
    count = _add_captures(rules, state, moves)
    return _add_quiet_moves(rules, state, history, moves[: count + quiet], count)


@inline
def _add_captures(rules: CrusherRules, state: Array, moves: Array) -> int:
    side, count = state[MOVER], 0
    low, high = pieces_in(state, side, 0), pieces_in(state, side, 1)
    while low | high:
        origin, low, high = first_piece(low, high)
        for word in range(count_words(rules)):
            targets = jumps_from(rules, state, side, origin, word)
            targets &= pieces_in(state, 1 - side, word)
            while targets:
                moves[count] = ROOM * origin + 64 * word + lowest_bit(targets)
                targets &= targets - 1
                count += 1
    return count


@inline
def _add_quiet_moves(
    rules: CrusherRules, state: Array, history: Array, moves: Array, count: int
) -> int:
    side = state[MOVER]
    low, high = pieces_in(state, side, 0), pieces_in(state, side, 1)
    while low | high:
        origin, low, high = first_piece(low, high)
        lifted = state[HASH] ^ piece_key(side, origin)
        for word in range(count_words(rules)):
            targets = empty_targets(rules, state, side, origin, word)
            while targets:
                target = 64 * word + lowest_bit(targets)
                targets &= targets - 1
                after = lifted ^ piece_key(side, target)
                if not (may_have_seen(state, after) and _has_seen(state, history, after)):
                    moves[count] = ROOM * origin + target
                    count += 1
                    if count == len(moves):
                        return count
    return count


@inline
def _can_move(rules: CrusherRules, state: Array, history: Array) -> bool:
    return _finds_move(rules, state, history, False) or _can_move_by_history(rules, state, history)


@kernel
def _can_move_by_history(rules: CrusherRules, state: Array, history: Array) -> bool:
    return _finds_move(rules, state, history, True)


@inline
def _finds_move(rules: CrusherRules, state: Array, history: Array, read_history: bool) -> bool:
    """Whether there is a legal move. Without the history, only those that the filter clears."""
    side = state[MOVER]
    low, high = pieces_in(state, side, 0), pieces_in(state, side, 1)
    while low | high:
        origin, low, high = first_piece(low, high)
        lifted = state[HASH] ^ piece_key(side, origin)
        for word in range(count_words(rules)):
            targets = empty_targets(rules, state, side, origin, word)
            while targets:
                after = lifted ^ piece_key(side, 64 * word + lowest_bit(targets))
                targets &= targets - 1
                if not may_have_seen(state, after):
                    return True
                if read_history and not _has_seen(state, history, after):
                    return True
            if jumps_from(rules, state, side, origin, word) & pieces_in(state, 1 - side, word):
                return True
    return False


@inline
def _counted_out(rules: CrusherRules, state: Array) -> bool:
    """Whether the number of pieces or of plies has ended the game."""
    fewest = min(count_pieces(state, 0), count_pieces(state, 1))
    return (fewest < rules.fewest) | (state[PLIES] >= rules.max_plies)


@interface.setup.register(CrusherRules)
def _setup(rules: CrusherRules, state: Array, key: int) -> None:
    row_start = 0
    for row in range(2 if rules.classic else rules.size - 1):
        for cell in range(row_start + row, row_start + rules.size):
            toggle(state, 0, cell)
            toggle(state, 1, rules.cells - 1 - cell)
        row_start += rules.size + row
    note_board(state, state[HASH])


@interface.turn.register(CrusherRules)
def _turn(rules: CrusherRules, state: Array) -> int:
    return state[MOVER] & 1


@interface.is_over.register(CrusherRules)
def _is_over(rules: CrusherRules, state: Array, history: Array, moves: Array) -> bool:
    return _counted_out(rules, state) or not _can_move(rules, state, history)


@interface.list_moves.register(CrusherRules)
def _list_moves(rules: CrusherRules, state: Array, history: Array, moves: Array) -> int:
    return 0 if _counted_out(rules, state) else _generate(rules, state, history, moves, len(moves))


@interface.list_captures.register(CrusherRules)
def _list_captures(rules: CrusherRules, state: Array, history: Array, moves: Array) -> int:
    return 0 if _counted_out(rules, state) else _generate(rules, state, history, moves, 1)


@interface.play.register(CrusherRules)
def _play(rules: CrusherRules, state: Array, move: int) -> None:
    side, origin, target = state[MOVER], move >> 7, move & (ROOM - 1)
    state[QUIET_PLIES] += 1
    if _holds(state, 1 - side, target):
        toggle(state, 1 - side, target)
        state[QUIET_PLIES] = 0
        state[PAST:] = 0
    toggle(state, side, origin)
    toggle(state, side, target)
    note_board(state, state[HASH])
    state[MOVER] = 1 - side
    state[PLIES] += 1


@interface.place.register(CrusherRules)
def _place(rules: CrusherRules, state: Array, history: Array, seat: int) -> int:
    if min(count_pieces(state, 0), count_pieces(state, 1)) < rules.fewest:
        return int(count_pieces(state, seat) < rules.fewest)
    return int(seat == state[MOVER] and not _can_move_by_history(rules, state, history))


@interface.state_hash.register(CrusherRules)
def _state_hash(rules: CrusherRules, state: Array) -> int:
    return state[HASH]


@interface.is_capture.register(CrusherRules)
def _is_capture(rules: CrusherRules, state: Array, move: int) -> bool:
    return _holds(state, 1 - state[MOVER], move & (ROOM - 1)) != 0


@interface.search_key.register(CrusherRules)
def _search_key(rules: CrusherRules, state: Array) -> int:
    """A duel turns on the boards that it has had, so there the key covers those too."""
    return draw(state[HASH], state[MOVER]) ^ state[PAST] * is_duel(state)
