"""A compiled class's facts, with the numbers that its Python form gives them.

Each fact has a key, made of its place and its value. A table holds the numbers of the keys met so
far. For a new key the kernel stops and describes the fact, and `FactTable` asks the Python form.
"""

from typing import Any

import numpy as np

from ludogen.games.compiling.classes import Classes
from ludogen.games.compiling.containers import hash_of, is_index, kind_of, row_of
from ludogen.games.compiling.registers import (
    ANSWERS,
    FACTS_METHOD,
    INSTANCE_AT,
    MOST_FACTS,
    MOST_STEPS,
    NEW_DEPTH,
    NEW_ROOT,
    NEW_VALUE,
    READ,
    SELF,
    STEPS,
    TABLE,
    TABLE_SHIFT,
)
from ludogen.games.compiling.routines import (
    NEW_FACT,
    NO_ROOM,
    UNSUPPORTED,
    Memory,
    call,
    require,
    routine,
    usually,
    words_at,
)
from ludogen.games.compiling.words import (
    ARRAY,
    COUNTER,
    DATA,
    DICT,
    FLOAT,
    HEADER,
    INSTANCE,
    LENGTH,
    OBJECT,
    PACKED_TEXT,
    PACKED_TUPLE,
    RECORD,
    ROW,
    SET,
    TAG,
    TEXT,
    TRUE,
    UNSET,
    WANTED,
)
from ludogen.games.core.bits import shift_right
from ludogen.games.core.jit import inline
from ludogen.games.foreign.attributes import Row, spelled
from ludogen.games.foreign.source import MOST_ACTIVE
from ludogen.games.rng import draw

OWN_FACT, OWN_VALUE, MOVE = -1, -2, -3
"""What `NEW_ROOT` holds for an item of `facts`, a value in its dictionary or array, and a move."""

# An entry is a key with a number in its lowest bits. Only constant values have `_NO_FACT`.
_NUMBER_BITS, _NO_FACT = 16, 0xFFFF
_FOR_ROW, _FOR_STEP, _FOR_VALUE = -0x6B2FB644ECCEEE15, -0x61C8864680B583EB, -0x40A7B892E31B1A47
# How a step leads on, in its lowest bits. Above those is the index of a word, or a plain number.
_BY_INDEX, _BY_KEY, _IN_SET, _TO_BIT, _TO_SLOT = range(5)


@inline
def _looked_up(table: Memory, shift: int, key: int) -> int:
    """Return the number for a key, or -1 if the table lacks it."""
    slot = shift_right(key, shift)
    while not usually((table[slot] ^ key) >> _NUMBER_BITS == 0):
        if table[slot] == 0:
            return -1
        slot += 1
    return table[slot] & _NO_FACT


@inline
def _number(m: Memory, key: int, value: int, depth: int) -> int:
    number = _looked_up(words_at(m[TABLE]), m[TABLE_SHIFT], key)
    if not usually(number >= 0):
        m[WANTED], m[NEW_VALUE], m[NEW_DEPTH] = key, value, depth
        require(m, False, NEW_FACT)
    return number


@inline
def _add(m: Memory, key: int, value: int, depth: int, count: int) -> int:
    fact = _number(m, key, value, depth)
    require(m, count <= m[MOST_FACTS], NO_ROOM)
    words_at(m[ANSWERS])[count] = fact
    return count + (fact != _NO_FACT)


@inline
def _sort(m: Memory, count: int) -> int:
    """Sort the facts, which mostly come in order, and return their number."""
    require(m, count <= m[MOST_FACTS], NO_ROOM)
    out = words_at(m[ANSWERS])
    for place in range(1, count):
        while place and not usually(out[place - 1] <= out[place]):
            out[place - 1], out[place], place = out[place], out[place - 1], place - 1
    return count


@inline
def _is_cell(value: int) -> bool:
    """Whether a value is an integer, `None` or a letter, which give one fact wherever they are."""
    return (value & 1 == 0) | (value & 0x37 == PACKED_TEXT)


