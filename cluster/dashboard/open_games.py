"""The Play view's games. They are kept here, so the browser never holds what is hidden."""

import contextlib
import secrets
import threading
import time
from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ludogen.cluster.dashboard.site import Site
from ludogen.cluster.play.sitting import Sitting
from ludogen.games.core.errors import InputError
from ludogen.games.display.board import View

MOST_GAMES = 16


@dataclass
class OpenGame:
    sitting: Sitting
    request: View
    """What started it, and would start a rematch."""

    ladder: Path | None
    """The file of the ladder on which it counts."""

    id: str = field(default_factory=lambda: secrets.token_urlsafe(12))
    started: float = field(default_factory=time.time)
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def must_be_finished(self) -> bool:
        """Otherwise a player could climb the ladder by walking away from every lost game."""
        return bool(self.ladder and self.sitting.has_moved and not self.sitting.is_over)


class OpenGames:
    """When there are too many, a finished one is dropped, or else the one left alone longest."""

    def __init__(self, site: Site) -> None:
        self._games: OrderedDict[str, OpenGame] = OrderedDict()
        self._lock = threading.Lock()

    def add(self, game: OpenGame) -> None:
        with self._lock:
            if game.ladder:
                self._clear_ladder(game.ladder)
            if len(self._games) >= MOST_GAMES:
                spare = (one for one in self._games.values() if not one.must_be_finished)
                del self._games[max(spare, key=lambda one: one.sitting.is_over).id]
            self._games[game.id] = game

    def unfinished(self) -> list[OpenGame]:
        """The newest first."""
        with self._lock:
            games = [game for game in self._games.values() if not game.sitting.is_over]
        return sorted(games, key=lambda game: -game.started)

    @contextlib.contextmanager
    def held(self, id: str) -> Iterator[OpenGame]:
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
        """A ladder has one game at a time."""
        for other in [one for one in self._games.values() if one.ladder == ladder]:
            if other.must_be_finished:
                raise InputError("Your last ladder game is still open. Finish or resign it first.")
            if not other.sitting.is_over:
                del self._games[other.id]
