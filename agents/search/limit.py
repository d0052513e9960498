"""How long a player may think about a move."""

from dataclasses import dataclass

NEVER = 1 << 62
_USUAL_NODES_A_SECOND = 2_000_000


@dataclass(frozen=True)
class Limit:
    """Whichever is reached first. Only `seconds` makes a move depend on the machine."""

    nodes: int | None = None
    seconds: float | None = None
    depth: int | None = None

    @property
    def nanoseconds(self) -> int:
        return NEVER if self.seconds is None else round(self.seconds * 1e9)

    @property
    def usual_seconds(self) -> float:
        """A rough guess, which only decides where games are played."""
        return self.most_nodes(_USUAL_NODES_A_SECOND) / _USUAL_NODES_A_SECOND

    def most_nodes(self, per_second: int) -> int:
        """For sizing memory, given a speed that is not likely to be passed."""
        by_time = NEVER if self.seconds is None else round(self.seconds * per_second)
        return min(self.nodes or NEVER, by_time)
