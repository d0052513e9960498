"""What makes the alpha-beta search quicker: its tables, and the order in which it tries moves."""

from typing import Any, NamedTuple, Self, get_args

import numpy as np

from ludogen.agents.search.frames import (
    BEST,
    BEST_MOVE,
    BETA,
    COUNT,
    DEPTH,
    FIRST_ALPHA,
    KEY,
    KILLER,
    MAX_PLY,
    NEXT,
    PLY,
    SIGN,
    Stack,
)
from ludogen.agents.search.leaves import PARTS_PER_LEAF_UNIT, WIN, leaf_value
from ludogen.agents.search.options import NO_LIMIT, Heuristic, Limit, Tuning
from ludogen.games.core.arrays import copy_row, head, index_of
from ludogen.games.core.bits import highest_bit, shift_right
from ludogen.games.core.jit import Array, inline, kernel
from ludogen.games.interface import Game, estimate, is_capture, play, turn
from ludogen.games.rng import below

MISSING = -(1 << 62)

# The fields of `Deepening.registers`, which are reset for each decision.
SALT = 0  # mixed into the tables' keys, so that no decision finds another's entries
NODES = 1
DEADLINE = 2  # in nanoseconds
OUT_OF_TIME = 3  # whether the limit of nodes or of time has been reached

# The fields of an entry of the transposition table. The leaf cache has only the first two.
_SALTED_KEY, _VALUE, _DEPTH_AND_BOUNDS, _MOVE = range(4)
_LOWER_BOUND, _UPPER_BOUND = 1, 2
_FEWEST_TABLE_BITS, _TABLE_BITS_A_PLY, _MOST_TABLE_BITS = 8, 3, 21
_FASTEST_NODES_A_SECOND = 3_000_000

_HISTORY_SLOTS, _MOST_HISTORY = 2048, 1 << 14
_KILLER_SCORE, _CAPTURE_SCORE, _TABLE_MOVE_SCORE = 1 << 15, 1 << 16, 1 << 17
_HASH_MULTIPLIER = 0x2545F4914F6CDD1D
# Nearer the leaves, sorting the moves by the game's estimate costs more than it saves.
_SORTING_DEPTH = 3


