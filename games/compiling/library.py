"""Python's and numpy's functions and methods, for compiled code.

They are written in the Python that Ludogen compiles, and are translated as a user's methods are.
They can use no constant that is not packed. `assert` and `raise` hand the case over to Python.
"""

import copy
import itertools
import math
from collections import Counter, deque
from collections.abc import Callable
from typing import Any

import numpy as np

from ludogen.games.compiling import containers, operators
from ludogen.games.compiling.operators import (
    ADD,
    AND,
    AT_LEAST,
    AT_MOST,
    CONTAINS,
    DIVIDE,
    EQUAL,
    EXPONENTIAL,
    FLOOR,
    FLOOR_DIVIDE,
    GREATER,
    IN_PLACE,
    LESS,
    LOGARITHM,
    MODULO,
    MULTIPLY,
    OR,
    POWER,
    ROUND,
    SQUARE_ROOT,
    SUBTRACT,
    TANH,
    UNEQUAL,
    XOR,
)
from ludogen.games.compiling.words import (
    ARRAY,
    BOOLS,
    COUNTER,
    DICT,
    FLOAT,
    FLOATS,
    INT64,
    INTEGER,
    KIND_BITS,
    LETTERS,
    LIST,
    READ_ONLY,
    SET,
    TEXT,
    TUPLE,
)

FUNCTIONS: dict[Any, Any] = {}
"""What stands for each of Python's and numpy's functions."""
METHODS: dict[str, Any] = {}
"""What stands for the methods of this name, whatever the kind of container."""
ATTRIBUTES: dict[str, Any] = {"shape": containers.shape}
"""What stands for an array's attributes."""

# The translator passes these the memory as a first argument.
_kind: Any = operators.kind
_real: Any = operators.real_function
_sort_by: Any = operators.sort_by
_converted: Any = containers.converted
_copy: Any = containers.copy_of
_cut: Any = containers.cut
_find: Any = containers.find
MISSING = "\0"
"""The default of an argument for which `None` is a value like any other."""


def _stands_for(*names: Any) -> Callable[[Any], Any]:
    """Register a function in place of others: functions, methods (`"pop"`) or `".T"`."""

    def register(function: Any) -> Any:
        for name in names:
            if not isinstance(name, str):
                FUNCTIONS[name] = function
            else:
                (ATTRIBUTES if name[0] == "." else METHODS)[name.lstrip(".")] = function
        return function

    return register


_stands_for(len)(containers.length)
_stands_for("append")(containers.append)
_stands_for("add")(containers.add_to_set)
_stands_for("values")(containers.values_of)
_stands_for(ord)(operators.code_of)
_stands_for(chr)(operators.letter_of)


# Operators


def on_containers(op: Any, a: Any, b: Any) -> Any:
    first, second = _kind(a), _kind(b)
    if op == CONTAINS:
        return _flat(a).count(b) > 0 if first == ARRAY else _find_text(a, b) >= 0
    if op >= IN_PLACE and (first in (LIST, SET, DICT) or first >= ARRAY):
        return _in_place(op - IN_PLACE, a, b)
    op %= IN_PLACE
    if first >= ARRAY or second >= ARRAY:
        return _elementwise(op, _as_array(a), _as_array(b))
    if first == SET:
        return _on_sets(op, a, b)
    if op == MULTIPLY:
        items, times = (b, a) if first == INTEGER else (a, b)
        assert _kind(items) <= TEXT
        return _converted(_kind(items), [item for _ in range(times) for item in items])
    assert op == ADD and first == second <= TEXT
    return _converted(first, [*a, *b])


def _in_place(op: Any, a: Any, b: Any) -> Any:
    if _kind(a) == LIST and op == ADD:
        extend(a, b)
    elif _kind(a) <= DICT and op == OR:
        update(a, b)
    elif _kind(a) == SET:
        kept = _on_sets(op, a, b)
        clear(a)
        update(a, kept)
    else:
        a[:] = on_containers(op, a, b)
    return a


def _on_sets(op: Any, a: Any, b: Any) -> Any:
    assert _kind(b) == SET
    if op in (OR, XOR):
        return {item for item in [*a, *b] if op == OR or (item in a) != (item in b)}
    if op in (AND, SUBTRACT):
        return _converted(SET, [item for item in a if (item in b) == (op == AND)])
    assert LESS <= op <= AT_LEAST
    small, large = (a, b) if op <= AT_MOST else (b, a)
    return issubset(small, large) and (op in (AT_MOST, AT_LEAST) or len(small) < len(large))


