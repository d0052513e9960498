"""What a caller may ask of a search: its limit, and how selective it is."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from ludogen.games.interface import FULL_SCALE

MAX_DEPTH = 32
DAY_SECONDS = 24 * 3600
NO_LIMIT = 1 << 62
"""Stands for an absent limit in kernels, which take only integers."""

Depth = Annotated[int, Field(ge=1, le=MAX_DEPTH)]
Seconds = Annotated[float, Field(ge=0.001, le=DAY_SECONDS)]
Futility = Annotated[float, Field(ge=0, le=2 * FULL_SCALE)]
Reduction = Annotated[int, Field(ge=0, le=1000)]
Heuristic = Literal["table", "scout", "history", "captures", "probe"]
"""The parts of a deepening search that can be switched off. docs/search.md describes them."""

_USUAL_NODES_A_SECOND = 2_000_000


@dataclass(frozen=True)
class Limit:
    """How long a search may think about one move. The first limit that is reached ends it.

    Only `seconds` makes the move depend on the machine.
    """

    nodes: int | None = None
    seconds: float | None = None
    depth: int | None = None

    @property
    def nanoseconds(self) -> int:
        return NO_LIMIT if self.seconds is None else round(self.seconds * 1e9)

    @property
    def usual_seconds(self) -> float:
        """A rough estimate of the seconds for a move. It only decides where games are played."""
        return self.most_nodes(_USUAL_NODES_A_SECOND) / _USUAL_NODES_A_SECOND

    def most_nodes(self, per_second: int) -> int:
        """Return how many nodes a search of that speed would visit within this limit."""
        by_time = NO_LIMIT if self.seconds is None else round(self.seconds * per_second)
        return min(self.nodes or NO_LIMIT, by_time)


@dataclass(frozen=True)
class Tuning:
    """How selective a deepening search is."""

    futility: float = 0
    """The margin of futility pruning for each ply left, in a leaf's units. 0 turns it off."""

    reduction: int = 0
    """Late-move reduction, in hundredths of a ply. 0 turns it off.

    It is multiplied by log2 of the depth, and by log2 of the move's place in the order.
    """

    without: tuple[Heuristic, ...] = ()
    """The heuristics to switch off, in order to measure what they gain."""


ESTIMATE_TUNING = Tuning(reduction=25)
NETWORK_TUNING = Tuning(futility=600, reduction=25)
