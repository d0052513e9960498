"""Reading and changing containers in compiled code, as Python would.

An `inline` function handles the usual case, and leaves the others to a routine. Values are words,
and `at` is the index of a header.
"""

import numpy as np

from ludogen.games.compiling.areas import attributes, draft, headers, items, registers
from ludogen.games.compiling.routines import (
    NO_ROOM,
    NOT_WRITABLE,
    UNSUPPORTED,
    Memory,
    detour,
    is_within,
    move_words,
    note_detour,
    require,
    routine,
    usually,
)
from ludogen.games.compiling.words import (
    ARRAY,
    BOOLS,
    COUNTER,
    DATA,
    DICT,
    END,
    ESCAPED,
    FALSE,
    FIRST_ITEM,
    FIRST_LETTER,
    FLOAT,
    FLOATS,
    HEADER,
    INSTANCE,
    INT8,
    INT64,
    INTEGER,
    ITEM_BIAS,
    ITEM_BITS,
    KIND,
    KIND_BITS,
    LEAST_INDEXED,
    LENGTH,
    LETTER_BITS,
    LETTERS,
    LIST,
    MOST_PACKED_ITEMS,
    MOST_PACKED_LETTERS,
    NONE,
    NOTHING,
    OBJECT,
    OTHER,
    PACKED_TEXT,
    PACKED_TUPLE,
    READ_ONLY,
    RECORD,
    ROW,
    SCRATCH,
    SET,
    TAG,
    TEXT,
    TOP,
    TRUE,
    TUPLE,
    UINT8,
    UNSET,
    first_slot as _first_slot,
    is_index as _is_index,
)
from ludogen.games.core.jit import inline
from ludogen.games.rng import draw

is_index, first_slot = inline(_is_index), inline(_first_slot)
NO_ITEM = -ITEM_BIAS
"""Fills the arguments of `short_tuple` after its last item."""
LETTER = 1 << 3 | PACKED_TEXT
"""The lowest six bits of a string of one letter."""
_FIRST_CAPACITY = 90


@inline
def kind_of(m: Memory, value: int) -> int:
    """Return the kind of any value, as a plain number."""
    if is_index(value):
        return m[(value >> 3) + KIND] & KIND_BITS
    if value & 1 == 0:
        return INTEGER
    if value & TAG == PACKED_TUPLE:
        return TUPLE
    return NOTHING if value == NONE or value == UNSET else TEXT


@inline
def allocate(m: Memory, count: int) -> int:
    """Return the index of so many words of scratch space."""
    at = m[TOP]
    require(m, count <= m[END] - at, NO_ROOM)
    m[TOP] = at + count
    return at


@inline
def new(m: Memory, kind: int, length: int, capacity: int) -> int:
    """Return a container whose `length` words are still to be written."""
    at = allocate(m, HEADER + capacity)
    m[at + LENGTH], m[at + DATA], m[at + KIND] = length, at + HEADER, kind | capacity << 8
    return at << 3 | (OTHER if SET <= kind < ARRAY else ROW)


@inline
def new_list(m: Memory) -> int:
    return new(m, LIST, 0, _FIRST_CAPACITY)


@inline
def store(m: Memory, place: int, value: int) -> int:
    """Write a word, and note if that makes the image refer to scratch space."""
    m[place] = value
    if not usually(not is_index(value)) and place < registers(m)[SCRATCH] <= value >> 3:
        registers(m)[ESCAPED] = 1
    return NONE


@inline
def own_attribute(m: Memory, place: int) -> int:
    return attributes(m)[place]


@inline
def set_own_attribute(m: Memory, place: int, value: int) -> int:
    return store(attributes(m), place, value)


@inline
def push(m: Memory, at: int, value: int) -> int:
    """Add a word to the end of a container."""
    length = m[at + LENGTH]
    if not usually(length < m[at + KIND] >> 8):
        _grow(m, at)
    m[at + LENGTH] = length + 1
    return store(m, m[at + DATA] + length, value)


