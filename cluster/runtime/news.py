"""How an actor that works in a thread tells its progress to the process that polls it."""

import threading
import traceback
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import ray

from ludogen.games.errors import LudogenError

_POLL_SECONDS = 0.2
_MOST_NOTES = 200


@dataclass(frozen=True)
class News:
    notes: list[str]
    progress: int
    finished: bool
    result: Any
    error: LudogenError | None


class Newsroom:
    def __init__(self, work: Callable[[], Any]) -> None:
        self._notes: deque[str] = deque(maxlen=_MOST_NOTES)
        self._progress, self._finished = 0, threading.Event()
        self._result: Any = None
        self._error: LudogenError | None = None
        threading.Thread(target=self._attempt, args=(work,), daemon=True).start()

    def news(self, with_notes: bool = False) -> News:
        """Each note is told once."""
        finished = self._finished.wait(_POLL_SECONDS)
        notes = [self._notes.popleft() for _ in range(len(self._notes) if with_notes else 0)]
        return News(notes, self._progress, finished, self._result, self._error)

    def note(self, note: str) -> None:
        self._notes.append(note)

    def advance(self, progress: int) -> None:
        self._progress = progress

    def _attempt(self, work: Callable[[], Any]) -> None:
        try:
            self._result = work()
        except LudogenError as error:
            self._error = error
        except OSError as error:
            self._error = LudogenError(f"Cannot use {error.filename or 'a file'}: {error}.")
        except Exception as error:
            self._error = LudogenError("".join(traceback.format_exception(error)).strip())
        finally:
            self._finished.set()


def relay(actor: Any, on_note: Callable[[str], None], on_progress: Callable[[int], None]) -> Any:
    """Pass on a `Newsroom`'s news until its work ends, and return the result."""
    while True:
        news = ray.get(actor.news.remote(with_notes=True))
        for note in news.notes:
            on_note(note)
        on_progress(news.progress)
        if news.finished and news.error:
            raise news.error
        if news.finished:
            return news.result
