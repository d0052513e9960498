"""How a round of self-play grows with the cores that it is sized for, and with the run's age."""

import math
from typing import NamedTuple

_BASE_CORES, MOST_CORES = 2, 4096
MOST_TRAINING_CORES = 16
"""A step of training is too short to be spread further."""

# Training cannot start until a round is stored, so it always gets this share of a learner's cores.
_LEAST_TRAINING_SHARE = 1 / 16
# Up to this many cores, a round lasts as long as on two. Each further 32 lengthen it by twice that
# time, or the coordinator could not hand out its jobs and store it in time.
_CORES_OF_SHORTEST_ROUND = 32
# Fresh positions pay best, but each passes through the coordinator and into the store. So a short
# round grows only to so many for all its learners, and a longer one by its length's fourth root.
_MOST_POSITIONS = 700_000
# More examples pay only if they also make each step less noisy, so the batch grows up to this.
_MOST_BATCH = 4
# Few games have more positions than this, and a game that gives none is wasted.
_MOST_THINNING = 64
MOST_CORES_WITHOUT_SEARCH = 128
"""A game with secrets gains nothing from more cores, since thinning has a limit."""
# The first round has 15 of 250 parts of its full size, and each later one has a part more.
_FIRST_PARTS, _ALL_PARTS = 15, 250
# A replay buffer keeps so many rounds, and this share of all the rounds so far.
_LEAST_SPAN, _SPAN, _SPAN_WITH_LUCK = 3, 0.08, 0.25


class Prices(NamedTuple):
    """What the parts of a round cost, in any one unit."""

    move: float
    """Choosing and making a move, with the nodes that it has on two cores."""
    node: float
    example: float


class Scale(NamedTuple):
    """The size of one learner's round."""

    positions: int
    """The positions that are kept as examples."""
    nodes: int
    """The nodes that are searched for each move."""
    reuse: float
    """The examples that a learner trains on for each new position."""
    breadth: float = 1
    """How many times as many positions it has as on two cores."""
    thinning: int = 1
    """The moves that are played for each position that is kept."""
    training_share: float = 0
    """The share of its cost that is training."""

    def for_cores(
        self, cores: int, can_search: bool, learners: int = 1, prices: Prices | None = None
    ) -> "Scale":
        """Return this scale for two cores, resized for `learners` learners with `cores` each.

        The positions grow first, and deeper searches take the rest. Where there can be no search,
        more games are played and fewer of their positions are kept, which makes those less alike.
        """
        move, node, example = prices or Prices(self.nodes + 10, 1, 3)
        length = max(1, 2 * cores * learners / _CORES_OF_SHORTEST_ROUND - 1)
        work_ratio = length * cores / _BASE_CORES
        # Unlike a power, a square root is the same on every machine.
        most = _MOST_POSITIONS * math.sqrt(math.sqrt(length)) / learners
        storable = max(1, most / self.positions)
        breadth = min(work_ratio, storable, length * MOST_TRAINING_CORES / _BASE_CORES)
        training = self.reuse * example
        spare_cost = (work_ratio / breadth - 1) * (move + training)
        nodes, thinning = self.nodes, 1
        if not can_search:
            thinning = min(round(1 + spare_cost / move), _MOST_THINNING)
            spare_cost = (thinning - 1) * move
        elif self.nodes > 1:
            nodes += round(spare_cost / node)
        elif spare_cost > move:
            # Any search values every move first, so a shorter one than this would add nothing.
            nodes = round((move + spare_cost) / node)
        share = training / (training + move + spare_cost)
        positions = math.ceil(self.positions * breadth)
        return Scale(positions, nodes, self.reuse, breadth, thinning, share)

    def training_cores(self, cores: float) -> int:
        """Return how many of a learner's `cores` its training needs, to keep up with its games.

        Threads lose some time to each other, and on a large node to the jobs that are still ending.
        """
        margin = 1.2 if cores <= _BASE_CORES else 2
        share = max(self.training_share * margin, _LEAST_TRAINING_SHARE)
        wanted = min(cores, cores * share, MOST_TRAINING_CORES)
        return max(1, math.ceil(wanted))

    def batch(self, on_two_cores: int) -> int:
        """Return the examples in one step, given their number on two cores."""
        return math.ceil(on_two_cores * min(max(1, self.breadth), _MOST_BATCH))

    def at_age(self, rounds: int) -> "Scale":
        """Return the scale after so many rounds. A young network soon outgrows its own games."""
        grown = min(_FIRST_PARTS + rounds, _ALL_PARTS)
        return self._replace(positions=-(-self.positions * grown // _ALL_PARTS))

    def buffer_span(self, rounds: int, has_luck: bool) -> int:
        """Return how many older rounds the replay buffer keeps.

        An old round's targets come from a weaker network, so few are kept. But a network learns
        a handful of games by heart, above all where luck decides them.
        """
        wanted = _LEAST_SPAN + rounds * (_SPAN_WITH_LUCK if has_luck else _SPAN)
        return int(min(rounds / 2, wanted) / math.sqrt(max(1, self.breadth)))
