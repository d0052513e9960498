"""The progress bar, which the commands draw on a terminal and the API draws in a notebook."""

import time
from datetime import timedelta
from importlib import import_module
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from ludogen.cluster.store.reports import GenerationReport, RunStatus

_UPDATES_A_SECOND = 4


class ProgressBar:
    """It appears at the first `show` and goes at `close`. In a pipe or a file it draws nothing."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._bar = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.fields[left]}"),
            console=Console(stderr=True),
            transient=True,
            refresh_per_second=_UPDATES_A_SECOND,
            speed_estimate_period=3600,
        )
        self._task = self._bar.add_task("", total=None, left="")
        self._cell_output: Any = None
        self._next_update = 0.0

    def show(self, label: str, share: float | None = None) -> None:
        """Show a label and the share of the work that is done, if that is known."""
        bar, total = self._bar, None if share is None else 1
        bar.update(self._task, description=label, completed=share, total=total)
        seconds = bar.tasks[0].time_remaining
        bar.update(self._task, left=f"{timedelta(seconds=seconds)} left" if seconds else "")
        if bar.console.is_jupyter:
            self._show_in_cell(share)
        elif bar.console.is_terminal:
            bar.start()

    def share_done(self, run: RunStatus, report: GenerationReport) -> float:
        """Return how near a generation has brought an evolution to its nearest limit, up to 1."""
        minutes = (time.monotonic() - self._started) / 60
        spent = (report.generation, report.games, minutes)
        limits = (run.generation_limit, run.game_limit, run.minute_limit)
        shares = (done / limit for done, limit in zip(spent, limits, strict=True) if limit)
        return min(1, max(shares, default=0))

    def close(self) -> None:
        """Take the bar away."""
        if self._cell_output:
            self._cell_output.update({"text/html": "", "text/plain": ""}, raw=True)
        elif self._bar.live.is_started:
            self._bar.stop()

    def _show_in_cell(self, share: float | None) -> None:
        """Update an ordinary output, since rich's own live display needs ipywidgets."""
        if self._cell_output is None:
            self._cell_output = import_module("IPython.display").display(self._bar, display_id=True)
        elif share == 1 or time.monotonic() >= self._next_update:
            self._cell_output.update(self._bar)
            self._next_update = time.monotonic() + 1 / _UPDATES_A_SECOND
