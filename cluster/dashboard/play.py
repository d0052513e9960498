"""The Play view's routes."""

from collections.abc import Callable
from typing import Any

from ludogen.agents.analysis.opinion import Thinker
from ludogen.cluster.dashboard.boards import after_forfeits, board_view, move_view
from ludogen.cluster.dashboard.open_games import OpenGame, OpenGames
from ludogen.cluster.dashboard.play_menu import MOST_MILLISECONDS, RUN, offers, opponent
from ludogen.cluster.dashboard.routes import Arguments, Route
from ludogen.cluster.dashboard.site import Site
from ludogen.cluster.play.data_folder import DataFolder
from ludogen.cluster.play.scores import LATEST_GAMES, all_scores
from ludogen.cluster.play.seating import HUMAN, seat_players
from ludogen.cluster.play.sitting import Sitting
from ludogen.games.core.errors import InputError, shown
from ludogen.games.display.board import View

MOST_STORY_LINES, MOST_MOVES_AT_ONCE = 200, 200


def menu(site: Site, given: Arguments) -> list[View]:
    return [offer.view() for offer in offers(site, [given.text("run", "")]).values()]


def scores(site: Site, given: Arguments) -> Any:
    return vars(all_scores(DataFolder(), given.integer("start", 0))) | {"page": LATEST_GAMES}


def list_open(site: Site, given: Arguments) -> list[View]:
    return [
        {
            "id": game.id,
            "game": game.request["game"],
            "opponents": [one.name for one in game.sitting.seating.opponents.values()],
            "latest": game.sitting.story[-1:],
            "must_be_finished": game.must_be_finished,
        }
        for game in site.part(OpenGames).unfinished()
    ]


def start(site: Site, given: Arguments) -> View:
    """`seat1`, `seat2` and so on are each `human`, or an opponent from the menu.

    Opponents that can think for a set time take `milliseconds` a move, if that is given.
    """
    spec, data = given.text("game"), DataFolder()
    named = [given.text(name) for name in given.values if name.startswith("seat")]
    offer = offers(site, [choice.removeprefix(RUN) for choice in named[:8]]).get(spec)
    if offer is None:
        raise InputError(f"This dashboard offers no game {shown(spec)}.")
    seats = {name: given.text(name) for name in (f"seat{n + 1}" for n in range(offer.game.seats))}
    if HUMAN not in seats.values():
        raise InputError(f"One seat should be {HUMAN}.")
    time = given.integer("milliseconds", None, 1, MOST_MILLISECONDS)
    players = [one if one == HUMAN else opponent(site, offer, one, time) for one in seats.values()]
    sitting = Sitting(seat_players(offer.game, players, data), data, Thinker())
    ladder = data.ladder_file if sitting.seating.ladder_level else None
    game = OpenGame(sitting, {"game": spec, **seats, "milliseconds": time}, ladder)
    site.part(OpenGames).add(game)
    return _view(game)


def look(site: Site, given: Arguments) -> View:
    with site.part(OpenGames).held(given.text("id")) as game:
        return _view(game)


def hint(site: Site, given: Arguments) -> View:
    with site.part(OpenGames).held(given.text("id")) as game:
        is_current = given.integer("ply") == game.sitting.ply
        return _view(game) | {"hint": game.sitting.advice() if is_current else None}


def resign(site: Site, given: Arguments) -> View:
    """It holds whatever has happened since the page last looked, unless the game has ended."""
    with site.part(OpenGames).held(given.text("id")) as game:
        sitting = game.sitting
        if not (sitting.is_over or sitting.is_out):
            sitting.resign()
            _hurry(sitting)
        return _view(game) | {"is_ignored": not sitting.has_resigned}


def _action(act: Callable[[Sitting, Arguments], None]) -> Callable[[Site, Arguments], View]:
    def answer(site: Site, given: Arguments) -> View:
        with site.part(OpenGames).held(given.text("id")) as game:
            # A second click, or a second tab that is behind, only catches up.
            if is_current := given.integer("ply") == game.sitting.ply:
                act(game.sitting, given)
                _hurry(game.sitting)
            return _view(game) | {"is_ignored": not is_current}

    return answer


def _hurry(sitting: Sitting) -> None:
    """A person who is out may close the page, and the game must still reach the log."""
    for _ in range(MOST_MOVES_AT_ONCE):
        if sitting.is_out and sitting.is_busy:
            sitting.step()


def _view(game: OpenGame) -> View:
    sitting, seating = game.sitting, game.sitting.seating
    is_asked = not (sitting.is_over or sitting.is_busy)
    last = move_view(*sitting.last) if sitting.last else None
    board = board_view(sitting.position, seating.person, last, clickable=is_asked)
    if sitting.has_forfeits:
        board = after_forfeits(board, sitting.record.places if sitting.record else None)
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
        "rules": seating.display.how_to_play,
        "can_resign": not (sitting.is_over or sitting.is_out),
    }


ROUTES = [
    Route("GET", "/api/play/menu", menu),
    Route("GET", "/api/play/scores", scores),
    Route("GET", "/api/play/open", list_open),
    Route("GET", "/api/play/game", look),
    Route("POST", "/api/play/start", start),
    Route("POST", "/api/play/hint", hint),
    Route("POST", "/api/play/move", _action(lambda game, given: game.move(given.text("move")))),
    Route("POST", "/api/play/step", _action(lambda game, given: game.step())),
    Route("POST", "/api/play/resign", resign),
]
