"""The rules of Crusher.

The board is a hexagon with `size` cells a side. White starts at the top and moves first. A piece
slides to an empty neighbour, or jumps two cells in a line onto an empty cell or onto an enemy,
which it captures. No capture is forced, and none continues. A move may not bring back a board
that the game has already seen, whoever was then to move. A side that cannot move has lost.

Under the open rules a jump may pass over anything, each side fills a wedge of rows of `size`,
`size` - 1, ..., 2 pieces, and it loses when all are gone. Under the classic rules a jump must pass
over a piece of the mover's, each side fills the first two of those rows, and it loses when fewer
than `size` are left. A game that nobody has lost after `max_plies` moves is drawn.
"""

from ludogen.games import interface
from ludogen.games.core.jit import Array, inline
from ludogen.games.crusher import state as layout
from ludogen.games.crusher.board import ROOM
from ludogen.games.crusher.moves import can_move, can_move_by_history, generate
from ludogen.games.crusher.state import (
    CrusherRules,
    count_pieces,
    holds,
    is_duel,
    note_board,
    toggle,
)
from ludogen.games.rng import draw


@inline
def _counted_out(rules: CrusherRules, state: Array) -> bool:
    """Whether the number of pieces or of plies has ended the game."""
    fewest = min(count_pieces(state, 0), count_pieces(state, 1))
    return (fewest < rules.fewest) | (state[layout.PLIES] >= rules.max_plies)


@interface.setup.register(CrusherRules)
def _setup(rules: CrusherRules, state: Array, key: int) -> None:
    row_start = 0
    for row in range(2 if rules.classic else rules.size - 1):
        for cell in range(row_start + row, row_start + rules.size):
            toggle(state, 0, cell)
            toggle(state, 1, rules.cells - 1 - cell)
        row_start += rules.size + row
    note_board(state, state[layout.HASH])


@interface.turn.register(CrusherRules)
def _turn(rules: CrusherRules, state: Array) -> int:
    return state[layout.MOVER] & 1


@interface.is_over.register(CrusherRules)
def _is_over(rules: CrusherRules, state: Array, history: Array, moves: Array) -> bool:
    return _counted_out(rules, state) or not can_move(rules, state, history)


@interface.list_moves.register(CrusherRules)
def _list_moves(rules: CrusherRules, state: Array, history: Array, moves: Array) -> int:
    return 0 if _counted_out(rules, state) else generate(rules, state, history, moves, len(moves))


@interface.list_captures.register(CrusherRules)
def _list_captures(rules: CrusherRules, state: Array, history: Array, moves: Array) -> int:
    return 0 if _counted_out(rules, state) else generate(rules, state, history, moves, 1)


@interface.play.register(CrusherRules)
def _play(rules: CrusherRules, state: Array, move: int) -> None:
    side, origin, target = state[layout.MOVER], move >> 7, move & (ROOM - 1)
    state[layout.QUIET_PLIES] += 1
    if layout.holds(state, 1 - side, target):
        toggle(state, 1 - side, target)
        state[layout.QUIET_PLIES] = 0
        state[layout.PAST :] = 0
    toggle(state, side, origin)
    toggle(state, side, target)
    note_board(state, state[layout.HASH])
    state[layout.MOVER] = 1 - side
    state[layout.PLIES] += 1


@interface.place.register(CrusherRules)
def _place(rules: CrusherRules, state: Array, history: Array, seat: int) -> int:
    if min(count_pieces(state, 0), count_pieces(state, 1)) < rules.fewest:
        return int(count_pieces(state, seat) < rules.fewest)
    return int(seat == state[layout.MOVER] and not can_move_by_history(rules, state, history))


@interface.state_hash.register(CrusherRules)
def _state_hash(rules: CrusherRules, state: Array) -> int:
    return state[layout.HASH]


@interface.is_capture.register(CrusherRules)
def _is_capture(rules: CrusherRules, state: Array, move: int) -> bool:
    return holds(state, 1 - state[layout.MOVER], move & (ROOM - 1)) != 0


@interface.search_key.register(CrusherRules)
def _search_key(rules: CrusherRules, state: Array) -> int:
    """A duel turns on the boards that it has had, so there the key covers those too."""
    return draw(state[layout.HASH], state[layout.MOVER]) ^ state[layout.PAST] * is_duel(state)
