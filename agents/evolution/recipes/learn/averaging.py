"""What one generation of learners leaves to the next: crossed genomes, and a hall of fame."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ludogen.games.core.jit import Array

HALL_SIZE = 16
_PARTS = 1000


@dataclass(frozen=True)
class Averages:
    generations: int
    """Completed so far, those of a run that this one was forked from included."""

    cross: Array
    """The mean of the last generation's kept learners."""

    cross_before: Array
    challenger: Array
    """A running mean of the crosses, which evens out the noise of their last updates."""

    hall: list[int]
    """The ids of champions, the present one last."""

    @classmethod
    def first(cls, genome: Array) -> "Averages":
        return cls(0, genome, genome, genome, [])

    def newborn(self, momentum: float) -> Array:
        """The genome that every learner starts from: Nesterov's step beyond the last cross."""
        return _blend(self.cross, self.cross_before, -momentum)

    def after_crossing(self, genomes: Sequence[Array], smoothing: float) -> "Averages":
        cross = _rounded(np.stack(genomes).astype(np.int64).sum(axis=0), len(genomes))
        # Early on each cross is far better than the last, so little of the past is worth keeping.
        past = min(smoothing, self.generations / (self.generations + 10))
        challenger = _blend(cross, self.challenger, past)
        return Averages(self.generations + 1, cross, self.cross, challenger, self.hall)

    def with_champion(self, champion: int) -> "Averages":
        """A full hall drops every other one of its older half, so it keeps some of every age."""
        hall, half = [*self.hall, champion], HALL_SIZE // 2
        return replace(self, hall=hall if len(hall) <= HALL_SIZE else hall[1:half:2] + hall[half:])


def _blend(genome: Array, other: Array, share: float) -> Array:
    """`genome` moved toward `other` by a share of the way, or away if the share is negative."""
    wide = genome.astype(np.int64)
    return _rounded(_PARTS * wide + round(share * _PARTS) * (other - wide), _PARTS)


def _rounded(total: Array, divisor: int) -> Array:
    """Halves go to the even number, so that no drift builds up over the generations."""
    nearest, remainder = np.divmod(2 * total + divisor, 2 * divisor)
    return (nearest - (remainder == 0) * (nearest % 2)).clip(-32767, 32767).astype(np.int16)
