"""The brains that an experiment's players carry, which must not travel inside every job."""

from collections.abc import Callable
from typing import Protocol, Self, TypeVar, runtime_checkable

from ludogen.agents.players.registry import Entrant, Share
from ludogen.agents.workers import Handle
from ludogen.games.jit import Array

T = TypeVar("T")


@runtime_checkable
class HasEntrants(Protocol):
    def with_entrants(self, change: Callable[[Entrant], Entrant]) -> Self:
        """A copy in which each fixed player is what `change` makes of it."""
        ...


def with_shared_brains(experiment: T, share: Share) -> T:
    """A copy whose players hold references. Those with the same brain share one."""
    sent: dict[bytes, Handle[Array]] = {}
    if isinstance(experiment, HasEntrants):
        return experiment.with_entrants(lambda entrant: entrant.sharing_brains(share, sent))
    return experiment


def shared_bytes_of(experiment: object) -> int:
    """The room that its players' brains need, and any that it grows."""
    brains: set[bytes] = set()

    def note(entrant: Entrant) -> Entrant:
        brains.update(entrant.brains().values())
        return entrant

    if isinstance(experiment, HasEntrants):
        experiment.with_entrants(note)
    return sum(map(len, brains)) + getattr(experiment, "shared_bytes", 0)
