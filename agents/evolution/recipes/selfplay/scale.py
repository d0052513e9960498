"""How a generation grows with the cores that it is sized for."""

import math
from typing import NamedTuple

_BASE_CORES = 2
# Fresh positions pay best, but each learner takes them in on one core, and all pass to the store.
_MOST_POSITIONS, _MOST_TRAINING = 6, 2.5
# More examples pay only if they also make each step less noisy.
_MOST_BATCH = 4
MOST_CORES_WITHOUT_SEARCH = _BASE_CORES * _MOST_POSITIONS
# Up to here a generation lasts no longer. Beyond, it must, or cores would wait for its storing.
_PROMPT_CORES = 128
# What a position costs besides its search, in nodes.
_OVERHEAD = 10
# A generation has so many parts at first, and one more each time until it has them all.
_FIRST_PARTS, _ALL_PARTS = 15, 250


class Scale(NamedTuple):
    positions: int
    nodes: int
    reuse: float
    breadth: float = 1
    """How many times as many positions it has as on two cores."""

    @property
    def cost(self) -> int:
        """Of a position, in nodes."""
        return self.nodes + _OVERHEAD

    def for_cores(self, cores: int, can_search: bool) -> "Scale":
        """The positions grow as the cores to the power 5/8, and deeper searches take the rest."""
        times = cores / _BASE_CORES * max(1, cores / _PROMPT_CORES)
        # Unlike a power, a square root is the same on every machine.
        root = math.sqrt(times)
        breadth = min(root * math.sqrt(math.sqrt(root)) if can_search else times, times)
        breadth = min(breadth, _MOST_POSITIONS)
        nodes = round(self.cost * times / breadth) - _OVERHEAD if can_search else self.nodes
        reuse = self.reuse * min(1, _MOST_TRAINING / breadth)
        return Scale(math.ceil(self.positions * breadth), nodes, reuse, breadth)

    def batch(self, on_two_cores: int) -> int:
        return math.ceil(on_two_cores * min(max(1, self.breadth), _MOST_BATCH))

    def at_age(self, generations: int) -> "Scale":
        """The first generations are small, since a young network soon outgrows its own games."""
        grown = min(_FIRST_PARTS + generations, _ALL_PARTS)
        return self._replace(positions=-(-self.positions * grown // _ALL_PARTS))

    def window_span(self, generations: int) -> int:
        """Half of so many, or fewer if they are broad: then fresher examples are enough."""
        return int(generations / (2 * max(1, self.breadth)))
