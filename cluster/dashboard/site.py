"""What one dashboard was given, and the state that it keeps between requests."""

import contextlib
import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

T = TypeVar("T")


class Site:
    def __init__(self, folders: Sequence[str], address: str | None, games: Sequence[str]) -> None:
        self.folders, self.address = tuple(folders), address
        self.games = tuple(games)
        """The specs of users' games that the command line named: the only files that may run."""

        self._parts: dict[Any, Any] = {}
        self._lock, self._closers = threading.RLock(), contextlib.ExitStack()

    def part(self, make: Callable[["Site"], T]) -> T:
        """The one `make(site)` of this dashboard. Its `close`, if any, is called at the end."""
        if make not in self._parts:
            with self._lock:
                if make not in self._parts:
                    self._parts[make] = part = make(self)
                    self._closers.callback(getattr(part, "close", lambda: None))
        return self._parts[make]

    def close(self) -> None:
        self._closers.close()
