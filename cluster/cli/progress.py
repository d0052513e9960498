"""Progress bars, drawn only on a terminal."""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from ludogen.agents.evolution.registry import recipe_class
from ludogen.cluster.cli.output import command_line, tell
from ludogen.cluster.store.reports import GenerationReport, RunStatus

ShowProgress = Callable[[str, float | None], None]


@contextlib.contextmanager
def progress_bar() -> Iterator[ShowProgress]:
    """Gives a function that takes a label and the share done. The bar appears at its first call."""
    console = Console(stderr=True)
    label = TextColumn("{task.description}", markup=False)
    left = TextColumn("{task.fields[left]}")
    parts = (label, BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), left)
    bar = Progress(
        *parts, console=console, transient=True, refresh_per_second=4, speed_estimate_period=3600
    )
    task = bar.add_task("", total=None, left="")

    def show(text: str, share: float | None) -> None:
        bar.update(task, description=text, completed=share, total=None if share is None else 1)
        seconds = bar.tasks[0].time_remaining
        bar.update(task, left=f"{timedelta(seconds=seconds)} left" if seconds else "")
        if console.is_terminal:
            bar.start()

    try:
        yield show
    finally:
        if console.is_terminal:
            bar.stop()


class RunDisplay:
    """A line for each generation, and a bar toward whichever limit is nearer."""

    def __init__(self, show: ShowProgress, dashboard_options: Sequence[str] = ()) -> None:
        self._dashboard_options = dashboard_options
        self.run: RunStatus | None = None
        self._show, self._started = show, time.monotonic()
        self._games, self._seconds = 0, 0.0

    def start(self, run: RunStatus) -> None:
        self.run, self._games, self._seconds = run, run.games, run.seconds
        verb = f"Resuming after generation {run.generation} of" if run.generation else "Evolving"
        tell(f"{verb} {run.game} (recipe: {run.recipe}) in {run.folder}")
        tell(f"Watch it with: {command_line('dashboard', run.folder, *self._dashboard_options)}")
        self._show("Starting Ray", None)

    def generation(self, report: GenerationReport) -> None:
        speed = (report.games - self._games) / max(report.seconds - self._seconds, 1e-9)
        self._games, self._seconds = report.games, report.seconds
        assert self.run is not None
        is_promoted = report.new_champion and recipe_class(self.run.recipe).gates_champions
        tell(
            f"generation {report.generation:>3}  best {report.best:6.1%}  "
            f"median {report.median:6.1%}  stability {report.stability:5.2f}  "
            f"{speed:>9,.0f} games/s{'  new champion' if is_promoted else ''}"
        )
        share = self._share_done(report)
        label = f"Generation {report.generation + 1}" if share < 1 else "Measuring the champion"
        self._show(label, min(share, 1))

    def _share_done(self, report: GenerationReport) -> float:
        assert self.run is not None
        generations, minutes = self.run.generation_limit, self.run.minute_limit
        counts = (report.generation, generations), (report.games, self.run.game_limit)
        by_count = max(done / limit if limit else 0 for done, limit in counts)
        return max(by_count, (time.monotonic() - self._started) / (60 * minutes) if minutes else 0)