@inline
def push_if(m: Memory, at: int, value: int, is_wanted: bool) -> int:
    """Add a word to a list that is a `draft` if it is wanted, with no branch to mispredict."""
    length = draft(m)[at + LENGTH]
    if not usually(length < headers(m)[at + KIND] >> 8):
        _grow(m, at)
    draft(m)[headers(m)[at + DATA] + length], draft(m)[at + LENGTH] = value, length + is_wanted
    return NONE


@detour
def _grow(m: Memory, at: int) -> int:
    note_detour(m)
    require(m, m[at + KIND] & READ_ONLY == 0, NOT_WRITABLE)
    capacity = 2 * m[at + LENGTH] + 4
    data = allocate(m, capacity)
    move_words(m, m[at + DATA], m, data, m[at + LENGTH])
    m[at + DATA], m[at + KIND] = data, m[at + KIND] & KIND_BITS | capacity << 8
    m[ESCAPED] |= at < m[SCRATCH]
    return NONE


@inline
def append(m: Memory, target: int, value: int) -> int:
    require(m, target & TAG == ROW and m[(target >> 3) + KIND] & KIND_BITS == LIST, UNSUPPORTED)
    return push(m, target >> 3, value)


@routine
def cut(m: Memory, target: int, start: int, count: int) -> int:
    """Take `count` items out of a list, a set or a dictionary, from item number `start` on."""
    kind, at = kind_of(m, target), target >> 3
    require(m, kind == LIST or SET <= kind <= COUNTER, UNSUPPORTED)
    require(m, m[at + KIND] & READ_ONLY == 0, NOT_WRITABLE)
    if kind < DICT:
        start, count = start >> 1, count >> 1
    rest, first = m[at + LENGTH] - start - count, m[at + DATA] + start
    require(m, start >= 0 and count >= 0 and rest >= 0, UNSUPPORTED)
    move_words(m, first + count, m, first, rest)
    m[at + LENGTH] -= count
    return NONE


@inline
def _is_small(value: int) -> bool:
    return is_within(value + ITEM_BIAS, 2 * ITEM_BIAS) & (value & ROW != ROW)


@inline
def _packed_item(value: int, number: int) -> int:
    return (value >> FIRST_ITEM - ITEM_BITS * number & 2 * ITEM_BIAS - 1) - ITEM_BIAS


@inline
def short_tuple(m: Memory, count: int, a: int, b: int, c: int, d: int) -> int:
    """Return the tuple of the first `count` of four values."""
    if not usually(_is_small(a) & _is_small(b) & _is_small(c) & _is_small(d)):
        return _unpacked_tuple(m, count, a, b, c, d)
    high = (a + ITEM_BIAS << ITEM_BITS | b + ITEM_BIAS) << 2 * ITEM_BITS
    fields = high | c + ITEM_BIAS << ITEM_BITS | d + ITEM_BIAS
    return fields << FIRST_ITEM - 3 * ITEM_BITS | count << 3 | PACKED_TUPLE


@detour
def _unpacked_tuple(m: Memory, count: int, a: int, b: int, c: int, d: int) -> int:
    note_detour(m)
    made = new(m, TUPLE, count, MOST_PACKED_ITEMS)
    data = (made >> 3) + HEADER
    m[data], m[data + 1], m[data + 2], m[data + 3] = a, b, c, d
    return made


@routine
def converted(m: Memory, kind: int, row: int) -> int:
    """Turn a new list into another kind of container, packed if it can be. `kind` is a word."""
    at, kind = row >> 3, kind >> 1
    count, data = m[at + LENGTH], m[at + DATA]
    is_tuple, packed = kind & KIND_BITS == TUPLE, count << 3
    fits = count <= (MOST_PACKED_ITEMS if is_tuple else MOST_PACKED_LETTERS)
    if fits and (is_tuple or kind == TEXT):
        for number in range(count):
            value = m[data + number]
            if is_tuple:
                fits &= _is_small(value)
                packed |= value + ITEM_BIAS << FIRST_ITEM - ITEM_BITS * number
            else:
                fits &= count == 1 or value >> FIRST_LETTER + LETTER_BITS == 0
                packed |= value >> FIRST_LETTER << FIRST_LETTER + LETTER_BITS * number
        if fits:
            return packed | (PACKED_TUPLE if is_tuple else PACKED_TEXT)
    m[at + KIND] = m[at + KIND] >> 8 << 8 | kind
    return at << 3 | (OTHER if SET <= kind < ARRAY else ROW)


