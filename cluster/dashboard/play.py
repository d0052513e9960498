"""The routes for the Play view. A request picks from a menu, and can name no file or program."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from ludogen.agents.analysis.opinion import Thinker
from ludogen.agents.players.difficulty import DIFFICULTIES
from ludogen.agents.players.entrant import Entrant
from ludogen.agents.players.registry import CHAMPION
from ludogen.cluster.dashboard.boards import after_forfeits, board_view, move_view
from ludogen.cluster.dashboard.champions import (
    champion_of,
    champions_for,
    champions_games,
    game_of_champion,
)
from ludogen.cluster.dashboard.open_games import OpenGame
from ludogen.cluster.dashboard.routes import Arguments
from ludogen.cluster.dashboard.site import Site
from ludogen.cluster.play.scores import LATEST_GAMES, DataFolder, all_scores
from ludogen.cluster.play.seating import HUMAN, seat_players
from ludogen.cluster.play.sitting import Sitting
from ludogen.games.core.errors import InputError, shown, unknown
from ludogen.games.core.spec import format_spec
from ludogen.games.display.board import View, display_of
from ludogen.games.interface import Game
from ludogen.games.registry import BUILT_IN, load_game

MAX_MILLISECONDS, MAX_STORY_LINES, MAX_MOVES_PER_REQUEST = 3000, 200, 200
RUN_PREFIX = "run:"
"""On the menu, this comes before the name of a run whose champion can be played."""


@dataclass(frozen=True)
class _Offer:
    """A game on the menu, with the opponents that a request may pick for it."""

    game: Game
    title: str
    opponents: list[str]

    @classmethod
    def of(cls, game: Game, title: str | None) -> Self:
        opponents = [*DIFFICULTIES, *display_of(game).opponents, "mcts", "random"]
        return cls(game, title or game.spec, [*dict.fromkeys(opponents)])

    def can_be_timed(self, choice: str) -> bool:
        # A network would use the time to search, and a search sees hidden information.
        is_network = choice == CHAMPION or choice.startswith(RUN_PREFIX)
        return choice == "mcts" or (is_network and not self.game.has_secrets)

    def view(self) -> View:
        display = display_of(self.game)
        is_built_in = self.game.name in BUILT_IN
        return {
            "spec": self.game.spec,
            "name": self.game.name,
            "title": self.title,
            "seats": display.seat_names,
            "opponents": self.opponents,
            "defaults": display.default_opponents if is_built_in else ["medium"],
            "difficulties": DIFFICULTIES,
            "timed": [*filter(self.can_be_timed, self.opponents)],
            "rules": display.how_to_play,
        }


def menu(site: Site, given: Arguments) -> list[View]:
    """Return the games that can be played, each with its opponents.

    Those include the `run`, if one is named. Raises `InputError` to say why it cannot play.
    """
    return [
        offer.view() for offer in _offers(site, [*filter(None, [given.text("run", "")])]).values()
    ]


def _offers(site: Site, wanted_runs: Sequence[str]) -> dict[str, _Offer]:
    """Return the menu by each game's spec. Of very many runs, it has the last and the wanted."""
    titles = {
        load_game(spec): title
        for name in BUILT_IN
        for spec, title in display_of(load_game(name)).variants.items()
    }
    offers = {game.spec: _Offer.of(game, titles.get(game)) for game in [*titles, *site.games]}
    wanted = {name: site.call(game_of_champion, site.folder_named(name)) for name in wanted_runs}
    for name, identity in (champions_games(site) | wanted).items():
        # A run that nobody has asked for is just left out if its game cannot be had.
        with contextlib.nullcontext() if name in wanted else contextlib.suppress(InputError):
            if (spec := str(identity["spec"])) not in offers:
                game = site.restore_game(identity, f"play against {name}", may_be_edited=True)
                offers[spec] = _Offer.of(game, None)
            offers[spec].opponents.append(RUN_PREFIX + name)
    return offers


def _player(site: Site, offer: _Offer, choice: str, given: Arguments) -> str | Entrant:
    """Return the player that a request chose from the menu, as `seat_players` takes it."""
    if choice not in (HUMAN, *offer.opponents):
        raise InputError(f"{shown(choice)} is not among the opponents for {offer.game.spec}.")
    milliseconds = given.integer("milliseconds", None, 1, MAX_MILLISECONDS)
    limit = {"time": milliseconds / 1000} if milliseconds and offer.can_be_timed(choice) else {}
    if not choice.startswith(RUN_PREFIX):
        return format_spec(choice, limit) if limit else choice
    if (difficulty := given.text("difficulty", None)) not in (None, *DIFFICULTIES):
        raise unknown("difficulty", difficulty, DIFFICULTIES)
    folder = site.folder_named(choice.removeprefix(RUN_PREFIX))
    return site.call(champion_of, folder, offer.game, limit, difficulty)


