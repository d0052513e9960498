"""Python's operators in compiled code. Each is quick for integers, and hands all else on.

Their argument `op` says which operator it is, for the routine that takes the other cases.
"""

import math

import numpy as np

from ludogen.games.compiling.containers import (
    LETTER,
    class_of,
    find,
    float_of,
    has,
    is_index,
    is_same,
    kind_of,
    new,
    row_of,
)
from ludogen.games.compiling.routines import (
    TOO_LARGE,
    UNSUPPORTED,
    Memory,
    Routine,
    call,
    checked_difference,
    checked_product,
    checked_sum,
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
    DATA,
    FALSE,
    FIRST_ITEM,
    FIRST_LETTER,
    FLOAT,
    HEADER,
    INTEGER,
    ITEM_BITS,
    KIND,
    KIND_BITS,
    LARGEST,
    LENGTH,
    LESS_METHOD,
    MOST_PACKED_ITEMS,
    NONE,
    NOTHING,
    OBJECT,
    PACKED_TUPLE,
    READ_ONLY,
    RECORD,
    ROW,
    SET,
    TAG,
    TEXT,
    TRUE,
    TUPLE,
)
from ludogen.games.core.jit import inline

(ADD, SUBTRACT, MULTIPLY, DIVIDE, FLOOR_DIVIDE, MODULO, POWER, AND, OR, XOR) = range(10)
(SHIFT_LEFT, SHIFT_RIGHT, EQUAL, UNEQUAL, LESS, AT_MOST, GREATER, AT_LEAST, CONTAINS) = range(
    10, 19
)
IN_PLACE = 32
"""Is added to the operator of a statement such as `a += b`."""

UNORDERED = 2
"""What `order` returns for values that Python cannot compare."""

_ITEM_TAGS = sum(1 << FIRST_ITEM - ITEM_BITS * number for number in range(MOST_PACKED_ITEMS))
_EXACT, _QUOTE = 2.0**53, ord("'")

on_containers = Routine("on_containers", None)
"""`on_containers(m, op, a, b)` takes the other cases, all as words. `library` defines it."""


@inline
def is_true(m: Memory, value: int) -> bool:
    if usually(value & 1 == 0):
        return value != 0
    if not is_index(value):
        return value >> 3 & 7 != 0
    require(m, m[(value >> 3) + KIND] & KIND_BITS < ARRAY, UNSUPPORTED)
    return m[(value >> 3) + LENGTH] != 0


@inline
def whole(m: Memory, value: int) -> int:
    """Return the value, once it is known to be an integer."""
    require(m, value & 1 == 0, UNSUPPORTED)
    return value


@inline
def add(m: Memory, op: int, a: int, b: int) -> int:
    return checked_sum(m, a, b) if usually((a | b) & 1 == 0) else operate(m, op, a, b)


@inline
def subtract(m: Memory, op: int, a: int, b: int) -> int:
    return checked_difference(m, a, b) if usually((a | b) & 1 == 0) else operate(m, op, a, b)


@inline
def multiply(m: Memory, op: int, a: int, b: int) -> int:
    return checked_product(m, a >> 1, b) if usually((a | b) & 1 == 0) else operate(m, op, a, b)


@inline
def divide_whole(m: Memory, op: int, a: int, b: int) -> int:
    """Return `a // b` or `a % b`."""
    if not usually(((a | b) & 1 == 0) & (b > 0)):
        return operate(m, op, a, b)
    return a % b if op & ~IN_PLACE == MODULO else a // b << 1


@inline
def combine_bits(m: Memory, op: int, a: int, b: int) -> int:
    if not usually((a | b) & 1 == 0):
        return operate(m, op, a, b)
    return a & b if op & ~IN_PLACE == AND else a | b if op & ~IN_PLACE == OR else a ^ b


@inline
def shift(m: Memory, op: int, a: int, b: int) -> int:
    if not usually(((a | b) & 1 == 0) & is_within(b >> 1, 63)):
        return operate(m, op, a, b)
    if op & ~IN_PLACE == SHIFT_RIGHT:
        return a >> (b >> 1) & -2
    return checked_product(m, a, 1 << (b >> 1))


@inline
def equate(m: Memory, op: int, a: int, b: int) -> int:
    """Return `a == b` or `a != b`."""
    if usually(not (is_index(a) | is_index(b))):
        return TRUE if (a == b) == (op == EQUAL) else FALSE
    return operate(m, op, a, b)


@inline
def _holds(op: int, a: float, b: float) -> int:
    if op <= AT_MOST:
        return TRUE if (a < b if op == LESS else a <= b) else FALSE
    return TRUE if (a > b if op == GREATER else a >= b) else FALSE


@inline
def compare(m: Memory, op: int, a: int, b: int) -> int:
    return _holds(op, a, b) if usually((a | b) & 1 == 0) else operate(m, op, a, b)


@inline
def contains(m: Memory, source: int, value: int) -> int:
    """Return `value in source`."""
    if usually(is_index(source) and not is_index(value)):
        kind = m[(source >> 3) + KIND] & KIND_BITS
        if usually(kind <= TUPLE or (kind == SET and source > 0)):
            return TRUE if has(m, source, value) else FALSE
    return _contains(m, source, value)


