"""Answers the questions of `ForeignRules` from a state's image, by calling the class's routines.

Each move also lists and sorts the next moves, so that the usual questions need no call at all.
Whatever is amiss is a fault. Python then plays that game on, and words any error.
"""

from typing import Any, NamedTuple

import numpy as np

from ludogen.games.compiling.containers import (
    allocate,
    float_of,
    is_index,
    is_same,
    item,
    kind_of,
    row_of,
)
from ludogen.games.compiling.facts import list_facts, list_own_facts, number_of_move
from ludogen.games.compiling.operators import order, sort_words, sorts_as_word
from ludogen.games.compiling.registers import (
    ANNOUNCED,
    ANSWERS,
    ESTIMATE_METHOD,
    FACTS_METHOD,
    HAS_CHANCE,
    INSTANCE_AT,
    INTERESTS,
    IS_LOADED,
    IS_QUICK,
    IS_UNUSUAL,
    LOADED,
    MADE,
    MAY_GROW,
    MIDDLE,
    MOST_MADE,
    MOST_MOVES,
    MOVE_COUNT,
    MOVES,
    MOVES_METHOD,
    NUMBERED,
    OFFSET,
    PAYOFFS_METHOD,
    PINNED,
    PLAY_METHOD,
    QUESTIONS,
    ROOM,
    RUN,
    SCORES_METHOD,
    SEATS,
    SELF,
    START,
    STRAIGHT,
    TOTAL,
    TURN_METHOD,
    UNIT,
    USED,
    WINNER_METHOD,
)
from ludogen.games.compiling.routines import (
    NO_ROOM,
    UNSUPPORTED,
    Memory,
    call,
    is_within,
    move_words,
    require,
    routine,
    usually,
    words_at,
)
from ludogen.games.compiling.words import (
    COUNTER,
    DATA,
    DICT,
    ESCAPED,
    FLOAT,
    HEADER,
    IMAGE,
    KIND,
    KIND_BITS,
    LENGTH,
    LESS_METHOD,
    LIST,
    NONE,
    READ_ONLY,
    SCRATCH,
    SET,
    TAG,
    TOP,
    spare_room as _spare_room,
)
from ludogen.games.core.jit import inline
from ludogen.games.foreign import rules as foreign
from ludogen.games.foreign.rules import COUNT, COUNTED, DESCRIBE, FORM, KEY, LISTED, PARENT, TURN
from ludogen.games.foreign.source import MAX_CHANCE_RUN, MOST_OUTCOMES, OVER
from ludogen.games.foreign.stakes import EstimateScale
from ludogen.games.interface import CHANCE

spare_room = inline(_spare_room)
scaled_estimate: Any = inline(EstimateScale.scaled)
# Stricter than the Python form, which decides the cases in between.
_TOLERANCE = 1e-10
_MOVED = -1
"""The length of a container that has been packed. Its `DATA` then holds its new word."""


@routine
def answer(m: Memory, address: int, question: int, argument: int) -> int:
    """Answer a question about the state at `address`. For `PLAY`, its path has the move already."""
    state = words_at(address)
    m[QUESTIONS] += 1
    if question == foreign.SET_UP:
        move_words(words_at(m[START]), 0, state, m[OFFSET], words_at(m[START])[USED - IMAGE])
        return 0
    is_move = question == foreign.PLAY or question == foreign.PLAY_IN_MEMORY
    key = state[PARENT] if is_move else state[KEY]
    if not (m[IS_LOADED] and m[LOADED] == key) or question == DESCRIBE:
        move_words(state, m[OFFSET], m, IMAGE, state[m[OFFSET] + USED - IMAGE])
    m[IS_LOADED], m[ESCAPED], m[TOP] = False, False, m[SCRATCH]
    # The state may come from another process, so only its image can tell which form suits it.
    require(m, m[IS_QUICK] & m[IS_UNUSUAL] == 0, UNSUPPORTED)
    if is_move or question == DESCRIBE or question == foreign.SYNCHRONISE:
        if question == DESCRIBE or (is_move and _play(m, argument)):
            _describe(m)
        if question != foreign.PLAY_IN_MEMORY:
            move_words(m, IMAGE, state, m[OFFSET], m[USED])
        result = IMAGE
    elif question == foreign.FACTS and not m[FACTS_METHOD]:
        result = list_facts(m, argument)
    elif question == foreign.MOVES:
        result = _list_moves(m)
    else:
        # The class's own method may leave the memory changed.
        return _judge(m, question, argument)
    m[IS_LOADED], m[LOADED] = True, state[KEY]
    return result


@inline
def _play(m: Memory, move: int) -> bool:
    """Make a move, or only announce it. Returns whether it was made."""
    is_chance = m[IMAGE + TURN] == CHANCE
    if m[NUMBERED] >= 0:
        if not is_chance:
            m[ANNOUNCED] = _index_of(m, move)
            m[IMAGE + FORM], m[IMAGE + TURN], m[IMAGE + COUNT] = COUNTED, CHANCE, 1
            return False
        if m[ANNOUNCED] >= 0:
            move, is_chance, m[ANNOUNCED] = m[ANNOUNCED], False, -1
        m[MADE] += 1
        require(m, m[MADE] < m[MOST_MADE], NO_ROOM)
    require(m, is_within(move, m[MOVE_COUNT]), UNSUPPORTED)
    m[RUN] = m[RUN] + (m[RUN] >= 0) if is_chance else 0
    call(m, m[PLAY_METHOD], (0, SELF, m[m[MOVES] + move]))
    return True


