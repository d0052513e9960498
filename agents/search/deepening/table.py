"""The transposition table, and a cache of the leaves' values. A new entry replaces the old.

An entry is marked with its key and the decision's salt, so no decision finds another's. A move
then does not depend on which games share its batch.
"""

from typing import Any

from ludogen.agents.search.deepening.workspace import (
    BEST,
    BEST_MOVE,
    BETA,
    DEPTH,
    FIRST_ALPHA,
    KEY,
    PLY,
    SALT,
    Workspace,
)
from ludogen.agents.search.leaves import WIN, leaf_value
from ludogen.games.core.bits import shift_right
from ludogen.games.core.jit import Array, inline

NO_MOVE = MISSING = -(1 << 62)
_MARK, _VALUE, _DEPTH_AND_BOUNDS, _MOVE = range(4)
_AT_LEAST, _AT_MOST = 1, 2


@inline
def _place(table: Array, key: int) -> int:
    return shift_right(key, 32) & (len(table) - 1)


@inline
def _shifted(value: int, plies: int) -> int:
    """A win is stored by its distance from the node, and used by that from the root."""
    return value + plies * ((value > WIN) - (value < -WIN))


@inline
def look_up(work: Workspace, frame: Array) -> int:
    """A value that settles an opened node, or `MISSING`. Sets its best move so far."""
    entry = work.table[_place(work.table, frame[KEY])]
    if entry[_MARK] != frame[KEY] ^ work.registers[SALT]:
        return MISSING
    frame[BEST_MOVE] = entry[_MOVE]
    value, bounds = _shifted(entry[_VALUE], -frame[PLY]), entry[_DEPTH_AND_BOUNDS] & 3
    settles = (
        bounds == _AT_LEAST | _AT_MOST
        or (bounds == _AT_LEAST and value >= frame[BETA])
        or (bounds == _AT_MOST and value <= frame[FIRST_ALPHA])
    )
    return value if settles and entry[_DEPTH_AND_BOUNDS] >> 2 >= frame[DEPTH] else MISSING


@inline
def store(work: Workspace, frame: Array) -> None:
    entry, value = work.table[_place(work.table, frame[KEY])], frame[BEST]
    bounds = _AT_LEAST * (value > frame[FIRST_ALPHA]) + _AT_MOST * (value < frame[BETA])
    entry[_MARK], entry[_VALUE] = frame[KEY] ^ work.registers[SALT], _shifted(value, frame[PLY])
    entry[_DEPTH_AND_BOUNDS], entry[_MOVE] = frame[DEPTH] << 2 | bounds, frame[BEST_MOVE]


@inline
def cached_leaf_value(
    leaf: Any, rules: Any, work: Workspace, state: Array, key: int, viewer: int
) -> int:
    entry, mark = work.leaves[_place(work.leaves, key)], (key + viewer) ^ work.registers[SALT]
    if entry[_MARK] != mark:
        entry[_MARK], entry[_VALUE] = mark, leaf_value(leaf, rules, state, viewer)
    return entry[_VALUE]
