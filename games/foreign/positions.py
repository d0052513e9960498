"""From a state to the game's own object, in bounded memory."""

import ctypes
from collections import OrderedDict
from collections.abc import Sequence
from typing import Any

import numpy as np

from ludogen.games.core.jit import Array
from ludogen.games.foreign.rules import KEY, LAST, LENGTH, PARENT, START_KEY, pack, unpack
from ludogen.games.foreign.source import Source

MOST_RECENT, MOST_PARENTS = 4096, 1024


class Positions:
    """Keeps recent positions by their keys, and makes any other again from its path.

    Those that moves were made from are kept apart, so that a flood of leaves does not drive them
    out. What is kept changes only the speed.
    """

    def __init__(self, source: Source, move_bits: int, state_size: int) -> None:
        self._source, self._start, self._after = source, source.start(), source.after
        self._move_bits, self._state_size = move_bits, state_size
        self._recent: OrderedDict[int, Any] = OrderedDict()
        self._parents: OrderedDict[int, Any] = OrderedDict()

    def find(self, key: int, parent: int, last: int, address: int) -> Any:
        """For the state at `address`, whose header is given."""
        position = self._recent.get(key)
        if position is not None:
            return position
        if key == START_KEY:
            return self._start
        position = self._parents.get(key)
        if position is None:
            position = self._after(self._parent(parent, address), last)
        self._recent[key] = position
        if len(self._recent) > MOST_RECENT:
            self._recent.popitem(last=False)
        return position

    def of(self, state: Array) -> Any:
        row = np.array(state, np.int64)
        return self.find(int(row[KEY]), int(row[PARENT]), int(row[LAST]), row.ctypes.data)

    def state_after(self, path: Sequence[int]) -> Array:
        state = np.zeros(self._state_size, np.int64)
        pack(self._move_bits, np.array(path, np.int64), state)
        return state

    def path_of(self, state: Array) -> list[int]:
        return self._unpacked(np.array(state, np.int64))[0]

    def state_at(self, address: int) -> Array:
        return np.frombuffer(ctypes.string_at(address, 8 * self._state_size), np.int64)

    def _parent(self, key: int, address: int) -> Any:
        position = self._parents.pop(key, None)
        if position is None:
            position = self._recent.get(key)
        if position is None:
            position = self._replayed_parent(address)
        self._parents[key] = position
        if len(self._parents) > MOST_PARENTS:
            self._parents.popitem(last=False)
        return position

    def _replayed_parent(self, address: int) -> Any:
        """From the nearest ancestor that is still kept."""
        path, keys = self._unpacked(self.state_at(address))
        position, length = self._start, len(path) - 1
        while length:
            kept = self._recent.get(keys[length], self._parents.get(keys[length]))
            if kept is not None:
                position = kept
                break
            length -= 1
        for move in path[length:-1]:
            position = self._after(position, move)
        return position

    def _unpacked(self, state: Array) -> tuple[list[int], list[int]]:
        path, keys = np.empty((2, state[LENGTH]), np.int64)
        unpack(self._move_bits, state, path, keys)
        return path.tolist(), keys.tolist()
