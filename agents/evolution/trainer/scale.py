"""How a round of self-play grows with the cores that it is sized for, and with the run's age."""

import math
from typing import NamedTuple

_BASE_CORES, MOST_CORES = 2, 4096
MOST_TRAINING_CORES = 16
# Fresh positions pay best. But each learner trains on one core and every position passes to the
# store, so positions and training grow only to these multiples of those on two cores.
_MOST_POSITIONS, _MOST_TRAINING = 6, 2.5
# More examples pay only if they also make each step less noisy, so the batch grows up to this.
_MOST_BATCH = 4
MOST_CORES_WITHOUT_SEARCH = _BASE_CORES * _MOST_POSITIONS
# Up to so many cores a round lasts no longer. Beyond, it must, or cores would wait for its storing.
_PROMPT_CORES = 128
# What a position costs besides its search, in nodes.
_OVERHEAD = 10
# The first round has 15 of 250 parts of its full size, and each later one has a part more.
_FIRST_PARTS, _ALL_PARTS = 15, 250


class Scale(NamedTuple):
    """The size of one round."""

    positions: int
    nodes: int
    """The nodes that are searched for each move."""
    reuse: float
    """The examples that a learner trains on for each new position."""
    breadth: float = 1
    """How many times as many positions it has as on two cores."""

    @property
    def cost(self) -> int:
        """What one position costs, in nodes."""
        return self.nodes + _OVERHEAD

    def for_cores(self, cores: int, can_search: bool) -> "Scale":
        """Return this scale for two cores, resized for `cores`.

        The positions grow as the cores to the power 5/8, and deeper searches take the rest.
        """
        times = cores / _BASE_CORES * max(1, cores / _PROMPT_CORES)
        # Unlike a power, a square root is the same on every machine.
        root = math.sqrt(times)
        breadth = min(root * math.sqrt(math.sqrt(root)) if can_search else times, times)
        breadth = min(breadth, _MOST_POSITIONS)
        nodes = round(self.cost * times / breadth) - _OVERHEAD if can_search else self.nodes
        reuse = self.reuse * min(1, _MOST_TRAINING / breadth)
        return Scale(math.ceil(self.positions * breadth), nodes, reuse, breadth)

    def batch(self, on_two_cores: int) -> int:
        """Return the examples in one step, given their number on two cores."""
        return math.ceil(on_two_cores * min(max(1, self.breadth), _MOST_BATCH))

    def at_age(self, rounds: int) -> "Scale":
        """Return the scale after so many rounds. A young network soon outgrows its own games."""
        grown = min(_FIRST_PARTS + rounds, _ALL_PARTS)
        return self._replace(positions=-(-self.positions * grown // _ALL_PARTS))

    def buffer_span(self, rounds: int) -> int:
        """Return how many older rounds the replay buffer keeps: half, or fewer if broad."""
        return int(rounds / (2 * max(1, self.breadth)))