def scores(site: Site, given: Arguments) -> View:
    """Return the person's results, with a page of the latest games from `start`."""
    return vars(all_scores(DataFolder(), given.integer("start", 0))) | {"page": LATEST_GAMES}


def list_open(site: Site, given: Arguments) -> list[View]:
    """Return the games that are not over, newest first."""
    return [
        {
            "id": game.id,
            "game": game.request["game"],
            "opponents": [rival.name for rival in game.sitting.seating.opponents.values()],
            "latest": game.sitting.story[-1:],
            "must_be_finished": game.must_be_finished,
        }
        for game in site.open_games.unfinished()
    ]


def start(site: Site, given: Arguments) -> View:
    """Start a `game` from the menu, and return the person's view of it.

    `seat1`, `seat2` and so on are each `human`, or an opponent from the menu. Opponents that can
    think for a set time take `milliseconds` a move, if that is given. A `difficulty` sets the
    level of a run's champion instead.
    """
    spec, data = given.text("game"), DataFolder()
    named = [given.text(name) for name in given.values if name.startswith("seat")]
    runs = [
        choice.removeprefix(RUN_PREFIX) for choice in named[:8] if choice.startswith(RUN_PREFIX)
    ]
    offer = _offers(site, runs).get(spec)
    if offer is None:
        raise InputError(f"This dashboard offers no game {shown(spec)}.")
    seats = {name: given.text(name) for name in (f"seat{n + 1}" for n in range(offer.game.seats))}
    if HUMAN not in seats.values():
        raise InputError(f"One seat should be {HUMAN}.")
    players = [_player(site, offer, choice, given) for choice in seats.values()]
    sitting = Sitting(seat_players(offer.game, players, data), data, Thinker())
    ladder = data.ladder_file if sitting.seating.ladder_level else None
    terms = {name: given.values.get(name) for name in ("milliseconds", "difficulty")}
    game = OpenGame(sitting, {"game": spec, **seats, **terms}, ladder)
    site.open_games.add(game)
    return _view(game)


def look(site: Site, given: Arguments) -> View:
    """Return the person's view of the game `id`. It waits for any move that is being made."""
    with site.open_games.locked(given.text("id")) as game:
        return _view(game)


def hint(site: Site, given: Arguments) -> View:
    """Return the view of the game `id` with a hint, if the request has its present `ply`."""
    with site.open_games.locked(given.text("id")) as game:
        is_current = given.integer("ply") == game.sitting.ply
        champions = champions_for(site, game.sitting.seating.game)
        return _view(game) | {"hint": game.sitting.advice(champions) if is_current else None}


def resign(site: Site, given: Arguments) -> View:
    """Resign the game `id`, even from a page that is behind, unless it is already decided."""
    with site.open_games.locked(given.text("id")) as game:
        sitting = game.sitting
        if not (sitting.is_over or sitting.is_out):
            sitting.resign()
            _play_on_if_out(sitting)
        return _view(game) | {"is_ignored": not sitting.has_resigned}


def move(site: Site, given: Arguments) -> View:
    """Make the person's `move` in the game `id`."""
    return _act(site, given, lambda sitting: sitting.move(given.text("move")))


def step(site: Site, given: Arguments) -> View:
    """Make the next move of the game `id` that is not the person's to choose."""
    return _act(site, given, Sitting.step)


def _act(site: Site, given: Arguments, act: Callable[[Sitting], None]) -> View:
    """Act only if the request has the game's present `ply`, so that a repeat does no harm."""
    with site.open_games.locked(given.text("id")) as game:
        if is_current := given.integer("ply") == game.sitting.ply:
            act(game.sitting)
            _play_on_if_out(game.sitting)
        return _view(game) | {"is_ignored": not is_current}


def _play_on_if_out(sitting: Sitting) -> None:
    """A person whose place is settled may close the page, and the game must still be logged."""
    for _ in range(MAX_MOVES_PER_REQUEST):
        if sitting.is_out and sitting.is_busy:
            sitting.step()


def _view(game: OpenGame) -> View:
    """Describe a game with only what the person may know."""
    sitting, seating = game.sitting, game.sitting.seating
    is_asked = not (sitting.is_over or sitting.is_busy)
    last = move_view(*sitting.last, seating.person) if sitting.last else None
    board = board_view(sitting.position, seating.person, last, clickable=is_asked)
    if sitting.has_forfeits:
        board = after_forfeits(board, sitting.record.places if sitting.record else None)
    return {
        "id": game.id,
        "ply": sitting.ply,
        "request": game.request,
        "labels": seating.labels,
        "side": seating.display.introduce(seating.person),
        "board": board | ({"turn": None} if sitting.is_over else {}),
        "story": sitting.story[-MAX_STORY_LINES:],
        "is_busy": sitting.is_busy,
        "prompt": sitting.prompt() if is_asked else None,
        "ending": sitting.ending,
        "rules": seating.display.how_to_play,
        "can_resign": not (sitting.is_over or sitting.is_out),
    }