@routine
def _add_all(m: Memory, key: int, value: int, depth: int, count: int, as_bits: int) -> int:
    """Add the facts of a value at the place with this key. It follows `attributes.Reader`."""
    kind = kind_of(m, value)
    require(m, depth < MOST_STEPS and kind != INSTANCE, UNSUPPORTED)
    if as_bits and value & 1 == 0:
        for bit in range(64):
            if value >> 1 >> bit & 1:
                m[STEPS + depth] = bit << 3 | _TO_BIT
                count = _add(m, draw(key, -2 - bit), TRUE, depth + 1, count)
        return count
    if _is_cell(value) or kind == FLOAT:
        return _add(m, key + hash_of(m, value), value, depth, count)
    if RECORD <= kind <= OBJECT:
        for slot in range(m[(value >> 3) + LENGTH]):
            m[STEPS + depth], held = slot << 3 | _TO_SLOT, m[(value >> 3) + HEADER + slot]
            if held != UNSET:
                inner = draw(key - 1, slot)
                count = _add_all(m, inner, held, depth + 1, count, as_bits if slot else 0)
        return count
    if SET <= kind <= COUNTER:
        data, step = m[(value >> 3) + DATA], 1 if kind == SET else 2
        for place in range(data, data + m[(value >> 3) + LENGTH], step):
            m[STEPS + depth] = place << 3 | (_IN_SET if kind == SET else _BY_KEY)
            inner = draw(key + step, hash_of(m, m[place]))
            count = _add_all(
                m, inner, m[place + 1] if step == 2 else TRUE, depth + 1, count, as_bits
            )
        return count
    row = row_of(m, value)
    data, length = m[row + DATA], m[row + LENGTH]
    # In a row of simple values, a long string is one value, unless it comes first.
    is_flat = length > 0 and (_is_cell(m[data]) or kind_of(m, m[data]) == FLOAT)
    for number in range(length if is_flat else 0):
        cell = m[data + number]
        is_flat &= cell & TAG != PACKED_TUPLE and (
            not is_index(cell) or kind_of(m, cell) == TEXT or kind_of(m, cell) == FLOAT
        )
    for number in range(length):
        cell, inner = m[data + number], key + (number + 1) * _FOR_STEP
        m[STEPS + depth] = number << 3 | _BY_INDEX
        if is_flat and not (as_bits and cell & 1 == 0):
            count = _add(m, draw(inner, hash_of(m, cell)), cell, depth + 1, count)
        else:
            count = _add_all(m, draw(inner, -1), cell, depth + 1, count, as_bits)
    return count


@inline
def _add_cells(m: Memory, key: int, row: int, depth: int, count: int) -> int:
    """Add the facts of a row of cells, quickly. Returns -1, and adds none, for any other value."""
    data, length = m[row + DATA], m[row + LENGTH]
    table, shift, out = words_at(m[TABLE]), m[TABLE_SHIFT], words_at(m[ANSWERS])
    if count + length > MOST_ACTIVE:
        return -1
    for place in range(data, data + length):
        key += _FOR_STEP
        fact = _looked_up(table, shift, key + m[place] * _FOR_VALUE)
        # Only cells get such keys into the table, so no value needs a test until one is missing.
        if not usually(fact >= 0):
            return _miss(m, key + m[place] * _FOR_VALUE, row, place, depth)
        if usually(fact != _NO_FACT):
            out[count], count = fact, count + 1
    return count


@inline
def _miss(m: Memory, key: int, row: int, place: int, depth: int) -> int:
    """Ask for the fact at a place in a row of cells. Returns -1 if the row holds other values."""
    data = m[row + DATA]
    for other in range(data, data + m[row + LENGTH]):
        if not _is_cell(m[other]):
            return -1
    m[STEPS + depth] = place - data << 3 | _BY_INDEX
    return _number(m, key, m[place], depth + 1)