# Numbers


@_stands_for(abs, np.abs)
def absolute(value: Any) -> Any:
    if _kind(value) >= ARRAY:
        return _like(value, [absolute(item) for item in value])
    return -value if value < 0 else value


def inverted(value: Any) -> Any:
    """Return `~value`."""
    if _kind(value) < ARRAY:
        return value ^ -1
    return _like(value, [not item if _kind(value) == BOOLS else inverted(item) for item in value])


@_stands_for(int)
def integer(value: Any) -> Any:
    if _kind(value) != TEXT:
        return _real(FLOOR, value) if value >= 0 else -_real(FLOOR, -value)
    is_negative, total = value[0] == "-", 0
    assert len(value) > is_negative
    for letter in value[is_negative:]:
        assert "0" <= letter <= "9"
        total = 10 * total + ord(letter) - ord("0")
    return -total if is_negative else total


@_stands_for(float)
def real(value: Any) -> Any:
    assert _kind(value) in (INTEGER, FLOAT)
    return value


@_stands_for(round)
def rounded(value: Any) -> Any:
    return _real(ROUND, value)


@_stands_for(math.floor)
def floor(value: Any) -> Any:
    return _real(FLOOR, value)


@_stands_for(math.ceil)
def ceiling(value: Any) -> Any:
    return -_real(FLOOR, -value)


@_stands_for(math.sqrt)
def square_root(value: Any) -> Any:
    return _real(SQUARE_ROOT, value)


@_stands_for(math.exp)
def exponential(value: Any) -> Any:
    return _real(EXPONENTIAL, value)


@_stands_for(math.log)
def logarithm(value: Any) -> Any:
    return _real(LOGARITHM, value)


@_stands_for(math.tanh)
def tanh(value: Any) -> Any:
    return _real(TANH, value)


@_stands_for(math.prod)
def product_of(numbers: Any, start: Any = 1) -> Any:
    for number in numbers:
        start = start * number
    return start


@_stands_for(math.comb)
def binomial(n: Any, k: Any) -> Any:
    assert n >= 0 and k >= 0
    ways = 1
    for taken in range(k):
        ways = ways * (n - taken) // (taken + 1)
    return ways


@_stands_for(np.sign)
def sign(value: Any) -> Any:
    return (value > 0) - (value < 0)


@_stands_for(divmod)
def quotient_and_rest(a: Any, b: Any) -> Any:
    return a // b, a % b


@_stands_for("bit_length")
def bit_length(self: Any) -> Any:
    return next(bits for bits in range(64) if abs(self) >> bits == 0)


@_stands_for("bit_count")
def bit_count(self: Any) -> Any:
    count, rest = 0, abs(self)
    while rest:
        count, rest = count + 1, rest & rest - 1
    return count


# Lists, sets and dictionaries


def _span(length: Any, start: Any, stop: Any, step: Any) -> Any:
    """Return `slice(start, stop, step).indices(length)`."""
    step = 1 if step is None else step
    low, high = (0, length) if step > 0 else (-1, length - 1)
    if start is None:
        start = low if step > 0 else high
    else:
        start = max(start + length, low) if start < 0 else min(start, high)
    if stop is None:
        stop = high if step > 0 else low
    else:
        stop = max(stop + length, low) if stop < 0 else min(stop, high)
    return start, stop, step


def sliced(source: Any, start: Any, stop: Any, step: Any) -> Any:
    """Return `source[start:stop:step]`. For an array it is a read-only copy, and no view."""
    start, stop, step = _span(len(source), start, stop, step)
    kind = _kind(source)
    assert kind <= TEXT or kind >= ARRAY
    items = [source[at] for at in range(start, stop, step)]
    return _converted(kind | READ_ONLY if kind >= ARRAY else kind, items)


