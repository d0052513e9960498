"""The rules of EinStein würfelt nicht!

Each side has six numbered stones, shuffled onto its corner of a 5x5 board. White starts at the
bottom right and moves first. The mover rolls a die and moves that stone one cell toward the far
corner, straight or diagonally; if it is gone, the next higher or the next lower one. Landing on
a stone of either colour removes it. Reaching the far corner wins, and a side with no stones loses.

With a black hole, a stone that lands on the centre cell is removed. With backward capture, a
stone may also step to its five other neighbours, but only onto a stone, of either colour.

Each side numbers the cells from its own goal, 0, to its home corner, 24, so that one set of
tables serves both. Its stones are six bytes of one word. A move is `8 * stone + direction`.
"""

from itertools import permutations
from typing import NamedTuple

import numpy as np

from ludogen.games import interface
from ludogen.games.core.bits import count_bits
from ludogen.games.core.jit import Array, inline
from ludogen.games.rng import below, draw


class EwnRules(NamedTuple):
    """Which variant is played."""

    black_hole: bool
    backward_capture: bool


# The words of a state, after the stones of White (0) and Black (1).
MOVER, DIE, WINNER = 2, 3, 4
STATE_SIZE = 5
NOBODY = -1

STONES = 6
GOAL, CENTRE, HOME = 0, 12, 24
GONE = 0x80
OFF_BOARD = 25
DIAGONAL = 0
FORWARD_DIRECTIONS, ALL_DIRECTIONS = 3, 8
_OFFSETS = [(-1, -1), (-1, 0), (0, -1), (-1, 1), (1, -1), (0, 1), (1, 0), (1, 1)]

_EACH_BYTE = 0x010101010101
_ALL_GONE = GONE * _EACH_BYTE


def pack(cells: list[int]) -> int:
    """Return the word for a side whose stones, from 1 to 6, stand on these cells."""
    return sum(cell << 8 * stone for stone, cell in enumerate(cells))


def _step(cell: int, rows: int, columns: int) -> int:
    row, column = cell // 5 + rows, cell % 5 + columns
    return 5 * row + column if 0 <= row < 5 and 0 <= column < 5 else OFF_BOARD


def _choices(alive: int, face: int) -> list[int]:
    """The stones that a die face moves: the same one twice if there is no choice."""
    stones = [stone for stone in range(STONES) if alive >> stone & 1]
    lower = [stone for stone in stones if stone <= face][-1:]
    higher = [stone for stone in stones if stone >= face][:1]
    found = lower + higher or [0]
    return [found[0], found[-1]]


# [cell, direction]: the cell that a step leads to.
STEP = np.array([[_step(cell, *way) for way in _OFFSETS] for cell in range(25)], np.int8)
# [cell]: the steps to the goal.
DISTANCE = np.array([max(divmod(cell, 5)) for cell in range(25)], np.int8)
# [alive mask, face]: see `_choices`.
MOVABLE = np.array([[_choices(alive, face) for face in range(6)] for alive in range(64)], np.int8)
# [cell]: the first forward direction that stays on the board, and how many do: one, or all three.
_FORWARD = np.array(
    [[np.argmax(is_open), is_open.sum()] for is_open in STEP[:, :FORWARD_DIRECTIONS] != OFF_BOARD],
    np.uint8,
)
_STEP_IN_EACH_BYTE = STEP.astype(np.int64) * _EACH_BYTE
_SETUPS = np.array([pack(list(cells)) for cells in permutations([14, 18, 19, 22, 23, 24])])


@inline
def cell_of(stones: int, stone: int) -> int:
    """Return where a stone stands, as its own side numbers the cells, or `GONE`."""
    return (stones >> 8 * stone) & 0xFF


@inline
def alive_mask(stones: int) -> int:
    """Return a bit for each of a side's stones that is on the board."""
    return (((~stones & _ALL_GONE) >> 7) * 0x0102040810204080 >> 56) & 0x3F


@inline
def stones_left(stones: int) -> int:
    """Return how many of a side's stones are on the board."""
    return count_bits(~stones & _ALL_GONE)


@inline
def standing_on(stones: int, cell: int) -> int:
    """Return the top bit of the byte of the stone on `cell`, or 0 if none stands there."""
    difference = stones ^ (cell * _EACH_BYTE)
    return ~(((difference & 0x7F * _EACH_BYTE) + 0x7F * _EACH_BYTE) | difference) & _ALL_GONE


