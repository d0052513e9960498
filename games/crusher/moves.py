"""Finding Crusher's legal moves. A move is `128 * origin + target`."""

from ludogen.games.core.bits import lowest_bit
from ludogen.games.core.jit import Array, inline, kernel
from ludogen.games.crusher.board import JUMPS, ROOM, SLIDES, TARGET_SETS, WAYS, table_row
from ludogen.games.crusher.state import (
    HASH,
    MOVER,
    CrusherRules,
    count_words,
    first_piece,
    has_seen,
    may_have_seen,
    piece_key,
    pieces_in,
)


@inline
def jumps_from(rules: CrusherRules, state: Array, side: int, cell: int, word: int) -> int:
    """One word of the cells that a piece could jump to, whatever stands there."""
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
    """One word of the empty cells that a piece can reach."""
    slides = SLIDES[table_row(rules.size, cell), word & 1]
    occupied = pieces_in(state, 0, word) | pieces_in(state, 1, word)
    return (slides | jumps_from(rules, state, side, cell, word)) & ~occupied


@kernel
def generate(rules: CrusherRules, state: Array, history: Array, moves: Array, quiet: int) -> int:
    """Captures come first, where they give a search its cut-offs, then up to `quiet` others."""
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
                if not (may_have_seen(state, after) and has_seen(state, history, after)):
                    moves[count] = ROOM * origin + target
                    count += 1
                    if count == len(moves):
                        return count
    return count


@inline
def can_move(rules: CrusherRules, state: Array, history: Array) -> bool:
    return _finds_move(rules, state, history, False) or can_move_by_history(rules, state, history)


@kernel
def can_move_by_history(rules: CrusherRules, state: Array, history: Array) -> bool:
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
                if read_history and not has_seen(state, history, after):
                    return True
            if jumps_from(rules, state, side, origin, word) & pieces_in(state, 1 - side, word):
                return True
    return False