@inline
def _describe(m: Memory) -> None:
    """Complete the image: write the sorted moves and the turn, and pack it if need be."""
    listed = call(m, m[MOVES_METHOD], (0, SELF))
    row, first = row_of(m, listed), m[MOVES]
    count, data, turn = m[row + LENGTH], m[row + DATA], OVER
    if count:
        turn = call(m, m[TURN_METHOD], (0, SELF))
        require(m, turn & 1 == 0 and CHANCE <= turn >> 1 < m[SEATS], UNSUPPORTED)
        turn >>= 1
    has_weights = turn == CHANCE and DICT <= kind_of(m, listed) <= COUNTER
    words = 2 * count if has_weights else count
    require(m, count <= m[MOST_MOVES] and first + words <= IMAGE + m[ROOM], NO_ROOM)
    is_sorted, in_any, in_all, before = True, 0, -1, -(1 << 63)
    for number in range(count):
        m[first + number] = move = m[data + number]
        is_sorted, before = is_sorted & (before <= move), move
        in_any, in_all = in_any | move, in_all & move
    if count and not usually(is_sorted & sorts_as_word(in_any, in_all)):
        _sort_moves(m, count)
    is_numbered = m[NUMBERED] >= 0 and turn >= 0
    m[IMAGE + FORM] = LISTED if has_weights or is_numbered else COUNTED
    m[IMAGE + TURN], m[IMAGE + COUNT], m[MOVE_COUNT] = turn, count, count
    m[USED] = first + words - IMAGE
    if turn == CHANCE:
        require(m, m[HAS_CHANCE] and m[RUN] < MAX_CHANCE_RUN, UNSUPPORTED)
        if has_weights:
            _weigh(m, listed)
    if not usually(m[ESCAPED] == 0):
        _pack(m)


@routine
def _sort_moves(m: Memory, count: int) -> int:
    for place in range(m[MOVES], m[MOVES] + count):
        m[ESCAPED] |= is_index(m[place]) & (m[place] >> 3 >= m[SCRATCH])
    is_settled = sort_words(m, m[MOVES], m[MOVES], count, False) != 0
    if is_settled and m[LESS_METHOD]:
        # Different objects may tie, such as two cards of one rank.
        for place in range(m[MOVES] + 1, m[MOVES] + count):
            a, b = m[place - 1], m[place]
            is_settled &= order(m, a, b, False) < 0 or is_same(m, a, b) != 0
    if not is_settled:
        sort_words(m, m[MOVES], m[MOVES], count, True)
    return NONE


@routine
def _weigh(m: Memory, weights: int) -> int:
    """After the outcomes of chance, write the fewest repeats that are in proportion to weights."""
    first, count, total, parts = m[MOVES], m[MOVE_COUNT], 0.0, 1
    for number in range(count):
        m[first + count + number] = weight = item(m, weights, m[first + number])
        require(m, 0 <= float_of(m, weight) < np.inf, UNSUPPORTED)
        total += float_of(m, weight)
    require(m, total > 0, UNSUPPORTED)
    for place in range(first + count, first + 2 * count):
        share, step = float_of(m, m[place]) / total, parts
        while abs(share * parts - np.rint(share * parts)) > _TOLERANCE * parts:
            parts += step
            require(m, parts <= MOST_OUTCOMES, UNSUPPORTED)
    require(m, parts <= m[MOST_MOVES], NO_ROOM)
    for place in range(first + count, first + 2 * count):
        m[place] = int(np.rint(float_of(m, m[place]) / total * parts)) << 1
    return NONE


@inline
def _number_at(m: Memory, index: int) -> int:
    number = number_of_move(m, m[m[MOVES] + index])
    return number if number >= 0 else m[NUMBERED] + index


@routine
def _index_of(m: Memory, move: int) -> int:
    for index in range(m[MOVE_COUNT]):
        if _number_at(m, index) == move:
            return index
    require(m, False, UNSUPPORTED)
    return 0


@routine
def _list_moves(m: Memory) -> int:
    """Write the outcomes of chance by their weights, or the different moves of a seat by number."""
    out, count = words_at(m[ANSWERS]), 0
    for index in range(m[MOVE_COUNT]):
        if m[IMAGE + TURN] == CHANCE:
            for _ in range(m[m[MOVES] + m[MOVE_COUNT] + index] >> 1):
                out[count], count = index, count + 1
        else:
            out[count] = _number_at(m, index)
            count += count == 0 or out[count] != out[count - 1]
    return count


