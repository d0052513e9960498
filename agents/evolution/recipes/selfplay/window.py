"""The examples that the learners train on: those of the latest generations."""

from collections.abc import Mapping
from dataclasses import dataclass

from ludogen.agents.workers import Handle, Workers
from ludogen.games import Array

# A training job fetches each generation's examples apart.
_MOST_GENERATIONS = 128


@dataclass(frozen=True)
class Window:
    """Both are by the generation that played the examples."""

    parts: Mapping[int, Handle[Array]]
    sizes: Mapping[int, int]

    def extended(
        self, number: int, examples: Array, span: int, most_bytes: int, workers: Workers
    ) -> "Window":
        """With new examples, and those of `span` older generations, as far as they fit."""
        newest = examples[: max(1, most_bytes // (examples.itemsize * examples.shape[1]))]
        if not len(newest):
            return self
        parts, sizes = {number: workers.share(newest)}, {number: newest.nbytes}
        for older in sorted(self.parts, reverse=True)[: min(span, _MOST_GENERATIONS - 1)]:
            if sum(sizes.values()) + self.sizes[older] > most_bytes:
                break
            parts[older], sizes[older] = self.parts[older], self.sizes[older]
        return Window(parts, sizes)
