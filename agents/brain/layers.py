"""Sorted arrays of boards and values, and stacks of them in which a newer one hides an older.

A key is a board's hash, mixed so that keys are spread evenly. A value of 0 stands for no entry:
in a layer that lies on others, it erases the board.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from ludogen.games import Array, draw, kernel

BUCKETS = 256
"""Equal ranges of keys. Forgetting works within a bucket, and a shard owns whole buckets."""

BOARD_BYTES = 12
MOST_VALUE = (1 << 31) - 1
_BUCKET_SHIFT = 56
# Each layer of a stack is over this many times as large as the next. So all the others together
# are under a third of the base, and an entry is copied only a few times for each layer.
_GROWTH = 4


class Layer(NamedTuple):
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
        return Layer(self.keys[which], self.values[which])

    def edges(self, buckets: range) -> Array:
        """Where each of these buckets starts, and then where the last one ends."""
        numbers = np.arange(buckets.start, buckets.stop + 1)
        starts = self.keys.searchsorted((numbers - BUCKETS // 2) << _BUCKET_SHIFT)
        return np.where(numbers == BUCKETS, self.size, starts)

    def within(self, buckets: range) -> "Layer":
        edges = self.edges(buckets)
        return self.at(slice(edges[0], edges[-1]))

    def checksum(self) -> int:
        """A sum over the boards, so that a change costs only the boards that it touches."""
        return _checksum(_read_only(self))


def joined(layers: Iterable[Layer]) -> Layer:
    """End to end. It is sorted only if their ranges of keys rise."""
    return Layer(*map(np.concatenate, zip(Layer.empty(), *layers, strict=True)))


def summed(changes: Layer) -> Layer:
    """Changes in any order, added up for each board, without those that cancel."""
    order = changes.keys.argsort()
    keys = changes.keys[order]
    is_first = np.ones(len(keys), np.bool_)
    is_first[1:] = keys[1:] != keys[:-1]
    firsts = np.flatnonzero(is_first)
    totals = np.add.reduceat(changes.values[order], firsts, dtype=np.int32)
    return Layer(keys[firsts], totals).at(totals != 0)


def merged(older: Layer, newer: Layer, is_base: bool) -> Layer:
    """`newer` laid over `older`. A base has nothing below it to erase, so it keeps no zeros."""
    room = older.size + newer.size
    out = Layer(np.empty(room, np.int64), np.empty(room, np.int32))
    return out.at(slice(_merge(_read_only(older), _read_only(newer), is_base, out)))


def stacked(layers: Sequence[Layer], delta: Layer) -> list[Layer]:
    """The layers, oldest first, with `delta` on top. All but the last are the same objects."""
    below = list(layers)
    while below and below[-1].size <= _GROWTH * delta.size:
        delta = merged(below.pop(), delta, is_base=not below)
    return [*below, delta]


def flattened(layers: Sequence[Layer]) -> Layer:
    """What layers say together, oldest first. Merging halves keeps many small layers cheap."""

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