def set_slice(target: Any, start: Any, stop: Any, step: Any, value: Any) -> None:
    """Do `target[start:stop:step] = value`."""
    if _kind(target) >= ARRAY:
        set_part(target, [[start, stop, step]], value)
        return
    start, stop, step = _span(len(target), start, stop, step)
    items = list(value)
    if step == 1:
        rest = target[max(start, stop) :]
        _cut(target, start, len(target) - start)
        extend(target, items + rest)
    else:
        for at, item in zip(range(start, stop, step), items, strict=True):
            target[at] = item


def split_at_star(source: Any, before: Any, after: Any) -> Any:
    """Return the values for targets like `first, *rest`, given how many flank the star."""
    items = list(source)
    end = len(items) - after
    assert end >= before
    return [*items[:before], items[before:end], *items[end:]]


@_stands_for("extend")
def extend(self: Any, items: Any) -> None:
    for item in list(items):
        self.append(item)


@_stands_for("insert")
def insert(self: Any, at: Any, item: Any) -> None:
    self[at:at] = [item]


@_stands_for("appendleft")
def append_left(self: Any, item: Any) -> None:
    insert(self, 0, item)


@_stands_for("pop")
def pop(self: Any, key: Any = MISSING, default: Any = MISSING) -> Any:
    if _kind(self) >= DICT:
        at = _find(self, key)
        assert at >= 0 or default != MISSING
        if at < 0:
            return default
        item = self[key]
    else:
        at = len(self) - 1 if key == MISSING else key + len(self) * (key < 0)
        item = self[at] if _kind(self) == LIST else list(self)[at]
    _cut(self, at, 1)
    return item


@_stands_for("popleft")
def pop_left(self: Any) -> Any:
    return pop(self, 0)


@_stands_for("remove")
def remove(self: Any, item: Any) -> None:
    _cut(self, _find(self, item), 1)


@_stands_for("discard")
def discard(self: Any, item: Any) -> None:
    if item in self:
        remove(self, item)


@_stands_for("clear")
def clear(self: Any) -> None:
    _cut(self, 0, len(self))