@inline
def row_of(m: Memory, value: int) -> int:
    """Return the header of a row that holds what a `for` loop over the value would meet."""
    return (value if usually(value & TAG == ROW) else listed(m, value)) >> 3


@detour
def listed(m: Memory, value: int) -> int:
    """Return `list(value)`."""
    note_detour(m)
    kind = kind_of(m, value)
    require(m, kind <= COUNTER or kind >= ARRAY, UNSUPPORTED)
    step = 2 if DICT <= kind <= COUNTER else 1
    count = m[(value >> 3) + LENGTH] >> step - 1 if is_index(value) else value >> 3 & 7
    made = new(m, LIST, count, count + 2)
    data = (made >> 3) + HEADER
    for number in range(count):
        if is_index(value):
            m[data + number] = m[m[(value >> 3) + DATA] + step * number]
        else:
            m[data + number] = _packed_part(value, number)
    return made


@inline
def _packed_part(value: int, number: int) -> int:
    if value & TAG == PACKED_TUPLE:
        return _packed_item(value, number)
    if value & 63 == LETTER:
        return value
    code = value >> FIRST_LETTER + LETTER_BITS * number & (1 << LETTER_BITS) - 1
    return code << FIRST_LETTER | LETTER


@inline
def unpackable(m: Memory, value: int, count: int) -> int:
    """Return a value for `part`, once it is known to have `count` items."""
    if count <= MOST_PACKED_ITEMS and usually(value & 63 == count << 3 | PACKED_TUPLE):
        return value
    at = row_of(m, value)
    require(m, m[at + LENGTH] == count, UNSUPPORTED)
    return at << 3 | ROW


@inline
def part(m: Memory, value: int, number: int) -> int:
    if usually(value & TAG == PACKED_TUPLE):
        return _packed_item(value, min(number, MOST_PACKED_ITEMS - 1))
    return m[m[(value >> 3) + DATA] + number]


@inline
def length(m: Memory, value: int) -> int:
    if usually(value & TAG == ROW):
        return m[(value >> 3) + LENGTH] << 1
    kind = kind_of(m, value)
    require(m, kind <= COUNTER, UNSUPPORTED)
    return m[(value >> 3) + LENGTH] << (kind == SET) if kind >= SET else value >> 2 & 14


@inline
def item(m: Memory, source: int, key: int) -> int:
    """Return `source[key]`."""
    at = source >> 3
    if usually((source & TAG == ROW) & (key & 1 == 0)):
        count, data = headers(m)[at + LENGTH], headers(m)[at + DATA]
        is_plain = usually(is_within(key >> 1, count))
        return items(m)[data + (key >> 1 if is_plain else _position(m, key, count))]
    if source & TAG == PACKED_TUPLE:
        return _packed_item(source, _position(m, key, source >> 3 & 7))
    return _any_item(m, source, key)


@inline
def _position(m: Memory, key: int, count: int) -> int:
    """Return the place among `count` items of a key that may be negative."""
    number = (key >> 1) + (count if key < 0 else 0)
    require(m, key & 1 == 0 and is_within(number, count), UNSUPPORTED)
    return number


@detour
def _any_item(m: Memory, source: int, key: int) -> int:
    note_detour(m)
    if not is_index(source):
        require(m, source & 1 != 0, UNSUPPORTED)
        return _packed_part(source, _position(m, key, source >> 3 & 7))
    at, kind = source >> 3, kind_of(m, source)
    if kind == ARRAY and key & TAG == PACKED_TUPLE:
        for number in range(key >> 3 & 7):
            source = item(m, source, _packed_item(key, number))
        return source
    if source & TAG == ROW:
        return m[m[at + DATA] + _position(m, key, m[at + LENGTH])]
    require(m, DICT <= kind <= COUNTER, UNSUPPORTED)
    found = _find(m, at, key, 2)
    require(m, found >= 0 or kind == COUNTER, UNSUPPORTED)
    return m[m[at + DATA] + found + 1] if found >= 0 else 0