@inline
def _without(stones: int, cells: int) -> int:
    """Return `stones` without the one on a cell, which `cells` holds in each of its bytes.

    For the goal, stones that are gone already match too, which does no harm.
    """
    hit = ~((stones & 0x7F * _EACH_BYTE ^ cells) + 0x7F * _EACH_BYTE) & _ALL_GONE
    return (stones | hit) & ~(hit - (hit >> 7))


@inline
def target_of(stones: int, move: int) -> int:
    """Return the cell to which a move leads, or `OFF_BOARD`."""
    return STEP[cell_of(stones, move >> 3), move & 7]


@inline
def can_step(rules: EwnRules, own: int, enemy: int, move: int) -> bool:
    """Whether a stone on the board may make `move`, the die permitting."""
    target = target_of(own, move)
    if target == OFF_BOARD or move & 7 < FORWARD_DIRECTIONS:
        return target != OFF_BOARD
    occupied = standing_on(own, target) | standing_on(enemy, HOME - target)
    return rules.backward_capture and occupied != 0


@interface.setup.register(EwnRules)
def _setup(rules: EwnRules, state: Array, key: int) -> None:
    for side in range(2):
        state[side] = _SETUPS[below(key, side, len(_SETUPS))]
    state[WINNER] = NOBODY


@interface.turn.register(EwnRules)
def _turn(rules: EwnRules, state: Array) -> int:
    return state[MOVER] if state[DIE] else interface.CHANCE


@interface.is_over.register(EwnRules)
def _is_over(rules: EwnRules, state: Array, history: Array, moves: Array) -> bool:
    return state[WINNER] != NOBODY


@interface.list_moves.register(EwnRules)
def _list_moves(rules: EwnRules, state: Array, history: Array, moves: Array) -> int:
    if state[WINNER] != NOBODY:
        return 0
    if state[DIE] == 0:
        for face in range(6):
            moves[face] = face + 1
        return 6
    mover = state[MOVER] & 1
    own, enemy = state[mover], state[1 - mover]
    choices = MOVABLE[alive_mask(own), (state[DIE] - 1) & 7]
    first = _add_steps(rules, own, enemy, choices[0], moves, 0)
    both = _add_steps(rules, own, enemy, choices[1], moves, first)
    # Listing a lone stone twice is cheaper than the branch that would avoid it.
    return first if choices[0] == choices[1] else both


@inline
def _add_steps(rules: EwnRules, own: int, enemy: int, stone: int, moves: Array, count: int) -> int:
    ways = _FORWARD[cell_of(own, stone)]
    for index in range(FORWARD_DIRECTIONS):
        moves[(count & 0xF) + index] = 8 * stone + (index or ways[0])
    count += ways[1]
    if rules.backward_capture:
        for move in range(8 * stone + FORWARD_DIRECTIONS, 8 * stone + ALL_DIRECTIONS):
            moves[count] = move
            count += can_step(rules, own, enemy, move)
    return count


@interface.play.register(EwnRules)
def play_move(rules: EwnRules, state: Array, move: int) -> None:
    """Set the die, or move a stone and remove any that it lands on."""
    if state[DIE] == 0:
        state[DIE] = move
        return
    mover = state[MOVER] & 1
    targets = _STEP_IN_EACH_BYTE[cell_of(state[mover], move >> 3), move & 7]
    target, enemy = targets & 0xFF, _without(state[1 - mover], HOME * _EACH_BYTE - targets)
    landing = GONE if rules.black_hole and target == CENTRE else target
    byte = move & ~7
    own = _without(state[mover], targets) & ~(0xFF << byte) | landing << byte
    state[mover], state[1 - mover] = own, enemy
    state[MOVER], state[DIE] = 1 - mover, 0
    if (target == GOAL) | (enemy == _ALL_GONE):
        state[WINNER] = mover
    elif own == _ALL_GONE:
        state[WINNER] = 1 - mover


@interface.place.register(EwnRules)
def _place(rules: EwnRules, state: Array, history: Array, seat: int) -> int:
    return 0 if state[WINNER] == seat else 1


@interface.state_hash.register(EwnRules)
def _state_hash(rules: EwnRules, state: Array) -> int:
    return draw(draw(state[0], state[1]), 2 * state[DIE] + state[MOVER])


@interface.move_slot.register(EwnRules)
def slot_of(rules: EwnRules, state: Array, move: int) -> int:
    """Return a move's output in a policy network: one for each stone and direction."""
    return move if rules.backward_capture else FORWARD_DIRECTIONS * (move >> 3) + (move & 7)
