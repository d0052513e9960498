"""What the coordinator asks of an experiment."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol, TypeVar

from ludogen.agents.workers import Workers

R = TypeVar("R", covariant=True)


class Experiment(Protocol[R]):
    """A picklable description of some work. It knows nothing of Ray."""

    @property
    def has_networks(self) -> bool:
        """Whether a GPU could help."""
        ...

    def rehearse(self) -> None:
        """Play a few quick games in this process, to compile or load the kernels."""
        ...

    def run(self, workers: Workers, on_progress: Callable[[int], None]) -> R:
        """Do the work, or what is left of it: a restarted coordinator calls this again."""
        ...


class StoredExperiment(Experiment[None], Protocol):
    """A dataclass that keeps all its state in a run's folder, and sets its last `state` there."""

    @property
    def folder(self) -> Path:
        """On the machine that holds the run. The driver makes it absolute."""
        ...