@detour
def _contains(m: Memory, source: int, value: int) -> int:
    note_detour(m)
    kind = kind_of(m, source)
    if usually(kind != TEXT and kind != ARRAY):
        return TRUE if find(m, source, value) >= 0 else FALSE
    return on_containers(m, CONTAINS << 1, source, value)


@detour
def operate(m: Memory, op: int, a: int, b: int) -> int:
    """Apply any operator to values for which it has no quick way."""
    note_detour(m)
    first, second = kind_of(m, a), kind_of(m, b)
    if max(first, second) < ARRAY:
        if op == EQUAL or op == UNEQUAL:
            return is_same(m, a, b) ^ (TRUE if op == UNEQUAL else FALSE)
        if (first == INTEGER or first == FLOAT) and (second == INTEGER or second == FLOAT):
            return _on_numbers(m, op & ~IN_PLACE, a, b)
        if LESS <= op <= AT_LEAST and (first <= TEXT or RECORD <= first <= OBJECT):
            sign = order(m, a, b, False)
            require(m, sign != UNORDERED, UNSUPPORTED)
            # Objects may tie and still differ, and then `__lt__` does not settle `<=` or `>=`.
            is_strict = op == LESS or op == GREATER
            require(m, sign != 0 or is_strict or is_same(m, a, b) == TRUE, UNSUPPORTED)
            return _holds(op, sign, 0)
    return on_containers(m, op << 1, a, b)


@inline
def number(m: Memory, value: float) -> int:
    """Return the word for a machine's float."""
    if abs(value) < _EXACT and value == math.floor(value):
        return int(value) << 1
    # A large float with a whole value would have to equal an integer, but round unlike one.
    require(m, abs(value) < _EXACT or abs(value) > LARGEST, UNSUPPORTED)
    made = new(m, FLOAT, 1, 1)
    m[(made >> 3) + HEADER] = np.float64(value).view(np.int64)
    return made


