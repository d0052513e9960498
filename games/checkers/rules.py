"""The rules of checkers, or English draughts.

Black's twelve men start on squares 1 to 12 and move first; White's start on 21 to 32. A man steps
one square diagonally forward, and a king one square along any diagonal. A piece captures by
jumping, in a direction in which it steps, over a neighbouring enemy onto the empty square behind.
Capturing is compulsory, and the piece jumps on for as long as it can, all in one move; among
captures the choice is free. A man that reaches the far row becomes a king, and its move ends.

A side with no move loses. Otherwise the game is drawn when a position comes up for the third time
with the same side to move, or after 40 moves each in which only kings moved and none captured.

Captures that differ only in their route are different moves, so a king can go round a ring of
enemies either way.
"""

from typing import NamedTuple

import numpy as np

from ludogen.games import interface
from ludogen.games.checkers.board import (
    BLACK,
    BOARD,
    CROWN_ROWS,
    WHITE,
    captured_by,
    mask_of,
    origin_of,
    standing_at,
    step_move,
    target_of,
    with_branch,
    with_jump,
)
from ludogen.games.core.bits import lowest_bit
from ludogen.games.core.jit import Array, inline, kernel
from ludogen.games.rng import draw


class CheckersRules(NamedTuple):
    """Checkers has no options, so this only chooses its rules."""

    pass


class Side(NamedTuple):
    """The masks that decide what one side can do."""

    down: int  # its pieces that may go down the board
    up: int  # and up
    enemy: int
    empty: int


# The words of a state, after the pieces of Black (0) and White (1). KINGS has those of both;
# QUIET counts the plies since a capture or a man's move.
KINGS, MOVER, QUIET = 2, 3, 4
STATE_SIZE = 5

MAX_PIECES = 12
# Jumps split the squares into four lattices, and trying every layout of one gives at most 17
# captures. Twelve kings have at most 48 steps.
MAX_MOVES = 4 * 17
QUIET_LIMIT = 80
_SHORTEST_CYCLE = 4