@inline
def _add_attribute(m: Memory, key: int, value: int, count: int) -> int:
    """Do as `_add_all`, with quick ways for a cell, a row of cells, and a board of such rows."""
    if _is_cell(value):
        return _add(m, key + value * _FOR_VALUE, value, 0, count)
    if value & TAG != ROW or m[(value >> 3) + LENGTH] == 0:
        return _add_all(m, key, value, 0, count, False)
    data, length = m[(value >> 3) + DATA], m[(value >> 3) + LENGTH]
    if m[data] & TAG != ROW:
        after = _add_cells(m, key, value >> 3, 0, count)
        return after if after >= 0 else _add_all(m, key, value, 0, count, False)
    for number in range(length):
        row, inner = m[data + number], key + (number + 1) * _FOR_ROW
        m[STEPS] = number << 3 | _BY_INDEX
        after = _add_cells(m, inner, row >> 3, 1, count) if row & TAG == ROW else -1
        count = after if after >= 0 else _add_all(m, inner, row, 1, count, False)
    return count


@routine
def list_facts(m: Memory, seat: int) -> int:
    """Write the facts of the attributes to `ANSWERS`, and return how many.

    `READ` has the number of attributes, and for each its slot and whether it holds bitboards.
    """
    read, count = words_at(m[READ]), 0
    for number in range(read[0]):
        slot = read[1 + 2 * number]
        value, m[NEW_ROOT] = m[INSTANCE_AT + HEADER + slot], slot << 3 | seat
        key = draw(0, m[NEW_ROOT])
        if value != UNSET and read[2 + 2 * number]:
            count = _add_all(m, key, value, 0, count, True)
        elif value != UNSET:
            count = _add_attribute(m, key, value, count)
    return _sort(m, count)


@routine
def list_own_facts(m: Memory, seat: int) -> int:
    """Do as `list_facts`, for a class that has the method `facts`."""
    listed, count = call(m, m[FACTS_METHOD], (0, SELF, seat << 1)), 0
    if DICT <= kind_of(m, listed) <= COUNTER or kind_of(m, listed) >= ARRAY:
        m[NEW_ROOT] = OWN_VALUE
        count = _add_attribute(m, draw(0, OWN_VALUE), listed, 0)
    else:
        row, m[NEW_ROOT] = row_of(m, listed), OWN_FACT
        for number in range(m[row + LENGTH]):
            fact = m[m[row + DATA] + number]
            count = _add(m, hash_of(m, fact), fact, 0, count)
    return _sort(m, count)


@routine
def number_of_move(m: Memory, move: int) -> int:
    """Return the number that a move has in a game with secrets, or -1 if it has none."""
    m[NEW_ROOT] = MOVE
    number = _number(m, draw(hash_of(m, move), MOVE), move, 0)
    return -1 if number == _NO_FACT else number


class FactTable:
    """The numbers of the facts that have been met. It is emptied whenever it is half full."""

    def __init__(self, size: int) -> None:
        """`size` is about how many facts are common."""
        bits = (4 * size).bit_length()
        self.shift, self._most, self._count = 64 - bits, 1 << bits - 1, 0
        # A search for a key goes on past the last slot, and never wraps around.
        self.entries = np.zeros(3 * self._most + 1, np.int64)

    def add(self, key: int, numbers: list[int]) -> None:
        """Note the number of a fact. `numbers` is empty for one that is no input."""
        if self._count >= self._most:
            self.entries[:], self._count = 0, 0
        slot = key % (1 << 64) >> self.shift
        while self.entries[slot]:
            slot += 1
        self.entries[slot] = key & ~_NO_FACT | (numbers[0] if numbers else _NO_FACT)
        self._count += 1


def described(place: str, steps: list[int], value: Any, value_at: Any, classes: Classes) -> Row:
    """Return the place and the value of a new fact. `value_at` decodes the word at an index."""
    for step in steps:
        how, number = step & 7, step >> 3
        if how == _TO_BIT:
            value = 1 << number
        elif how == _TO_SLOT:
            place += f".{classes.slots[number - 1]}" if number else ""
            value = value if number else classes.objects[value]
        elif how == _BY_INDEX:
            place += f"[{number}]"
        else:
            key = spelled(value_at(number))
            place += f"[{key}]" if how == _BY_KEY else f" has {key}"
    return place, value
