"""How compiled code holds Python's values: each is one 64-bit *word*, in one block of memory.

The lowest bits of a word say what it is:

    ..0  an integer, doubled. So are `True`, `False`, and a float with a whole value.
    001  a tuple of up to four small items, packed
    011  a string of one letter or up to seven ASCII letters, packed; or `None`
    101  the index of a *row*: a list, an array, or a tuple or string that cannot be packed
    111  the index of a set, a dictionary, a float, or an object

A value that can be packed always is. So two words that are no indices are equal exactly if their
values are. At an index lies a header of three words, which leads to the items.

The memory holds the constants below index 0, then the registers, the *image* of one position, and
scratch space. A state keeps a copy of the image. Since words hold indices and no addresses, it
means the same in every process.
"""

import math
import struct
from collections import Counter, deque
from collections.abc import Sequence
from enum import Enum, EnumType
from typing import Any

import numpy as np

from ludogen.games.compiling.classes import Classes, is_named_tuple, is_record
from ludogen.games.core.errors import shown
from ludogen.games.foreign.attributes import attributes_of

TAG, PACKED_TUPLE, PACKED_TEXT, ROW, OTHER = 7, 1, 3, 5, 7
FALSE, TRUE, NONE = 0, 2, PACKED_TEXT | 1 << 6
UNSET = PACKED_TEXT | 2 << 6
"""The value of a variable or an attribute that has not been assigned."""
LARGEST = (1 << 62) - 1

# A packed tuple has its first item highest, so tuples of integers sort as their words do.
MOST_PACKED_ITEMS, ITEM_BITS, FIRST_ITEM, ITEM_BIAS = 4, 14, 49, 1 << 13
MOST_PACKED_LETTERS, LETTER_BITS, FIRST_LETTER = 7, 7, 6

# A header: the number of words in use, the index of the first, and `kind | capacity << 8`.
LENGTH, DATA, KIND, HEADER = range(4)
KIND_BITS, READ_ONLY = 0x7F, 0x80
# A dictionary's words are each key and then its value. `ARRAY` is an array whose items are arrays,
# and each later kind is an array of one dimension. A `RECORD` is an object that is compared by its
# attributes, and an `INSTANCE` is one of the game's own class.
(LIST, TUPLE, TEXT, SET, DICT, COUNTER, FLOAT, RECORD, OBJECT, INSTANCE) = range(10)
(INTEGER, NOTHING, ARRAY) = range(10, 13)
(BOOLS, LETTERS, UINT8, UINT16, UINT32, INT8, INT16, INT32, INT64, FLOATS) = range(13, 23)
LEAST_INDEXED = 32
"""A constant set or dictionary of so many words has an index. Others are searched item by item."""
_DTYPES = {"bool": BOOLS, "str32": LETTERS, "float64": FLOATS}
_DTYPES |= {"uint8": UINT8, "uint16": UINT16, "uint32": UINT32}
_DTYPES |= {"int8": INT8, "int16": INT16, "int32": INT32, "int64": INT64}
_CONTAINERS: dict[type, int] = {list: LIST, deque: LIST, set: SET, frozenset: SET}
_CONTAINERS |= {dict: DICT, Counter: COUNTER}

# The registers that all compiled code uses. `rules` has more, up to `IMAGE`.
FAULT = 0  # why the code has stopped
LINE = 1  # which step was running, and so which of the user's lines
WANTED = 2  # what was missing, for the faults that Python mends
TOP, SCRATCH, END = 3, 4, 5  # scratch space: its next free word, its start and its end
ESCAPED = 6  # whether the image now refers to scratch space
WORK = 7  # counts the turns of all loops, which measures a game's cost without a clock
DETOURS = 8  # the address of a flag for each value of `LINE`: see `routines.detour`
LESS_METHOD = 9  # the pointer of the routine for `classes.is_below`, or 0 if no class has an order
FIRST_FREE_REGISTER, IMAGE = 10, 96


class Unfit(Exception):
    """A value has no form in compiled code. The message names it."""


def array_kind(dtype: Any) -> int:
    """Return the kind of an array of one dimension with this numpy type."""
    name = np.dtype(dtype).name
    if name not in _DTYPES:
        raise Unfit(f"an array of {np.dtype(dtype)}")
    return _DTYPES[name]


def is_index(word: int) -> bool:
    """Whether a word leads to a header."""
    return word & ROW == ROW


def spare_room(length: int) -> int:
    """Return for how many more words a container in an image keeps room, once it has grown."""
    return length // 2 + 2


