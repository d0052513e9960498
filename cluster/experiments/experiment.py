"""What the coordinator asks of an experiment."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Self

from ludogen.agents.players.entrant import Entrant, Share
from ludogen.agents.workers import Handle, Workers
from ludogen.games.core.jit import Array


class Experiment(ABC):
    """A picklable dataclass that describes a run of some kind. It knows nothing of Ray.

    It keeps all its state in the run's folder, and records there the `state` in which it ends.
    """

    folder: Path
    """The run's folder, on the machine that holds it. The driver makes the path absolute."""

    @property
    def has_networks(self) -> bool:
        """Whether it evaluates networks in batches, so that a GPU could help."""
        return False

    def coordinators_for(self, cores: int) -> int:
        """Return how many coordinators are to `run` it side by side, sharing so many cores."""
        return 1

    @abstractmethod
    def warm_up(self) -> None:
        """Play a few quick games in this process, to compile or load the kernels."""

    @abstractmethod
    def run(self, workers: Workers, on_progress: Callable[[int], None]) -> None:
        """Do what is left of the work on `workers`. A restarted coordinator calls this again.

        `on_progress` is called with the number of generations or games that are done.
        """

    def with_entrants(self, change: Callable[[Entrant], Entrant]) -> Self:
        """Return a copy in which each fixed player is replaced by `change(player)`."""
        return self

    def with_shared_files(self, share: Share) -> Self:
        """Return a copy whose players' large files are sent once by `share`, not in every job."""
        sent: dict[bytes, Handle[Array]] = {}
        return self.with_entrants(lambda entrant: entrant.sharing_files(share, sent))

    def buffer_bytes(self) -> int:
        """Return the size of its replay buffer, which each node's object store must hold."""
        return 0

    def shared_bytes(self) -> int:
        """Return the room that it needs in Ray's object store."""
        files = {file for entrant in self.fixed_players() for file in entrant.large_contents()}
        return sum(map(len, files))

    def fixed_players(self) -> list[Entrant]:
        """Return the players that were named for it, as opposed to those that it evolves."""
        entrants: list[Entrant] = []

        def gather(entrant: Entrant) -> Entrant:
            entrants.append(entrant)
            return entrant

        self.with_entrants(gather)
        return entrants
