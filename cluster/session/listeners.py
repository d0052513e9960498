"""Who is told of a run as it goes on."""

import logging
from collections.abc import Callable
from typing import NamedTuple

Notify = Callable[[str], None]


def log_note(note: str) -> None:
    logging.getLogger("ludogen").info("%s", note)


class Listeners(NamedTuple):
    """Progress is in generations or games, as its kind counts."""

    on_start: Callable[[], None] = lambda: None
    on_note: Notify = lambda note: None
    on_progress: Callable[[int], None] = lambda progress: None
