"""How a brain holds its boards: sorted arrays, stacked so that a newer one hides an older.

A key is a board's hash, mixed so that keys are spread evenly. A value of 0 stands for no entry: in
a layer that lies on others, it erases the board.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from ludogen.games import Array, draw, inline, kernel, state_hash
from ludogen.games.core.arrays import row_at

BUCKETS = 256
"""The keys fall into so many equal ranges. A brain forgets by bucket, and is sharded by bucket."""


BOARD_BYTES = 12
MOST_VALUE = (1 << 31) - 1
_BUCKET_SHIFT = 56
# Each layer of a stack is over this many times as large as the next. So all the others together
# are under a third of the base, and an entry is copied only a few times for each layer.
_GROWTH = 4

# The columns of `Lookup.directory`.
_KEYS, _VALUES, _SIZE, _FIRST, _LAST = range(5)
_GUESSES, _WINDOW = 3, 8


class Layer(NamedTuple):
    """Some boards' keys, in rising order, and their values."""

    keys: Array  # int64, rising
    values: Array  # int32

    @classmethod
    def empty(cls) -> Self:
        return cls(np.zeros(0, np.int64), np.zeros(0, np.int32))

    @property
    def size(self) -> int:
        return len(self.keys)

    @property
    def nbytes(self) -> int:
        return self.keys.nbytes + self.values.nbytes

    def at(self, which: Array | slice) -> "Layer":
        """Return the entries that an index, a mask or a slice selects."""
        return Layer(self.keys[which], self.values[which])

    def edges(self, buckets: range) -> Array:
        """Return the index at which each of these buckets starts, and where the last one ends."""
        numbers = np.arange(buckets.start, buckets.stop + 1)
        starts = self.keys.searchsorted((numbers - BUCKETS // 2) << _BUCKET_SHIFT)
        return np.where(numbers == BUCKETS, self.size, starts)

    def within(self, buckets: range) -> "Layer":
        """Return the entries of these buckets, without copying them."""
        edges = self.edges(buckets)
        return self.at(slice(edges[0], edges[-1]))

    def checksum(self) -> int:
        """Return a sum of hashes over the entries, which a change can update board by board."""
        return _checksum(_read_only(self))


def joined(layers: Iterable[Layer]) -> Layer:
    """Join layers end to end. The result is sorted only if their ranges of keys rise."""
    return Layer(*map(np.concatenate, zip(Layer.empty(), *layers, strict=True)))


def summed(changes: Layer) -> Layer:
    """Add up changes that come in any order into a sorted layer, without those that cancel."""
    order = changes.keys.argsort()
    keys = changes.keys[order]
    is_first = np.ones(len(keys), np.bool_)
    is_first[1:] = keys[1:] != keys[:-1]
    firsts = np.flatnonzero(is_first)
    totals = np.add.reduceat(changes.values[order], firsts, dtype=np.int32)
    return Layer(keys[firsts], totals).at(totals != 0)


def merged(older: Layer, newer: Layer, is_base: bool) -> Layer:
    """Lay `newer` over `older`. A base has nothing below it to erase, so it keeps no zeros."""
    room = older.size + newer.size
    out = Layer(np.empty(room, np.int64), np.empty(room, np.int32))
    return out.at(slice(_merge(_read_only(older), _read_only(newer), is_base, out)))


def stacked(layers: Sequence[Layer], delta: Layer) -> list[Layer]:
    """Put `delta` on top of a stack, oldest layer first, and merge it down while sizes are close.

    All but the last of the layers returned are the same objects as before.
    """
    below = list(layers)
    while below and below[-1].size <= _GROWTH * delta.size:
        delta = merged(below.pop(), delta, is_base=not below)
    return [*below, delta]


def flattened(layers: Sequence[Layer]) -> Layer:
    """Merge a stack, oldest layer first, into one layer. Merging by halves keeps that cheap."""

    def fold(some: Sequence[Layer]) -> Layer:
        if len(some) < 2:
            return some[0] if some else Layer.empty()
        return merged(fold(some[: len(some) // 2]), fold(some[len(some) // 2 :]), is_base=False)

    return merged(layers[0], fold(layers[1:]), is_base=True) if layers else Layer.empty()


def _read_only(layer: Layer) -> Layer:
    """Shared memory is read-only, and numba would compile a kernel again for each mixture."""
    views = layer.at(slice(None))
    views.keys.flags.writeable = views.values.flags.writeable = False
    return views


@kernel
def _merge(older: Layer, newer: Layer, is_base: bool, out: Layer) -> int:
    old = new = count = 0
    while old < len(older.keys) or new < len(newer.keys):
        if new == len(newer.keys) or (old < len(older.keys) and older.keys[old] < newer.keys[new]):
            key, value = older.keys[old], older.values[old]
            old += 1
        else:
            key, value = newer.keys[new], newer.values[new]
            old += old < len(older.keys) and older.keys[old] == key
            new += 1
        out.keys[count], out.values[count] = key, value
        count += value != 0 or not is_base
    return count


@kernel
def _checksum(layer: Layer) -> int:
    total = np.uint64(0)
    for index in range(len(layer.keys)):
        if layer.values[index]:
            total += np.uint64(draw(layer.keys[index], np.int64(layer.values[index])))
    return total  # type: ignore[return-value]


class Lookup:
    """Finds boards in a stack of layers, oldest first, without copying them.

    Kernels get the `directory` of the layers' addresses, so that one signature serves any number of
    layers, in shared memory or not. It is valid only while its lookup lives.
    """

    def __init__(self, layers: Sequence[Layer]) -> None:
        self.layers = [layer for layer in layers if layer.size]
        rows = [
            (keys.ctypes.data, values.ctypes.data, len(keys), keys[0], keys[-1])
            for keys, values in reversed(self.layers)
        ]
        self.directory = np.array(rows, np.int64).reshape(-1, _LAST + 1)

    def __reduce__(self) -> tuple[Any, ...]:
        return Lookup, (self.layers,)

    def within(self, buckets: range) -> Layer:
        """Return the boards of these buckets, as one layer."""
        return flattened([layer.within(buckets) for layer in self.layers])

    def values_of(self, keys: Array) -> Array:
        """Return each key's value, which is 0 for a board that is not there."""
        values = np.empty(len(keys), np.int32)
        _look_up_all(self.directory, keys, values)
        return values


@inline
def board_key(rules: Any, state: Array) -> int:
    """Return a state's key. The game's own hash is mixed, as it need not be spread evenly."""
    return draw(state_hash(rules, state), 0)


@inline
def board_value(directory: Array, rules: Any, state: Array, seat: int) -> int:
    """Return a board's value as `seat` sees it. The brain stores the first seat's view."""
    return (1 - 2 * seat) * _look_up(directory, board_key(rules, state))


@kernel
def _look_up(directory: Array, key: int) -> int:
    for layer in directory:
        if layer[_FIRST] <= key <= layer[_LAST]:
            keys = row_at(layer[_KEYS], layer[_SIZE], np.int64)
            place = _place_of(keys, key)
            if keys[place] == key:
                return row_at(layer[_VALUES], layer[_SIZE], np.int32)[place]
    return 0


@inline
def _place_of(keys: Array, key: int) -> int:
    """Return the first index whose key is not below `key`, given that there is one.

    This is interpolation search. Keys are spread evenly, so a few guesses land near the place, with
    fewer cache misses than bisection. The floats change only the time taken.
    """
    low, high, guess = 0, len(keys) - 1, 0
    density = high / (float(keys[high]) - float(keys[0]) + 1)
    for _ in range(_GUESSES):
        step = (float(key) - float(keys[guess])) * density
        guess = int(max(0.0, min(guess + step, float(high))))
    if guess > _WINDOW and keys[guess - _WINDOW] < key:
        low = guess - _WINDOW
    if guess + _WINDOW < high and keys[guess + _WINDOW] >= key:
        high = guess + _WINDOW
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if keys[middle] < key else (low, middle)
    return low


@kernel
def _look_up_all(directory: Array, keys: Array, values: Array) -> None:
    for index in range(len(keys)):
        values[index] = _look_up(directory, keys[index])