@_stands_for("reverse")
def reverse(self: Any) -> None:
    for at in range(len(self) // 2):
        other = len(self) - 1 - at
        self[at], self[other] = self[other], self[at]


def sort(items: Any, keys: Any, reverse: Any) -> Any:
    """Sort a list in place by a list of keys, which may be the same list, and return it."""
    for turn in range(2):
        if reverse:
            items.reverse()
            if keys is not items:
                keys.reverse()
        if not turn:
            _sort_by(keys, items)
    return items


@_stands_for("index")
def index(self: Any, item: Any, start: Any = 0) -> Any:
    assert start >= 0
    rest = self[start:] if start else self
    at = _find_text(rest, item) if _kind(self) == TEXT else _find(rest, item)
    assert at >= 0
    return start + at


@_stands_for("count")
def count(self: Any, item: Any) -> Any:
    assert _kind(self) != TEXT or len(item) == 1
    return sum(1 for other in self if other == item)


@_stands_for("copy", copy.copy, np.copy)
def shallow_copy(self: Any) -> Any:
    return _copy(self, 0)


@_stands_for(copy.deepcopy)
def deep_copy(value: Any) -> Any:
    return _copy(value, -1)


@_stands_for("get")
def get(self: Any, key: Any, default: Any = None) -> Any:
    return self[key] if _find(self, key) >= 0 else default


@_stands_for("setdefault")
def set_default(self: Any, key: Any, default: Any = None) -> Any:
    if key not in self:
        self[key] = default
    return self[key]


@_stands_for("keys")
def keys(self: Any) -> Any:
    return _converted(SET, list(self))


@_stands_for("items")
def entries(self: Any) -> Any:
    return list(zip(self, self.values(), strict=True))


@_stands_for("update")
def update(self: Any, other: Any) -> None:
    if _kind(self) == SET:
        for item in list(other):
            self.add(item)
    elif _kind(self) == COUNTER:
        for item in list(other):
            self[item] += other[item] if DICT <= _kind(other) <= COUNTER else 1
    else:
        for key, value in other.items() if DICT <= _kind(other) <= COUNTER else other:
            self[key] = value


@_stands_for(dict)
def dictionary(entries: Any = ()) -> Any:
    made: Any = {}
    update(made, entries)
    return made


@_stands_for(dict.fromkeys)
def from_keys(keys: Any, value: Any = None) -> Any:
    return {key: value for key in keys}  # noqa: C420


@_stands_for(Counter)
def counter(items: Any = ()) -> Any:
    made = _converted(COUNTER, [])
    update(made, items)
    return made


@_stands_for("most_common")
def most_common(self: Any, count: Any = None) -> Any:
    assert count is None or count >= 0
    return sort(self.items(), self.values(), True)[:count]


@_stands_for("subtract")
def subtract(self: Any, other: Any) -> None:
    for item, count in counter(other).items():
        self[item] -= count


@_stands_for("elements")
def elements(self: Any) -> Any:
    return [item for item, count in self.items() for _ in range(count)]


@_stands_for("total")
def total_count(self: Any) -> Any:
    return sum(self.values())


@_stands_for("rotate")
def rotate(self: Any, steps: Any = 1) -> None:
    if self:
        cut = -steps % len(self)
        self[:] = self[cut:] + self[:cut]


@_stands_for(deque)
def queue(items: Any = ()) -> Any:
    return list(items)


@_stands_for("union")
def union(self: Any, other: Any) -> Any:
    return self | set(other)


@_stands_for("intersection")
def intersection(self: Any, other: Any) -> Any:
    return self & set(other)


@_stands_for("difference")
def difference(self: Any, other: Any) -> Any:
    return self - set(other)


@_stands_for("issubset")
def issubset(self: Any, other: Any) -> Any:
    return all(_find(other, item) >= 0 for item in self)


@_stands_for("issuperset")
def issuperset(self: Any, other: Any) -> Any:
    return issubset(other, self)


@_stands_for("isdisjoint")
def isdisjoint(self: Any, other: Any) -> Any:
    return not any(item in self for item in other)


def zipped(rows: Any) -> Any:
    """Return `list(zip(*rows))`."""
    count = min((len(row) for row in rows), default=0)
    return [tuple([row[at] for row in rows]) for at in range(count)]


def product(rows: Any, repeat: Any = 1) -> Any:
    """Return `list(itertools.product(*rows, repeat=repeat))`."""
    made: Any = [()]
    for row in rows * repeat:
        made = [(*start, item) for start in made for item in row]
    return made


@_stands_for(itertools.chain.from_iterable)
def chained(rows: Any) -> Any:
    return [item for row in rows for item in row]


def _choices(items: Any, count: Any, is_ordered: Any) -> Any:
    pool = list(items)
    made: Any = [()]
    for _ in range(len(pool) if count is None else count):
        made = [
            (*taken, at)
            for taken in made
            for at in range(taken[-1] + 1 if taken and not is_ordered else 0, len(pool))
            if at not in taken
        ]
    return [tuple([pool[at] for at in taken]) for taken in made]


@_stands_for(itertools.combinations)
def combinations(iterable: Any, r: Any) -> Any:
    return _choices(iterable, r, False)


@_stands_for(itertools.permutations)
def permutations(iterable: Any, r: Any = None) -> Any:
    return _choices(iterable, r, True)


@_stands_for(itertools.combinations_with_replacement)
def multisets(iterable: Any, r: Any) -> Any:
    pool = list(iterable)
    # Each choice of places with repeats is a choice without, less 0, 1, 2 and so on.
    choices = _choices(range(len(pool) + r - 1), r, False)
    return [tuple([pool[at - shift] for shift, at in enumerate(taken)]) for taken in choices]


@_stands_for(itertools.repeat)
def repeated(item: Any, times: Any) -> Any:
    return [item] * times


def add_to_groups(groups: Any, key: Any, item: Any) -> None:
    """Take one step of `itertools.groupby`, whose groups are lists here."""
    if not groups or groups[-1][0] != key:
        groups.append((key, []))
    groups[-1][1].append(item)


@_stands_for(itertools.accumulate)
def running_sums(items: Any) -> Any:
    sums: Any = []
    for item in items:
        sums.append(sums[-1] + item if sums else item)
    return sums


@_stands_for(itertools.pairwise)
def pairwise(items: Any) -> Any:
    pool = list(items)
    return [(pool[at - 1], pool[at]) for at in range(1, len(pool))]


# Strings


@_stands_for(str)
def text(value: Any) -> Any:
    if value is None or _kind(value) == TEXT:
        return "None" if value is None else value
    assert _kind(value) == INTEGER
    if value < 0:
        return "-" + text(-value)
    digit = chr(ord("0") + value % 10)
    return text(value // 10) + digit if value >= 10 else digit


@_stands_for("join")
def join(self: Any, parts: Any) -> Any:
    letters: Any = []
    for number, part in enumerate(parts):
        assert _kind(part) == TEXT
        for letter in self if number else "":
            letters.append(letter)
        for letter in part:
            letters.append(letter)
    return _converted(TEXT, letters)


@_stands_for("find")
def _find_text(self: Any, part: Any) -> Any:
    assert _kind(part) == TEXT
    if len(part) == 1:
        return _find(self, part)
    whole, wanted = list(self), list(part)
    for start in range(len(whole) - len(wanted) + 1):
        if all(whole[start + at] == letter for at, letter in enumerate(wanted)):
            return start
    return -1


@_stands_for("startswith")
def starts_with(self: Any, part: Any) -> Any:
    assert _kind(part) == TEXT
    return self[: len(part)] == part


@_stands_for("endswith")
def ends_with(self: Any, part: Any) -> Any:
    return starts_with(self[::-1], part[::-1])


@_stands_for("split")
def split(self: Any, mark: Any = None) -> Any:
    assert mark or all(" " <= letter <= "~" for letter in self)
    parts, rest = [], self
    while (at := _find_text(rest, mark or " ")) >= 0:
        parts.append(rest[:at])
        rest = rest[at + len(mark or " ") :]
    return [part for part in [*parts, rest] if part or mark]


@_stands_for("strip")
def strip(self: Any, marks: Any = None) -> Any:
    assert marks is not None or all(" " <= letter <= "~" for letter in self)
    kept = [at for at, letter in enumerate(self) if letter not in (" " if marks is None else marks)]
    return self[kept[0] : kept[-1] + 1] if kept else ""


@_stands_for("replace")
def replace(self: Any, old: Any, new: Any) -> Any:
    assert old
    return join(new, split(self, old))


def _recased(self: Any, first: Any, shift: Any) -> Any:
    codes = [ord(letter) for letter in self]
    assert all(code < 128 for code in codes)
    return _converted(TEXT, [chr(code + shift * (0 <= code - ord(first) < 26)) for code in codes])


@_stands_for("lower")
def lower(self: Any) -> Any:
    return _recased(self, "A", 32)


@_stands_for("upper")
def upper(self: Any) -> Any:
    return _recased(self, "a", -32)


@_stands_for("swapcase")
def swap_case(self: Any) -> Any:
    return join("", [upper(letter) if is_lower(letter) else lower(letter) for letter in self])


@_stands_for("islower")
def is_lower(self: Any) -> Any:
    return lower(self) == self != upper(self)


@_stands_for("isupper")
def is_upper(self: Any) -> Any:
    return upper(self) == self != lower(self)


@_stands_for("isdigit")
def is_digit(self: Any) -> Any:
    return len(self) > 0 and all("0" <= letter <= "9" for letter in lower(self))


# Arrays


def _like(array: Any, items: Any) -> Any:
    return _converted(_kind(array), items)


def _as_array(value: Any) -> Any:
    return new_array(value) if _kind(value) <= TUPLE else value


def _cell_kind(value: Any) -> Any:
    return _cell_kind(value[0]) if _kind(value) == ARRAY else _kind(value)


@_stands_for(".ndim")
def _depth(value: Any) -> Any:
    return 1 + _depth(value[0]) if _kind(value) == ARRAY else _kind(value) > ARRAY


def _elementwise(op: Any, a: Any, b: Any) -> Any:
    left, right = _depth(a), _depth(b)
    firsts, seconds = a if left >= right else [a], b if right >= left else [b]
    count = len(seconds) if len(firsts) == 1 else len(firsts)
    assert len(seconds) in (1, count)
    a_step, b_step = len(firsts) > 1, len(seconds) > 1
    if max(left, right) > 1:
        rows = [_elementwise(op, firsts[at * a_step], seconds[at * b_step]) for at in range(count)]
        return _converted(ARRAY, rows)
    # A bare True cannot be told from 1, and numpy adds booleans by `or`.
    are_bools = _kind(a) == _kind(b) == BOOLS
    assert not (are_bools and op in (ADD, SUBTRACT))
    cells = [_applied(op, firsts[at * a_step], seconds[at * b_step]) for at in range(count)]
    return _converted(BOOLS if op >= EQUAL or are_bools else INT64, cells)


def _applied(op: Any, a: Any, b: Any) -> Any:
    if op >= EQUAL:
        if op <= UNEQUAL:
            return (a == b) == (op == EQUAL)
        return (
            a < b if op == LESS else a <= b if op == AT_MOST else a > b if op == GREATER else a >= b
        )
    if op <= DIVIDE:
        return (
            a + b if op == ADD else a - b if op == SUBTRACT else a * b if op == MULTIPLY else a / b
        )
    if op <= POWER:
        return a // b if op == FLOOR_DIVIDE else a % b if op == MODULO else a**b
    assert op <= XOR
    return a & b if op == AND else a | b if op == OR else a ^ b


def part(array: Any, keys: Any) -> Any:
    """Return `array[keys]`, where each key is an index, or the three values of a slice."""
    assert _kind(array) >= ARRAY
    key, rest = keys[0], keys[1:]
    if _kind(key) == INTEGER:
        return part(array[key], rest) if rest else array[key]
    rows = sliced(array, key[0], key[1], key[2])
    if not rest:
        return rows
    items = [part(row, rest) for row in rows]
    is_flat = _depth(items[0]) == 0 if items else _depth(array) == 2 and _kind(rest[0]) == INTEGER
    return _converted((_cell_kind(array) if is_flat else ARRAY) | READ_ONLY, items)


def set_part(array: Any, keys: Any, value: Any) -> None:
    """Do `array[keys] = value`, with keys as for `part`."""
    key, rest, value = keys[0], keys[1:], _copy(_as_array(value), 0)
    if _kind(key) == INTEGER:
        places, is_spread = [key], False
    else:
        places = list(range(*_span(len(array), key[0], key[1], key[2])))
        is_spread = _depth(value) == _depth(array) - sum(_kind(key) == INTEGER for key in rest)
        assert not is_spread or len(value) == len(places)
    for number, at in enumerate(places):
        if rest:
            set_part(array[at], rest, value[number] if is_spread else value)
        else:
            array[at] = value[number] if is_spread else value


@_stands_for(np.array, np.asarray, "astype")
def new_array(items: Any, dtype: Any = None) -> Any:
    if len(items) and (_kind(items[0]) <= TUPLE or _kind(items[0]) >= ARRAY):
        assert all(len(row) == len(items[0]) for row in items)
        return _converted(ARRAY, [new_array(row, dtype) for row in items])
    if dtype is None:
        kinds = [_kind(item) for item in items]
        dtype = LETTERS if TEXT in kinds else FLOATS if FLOAT in kinds else INT64
        dtype = _kind(items) if _kind(items) > ARRAY else dtype
    made = _converted(dtype & KIND_BITS, list(items))
    for at, item in enumerate(items):
        made[at] = item != 0 if dtype == BOOLS else item
    return made


@_stands_for(np.full)
def full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    sizes = [shape] if _kind(shape) == INTEGER else shape
    if len(sizes) == 1:
        return new_array([fill_value] * sizes[0], dtype)
    return _converted(ARRAY, [full(sizes[1:], fill_value, dtype) for _ in range(sizes[0])])


@_stands_for(np.zeros)
def zeros(shape: Any, dtype: Any = FLOATS) -> Any:
    return full(shape, 0, dtype)


@_stands_for(np.ones)
def ones(shape: Any, dtype: Any = FLOATS) -> Any:
    return full(shape, 1, dtype)


@_stands_for(np.zeros_like)
def zeros_like(array: Any, dtype: Any = None) -> Any:
    return full(array.shape, 0, _cell_kind(array) if dtype is None else dtype)


@_stands_for("fill")
def fill(self: Any, value: Any) -> None:
    self[:] = value


@_stands_for("tolist", "item")
def to_list(self: Any) -> Any:
    return [to_list(row) for row in self] if _kind(self) >= ARRAY else self


def _flat(value: Any) -> Any:
    """Return the cells of an array, or of nested lists, as one list."""
    value = _as_array(value)
    if _kind(value) != ARRAY:
        return list(value) if _kind(value) > ARRAY else [value]
    return [cell for row in value for cell in (_flat(row) if _kind(row) == ARRAY else row)]


@_stands_for("flatten", "ravel", ".flat", np.ravel)
def flatten(self: Any) -> Any:
    return _converted(_cell_kind(_as_array(self)) | READ_ONLY, _flat(self))


@_stands_for(".size")
def size(array: Any) -> Any:
    assert _kind(array) >= ARRAY
    return len(_flat(array))


@_stands_for(".T", "transpose", np.transpose)
def transposed(self: Any) -> Any:
    if _depth(self) == 1:
        return self
    assert _depth(self) == 2
    return _converted(ARRAY | READ_ONLY, [self[:, at] for at in range(len(self[0]))])


@_stands_for(np.fliplr)
def flipped(array: Any) -> Any:
    return array[:, ::-1]


@_stands_for(np.flipud)
def upside_down(array: Any) -> Any:
    return array[::-1]


@_stands_for(np.rot90)
def turned(array: Any, k: Any = 1) -> Any:
    for _ in range(k % 4):
        array = transposed(flipped(array))
    return array


@_stands_for(np.ndenumerate)
def numbered_cells(array: Any) -> Any:
    return list(zip(product([range(size) for size in array.shape]), _flat(array), strict=True))


@_stands_for("diagonal", np.diagonal, np.diag)
def diagonal(self: Any, offset: Any = 0) -> Any:
    assert _depth(self) == 2
    cells = [row[at + offset] for at, row in enumerate(self) if 0 <= at + offset < len(row)]
    return _converted(_cell_kind(self) | READ_ONLY, cells)


@_stands_for("trace", np.trace)
def trace(self: Any) -> Any:
    return sum(diagonal(self))


def _lines(array: Any, axis: Any) -> Any:
    """Return the rows or the columns of an array of two dimensions that run along an axis."""
    assert _depth(array) == 2 and axis in (0, 1, -1)
    return transposed(array) if axis == 0 else array


@_stands_for("sum", np.sum)
def total(self: Any, axis: Any = None) -> Any:
    if axis is None:
        return sum(_flat(self))
    return _converted(INT64, [sum(line) for line in _lines(self, axis)])


@_stands_for("any", np.any)
def is_any(self: Any, axis: Any = None) -> Any:
    if axis is None:
        return any(_flat(self))
    return _converted(BOOLS, [any(line) for line in _lines(self, axis)])


@_stands_for("all", np.all)
def are_all(self: Any, axis: Any = None) -> Any:
    if axis is None:
        return all(_flat(self))
    return _converted(BOOLS, [all(line) for line in _lines(self, axis)])


@_stands_for("max", np.max)
def largest(self: Any) -> Any:
    return max(_flat(self))


@_stands_for("min", np.min)
def least(self: Any) -> Any:
    return min(_flat(self))


@_stands_for("argmax", np.argmax)
def place_of_largest(self: Any) -> Any:
    return _flat(self).index(largest(self))


@_stands_for("argmin", np.argmin)
def place_of_least(self: Any) -> Any:
    return _flat(self).index(least(self))


@_stands_for(np.count_nonzero)
def count_nonzero(array: Any) -> Any:
    return sum(1 for cell in _flat(array) if cell)


@_stands_for(np.array_equal)
def are_equal(a: Any, b: Any) -> Any:
    return to_list(_as_array(a)) == to_list(_as_array(b))


@_stands_for(np.flatnonzero)
def flat_nonzero(array: Any) -> Any:
    return _converted(INT64, [at for at, cell in enumerate(_flat(array)) if cell])


@_stands_for(np.argwhere)
def places_of_nonzero(array: Any) -> Any:
    if _kind(array) != ARRAY:
        return _converted(ARRAY, [_converted(INT64, [at]) for at in flat_nonzero(array)])
    found = [[at, *rest] for at, row in enumerate(array) for rest in places_of_nonzero(row)]
    return _converted(ARRAY, [_converted(INT64, place) for place in found])


@_stands_for("nonzero", np.nonzero, np.where)
def nonzero(self: Any) -> Any:
    places = places_of_nonzero(self)
    return tuple([_converted(INT64, [at[axis] for at in places]) for axis in range(_depth(self))])