class Deepening(NamedTuple):
    """All that a deepening search has beyond a search of fixed depth."""

    max_nodes: int
    nanoseconds: int
    futility: int
    reduction: int
    uses_table: bool
    uses_scout: bool
    uses_history: bool
    uses_captures: bool
    uses_probe: bool
    table: Array  # [entry, 4]: the transposition table
    leaf_cache: Array  # [entry, 2]
    move_history: Array  # [slot]: how well each side's moves have done, by their hash
    lines: Array  # [level, 1 + MAX_PLY]: a length, then the principal variation from that level
    registers: Array

    @classmethod
    def of(cls, game: Game, limit: Limit, tuning: Tuning, levels: int) -> Self:
        """Allocate the tables for a stack of so many levels. Their size follows from the limit."""
        uses = {f"uses_{name}": name not in tuning.without for name in get_args(Heuristic)}
        if game.has_chance:
            # A chance node widens a null window, which then has nothing to cut off.
            uses["uses_scout"] = False
        # A table that is larger than the search only misses the processor's caches.
        bits_by_nodes = limit.most_nodes(_FASTEST_NODES_A_SECOND).bit_length() - 1
        bits = min(bits_by_nodes, _TABLE_BITS_A_PLY * (limit.depth or MAX_PLY), _MOST_TABLE_BITS)
        entries = 1 << max(_FEWEST_TABLE_BITS, bits)
        return cls(
            max_nodes=limit.nodes or NO_LIMIT,
            nanoseconds=limit.nanoseconds,
            futility=round(tuning.futility * PARTS_PER_LEAF_UNIT),
            reduction=tuning.reduction,
            table=np.zeros((entries // 2, 4), np.int64),
            leaf_cache=np.zeros((entries, 2), np.int64),
            move_history=np.zeros(_HISTORY_SLOTS, np.int64),
            lines=np.empty((levels, 1 + MAX_PLY), np.int64),
            registers=np.zeros(4, np.int64),
            **uses,
        )


# The transposition table and the leaf cache. In both, a new entry replaces the old one.


@inline
def _index_for(table: Array, key: int) -> int:
    return shift_right(key, 32) & (len(table) - 1)


@inline
def _shift_win(value: int, plies: int) -> int:
    """The table holds a win's distance from its node, while the search counts from the root."""
    return value + plies * ((value > WIN) - (value < -WIN))


@inline
def look_up_node(deepening: Deepening, frame: Array) -> int:
    """Return a stored value that settles the node, or `MISSING`. Also recall its best move."""
    entry = deepening.table[_index_for(deepening.table, frame[KEY])]
    if entry[_SALTED_KEY] != frame[KEY] ^ deepening.registers[SALT]:
        return MISSING
    frame[BEST_MOVE] = entry[_MOVE]
    value, bounds = _shift_win(entry[_VALUE], -frame[PLY]), entry[_DEPTH_AND_BOUNDS] & 3
    settles = (
        bounds == _LOWER_BOUND | _UPPER_BOUND
        or (bounds == _LOWER_BOUND and value >= frame[BETA])
        or (bounds == _UPPER_BOUND and value <= frame[FIRST_ALPHA])
    )
    return value if settles and entry[_DEPTH_AND_BOUNDS] >> 2 >= frame[DEPTH] else MISSING


@inline
def store_node(deepening: Deepening, frame: Array) -> None:
    """Put a searched node's value and best move into the transposition table."""
    entry, value = deepening.table[_index_for(deepening.table, frame[KEY])], frame[BEST]
    bounds = _LOWER_BOUND * (value > frame[FIRST_ALPHA]) + _UPPER_BOUND * (value < frame[BETA])
    entry[_SALTED_KEY] = frame[KEY] ^ deepening.registers[SALT]
    entry[_VALUE], entry[_MOVE] = _shift_win(value, frame[PLY]), frame[BEST_MOVE]
    entry[_DEPTH_AND_BOUNDS] = frame[DEPTH] << 2 | bounds


@inline
def cached_leaf_value(
    leaf: Any, rules: Any, deepening: Deepening, state: Array, key: int, seat: int
) -> int:
    """Return `leaf_value`, from the cache if this decision has met the position's `key` before."""
    entry = deepening.leaf_cache[_index_for(deepening.leaf_cache, key)]
    salted_key = (key + seat) ^ deepening.registers[SALT]
    if entry[_SALTED_KEY] != salted_key:
        entry[_SALTED_KEY], entry[_VALUE] = salted_key, leaf_value(leaf, rules, state, seat)
    return entry[_VALUE]


# Move ordering at a fixed depth, where no earlier iteration can say which moves are good.


@inline
def order_by_estimate(rules: Any, stack: Stack, level: int) -> None:
    """Put the moves that look best first. The order changes the work, but no exact value."""
    frame = stack.frames[level]
    moves = head(stack.moves[level], frame[COUNT])
    if frame[DEPTH] >= _SORTING_DEPTH:
        _sort(rules, stack.states[level], moves, stack.states[level + 1], stack.scores[level])
    # The killer move goes second: ahead of a capture, it would add work.
    for index in range(index_of(moves, frame[KILLER]), 1, -1):
        moves[index - 1], moves[index] = moves[index], moves[index - 1]


@kernel
def _sort(rules: Any, state: Array, moves: Array, child: Array, scores: Array) -> None:
    """Insertion sort by the game's estimate after each move, best first."""
    mover = turn(rules, state)
    for index in range(len(moves)):
        move = moves[index]
        copy_row(state, child)
        play(rules, child, move)
        score, place = estimate(rules, child, mover), index
        while place and scores[place - 1] < score:
            moves[place], scores[place] = moves[place - 1], scores[place - 1]
            place -= 1
        moves[place], scores[place] = move, score


# Move ordering while deepening: the table's move, captures, the killer move, then by history.


@inline
def shuffle(moves: Array, key: int) -> None:
    """Put the moves in a random order, which `key` fixes."""
    for index in range(len(moves)):
        place = below(key, index, index + 1)
        moves[index], moves[place] = moves[place], moves[index]


@inline
def captures_first(rules: Any, state: Array, moves: Array, count: int) -> int:
    """Bring the captures among the first `count` moves to the front, and return their number."""
    found = 0
    for index in range(count):
        if is_capture(rules, state, moves[index]):
            moves[found], moves[index] = moves[index], moves[found]
            found += 1
    return found


@inline
def score_moves(deepening: Deepening, stack: Stack, level: int, captures: int) -> None:
    """Give each of a node's moves its priority. The first `captures` of them are captures."""
    frame, moves, scores = stack.frames[level], stack.moves[level], stack.scores[level]
    for index in range(frame[COUNT]):
        move = moves[index]
        known = _TABLE_MOVE_SCORE * (move == frame[BEST_MOVE]) + _CAPTURE_SCORE * (index < captures)
        learned = deepening.move_history[_history_slot(frame, move)]
        learned += _KILLER_SCORE * (move == frame[KILLER])
        scores[index] = known + learned * deepening.uses_history


@inline
def select_next_move(stack: Stack, level: int) -> None:
    """Bring the best of the untried moves forward. Most nodes end before a full sort would pay."""
    frame, moves, scores = stack.frames[level], stack.moves[level], stack.scores[level]
    first = best = frame[NEXT]
    for index in range(first + 1, frame[COUNT]):
        best = index if scores[index] > scores[best] else best
    moves[first], moves[best], scores[best] = moves[best], moves[first], scores[first]


@inline
def reward_best_move(deepening: Deepening, stack: Stack, level: int) -> None:
    """History heuristic: the node's best move rises, and the other moves that it tried fall."""
    frame, history = stack.frames[level], deepening.move_history
    frame[KILLER], bonus = frame[BEST_MOVE], min(64 * frame[DEPTH] * frame[DEPTH], 2048)
    for move in head(stack.moves[level], frame[NEXT]):
        slot, change = _history_slot(frame, move), bonus if move == frame[BEST_MOVE] else -bonus
        history[slot] += change - history[slot] * bonus // _MOST_HISTORY


@inline
def _history_slot(frame: Array, move: int) -> int:
    mixed = (2 * move + (frame[SIGN] > 0)) * _HASH_MULTIPLIER
    return shift_right(mixed, 32) & (_HISTORY_SLOTS - 1)


@inline
def late_move_reduction(deepening: Deepening, depth: int, place: int) -> int:
    """Return by how many plies to shorten the search of the move at `place`, counted from 1."""
    plies = deepening.reduction * _log2_times_16(depth) * _log2_times_16(place) // (100 * 16 * 16)
    return min(plies, depth - 1)


@inline
def _log2_times_16(number: int) -> int:
    """Approximate 16 * log2(number), interpolating between powers of two."""
    power = highest_bit(number)
    return 16 * power + (16 * number >> power) - 16