@routine
def _on_numbers(m: Memory, op: int, a: int, b: int) -> int:
    if (a | b) & 1 == 0 and op != DIVIDE and not (op == POWER and b < 0):
        if op == POWER:
            result = TRUE
            for _ in range(min(b >> 1, 64 + (b >> 1 & 1))):
                result = checked_product(m, result, a >> 1)
            return result
        if op == SHIFT_LEFT or op == SHIFT_RIGHT:
            require(m, b >= 0, UNSUPPORTED)
            require(m, op == SHIFT_RIGHT or a == 0, TOO_LARGE)
            return a >> 63 << 1
        require(m, b != 0, UNSUPPORTED)
        return a % b if op == MODULO else checked_product(m, a // b, 2)
    x, y = float_of(m, a), float_of(m, b)
    if op >= LESS:
        return _holds(op, x, y)
    if op <= MULTIPLY:
        return number(m, x + y if op == ADD else x - y if op == SUBTRACT else x * y)
    require(m, op <= POWER and y != 0 and (op != POWER or x != 0 or y > 0), UNSUPPORTED)
    if op == DIVIDE or op == POWER:
        return number(m, x / y if op == DIVIDE else x**y)
    return number(m, x % y if op == MODULO else x // y)


FLOOR, ROUND, SQUARE_ROOT, EXPONENTIAL, LOGARITHM, TANH = range(6)


@routine
def real_function(m: Memory, function: int, value: int) -> int:
    """Apply one of the functions above, whose number is given as a word."""
    function, x = function >> 1, float_of(m, value)
    if function <= ROUND:
        require(m, value & 1 == 0 or abs(x) < _EXACT, UNSUPPORTED)
        rounded = np.floor(x) if function == FLOOR else np.rint(x)
        return value if value & 1 == 0 else int(rounded) << 1
    if function == SQUARE_ROOT or function == TANH:
        return number(m, math.tanh(x) if function == TANH else math.sqrt(x))
    result = math.exp(x) if function == EXPONENTIAL else math.log(x)
    require(m, math.isfinite(result), UNSUPPORTED)
    return number(m, result)


@inline
def sorts_as_word(a: int, b: int) -> bool:
    """Whether two values are in the order of their words: both integers, or tuples of them."""
    are_tuples = (a & TAG == PACKED_TUPLE) & (b & TAG == PACKED_TUPLE)
    return ((a | b) & 1 == 0) | are_tuples & ((a | b) & _ITEM_TAGS == 0)


@routine
def order(m: Memory, a: int, b: int, as_text: int) -> int:
    """Return -1, 0 or 1 as `a` is below, equal to or above `b`, or else `UNORDERED`.

    With `as_text`, it compares their spellings, by which moves of mixed kinds are sorted.
    """
    if a == b:
        return 0
    if not as_text and sorts_as_word(a, b):
        return -1 if a < b else 1
    first, second = kind_of(m, a), kind_of(m, b)
    if as_text:
        first, second = _opening(m, first), _opening(m, second)
        if first != second:
            return -1 if first < second else 1
        if a & 1 == 0:
            return _order_of_digits(a >> 1, b >> 1)
    elif (first == INTEGER or first == FLOAT) and (second == INTEGER or second == FLOAT):
        x, y = float_of(m, a), float_of(m, b)
        return (x > y) - (x < y)
    elif RECORD <= first <= OBJECT and RECORD <= second <= OBJECT and m[LESS_METHOD]:
        return _order_of_objects(m, a, b)
    elif first != second or first > TEXT:
        require(m, first != second or first == NOTHING or first == RECORD, UNSUPPORTED)
        return UNORDERED
    if kind_of(m, a) == RECORD:
        # Its attributes are spelled in the order of their names, as its slots are.
        require(m, class_of(m, a) == class_of(m, b), UNSUPPORTED)
        a, b = a & ~TAG | ROW, b & ~TAG | ROW
    left, right, is_text = row_of(m, a), row_of(m, b), kind_of(m, a) == TEXT
    shared = min(m[left + LENGTH], m[right + LENGTH])
    for place in range(shared):
        mine, theirs = m[m[left + DATA] + place], m[m[right + DATA] + place]
        sign = (mine > theirs) - (mine < theirs) if is_text else order(m, mine, theirs, as_text)
        # Python compares only the first items that differ, even if neither is below the other.
        if sign or (m[LESS_METHOD] and not as_text and not is_same(m, mine, theirs)):
            return sign
    sign = (m[left + LENGTH] > shared) - (m[right + LENGTH] > shared)
    if as_text and sign and (is_text or not shared):
        # The shorter one's closing quote or parenthesis meets what follows in the longer one.
        following = m[m[(left if sign > 0 else right) + DATA] + shared]
        if is_text:
            return sign if following >> FIRST_LETTER > _QUOTE else -sign
        return sign if kind_of(m, following) > TEXT else -sign
    return sign


@routine
def _order_of_objects(m: Memory, a: int, b: int) -> int:
    """Do as `order`, by the `__lt__` of the objects' class."""
    is_below = call(m, m[LESS_METHOD], (0, a, b))
    if is_below == NONE:
        return UNORDERED
    if is_true(m, is_below):
        return -1
    return int(is_true(m, call(m, m[LESS_METHOD], (0, b, a))))


@inline
def _opening(m: Memory, kind: int) -> int:
    """Spellings sort by how they begin: a quote, a parenthesis, a number, and `None`."""
    require(m, kind <= TEXT or kind == RECORD or INTEGER <= kind <= NOTHING, UNSUPPORTED)
    return 0 if kind == TEXT else 1 if kind <= RECORD else kind


@inline
def _order_of_digits(a: int, b: int) -> int:
    if (a < 0) != (b < 0):
        return -1 if a < 0 else 1
    a, b, left, right = abs(a), abs(b), 1, 1
    while a // left >= 10:
        left *= 10
    while b // right >= 10:
        right *= 10
    shorter = min(left, right)
    a, b = a // (left // shorter), b // (right // shorter)
    return -1 if (a, left) < (b, right) else 1


@routine
def sort_words(m: Memory, keys: int, others: int, count: int, as_text: int) -> int:
    """Sort the words from index `keys` on, stably, and those from `others` on along with them.

    Returns whether that was possible. Each is inserted by bisection, as moves are mostly in order.
    """
    for last in range(1, count):
        key, other, low, high = m[keys + last], m[others + last], 0, last
        middle = last - 1
        while low < high:
            known = m[keys + middle]
            if not as_text and sorts_as_word(key, known):
                sign = -1 if key < known else 1
            else:
                sign = order(m, key, known, as_text)
            if sign == UNORDERED:
                return FALSE
            low, high = (low, middle) if sign < 0 else (middle + 1, high)
            middle = (low + high) >> 1
        if low < last:
            move_words(m, keys + low, m, keys + low + 1, last - low)
            if others != keys:
                move_words(m, others + low, m, others + low + 1, last - low)
            m[keys + low], m[others + low] = key, other
    return TRUE


@routine
def sort_by(m: Memory, keys: int, items: int) -> int:
    """Sort two lists of one length in place, by the first. They may be the same list."""
    left, right = keys >> 3, items >> 3
    require(m, m[right + KIND] & READ_ONLY == 0, UNSUPPORTED)
    require(m, sort_words(m, m[left + DATA], m[right + DATA], m[left + LENGTH], False), UNSUPPORTED)
    return NONE


@inline
def kind(m: Memory, value: int) -> int:
    """Return a value's kind as a word, for `library`."""
    return kind_of(m, value) << 1


@inline
def code_of(m: Memory, letter: int) -> int:
    """Return `ord(letter)`."""
    require(m, letter & 63 == LETTER, UNSUPPORTED)
    return letter >> FIRST_LETTER << 1


@inline
def letter_of(m: Memory, code: int) -> int:
    """Return `chr(code)`."""
    require(m, code & 1 == 0 and is_within(code >> 1, 0x110000), UNSUPPORTED)
    return code >> 1 << FIRST_LETTER | LETTER