@inline
def _is_grid(m: Memory, value: int) -> bool:
    return value & TAG == ROW and m[(value >> 3) + KIND] & KIND_BITS == ARRAY


@inline
def cell(m: Memory, source: int, first: int, second: int) -> int:
    """Return `source[first, second]`."""
    if usually(_is_grid(m, source) & ((first | second) & 1 == 0)):
        at = source >> 3
        if usually(is_within(first >> 1, m[at + LENGTH])):
            at = m[m[at + DATA] + (first >> 1)] >> 3
            if usually(is_within(second >> 1, m[at + LENGTH])):
                return m[m[at + DATA] + (second >> 1)]
    return _any_cell(m, source, first, second)


@inline
def pinned_cell(m: Memory, data: int, rows: int, columns: int, first: int, second: int) -> int:
    """Do as `cell` for an array whose rows are known to lie one after another, from `data` on."""
    is_inside = is_within(first, 2 * rows) & is_within(second, 2 * columns)
    require(m, is_inside & ((first | second) & 1 == 0), UNSUPPORTED)
    return items(m)[data + (first >> 1) * (HEADER + columns) + (second >> 1)]


@detour
def _any_cell(m: Memory, source: int, first: int, second: int) -> int:
    note_detour(m)
    return _any_item(m, source, short_tuple(m, 2, first, second, NO_ITEM, NO_ITEM))


@inline
def shape(m: Memory, array: int) -> int:
    if usually(_is_grid(m, array) and m[(array >> 3) + LENGTH] > 0):
        row = m[m[(array >> 3) + DATA]] >> 3
        if usually(m[row + KIND] & KIND_BITS != ARRAY):
            return short_tuple(m, 2, m[array >> 3] << 1, m[row] << 1, NO_ITEM, NO_ITEM)
    return _any_shape(m, array)


@detour
def _any_shape(m: Memory, array: int) -> int:
    note_detour(m)
    sizes = new_list(m)
    while True:
        require(m, kind_of(m, array) >= ARRAY, UNSUPPORTED)
        append(m, sizes, length(m, array))
        if not _is_grid(m, array):
            return converted(m, TUPLE << 1, sizes)
        array = item(m, array, 0)


@inline
def set_item(m: Memory, target: int, key: int, value: int) -> int:
    """Do `target[key] = value`."""
    at, head = target >> 3, headers(m)
    if usually((target & TAG == ROW) & (key & 1 == 0)) and usually(is_within(key >> 1, head[at])):
        kind = head[at + KIND] & 0xFF
        is_byte = (value & 1 == 0) & is_within(value + 256, 512)
        if usually((kind == LIST) | is_byte & is_within(kind - INT8, FLOATS + 1 - INT8)):
            return store(items(m), head[at + DATA] + (key >> 1), value)
    return _set_any_item(m, target, key, value)


