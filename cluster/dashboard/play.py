"""The Play view's games. They are kept here, so the browser never holds what is hidden."""

import contextlib
import secrets
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ludogen.agents.analysis.opinion import Thinker
from ludogen.cluster.dashboard.boards import board_view, move_view
from ludogen.cluster.dashboard.play_menu import RUN, offers, opponent
from ludogen.cluster.dashboard.routes import Arguments, Route
from ludogen.cluster.dashboard.site import Site
from ludogen.cluster.play.data_folder import DataFolder
from ludogen.cluster.play.scores import all_scores
from ludogen.cluster.play.seating import HUMAN, seat_players
from ludogen.cluster.play.sitting import Sitting
from ludogen.games.core.errors import InputError, shown
from ludogen.games.display.board import View

MOST_GAMES, MOST_STORY_LINES, MOST_MOVES_AT_ONCE = 16, 200, 200


@dataclass
class _Game:
    id: str
    sitting: Sitting
    request: View
    """What started it, and would start a rematch."""

    lock: threading.Lock = field(default_factory=threading.Lock)


class _OpenGames:
    """When there are too many, a finished one is dropped, or else the one left alone longest."""

    def __init__(self, site: Site) -> None:
        self._games: OrderedDict[str, _Game] = OrderedDict()
        self._lock = threading.Lock()

    def add(self, game: _Game) -> None:
        with self._lock:
            if len(self._games) >= MOST_GAMES:
                del self._games[max(self._games.values(), key=lambda one: one.sitting.is_over).id]
            self._games[game.id] = game

    @contextlib.contextmanager
    def held(self, id: str) -> Iterator[_Game]:
        with self._lock:
            if id not in self._games:
                raise InputError("This game is no longer open. Start a new one.")
            self._games.move_to_end(id)
            game = self._games[id]
        with game.lock:
            yield game


def menu(site: Site, given: Arguments) -> list[View]:
    return [offer.view() for offer in offers(site, [given.text("run", "")]).values()]


def scores(site: Site, given: Arguments) -> Any:
    return all_scores(DataFolder())


def start(site: Site, given: Arguments) -> View:
    """`seat1`, `seat2` and so on are each `human`, or an opponent from the menu."""
    spec, data = given.text("game"), DataFolder()
    named = [given.text(name) for name in given.values if name.startswith("seat")]
    offer = offers(site, [choice.removeprefix(RUN) for choice in named[:8]]).get(spec)
    if offer is None:
        raise InputError(f"This dashboard offers no game {shown(spec)}.")
    seats = {name: given.text(name) for name in (f"seat{n + 1}" for n in range(offer.game.seats))}
    if HUMAN not in seats.values():
        raise InputError(f"One seat should be {HUMAN}.")
    players = [one if one == HUMAN else opponent(site, offer, one) for one in seats.values()]
    sitting = Sitting(seat_players(offer.game, players, data), data, Thinker())
    game = _Game(secrets.token_urlsafe(12), sitting, {"game": spec, **seats})
    site.part(_OpenGames).add(game)
    return _view(game)


def look(site: Site, given: Arguments) -> View:
    with site.part(_OpenGames).held(given.text("id")) as game:
        return _view(game)


def hint(site: Site, given: Arguments) -> View:
    with site.part(_OpenGames).held(given.text("id")) as game:
        is_current = given.integer("ply") == game.sitting.ply
        return _view(game) | {"hint": game.sitting.hint() if is_current else None}


def _action(act: Callable[[Sitting, Arguments], None]) -> Callable[[Site, Arguments], View]:
    def answer(site: Site, given: Arguments) -> View:
        with site.part(_OpenGames).held(given.text("id")) as game:
            # A second click, or a second tab that is behind, only catches up.
            if given.integer("ply") == game.sitting.ply:
                act(game.sitting, given)
                _hurry(game.sitting)
            return _view(game)

    return answer


def _hurry(sitting: Sitting) -> None:
    """A person who is out may close the page, and the game must still reach the log."""
    for _ in range(MOST_MOVES_AT_ONCE):
        if sitting.is_out and sitting.is_busy:
            sitting.step()


def _view(game: _Game) -> View:
    sitting, seating = game.sitting, game.sitting.seating
    is_asked = not (sitting.is_over or sitting.is_busy)
    last = move_view(*sitting.last) if sitting.last else None
    board = board_view(sitting.position, seating.person, last, clickable=is_asked)
    return {
        "id": game.id,
        "ply": sitting.ply,
        "request": game.request,
        "labels": seating.labels,
        "board": board | ({"turn": None} if sitting.is_over else {}),
        "story": sitting.story[-MOST_STORY_LINES:],
        "is_busy": sitting.is_busy,
        "prompt": sitting.prompt() if is_asked else None,
        "ending": sitting.ending,
    }


ROUTES = [
    Route("GET", "/api/play/menu", menu),
    Route("GET", "/api/play/scores", scores),
    Route("GET", "/api/play/game", look),
    Route("POST", "/api/play/start", start),
    Route("POST", "/api/play/hint", hint),
    Route("POST", "/api/play/move", _action(lambda game, given: game.move(given.text("move")))),
    Route("POST", "/api/play/step", _action(lambda game, given: game.step())),
    Route("POST", "/api/play/resign", _action(lambda game, given: game.resign())),
]
