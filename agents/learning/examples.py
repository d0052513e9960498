"""Examples: labelled positions, as rows of int16 that are as wide as the longest needs."""

from collections.abc import Sequence

import numpy as np

from ludogen.games import Array, below, kernel
from ludogen.games.core.arrays import copy_row

# The columns. Two targets: what a search found, and that blended with all that came later. Then
# the position's features: how many facts are true, and which.
SEARCHED, TRACED, FACTS = range(3)
_LARGEST = 32767


def examples_of(targets: Array, features: Array) -> Array:
    """What lies beyond a row's facts is cleared, so that equal games give equal bytes."""
    features = features[:, : 1 + features[:, 0].max(initial=0)]
    is_used = np.arange(features.shape[1]) <= features[:, :1]
    return np.hstack([targets.clip(-_LARGEST, _LARGEST).astype(np.int16), features * is_used])


def joined(parts: Sequence[Array]) -> Array:
    width = max(part.shape[1] for part in parts)
    examples, start = np.zeros((sum(map(len, parts)), width), np.int16), 0
    for part in parts:
        examples[start : start + len(part), : part.shape[1]] = part
        start += len(part)
    return examples


def drawn_from(window: Sequence[Array], count: int, key: int) -> Array:
    """Examples at random, from each part of the window in turn."""
    drawn = np.empty((count, max(part.shape[1] for part in window)), np.int16)
    for first, part in enumerate(window):
        # As in shared memory, so that one compiled kernel serves everywhere.
        view = part.view()
        view.flags.writeable = False
        _draw(view, key, first, len(window), drawn)
    return drawn


@kernel
def _draw(part: Array, key: int, first: int, stride: int, drawn: Array) -> None:
    for index in range(first, len(drawn), stride):
        copy_row(part[below(key, index, len(part))], drawn[index])
