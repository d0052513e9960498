"""The games and opponents that the Play view offers. A request can only pick from these."""

from collections.abc import Sequence
from dataclasses import dataclass

from ludogen.agents.players.entrant import Entrant, resolve_player
from ludogen.agents.players.registry import CHAMPION
from ludogen.cluster.dashboard.catalogue import Catalogue
from ludogen.cluster.dashboard.site import Site
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.reader import RunReader
from ludogen.games.core.errors import InputError, LudogenError, shown
from ludogen.games.core.spec import format_spec, parse_spec
from ludogen.games.display.board import display_of
from ludogen.games.interface import Game
from ludogen.games.registry import BUILT_IN, load_game

MOST_RUNS, MOST_MILLISECONDS = 100, 3000
RUN = "run:"
"""What the name of a run's champion starts with."""
_FOR_ANY_GAME = ("mcts", "random")


@dataclass(frozen=True)
class Offer:
    game: Game
    title: str
    opponents: list[str]

    def can_be_timed(self, choice: str) -> bool:
        """A network would use the time to search, and so would see any secrets."""
        is_network = choice == CHAMPION or choice.startswith(RUN)
        return choice == "mcts" or (is_network and not self.game.has_secrets)

    def view(self) -> dict[str, object]:
        display = display_of(self.game)
        liked = [one for one in display.default_opponents if one in self.opponents]
        return {
            "spec": self.game.spec,
            "name": self.game.name,
            "title": self.title,
            "seats": display.seat_names,
            "opponents": self.opponents,
            "defaults": liked or self.opponents[:1],
            "timed": [*filter(self.can_be_timed, self.opponents)],
            "rules": display.how_to_play,
        }


def offers(site: Site, wanted_runs: Sequence[str]) -> dict[str, Offer]:
    """By the game's spec. Of very many runs, only the last in the list and the wanted ones."""
    variants = (one for name in BUILT_IN for one in display_of(load_game(name)).variants.items())
    titles = {load_game(spec): title for spec, title in variants}
    found = {
        game.spec: Offer(game, titles.get(game, game.spec), _built_in(game))
        for game in [*titles, *site.games]
    }
    kinds = {offer.game.name: type(offer.game) for offer in found.values()}
    catalogue = site.part(Catalogue)
    runs = catalogue.runs()
    names = [*dict.fromkeys([*list(runs)[-MOST_RUNS:], *filter(runs.get, wanted_runs)])]
    for name, spec in zip(names, catalogue.call(_games_of, [runs[n] for n in names]), strict=True):
        if spec not in found and (variant := _variant(kinds, spec)):
            found[spec] = Offer(variant, spec, ["random"])
        if spec in found:
            found[spec].opponents.append(RUN + name)
    return found


def opponent(site: Site, offer: Offer, choice: str, milliseconds: int | None) -> str | Entrant:
    """One of the offer's opponents, as `seat_players` takes it."""
    if choice not in offer.opponents:
        raise InputError(f"{shown(choice)} is not among the opponents for {offer.game.spec}.")
    limit = {"time": milliseconds / 1000} if milliseconds and offer.can_be_timed(choice) else {}
    if not choice.startswith(RUN):
        return format_spec(choice, limit) if limit else choice
    catalogue = site.part(Catalogue)
    return catalogue.call(_champion, catalogue.runs()[choice.removeprefix(RUN)], offer.game, limit)


def _built_in(game: Game) -> list[str]:
    return [*dict.fromkeys([*display_of(game).opponents, *_FOR_ANY_GAME])]


def _variant(kinds: dict[str, type[Game]], spec: str) -> Game | None:
    """Only of a game that is loaded already, so that a run cannot bring in code."""
    try:
        name, options = parse_spec(spec)
        return kinds[name].checked(options, name) if name in kinds else None
    except InputError:
        return None


def _games_of(folders: list[RunFolder]) -> list[str]:
    """For each, the spec of its champion's game; or nothing, if it has no champion."""
    return [_game_of(folder) if folder.champion.is_file() else "" for folder in folders]


def _game_of(folder: RunFolder) -> str:
    try:
        with RunReader(folder) as reader:
            return str(reader.meta("game")["spec"])
    except LudogenError:
        return ""


def _champion(folder: RunFolder, game: Game, limit: dict[str, float]) -> Entrant:
    if any(file.is_symlink() for file in folder.path.glob("champion.*")):
        raise InputError(f"The champion of {folder.path} is a link, which could lead anywhere.")
    name = format_spec(str(folder.path), limit)
    options = {"path": folder.path.absolute(), "name": name, **limit}
    return resolve_player(format_spec("net", options), game)