_START = (mask_of(*range(1, 13)), mask_of(*range(21, 33)))
# [up, bit of `step_masks`]
_STEPS = np.array(
    [[step_move(4 * up + bit % 32, 2 * up + bit // 32) for bit in range(64)] for up in range(2)]
)


@inline
def side_of(own: int, enemy: int, kings: int, colour: int) -> Side:
    """Return the `Side` of `colour`, given the masks of its pieces, the enemy's and all kings."""
    return Side(own & (kings | colour - 1), own & (kings | -colour), enemy, BOARD & ~(own | enemy))


@inline
def side_in(state: Array, colour: int) -> Side:
    """Return the `Side` of `colour` in a state."""
    return side_of(state[colour & 1], state[~colour & 1], state[KINGS], colour)


@inline
def step_masks(side: Side) -> tuple[int, int]:
    """Return a bit for each step down, and for each step up. Two directions share a word."""
    down, up, _, empty = side
    up >>= 4
    return down & empty >> 4 | (down & empty >> 5) << 32, up & empty << 1 | (up & empty) << 32


@inline
def _jumpers_by_direction(side: Side) -> tuple[int, int, int, int]:
    down, up, enemy, empty = side
    return (
        down & enemy >> 4 & empty >> 8,
        down & enemy >> 5 & empty >> 10,
        up & enemy << 5 & empty << 10,
        up & enemy << 4 & empty << 8,
    )


@inline
def jumpers(side: Side) -> int:
    """Return the mask of the pieces that can capture."""
    first, second, third, fourth = _jumpers_by_direction(side)
    return first | second | third | fourth


@inline
def victims(side: Side) -> int:
    """Return the mask of the enemies that a first jump can take."""
    first, second, third, fourth = _jumpers_by_direction(side)
    return first << 4 | second << 5 | third >> 5 | fourth >> 4


@inline
def next_jumps(side: Side, move: int) -> int:
    """Return a bit for each direction in which a capture can go on."""
    origin, at = origin_of(move), target_of(move)
    down, up = (side.down >> origin & 1) << at, (side.up >> origin & 1) << at
    piece = Side(down, up, side.enemy & ~captured_by(move), side.empty | 1 << origin)
    first, second, third, fourth = _jumpers_by_direction(piece)
    return (first | second << 1 | third << 2 | fourth << 3) >> at


@inline
def after_move(own: int, enemy: int, kings: int, colour: int, move: int) -> tuple[int, int, int]:
    """Return the mover's pieces, the enemy's and the kings, after a move."""
    origin, target, captured = 1 << origin_of(move), 1 << target_of(move), captured_by(move)
    crowned = target & (CROWN_ROWS[colour & 1] | -(kings >> origin_of(move) & 1))
    return own & ~origin | target, enemy & ~captured, kings & ~(origin | captured) | crowned


@inline
def _can_move(state: Array) -> bool:
    side = side_in(state, state[MOVER])
    down, up = step_masks(side)
    return down | up != 0 or jumpers(side) != 0


@inline
def _is_drawn(state: Array, history: Array) -> bool:
    quiet = state[QUIET]
    return quiet >= 2 * _SHORTEST_CYCLE and (quiet >= QUIET_LIMIT or _is_third(history, quiet))


@kernel
def _is_third(history: Array, quiet: int) -> bool:
    """Whether the last position has come up twice before, within the `quiet` plies."""
    last, seen = len(history) - 1, 0
    for back in range(_SHORTEST_CYCLE, min(quiet, last) + 1, 2):
        seen += history[last - back] == history[last]
    return seen >= 2


@kernel
def _list_captures(side: Side, pieces: int, moves: Array) -> int:
    """Extend each listed capture to its end. Where it forks, the other ways join the list."""
    count = done = 0
    while pieces:
        moves[count] = standing_at(lowest_bit(pieces))
        pieces &= pieces - 1
        count += 1
    while done < count:
        move = moves[done]
        ways = next_jumps(side, move)
        while ways:
            others = ways & ways - 1
            while others:
                branch = count if captured_by(move) else 0
                moves[count] = with_branch(with_jump(move, lowest_bit(others)), branch)
                others &= others - 1
                count += 1
            move = with_jump(move, lowest_bit(ways))
            ways = next_jumps(side, move)
        moves[done] = move
        done += 1
    return count


@inline
def _add_steps(steps: int, table: Array, moves: Array, count: int) -> int:
    while steps:
        moves[count] = table[lowest_bit(steps) & 63]
        steps &= steps - 1
        count += 1
    return count


@interface.setup.register(CheckersRules)
def _setup(rules: CheckersRules, state: Array, key: int) -> None:
    state[BLACK], state[WHITE] = _START


@interface.turn.register(CheckersRules)
def _turn(rules: CheckersRules, state: Array) -> int:
    return state[MOVER] & 1


@interface.is_over.register(CheckersRules)
def _is_over(rules: CheckersRules, state: Array, history: Array, moves: Array) -> bool:
    return not _can_move(state) or _is_drawn(state, history)


@interface.list_moves.register(CheckersRules)
def _list_moves(rules: CheckersRules, state: Array, history: Array, moves: Array) -> int:
    return _generate(state, history, moves, True)


@interface.list_captures.register(CheckersRules)
def _list_urgent(rules: CheckersRules, state: Array, history: Array, moves: Array) -> int:
    return _generate(state, history, moves, False)


@inline
def _generate(state: Array, history: Array, moves: Array, every_step: bool) -> int:
    if _is_drawn(state, history):
        return 0
    side = side_in(state, state[MOVER])
    pieces = jumpers(side)
    if pieces:
        return _list_captures(side, pieces, moves)
    down, up = step_masks(side)
    if not every_step:
        down, up = down & -down, 0 if down else up & -up
    return _add_steps(up, _STEPS[1], moves, _add_steps(down, _STEPS[0], moves, 0))


@interface.play.register(CheckersRules)
def _play(rules: CheckersRules, state: Array, move: int) -> None:
    mover, kings = state[MOVER] & 1, state[KINGS]
    is_quiet = kings >> origin_of(move) & (captured_by(move) == 0)
    own, enemy, kings = after_move(state[mover], state[1 - mover], kings, mover, move)
    state[mover], state[1 - mover], state[KINGS] = own, enemy, kings
    state[MOVER], state[QUIET] = 1 - mover, (state[QUIET] + 1) * is_quiet


@interface.place.register(CheckersRules)
def _place(rules: CheckersRules, state: Array, history: Array, seat: int) -> int:
    return 1 if seat == state[MOVER] and not _can_move(state) else 0


@interface.state_hash.register(CheckersRules)
def _state_hash(rules: CheckersRules, state: Array) -> int:
    return draw(draw(draw(state[MOVER], state[BLACK]), state[WHITE]), state[KINGS])


@interface.is_capture.register(CheckersRules)
def _is_capture(rules: CheckersRules, state: Array, move: int) -> bool:
    return captured_by(move) != 0