@detour
def _set_any_item(m: Memory, target: int, key: int, value: int) -> int:
    note_detour(m)
    at, kind = target >> 3, kind_of(m, target)
    require(m, kind == LIST or DICT <= kind <= COUNTER or kind >= ARRAY, UNSUPPORTED)
    require(m, m[at + KIND] & READ_ONLY == 0, NOT_WRITABLE)
    if DICT <= kind <= COUNTER:
        found = _find(m, at, key, 2)
        if found >= 0:
            return store(m, m[at + DATA] + found + 1, value)
        push(m, at, key)
        return push(m, at, value)
    if kind == ARRAY and key & TAG == PACKED_TUPLE:
        last = (key >> 3 & 7) - 1
        require(m, last >= 0, UNSUPPORTED)
        for number in range(last):
            target = item(m, target, _packed_item(key, number))
        return _set_any_item(m, target, _packed_item(key, last), value)
    place = m[at + DATA] + _position(m, key, m[at + LENGTH])
    if kind == ARRAY:
        # The row stays where it is, and gets the values.
        count, is_row = length(m, m[place]), kind_of(m, value) >= ARRAY or kind_of(m, value) < TEXT
        require(m, not is_row or length(m, value) == count, UNSUPPORTED)
        require(m, not _is_grid(m, m[place]) or not is_row or _is_grid(m, value), UNSUPPORTED)
        for number in range(0, count, 2):
            _set_any_item(m, m[place], number, _any_item(m, value, number) if is_row else value)
        return NONE
    require(m, kind == LIST or _fits(m, kind, value), UNSUPPORTED)
    return store(m, place, value)


@inline
def _fits(m: Memory, kind: int, value: int) -> bool:
    """Whether an array of this kind holds a value unchanged."""
    if kind == LETTERS:
        return value & 63 == LETTER or value == PACKED_TEXT
    if value & 1:
        return kind == FLOATS and kind_of(m, value) == FLOAT
    if kind < INT8:
        return is_within(value >> 1, 2 if kind == BOOLS else 1 << (8 << kind - UINT8))
    half = 1 << (8 << min(kind, INT64 - 1) - INT8) - 1
    return kind >= INT64 or -half <= value >> 1 < half


@inline
def set_cell(m: Memory, target: int, first: int, second: int, value: int) -> int:
    """Do `target[first, second] = value`."""
    if usually(_is_grid(m, target) & (first & 1 == 0)):
        return set_item(m, item(m, target, first), second, value)
    return _set_any_item(m, target, short_tuple(m, 2, first, second, NO_ITEM, NO_ITEM), value)


@inline
def class_of(m: Memory, value: int) -> int:
    """Return the word for the number of an object's class, or -1 for any other value."""
    return m[(value >> 3) + HEADER] if RECORD <= kind_of(m, value) <= OBJECT else -1


@inline
def slot_of(m: Memory, value: int, own: int, other: int) -> int:
    """Return the index of an attribute, given its slot in an instance and in an object, or -1."""
    kind = kind_of(m, value)
    slot = own if kind == INSTANCE else other
    require(m, RECORD <= kind <= INSTANCE and slot >= 0, UNSUPPORTED)
    return (value >> 3) + HEADER + slot


@inline
def set_attribute(m: Memory, place: int, value: int) -> int:
    require(m, place > 0, NOT_WRITABLE)
    return store(m, place, value)


@routine
def new_object(m: Memory, kind: int, number: int, slots: int) -> int:
    """Return an object of the class with this number, with no attributes yet."""
    made = new(m, kind, 1 + slots, 1 + slots)
    for slot in range(1 + slots):
        m[(made >> 3) + HEADER + slot] = UNSET if slot else number << 1
    return made


@inline
def are_identical(m: Memory, a: int, b: int) -> int:
    """Return `a is b`. Long strings may be members of an `Enum`, so they go by their letters."""
    if is_index(a) & is_index(b) and kind_of(m, a) == TEXT:
        return is_same(m, a, b)
    return TRUE if a == b else FALSE


@inline
def _find(m: Memory, at: int, value: int, step: int) -> int:
    data = m[at + DATA]
    if is_index(value):
        for number in range(0, m[at + LENGTH], step):
            if is_index(m[data + number]) and is_same(m, m[data + number], value):
                return number
    elif at < 0 and m[at + LENGTH] >= LEAST_INDEXED and SET <= m[at + KIND] & KIND_BITS <= COUNTER:
        slot = data + m[at + LENGTH] + first_slot(value, m[at + LENGTH])
        while m[slot] >= 0 and m[data + m[slot]] != value:
            slot += 1
        return m[slot]
    else:
        for number in range(0, m[at + LENGTH], step):
            if m[data + number] == value:
                return number
    return -1


