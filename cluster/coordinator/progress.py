"""How an actor that works in a thread tells its progress to the process that polls it."""

import threading
import traceback
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Any

import ray

from ludogen.cluster.session.listeners import Listeners
from ludogen.cluster.session.ray_errors import plain
from ludogen.games.authoring.faults import blaming_games
from ludogen.games.core.errors import LudogenError

# A poll costs milliseconds in each process, so long work is polled less often.
_BRISK_POLLS, _BRISK_SECONDS, _CALM_SECONDS = 50, 0.2, 1
_MOST_NOTES = 200


@dataclass(frozen=True)
class Poll:
    """What a `ThreadedWork` answers when it is polled."""

    notes: list[str]
    progress: int
    finished: bool
    error: LudogenError | None


class ThreadedWork:
    """The base of an actor that does `work` in a thread, so that it can answer polls meanwhile."""

    def __init__(self, work: Callable[[], None]) -> None:
        self._notes: deque[str] = deque(maxlen=_MOST_NOTES)
        self._progress, self._finished = 0, threading.Event()
        self._error: LudogenError | None = None
        self._pauses = chain(repeat(_BRISK_SECONDS, _BRISK_POLLS), repeat(_CALM_SECONDS))
        threading.Thread(target=self._attempt, args=(work,), daemon=True).start()

    def poll(self, with_notes: bool = False) -> Poll:
        """Wait a moment for the work to end, and report on it. Each note is handed out once."""
        finished = self._finished.wait(next(self._pauses))
        notes = [self._notes.popleft() for _ in range(len(self._notes) if with_notes else 0)]
        return Poll(notes, self._progress, finished, self._error)

    def note(self, note: str) -> None:
        """Keep a note for the next poll."""
        self._notes.append(note)

    def advance(self, progress: int) -> None:
        """Keep the latest count of generations or games for the next poll."""
        self._progress = progress

    def _attempt(self, work: Callable[[], None]) -> None:
        try:
            with blaming_games():
                work()
        except LudogenError as error:
            self._error = error
        except OSError as error:
            self._error = LudogenError(f"Cannot use {error.filename or 'a file'}: {error}.")
        except Exception as error:
            text = "".join(traceback.format_exception(error))
            self._error = LudogenError(plain(text))
        finally:
            self._finished.set()


def relay(actor: Any, listeners: Listeners) -> None:
    """Poll a `ThreadedWork` actor and tell the listeners, until its work ends or raises."""
    while True:
        report = ray.get(actor.poll.remote(with_notes=True))
        for note in report.notes:
            listeners.on_note(note)
        listeners.on_progress(report.progress)
        if report.finished and report.error:
            raise report.error
        if report.finished:
            return
