"""Examples for training, and the replay buffer that holds those of the latest rounds.

An example is a row of int16: two targets, and then the position's features. An array of examples
is only as wide as its longest row needs.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ludogen.agents.workers import Handle, Workers
from ludogen.games import Array, below
from ludogen.games.core.arrays import copy_row
from ludogen.games.core.jit import threaded_kernel

# The columns of an example: the value that the next search found, the TD(lambda) return, and the
# number of true facts, which their numbers follow.
SEARCHED, TRACED, FACTS = range(3)
_LARGEST_TARGET = 32767
# A training job fetches each part of the buffer separately, so their number is limited.
_MOST_PARTS = 128


def examples_of(targets: Array, features: Array) -> Array:
    """Return examples from [position, 2] targets and a sparse network's features.

    Whatever lies beyond a row's facts is cleared, so that equal games give equal bytes.
    """
    features = features[:, : 1 + features[:, 0].max(initial=0)]
    is_used = np.arange(features.shape[1]) <= features[:, :1]
    targets = targets.clip(-_LARGEST_TARGET, _LARGEST_TARGET).astype(np.int16)
    return np.hstack([targets, features * is_used])


def joined(parts: Sequence[Array]) -> Array:
    """Return several arrays of examples as one."""
    width = max(part.shape[1] for part in parts)
    examples, start = np.zeros((sum(map(len, parts)), width), np.int16), 0
    for part in parts:
        examples[start : start + len(part), : part.shape[1]] = part
        start += len(part)
    return examples


@dataclass(frozen=True)
class ReplayBuffer:
    """The examples that learners train on, shared with the workers. Settings call it `window`."""

    parts: Mapping[int, Handle[Array]] = field(default_factory=dict)
    """The examples of each round. A newer part has a higher number."""
    sizes: Mapping[int, int] = field(default_factory=dict)
    """The bytes of each part."""

    def extended(
        self, number: int, examples: Array, span: int, most_bytes: int, workers: Workers
    ) -> "ReplayBuffer":
        """Return a buffer with `examples` as part `number`, and up to `span` older parts."""
        newest = examples[: max(1, most_bytes // (examples.itemsize * examples.shape[1]))]
        if not len(newest):
            return self
        parts, sizes = {number: workers.share(newest)}, {number: newest.nbytes}
        for older in sorted(self.parts, reverse=True)[: min(span, _MOST_PARTS - 1)]:
            if sum(sizes.values()) + self.sizes[older] > most_bytes:
                break
            parts[older], sizes[older] = self.parts[older], self.sizes[older]
        return ReplayBuffer(parts, sizes)

    def handles(self) -> list[Handle[Array]]:
        """Return the parts, oldest first."""
        return [self.parts[number] for number in sorted(self.parts)]


def drawn_from(parts: Sequence[Array], count: int, key: int) -> Array:
    """Return `count` examples drawn at random, from each of a buffer's parts in turn."""
    drawn = np.empty((count, max(part.shape[1] for part in parts)), np.int16)
    for first, part in enumerate(parts):
        # Shared memory is read-only. With the same type everywhere, the kernel compiles only once.
        view = part.view()
        view.flags.writeable = False
        _draw(view, key, first, len(parts), drawn)
    return drawn


@threaded_kernel
def _draw(part: Array, key: int, first: int, stride: int, drawn: Array) -> None:
    for index in range(first, len(drawn), stride):
        copy_row(part[below(key, index, len(part))], drawn[index])