@inline
def _packed(m: Memory, value: int, shift: int) -> int:
    """Copy a container to the top of scratch space, once. Return the word that it will have."""
    at = value >> 3
    if not is_index(value) or at < m[PINNED]:
        return value
    if m[at + LENGTH] != _MOVED:
        length, kind = m[at + LENGTH], m[at + KIND] & KIND_BITS
        # A slice of an array is a view in Python, which an image cannot keep.
        require(m, m[at + KIND] & READ_ONLY == 0, UNSUPPORTED)
        may_grow = m[MAY_GROW] and (kind == LIST or SET <= kind <= COUNTER)
        capacity = length + spare_room(length) if may_grow else length
        made = allocate(m, HEADER + capacity)
        m[made + LENGTH], m[made + DATA] = length, made + HEADER - shift
        m[made + KIND] = kind | capacity << 8
        for number in range(capacity):
            m[made + HEADER + number] = m[m[at + DATA] + number] if number < length else 0
        m[at + LENGTH], m[at + DATA] = _MOVED, made - shift << 3 | value & TAG
    return m[at + DATA]


@routine
def _pack(m: Memory) -> int:
    """Gather all that the instance and the moves refer to into the image, by Cheney's method."""
    words = IMAGE + m[USED] - m[MOVES]
    moves = allocate(m, words)
    start = at = allocate(m, m[PINNED] - INSTANCE_AT)
    shift = start - INSTANCE_AT
    move_words(m, INSTANCE_AT, m, start, m[PINNED] - INSTANCE_AT)
    for number in range(words):
        m[moves + number] = _packed(m, m[m[MOVES] + number], shift)
    while at < m[TOP]:
        for place in range(at + HEADER, at + HEADER + m[at + LENGTH]):
            if m[at + KIND] & KIND_BITS != FLOAT:
                m[place] = _packed(m, m[place], shift)
        at += HEADER + (m[at + KIND] >> 8)
    m[MOVES] = m[TOP] - shift
    m[USED] = m[MOVES] + words - IMAGE
    require(m, m[USED] <= m[ROOM], NO_ROOM)
    move_words(m, start, m, INSTANCE_AT, m[TOP] - start)
    move_words(m, moves, m, m[MOVES], words)
    return NONE


@inline
def _float_in(m: Memory, register: int) -> float:
    return np.int64(m[register]).view(np.float64)


@inline
def _results(m: Memory, method: int) -> int:
    """Return the index of the first of a method's numbers, which are one for each seat."""
    numbers = call(m, method, (0, SELF))
    require(m, not SET <= kind_of(m, numbers) <= COUNTER, UNSUPPORTED)
    row = row_of(m, numbers)
    require(m, m[row + LENGTH] == m[SEATS], UNSUPPORTED)
    return m[row + DATA]


@routine
def _place(m: Memory, seat: int) -> int:
    if m[IMAGE + TURN] != OVER:
        return 0
    if m[WINNER_METHOD] and not m[SCORES_METHOD]:
        winner = call(m, m[WINNER_METHOD], (0, SELF))
        is_seat = winner & 1 == 0 and is_within(winner >> 1, m[SEATS])
        require(m, is_seat or winner == NONE, UNSUPPORTED)
        return int(is_seat and winner != seat << 1)
    first, ahead = _results(m, m[SCORES_METHOD] if m[SCORES_METHOD] else m[PAYOFFS_METHOD]), 0
    for other in range(first, first + m[SEATS]):
        theirs, own = m[other], m[first + seat]
        ahead += theirs > own if (theirs | own) & 1 == 0 else float_of(m, theirs) > float_of(m, own)
    return ahead


@routine
def _payoff(m: Memory, seat: int) -> int:
    """Return the bits of the float."""
    if not m[PAYOFFS_METHOD]:
        has_won = m[IMAGE + TURN] == OVER and _place(m, seat) == 0
        has_won = has_won and call(m, m[WINNER_METHOD], (0, SELF)) != NONE
        return int(np.float64(has_won).view(np.int64))
    first, total, spread = _results(m, m[PAYOFFS_METHOD]), 0.0, 0.0
    own = float_of(m, m[first + seat])
    for other in range(first, first + m[SEATS]):
        total += float_of(m, m[other])
        spread += abs(float_of(m, m[other]) - own)
    error = abs(total - _float_in(m, TOTAL)) if m[INTERESTS] == 1 else spread * m[INTERESTS]
    require(m, abs(total) < np.inf and (error < 100 * _TOLERANCE), UNSUPPORTED)
    return int(np.float64(own).view(np.int64))


class _Scale(NamedTuple):
    """An `EstimateScale`, for its method `scaled` to be compiled."""

    middle: float
    unit: float
    straight: float


@routine
def _estimate(m: Memory, seat: int) -> int:
    value = float_of(m, call(m, m[ESTIMATE_METHOD], (0, SELF, seat << 1)))
    scale = _Scale(_float_in(m, MIDDLE), _float_in(m, UNIT), _float_in(m, STRAIGHT))
    return scaled_estimate(scale, value)


@inline
def _judge(m: Memory, question: int, seat: int) -> int:
    if question == foreign.FACTS:
        return list_own_facts(m, seat)
    if question == foreign.PLACE:
        return _place(m, seat)
    return _payoff(m, seat) if question == foreign.PAYOFF else _estimate(m, seat)
