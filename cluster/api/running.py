"""What the calls that start or resume a run share: the caller's options, and telling the caller."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from ludogen.cluster.api.notebook import is_in_notebook
from ludogen.cluster.api.result_files import ResultFiles
from ludogen.cluster.driver.drive import drive
from ludogen.cluster.driver.run import Begin
from ludogen.cluster.experiments.experiment import Experiment
from ludogen.cluster.session.host import Host
from ludogen.cluster.session.listeners import Listeners, Notify
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.store.database import Reader
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.kinds import status_of
from ludogen.cluster.store.reports import GenerationReport
from ludogen.cluster.store.results import SprtPoint

if TYPE_CHECKING:
    from ludogen.cluster.api.progress import ProgressBar

OnProgress = Callable[[int, int], None]
"""Is given how much has been done, and how much there is to do."""


@dataclass(frozen=True)
class Caller:
    """Where the caller wants a run played, and its callbacks. None of this changes a result."""

    address: str | None
    workers: int | None
    device: str | None
    detach: bool
    on_note: Notify
    on_start: Callable[[Any], None] | None = None
    on_progress: OnProgress | None = None
    on_generation: Callable[[GenerationReport], None] | None = None
    on_check: Callable[[SprtPoint], None] | None = None

    def placement(self, shards: int | None = None) -> Placement:
        """Check `address`, `workers`, `device` and `shards`, and return them as a `Placement`."""
        return Placement.given(self.address, self.workers, self.device, shards)


class Watch:
    """Passes a run's news on to the caller's callbacks, and in a notebook to a progress bar.

    Call `see_through`; or use it in a `with` block, and give its `listeners` to `drive`. It counts
    games toward `limit`, and a kind of run that has other news overrides `report`.
    """

    def __init__(self, host: Host, folder: Path, caller: Caller, limit: int = 0) -> None:
        self.host, self.folder, self.caller, self.limit = host, RunFolder(folder), caller, limit
        self.listeners = Listeners(self._start, caller.on_note, self._advance)
        self.bar: ProgressBar | None = None
        self.first_status: Any = None
        self._furthest = 0

    def __enter__(self) -> Self:
        if is_in_notebook():
            from ludogen.cluster.api.progress import ProgressBar  # rich is slow to import.

            self.bar = ProgressBar()
        return self

    def __exit__(self, *failure: object) -> None:
        if self.bar:
            self.bar.close()

    def see_through(
        self, experiment: Experiment, placement: Placement, begin: Begin, files: ResultFiles
    ) -> Any:
        """Drive the run, write the files that the caller asked for, and return its status."""
        with self:
            drive(self.host, experiment, placement, begin, self.caller.detach, self.listeners)
            status = self.finish()
        files.write(status)
        return status

    def report(self, done: int) -> None:
        """Tell the caller how far the run has come."""
        if self.bar:
            self.bar.show(f"{done:,} of {self.limit:,}", done / self.limit)
        if self.caller.on_progress:
            self.caller.on_progress(done, self.limit)

    def finish(self) -> Any:
        """Report what came after the last poll, and return the run's status."""
        status = self.host.call(status_of, self.folder)
        if not self.caller.detach and status.games:
            self.report(status.games)
        return status

    def _start(self) -> None:
        # A match that moves from this process to Ray starts twice.
        if self.first_status is None and (self.bar or self.caller.on_start):
            self.first_status = self.host.call(status_of, self.folder)
            if self.bar:
                self.bar.show("Starting")
            if self.caller.on_start:
                self.caller.on_start(self.first_status)

    def _advance(self, progress: int) -> None:
        # A restarted coordinator repeats its last second of work.
        if progress > self._furthest:
            self._furthest = progress
            self.report(progress)


def checked_contents(reader: Reader) -> tuple[dict[str, Any], Any]:
    """Check a stored run that is to be resumed, and return its metadata and its status."""
    reader.check_is_whole()
    return reader.metadata(), reader.status(is_driven=False)
