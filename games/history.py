"""The stack of position hashes that repetition rules look at."""

from typing import Any

from ludogen.games.core.arrays import copy_row
from ludogen.games.core.jit import Array, inline, kernel
from ludogen.games.interface import Game, state_hash

SEARCH_ROOM = 64
"""The entries kept free above the top of a stack, for the line that a search is looking at."""


def history_size(game: Game) -> int:
    """Return the size of a game's stack, which is 0 if its rules never look back."""
    return 2 * game.lookback + SEARCH_ROOM if game.lookback else 0


@inline
def push(rules: Any, state: Array, history: Array, length: int) -> int:
    """Put a position on a stack of `length` entries, and return the new length."""
    if len(history) == 0:
        return 0
    history[length] = state_hash(rules, state)
    return length + 1


@inline
def remember(rules: Any, state: Array, history: Array, length: int) -> int:
    """As `push`, but first drop the older half of a stack that is nearly full."""
    if len(history) and length + SEARCH_ROOM >= len(history):
        length = _drop_older_half(history, length)
    return push(rules, state, history, length)


@kernel
def _drop_older_half(history: Array, length: int) -> int:
    kept = (len(history) - SEARCH_ROOM) // 2
    copy_row(history[length - kept : length], history)
    return kept
