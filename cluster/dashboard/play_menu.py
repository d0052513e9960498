"""The games and opponents that the Play view offers. A request can only pick from these.

Every built-in opponent here thinks for about a second at most.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ludogen.agents.players.kinds import CHAMPION
from ludogen.agents.players.registry import Entrant, resolve_player
from ludogen.cluster.dashboard.catalogue import Catalogue
from ludogen.cluster.dashboard.site import Site
from ludogen.cluster.play.ladder import HIGHEST, LOWEST
from ludogen.cluster.play.seating import DIFFICULTIES, LADDER, default_opponents
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.reader import RunReader
from ludogen.games.errors import InputError, LudogenError, shown
from ludogen.games.interface import Game
from ludogen.games.registry import game_class, load_game
from ludogen.games.seats import seat_names
from ludogen.games.spec import format_spec, parse_spec

MOST_RUNS = 100
RUN = "run:"
"""What the name of a run's champion starts with."""

_VARIANTS = {
    "ewn": "Standard",
    "ewn:variant=black-hole": "Black hole",
    "ewn:variant=backward-capture": "Backward capture",
    "checkers": "English draughts",
    **{f"crusher:size={size}": f"Size {size}" for size in (3, 2, 4, 5)},
    **{f"crusher:size={size},rules=classic": f"Size {size}, classic rules" for size in (3, 4, 5)},
    **{
        f"switch:players={seats},rules={rules}": f"{seats} players, {rules} rules"
        for rules in ("basic", "house")
        for seats in (2, 3, 4)
    },
}
_ROLLOUTS = ["mc:rollouts=100", "mc:rollouts=1000"]
_OPPONENTS = {
    "ewn": [CHAMPION, "simple", *(f"race:depth={depth}" for depth in (1, 3, 5)), *_ROLLOUTS],
    "checkers": [
        LADDER,
        CHAMPION,
        *(f"level:n={level}" for level in range(LOWEST, HIGHEST + 1)),
        "search:depth=6",
        *_ROLLOUTS,
    ],
    "crusher": [*DIFFICULTIES, CHAMPION, "search:depth=3", _ROLLOUTS[0]],
    "switch": ["aggressive", "unaggressive", CHAMPION, *_ROLLOUTS],
}


@dataclass(frozen=True)
class Offer:
    game: Game
    title: str
    opponents: list[str]

    def view(self) -> dict[str, object]:
        liked = [str(one) for one in default_opponents(self.game) if one in self.opponents]
        return {
            "spec": self.game.spec,
            "name": self.game.name,
            "title": self.title,
            "seats": seat_names(self.game),
            "opponents": self.opponents,
            "defaults": liked or self.opponents[:1],
        }


def offers(site: Site, wanted_runs: Sequence[str]) -> dict[str, Offer]:
    """By the game's spec. Of very many runs, only the last in the list and the wanted ones."""
    built_in = [(load_game(spec), title) for spec, title in _VARIANTS.items()]
    found = {game.spec: Offer(game, title, _built_in_opponents(game)) for game, title in built_in}
    for game in site.games:
        found.setdefault(game.spec, Offer(game, game.spec, _generic_opponents(game)))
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


def opponent(site: Site, offer: Offer, choice: str) -> str | Entrant:
    """One of the offer's opponents, as `seat_players` takes it."""
    if choice not in offer.opponents:
        raise InputError(f"{shown(choice)} is not among the opponents for {offer.game.spec}.")
    if not choice.startswith(RUN):
        return choice
    catalogue = site.part(Catalogue)
    return catalogue.call(_champion, catalogue.runs()[choice.removeprefix(RUN)], offer.game)


def _built_in_opponents(game: Game) -> list[str]:
    # The shipped champion's inputs are the cells of the usual board.
    fits = game.name != "crusher" or game == game_class("crusher")()
    return [*(one for one in _OPPONENTS[game.name] if one != CHAMPION or fits), "random"]


def _generic_opponents(game: Game) -> list[str]:
    depths = () if game.has_secrets else (1, 2, 3)
    return [*(f"search:depth={depth}" for depth in depths), _ROLLOUTS[0], "random"]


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
            return str(reader.fact("game")["spec"])
    except LudogenError:
        return ""


def _champion(folder: RunFolder, game: Game) -> Entrant:
    if any(file.is_symlink() for file in folder.path.glob("champion.*")):
        raise InputError(f"The champion of {folder.path} is a link, which could lead anywhere.")
    options = {"path": folder.path.absolute(), "name": folder.path}
    return resolve_player(format_spec("net", options), game)
