"""The callbacks through which a run reports to whoever started it."""

import logging
from collections.abc import Callable
from typing import NamedTuple

Notify = Callable[[str], None]


def log_note(note: str) -> None:
    """Write a note to the `ludogen` logger. This is the default `Notify`."""
    logging.getLogger("ludogen").info("%s", note)


class Listeners(NamedTuple):
    """Called when a run starts, has a note, and has made progress in generations or games."""

    on_start: Callable[[], None] = lambda: None
    on_note: Notify = lambda note: None
    on_progress: Callable[[int], None] = lambda progress: None
