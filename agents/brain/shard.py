"""A range of a brain's buckets: it takes each round's changes once, and forgets when it is full."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ludogen.agents.brain.layers import (
    BUCKETS,
    MOST_VALUE,
    Layer,
    Lookup,
    joined,
    merged,
    stacked,
    summed,
)
from ludogen.games.rng import draw_many

# A full bucket frees an eighth of its room, so that forgetting costs little for each new board.
_FREED_SHARE = 8
_BUCKETS_AT_ONCE = 16


@dataclass(frozen=True)
class Revision:
    """What one round did to a shard."""

    delta: Layer
    """The new value of each board that changed."""

    kept: int
    """How many of the shard's old layers remain, counted from the base."""

    top: Layer
    """The new layer that lies on those."""

    boards: int
    checksum: int


class Shard:
    """Holds some of a brain's buckets. A new or restarted one is empty until `load` is called."""

    def __init__(self) -> None:
        self._rounds: int | None = None
        self._last: Revision | None = None

    def load(self, buckets: range, max_boards: int, layers: Sequence[Layer], rounds: int) -> None:
        """Take over these buckets, whose `layers` hold their boards after so many rounds."""
        self._buckets, self._room = buckets, max_boards // BUCKETS
        self._layers, lookup = list(layers), Lookup(layers)
        self._counts, self._checksum = np.zeros(len(buckets), np.int64), 0
        # A few buckets at a time, so that no second copy is made of the whole.
        for start in range(0, len(buckets), _BUCKETS_AT_ONCE):
            self._count(Layer.empty(), lookup.within(buckets[start : start + _BUCKETS_AT_ONCE]))
        self._rounds, self._last = rounds, None

    def apply(self, number: int, changes: Sequence[Layer]) -> Revision | None:
        """Add the changes of round `number`, and return what that did.

        A repeat of the last round gets the same answer again. Returns `None` if the shard does not
        hold the round before, and so needs a `load`.
        """
        if number == self._rounds:
            return self._last
        if number - 1 != self._rounds:
            return None
        delta = self._add(summed(joined(changes)))
        full = [self._buckets[index] for index in np.flatnonzero(self._counts > self._room)]
        if full:
            erased = joined(self._forget(bucket, delta, number) for bucket in full)
            delta = merged(delta, erased, is_base=False)
        *kept, top = self._layers = stacked(self._layers, delta)
        self._last = Revision(delta, len(kept), top, int(self._counts.sum()), self._checksum)
        self._rounds = number
        return self._last

    def _add(self, changes: Layer) -> Layer:
        old = Layer(changes.keys, Lookup(self._layers).values_of(changes.keys))
        totals = old.values + changes.values.astype(np.int64)
        new = Layer(changes.keys, totals.clip(-MOST_VALUE, MOST_VALUE).astype(np.int32))
        self._count(old, new)
        return new

    def _forget(self, bucket: int, delta: Layer, number: int) -> Layer:
        """Return a layer that erases the bucket's boards nearest to 0. A hash decides ties."""
        held = Lookup([*self._layers, delta]).within(range(bucket, bucket + 1))
        order = np.lexsort((draw_many(number, held.keys), abs(held.values)))
        surplus = held.size - self._room + self._room // _FREED_SHARE
        gone = held.at(np.sort(order[:surplus]))
        self._count(gone, Layer.empty())
        return Layer(gone.keys, np.zeros_like(gone.values))

    def _count(self, old: Layer, new: Layer) -> None:
        """Update the buckets' sizes and the checksum, for entries that go from `old` to `new`."""
        for sign, layer in ((-1, old), (1, new)):
            self._counts += sign * np.diff(layer.at(layer.values != 0).edges(self._buckets))
            self._checksum = (self._checksum + sign * layer.checksum()) % (1 << 64)
