"""The Play view's games. They stay on the server, so the browser has no hidden information."""

import contextlib
import secrets
import threading
import time
from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ludogen.cluster.play.sitting import Sitting
from ludogen.games.core.errors import InputError
from ludogen.games.display.board import View

MAX_GAMES = 16


@dataclass
class OpenGame:
    """A game that was started on this dashboard."""

    sitting: Sitting
    request: View
    """The request that started the game. Sending it again starts a rematch."""

    ladder: Path | None
    """The file of the ladder on which the game counts, if it does."""

    id: str = field(default_factory=lambda: secrets.token_urlsafe(12))
    started: float = field(default_factory=time.time)
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def must_be_finished(self) -> bool:
        """Whether this is a ladder game under way. Dropping those would let a person never lose."""
        return bool(self.ladder and self.sitting.has_moved and not self.sitting.is_over)


class OpenGames:
    """A dashboard's games by their ids, in the order in which they were last used."""

    def __init__(self) -> None:
        self._games: OrderedDict[str, OpenGame] = OrderedDict()
        self._lock = threading.Lock()

    def add(self, game: OpenGame) -> None:
        """Add a game. If there are too many, drop a finished one, or else the longest idle."""
        with self._lock:
            if game.ladder:
                self._clear_ladder(game.ladder)
            if len(self._games) >= MAX_GAMES:
                spare = (other for other in self._games.values() if not other.must_be_finished)
                del self._games[max(spare, key=lambda other: other.sitting.is_over).id]
            self._games[game.id] = game

    def unfinished(self) -> list[OpenGame]:
        """Return the games that are not over, newest first."""
        with self._lock:
            games = [game for game in self._games.values() if not game.sitting.is_over]
        return sorted(games, key=lambda game: -game.started)

    @contextlib.contextmanager
    def locked(self, id: str) -> Iterator[OpenGame]:
        """Hold a game's lock for a `with` block. Raises `InputError` if the game is gone."""
        with self._lock:
            if id not in self._games:
                raise InputError(
                    "This game is no longer open: the dashboard was restarted, or newer games took "
                    "its place. If it was finished, it is among your results; if not, it counts "
                    "for nothing."
                )
            self._games.move_to_end(id)
            game = self._games[id]
        with game.lock:
            yield game

    def _clear_ladder(self, ladder: Path) -> None:
        """Make way for a new game on a ladder, which has only one at a time."""
        for other in [game for game in self._games.values() if game.ladder == ladder]:
            if other.must_be_finished:
                raise InputError("Your last ladder game is still open. Finish or resign it first.")
            if not other.sitting.is_over:
                del self._games[other.id]