class Encoder:
    """Lays values out in `words`, whose first has the index `start`.

    Without a `start` they are constants: read-only, and laid out downwards from index 0.
    """

    def __init__(self, classes: Classes, start: int | None = None) -> None:
        self._classes = classes
        self.words = deque[int]()
        self.spare = 0
        """How many more words the containers would take if all of them had grown."""
        self.known: dict[int, tuple[int, Any]] = {}
        """By id, the word of each container that was laid out, and the container itself."""
        self._start = start

    def word(self, value: Any) -> int:
        """Return the word for a value. Raises `Unfit`."""
        if isinstance(value, np.generic | Enum):
            return self.word(value.value if isinstance(value, Enum) else value.item())
        if isinstance(value, int) or (isinstance(value, float) and value.is_integer()):
            if abs(value) > LARGEST:
                raise Unfit("a number of more than 62 bits")
            return int(value) << 1
        if value is None:
            return NONE
        if isinstance(value, str):
            return self._text(value)
        if isinstance(value, float) and not math.isnan(value):
            return self.laid_out(FLOAT, [struct.unpack("q", struct.pack("d", value))[0]])
        if id(value) not in self.known:
            self.known[id(value)] = UNSET, value
            self.known[id(value)] = self._container(value), value
        if self.known[id(value)][0] == UNSET:
            raise Unfit("a container that holds itself")
        return self.known[id(value)][0]

    def laid_out(self, kind: int, items: Sequence[int]) -> int:
        """Add a header and its items, and return the word that leads to them."""
        if self._start is None:
            words = [*items, *_index_of(kind, items)]
            at = -len(self.words) - HEADER - len(words)
            self.words.extendleft(reversed([len(items), at + HEADER, kind | READ_ONLY, *words]))
        else:
            at = self._start + len(self.words)
            self.words += [len(items), at + HEADER, kind | len(items) << 8, *items]
        self.spare += spare_room(len(items)) if kind in _CONTAINERS.values() else 0
        return at << 3 | (OTHER if SET <= kind < ARRAY else ROW)

    def _text(self, text: str) -> int:
        if len(text) > 1 and not (len(text) <= MOST_PACKED_LETTERS and text.isascii()):
            return self.laid_out(TEXT, [*map(self._text, text)])
        letters = sum(ord(letter) << LETTER_BITS * at for at, letter in enumerate(text))
        return letters << FIRST_LETTER | len(text) << 3 | PACKED_TEXT

    def _container(self, value: Any) -> int:
        if type(value) is np.ndarray and value.ndim:
            if value.ndim > 1:
                return self.laid_out(ARRAY, [*map(self._container, value)])
            return self.laid_out(array_kind(value.dtype), [*map(self.word, value.tolist())])
        if type(value) in self._classes.objects:
            named, slots = dict(attributes_of(value)), self._classes.slots
            if named.keys() <= {*slots}:
                items = [self.word(named[name]) if name in named else UNSET for name in slots]
                kind = RECORD if is_record(type(value)) else OBJECT
                return self.laid_out(kind, [self._classes.objects.index(type(value)) << 1, *items])
        if type(value) in (tuple, range, EnumType) or is_named_tuple(type(value)):
            items = [*map(self.word, value)]
            if len(items) > MOST_PACKED_ITEMS or not all(map(_is_small, items)):
                return self.laid_out(TUPLE, items)
            shifted = (w + ITEM_BIAS << FIRST_ITEM - ITEM_BITS * at for at, w in enumerate(items))
            return sum(shifted) | len(items) << 3 | PACKED_TUPLE
        if type(value) not in _CONTAINERS or getattr(value, "maxlen", None):
            is_named = callable(value) or isinstance(value, float)
            name = getattr(value, "__name__", shown(value))
            raise Unfit(name if is_named else f"an object of the class {type(value).__name__}")
        kind = _CONTAINERS[type(value)]
        if kind == SET:
            # The order of a set differs between processes.
            value = sorted(value, key=repr)
        elif kind != LIST:
            value = [part for entry in value.items() for part in entry]
        return self.laid_out(kind, [*map(self.word, value)])


def first_slot(word: int, length: int) -> int:
    """Return where the search for a key starts, in the index of a table of `length` words."""
    mixed = ((word ^ word >> 21 ^ word >> 42) & 0xFFFFFFF) * 0x9E3779B1 & 0xFFFFFFFF
    return mixed * length >> 31


def _index_of(kind: int, items: Sequence[int]) -> list[int]:
    """Return what follows a large constant set or dictionary: its keys' places, hashed, or -1."""
    if not (SET <= kind <= COUNTER and len(items) >= LEAST_INDEXED):
        return []
    slots = [-1] * (3 * len(items) + 1)
    for place in range(0, len(items), 1 if kind == SET else 2):
        slots[slots.index(-1, first_slot(items[place], len(items)))] = place
    return slots


def _is_small(word: int) -> bool:
    return -ITEM_BIAS <= word < ITEM_BIAS and not is_index(word)


def decoded(word: int, memory: Any, origin: int, classes: Classes) -> Any:
    """Return the value of a word, given the memory and where its index 0 is.

    An array comes back as nested lists, and an instance as the list of its attributes' values.
    """
    if word & 1 == 0:
        return word >> 1
    if word in (NONE, UNSET):
        return None if word == NONE else ...
    count = word >> 3 & 7
    if word & TAG == PACKED_TEXT:
        mask = (1 << LETTER_BITS) - 1 if count > 1 else -1
        return "".join(chr(word >> FIRST_LETTER + LETTER_BITS * at & mask) for at in range(count))
    if word & TAG == PACKED_TUPLE:
        fields = (word >> FIRST_ITEM - ITEM_BITS * at & 2 * ITEM_BIAS - 1 for at in range(count))
        return tuple(decoded(field - ITEM_BIAS, memory, origin, classes) for field in fields)
    at = origin + (word >> 3)
    length, data, kind = memory[at : at + HEADER].tolist()
    words, kind = memory[origin + data : origin + data + length], kind & KIND_BITS
    if kind == FLOAT:
        return float(words.view(np.float64)[0])
    items = [decoded(item, memory, origin, classes) for item in words.tolist()]
    if kind in (DICT, COUNTER):
        return dict(zip(items[::2], items[1::2], strict=True))
    if kind in (RECORD, OBJECT):
        made = object.__new__(classes.objects[items[0]])
        for name, value in zip(classes.slots, items[1:], strict=True):
            if value is not ...:
                object.__setattr__(made, name, value)
        return made
    makers: dict[int, Any] = {TUPLE: tuple, TEXT: "".join, SET: set}
    return makers.get(kind, list)(items)
