"""The champions of a dashboard's runs, as opponents and as advisers."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from ludogen.agents.players.entrant import Entrant, resolve_player
from ludogen.cluster.dashboard.site import Site
from ludogen.cluster.store.evolutions import RunReader
from ludogen.cluster.store.folder import RunFolder
from ludogen.games.core.errors import InputError, LudogenError
from ludogen.games.core.spec import format_spec
from ludogen.games.interface import Game

MAX_RUNS = 100


def champions_games(site: Site) -> dict[str, Mapping[str, Any]]:
    """Return the identity of the game of each run that has a champion, of the last `MAX_RUNS`."""
    return site.call(_games_of, [*site.runs().values()][-MAX_RUNS:])


def _games_of(folders: list[RunFolder]) -> dict[str, Mapping[str, Any]]:
    identities = {}
    for folder in folders:
        with contextlib.suppress(LudogenError):
            identities[str(folder.path)] = game_of_champion(folder)
    return identities


def game_of_champion(folder: RunFolder) -> Mapping[str, Any]:
    """Return the identity of the game of a run's champion. Raises `InputError` if it has none."""
    with RunReader(folder) as reader:
        if not folder.champion.is_file():
            raise InputError(f"{folder.path} has no champion yet, so it cannot play.")
        return dict(reader.meta("game"))


def champion_of(
    folder: RunFolder, game: Game, limit: Mapping[str, float], difficulty: str | None = None
) -> Entrant:
    """Return a run's champion as a player: with the options of a `limit`, or at a `difficulty`."""
    if any(file.is_symlink() for file in folder.path.glob("champion.*")):
        raise InputError(f"The champion of {folder.path} is a link, which could lead anywhere.")
    path = folder.path.absolute()
    if difficulty:
        entrant = resolve_player(format_spec(difficulty, {"net": path}), game)
        return replace(entrant, name=f"{folder.path}, {difficulty}")
    name = format_spec(str(folder.path), limit)
    return resolve_player(format_spec("net", {"path": path, "name": name, **limit}), game)


def champions_for(site: Site, game: Game) -> Iterator[Entrant]:
    """Yield the champions of the runs of a game, from the run that has played the most games."""
    names = [name for name, stored in champions_games(site).items() if stored["spec"] == game.spec]
    for folder in site.call(_longest_first, [*map(site.folder_named, names)]):
        try:
            yield site.call(champion_of, folder, game, {})
        except InputError:
            continue


def _longest_first(folders: list[RunFolder]) -> list[RunFolder]:
    return sorted(folders, key=lambda folder: -RunReader.apply(folder, RunReader.games))
