"""The turns and facts of the positions after a ply's moves, found all at once.

Asking Python about one position at a time, and keeping each between the questions, costs several
times as much as OpenSpiel takes to make it. So the answers go into a table, where the rules look
first. A position that is not there is asked about as usual, so this changes only the speed.

The table is one array. Its first `_SLOTS` words say where the records are, by their keys' low bits.
"""

from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np

from ludogen.games.core.arrays import copy_row, row_at
from ludogen.games.core.jit import Array, inline, kernel

# A record starts with its position's key and turn, the seat that sees its facts, and their number.
_KEY, _TURN, _SEAT, _COUNT, _FACTS = range(5)
_SLOTS, _WORDS = 1 << 15, 1 << 20
NOT_PREFETCHED = -3
MOST_PREFETCHED = 512
"""A batch ends with the turn that brings it to so many positions."""


@runtime_checkable
class BatchedInputs(Protocol):
    """`Inputs` that are quicker for many positions at once."""

    def after_moves(
        self, positions: Sequence[Any], moves: Sequence[Sequence[int]]
    ) -> tuple[Array, Array]:
        """Return the turn after each move of each position, and what the mover then sees.

        A row of the second array has the number of true facts, and then those facts.
        """


def new_table() -> Array:
    """Return a table with no records."""
    return np.zeros(_WORDS, np.int64)


@kernel
def write_records(table: Array, keys: Array, turns: Array, seats: Array, facts: Array) -> None:
    """Write from the start of the table. An earlier record is intact if its key, its start, is."""
    at = _SLOTS
    for row, key in enumerate(keys):
        count = facts[row, 0]
        if at + _FACTS + count > _WORDS:
            return
        table[key & _SLOTS - 1], record = at, table[at:]
        record[_KEY], record[_TURN], record[_SEAT] = key, turns[row], seats[row]
        copy_row(facts[row, : 1 + count], record[_COUNT:])
        at += _FACTS + count


@inline
def prefetched_turn(address: int, key: int) -> int:
    """Return a position's turn from the table at an address (0 is none), or `NOT_PREFETCHED`."""
    at = _record_of(address, key)
    return row_at(address, _WORDS, np.int64)[at + _TURN] if at else NOT_PREFETCHED


@inline
def prefetched_facts(address: int, key: int, seat: int, out: Array) -> int:
    """Likewise, write the facts that a seat sees and return their number, or `NOT_PREFETCHED`."""
    at, table = _record_of(address, key), row_at(address, _WORDS, np.int64)
    if not at or table[at + _SEAT] != seat:
        return NOT_PREFETCHED
    count = min(table[at + _COUNT], len(out))
    copy_row(table[at + _FACTS : at + _FACTS + count], out)
    return count


@inline
def _record_of(address: int, key: int) -> int:
    # The start has the key 0, which is also the value of many a word.
    if not address or not key:
        return 0
    table = row_at(address, _WORDS, np.int64)
    at = table[key & _SLOTS - 1]
    return at if table[at] == key else 0
