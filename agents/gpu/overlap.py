"""Hiding a remote evaluator's delay: half of a batch plays while the other's positions travel."""

import contextlib
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from ludogen.agents.arena.play import PlayRows
from ludogen.games.core.jit import Array

# With fewer games, two calls a ply cost more than the waiting that they hide.
_FEWEST_TO_HALVE = 2048


class Overlap:
    """Plays the halves of a batch in two threads that take turns, so no player is asked by both."""

    def __init__(self) -> None:
        self._turn = threading.Lock()

    def play(self, play_rows: PlayRows, rows: Array) -> None:
        """Play these rows of a batch to the end, in two halves if there are enough of them."""

        def play_part(part: Array) -> None:
            with self._turn:
                play_rows(part)

        if len(rows) < _FEWEST_TO_HALVE:
            return play_rows(rows)
        with ThreadPoolExecutor(1) as other:
            second = other.submit(play_part, rows[len(rows) // 2 :])
            play_part(rows[: len(rows) // 2])
            return second.result()

    @contextlib.contextmanager
    def waiting(self) -> Iterator[None]:
        """Let the other half play, if there is one, for as long as the block lasts."""
        if is_halved := self._turn.locked():
            self._turn.release()
        try:
            yield
        finally:
            if is_halved:
                self._turn.acquire()
