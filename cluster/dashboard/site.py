"""What one dashboard was given, and the state that it keeps between requests."""

import contextlib
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from ludogen.games.core.errors import naming
from ludogen.games.core.spec import parse_spec
from ludogen.games.interface import Game
from ludogen.games.registry import identity_of, restore_game

T = TypeVar("T")


class Site:
    def __init__(self, folders: Sequence[str], address: str | None, games: Sequence[Game]) -> None:
        self.folders, self.address = tuple(folders), address
        self.games = tuple(games)
        """The users' games that the command line named."""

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

    def restore_game(self, identity: Mapping[str, Any], purpose: str) -> Game:
        """A stored game. No file is read for it, so one that was edited since cannot run."""
        with naming(f"Cannot {purpose}"):
            for game in self.games if identity.get("origin") == "file" else ():
                if identity.get("hash", "") == identity_of(game).get("hash"):
                    return game.checked(parse_spec(identity["spec"])[1], f"Game {game.name}")
            return restore_game(identity)

    def close(self) -> None:
        self._closers.close()
