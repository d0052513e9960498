"""What the coordinator asks of an experiment."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Self

from ludogen.agents.players.entrant import Entrant, Share
from ludogen.agents.workers import Handle, Workers
from ludogen.games.core.jit import Array


class Experiment(ABC):
    """A picklable dataclass that describes some work. It knows nothing of Ray.

    It keeps all its state in a run's folder, and sets its last `state` there.
    """

    folder: Path
    """On the machine that holds the run. The driver makes it absolute."""

    @property
    def has_networks(self) -> bool:
        """Whether a GPU could help."""
        return False

    def coordinators_for(self, cores: int) -> int:
        """How many are to `run` it side by side, each on an equal share of the cores."""
        return 1

    @abstractmethod
    def warm_up(self) -> None:
        """Play a few quick games in this process, to compile or load the kernels."""

    @abstractmethod
    def run(self, workers: Workers, on_progress: Callable[[int], None]) -> None:
        """Do the work, or what is left of it: a restarted coordinator calls this again."""

    def with_entrants(self, change: Callable[[Entrant], Entrant]) -> Self:
        """A copy in which each fixed player is what `change` makes of it."""
        return self

    def with_shared_files(self, share: Share) -> Self:
        """A copy whose players' large files are references, which need not travel in every job."""
        sent: dict[bytes, Handle[Array]] = {}
        return self.with_entrants(lambda entrant: entrant.sharing_files(share, sent))

    def shared_bytes(self) -> int:
        """The room that it needs in the object store."""
        files = {
            file for entrant in self.fixed_players() for file in entrant.large_files().values()
        }
        return sum(map(len, files))

    def fixed_players(self) -> list[Entrant]:
        entrants: list[Entrant] = []

        def gather(entrant: Entrant) -> Entrant:
            entrants.append(entrant)
            return entrant

        self.with_entrants(gather)
        return entrants