@inline
def has(m: Memory, row: int, value: int) -> bool:
    """Whether a list or a set holds a value that is no index. It has no branch to mispredict."""
    data, is_found = m[(row >> 3) + DATA], False
    for number in range(m[(row >> 3) + LENGTH]):
        is_found |= m[data + number] == value
    return is_found


@routine
def find(m: Memory, source: int, value: int) -> int:
    """Return the number of the first item or key that equals `value`, or -1, as a word."""
    kind = kind_of(m, source)
    require(m, kind != ARRAY, UNSUPPORTED)
    if DICT <= kind <= COUNTER:
        return _find(m, source >> 3, value, 2) & -2
    return _find(m, source >> 3 if kind == SET else row_of(m, source), value, 1) << 1


@routine
def add_to_set(m: Memory, target: int, value: int) -> int:
    require(m, kind_of(m, target) == SET, UNSUPPORTED)
    return push(m, target >> 3, value) if _find(m, target >> 3, value, 1) < 0 else NONE


@routine
def values_of(m: Memory, source: int) -> int:
    """Return `list(source.values())`."""
    require(m, DICT <= kind_of(m, source) <= COUNTER, UNSUPPORTED)
    made = listed(m, source)
    for number in range(m[(made >> 3) + LENGTH]):
        m[(made >> 3) + HEADER + number] = m[m[(source >> 3) + DATA] + 2 * number + 1]
    return made


@routine
def is_same(m: Memory, a: int, b: int) -> int:
    """Return `a == b`, for values that hold no arrays."""
    if a == b or not (is_index(a) and is_index(b)):
        return TRUE if a == b else FALSE
    kind, count, data = kind_of(m, a), m[(a >> 3) + LENGTH], m[(a >> 3) + DATA]
    other, others = kind_of(m, b), m[(b >> 3) + DATA]
    require(m, max(kind, other) < ARRAY and kind != COUNTER and other != COUNTER, UNSUPPORTED)
    if kind != other or kind > RECORD or count != m[(b >> 3) + LENGTH]:
        return FALSE
    if kind == FLOAT:
        return TRUE if m[data] == m[others] else FALSE
    step = 2 if kind == DICT else 1
    for number in range(0, count, step):
        found = _find(m, b >> 3, m[data + number], step) if SET <= kind <= DICT else number
        if found < 0:
            return FALSE
        mine, theirs = m[data + number + step - 1], m[others + found + step - 1]
        if mine != theirs and not (is_index(mine) and is_same(m, mine, theirs)):
            return FALSE
    return TRUE


@routine
def hash_of(m: Memory, value: int) -> int:
    """Return 64 bits, which are no word, that tell a value from all others."""
    if not is_index(value):
        return draw(value, 0)
    key = kind = kind_of(m, value)
    data = m[(value >> 3) + DATA]
    for number in range(m[(value >> 3) + LENGTH]):
        word = m[data + number]
        key = draw(key, hash_of(m, word) if is_index(word) and kind != FLOAT else word)
    return key


@routine
def copy_of(m: Memory, value: int, depth: int) -> int:
    """Return a copy that shares only what lies more than `depth` containers down, a word."""
    if not is_index(value) or kind_of(m, value) == FLOAT:
        return value
    require(m, depth > -200, UNSUPPORTED)
    kind, count = kind_of(m, value), m[(value >> 3) + LENGTH]
    made = new(m, kind, count, count)
    for number in range(count):
        word = m[m[(value >> 3) + DATA] + number]
        is_copied = is_index(word) and (depth != 0 or kind == ARRAY)
        deeper = depth if kind == ARRAY else depth - 2
        m[(made >> 3) + HEADER + number] = copy_of(m, word, deeper) if is_copied else word
    return made


@inline
def float_of(m: Memory, value: int) -> float:
    """Return a number as a machine's float."""
    if value & 1 == 0:
        return float(value >> 1)
    require(m, kind_of(m, value) == FLOAT, UNSUPPORTED)
    return np.int64(m[m[(value >> 3) + DATA]]).view(np.float64)
