"""Giving up Ray tasks."""

from typing import Any

import ray


def cancel_unfinished(tasks: list[Any], force: bool = False) -> None:
    """Cancelling a task that has only just ended can make Ray abort this process."""
    if tasks:
        for task in ray.wait(tasks, num_returns=len(tasks), timeout=0, fetch_local=False)[1]:
            ray.cancel(task, force=force)
