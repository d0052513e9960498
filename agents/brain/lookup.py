"""Looking boards up in any number of layers, from Python or from inside a search."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ludogen.agents.brain.layers import Layer, flattened
from ludogen.games import Array, draw, inline, kernel, state_hash
from ludogen.games.core.arrays import row_at

# The columns of `Lookup.directory`.
_KEYS, _VALUES, _SIZE, _FIRST, _LAST = range(5)
_GUESSES, _WINDOW = 3, 8


class Lookup:
    """Layers, each hiding those before it, read where they lie.

    Kernels get their addresses, so that one signature serves any number of layers, in shared
    memory or not. A `directory` is good only while its lookup lives.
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
        return flattened([layer.within(buckets) for layer in self.layers])

    def values_of(self, keys: Array) -> Array:
        values = np.empty(len(keys), np.int32)
        _look_up_all(self.directory, keys, values)
        return values


@inline
def board_key(rules: Any, state: Array) -> int:
    """Mixed, since a game's own hash need not be spread evenly."""
    return draw(state_hash(rules, state), 0)


@inline
def liking(directory: Array, rules: Any, state: Array, seat: int) -> int:
    """A board's value as `seat` sees it. The brain keeps the first seat's view."""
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
    """The first place whose key is not below `key`, given that there is one.

    Keys are spread evenly, so a few guesses land near it, with fewer cache misses than bisection.
    The floats change only the time taken.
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
