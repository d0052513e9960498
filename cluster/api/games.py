"""Calls about the games themselves: listing, counting, checking and replaying. None needs Ray."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ludogen.agents.players.registry import CHAMPION, champion_file_of, player_kinds
from ludogen.cluster.api.notebook import show_note
from ludogen.cluster.api.objects import Spec, game_spec
from ludogen.cluster.session.listeners import Notify
from ludogen.games import Position
from ludogen.games.core.errors import InputError
from ludogen.games.core.options import Options, choices_of
from ludogen.games.records.record import BadGame, Forfeit, Ruling
from ludogen.games.registry import checked, game_class, game_names, load_game, openspiel_games


def catalogue(game: Spec | None = None) -> dict[str, list[dict[str, Any]]]:
    """Return the lists `games`, `players` and `recipes`, with their options, and `openspiel`.

    With `game`, the lists hold only that game, with its `facts` if it names them, and its players.
    """
    from ludogen.agents.evolution.registry import LISTED_RECIPES  # The other calls need no recipe.

    if game is None:
        games = [_game_entry(name) for name in game_names()]
    else:
        loaded = checked(load_game(game_spec(game)))
        inputs = {"inputs": dict(loaded.feature_sets), "facts": loaded.fact_names()}
        games = [_entry(loaded.name, type(loaded)) | inputs]
    names = [None, *(entry["name"] for entry in games)]
    players = [
        _entry(kind, spec) | {"game": spec.only_for}
        for kind, spec in player_kinds().items()
        if spec.only_for in names
    ]
    if any(champion_file_of(entry["name"]).is_file() for entry in games):
        about = "The network that comes with Ludogen. It takes net's options."
        players.append({"name": CHAMPION, "about": about, "options": [], "game": None})
    recipes = [{"name": name, "about": _about(recipe)} for name, recipe in LISTED_RECIPES.items()]
    titles = openspiel_games() if game is None else {}
    openspiel = [{"name": name, "about": title} for name, title in titles.items()]
    return {"games": games, "openspiel": openspiel, "players": players, "recipes": recipes}


def _game_entry(name: str) -> dict[str, Any]:
    try:
        return _entry(name, game_class(name)) | {"inputs": dict(load_game(name).feature_sets)}
    except InputError as error:
        return {"name": name, "about": f"Cannot be used: {error}", "options": [], "inputs": {}}


def _entry(name: str, kind: type[Options]) -> dict[str, Any]:
    options = [
        {
            "name": key,
            "default": None if field.is_required() else field.get_default(),
            "choices": list(choices_of(field.annotation)),
            "about": field.description or "",
        }
        for key, field in kind.fields().items()
    ]
    return {"name": name, "about": _about(kind), "options": options}


def _about(kind: type) -> str:
    return " ".join(inspect.cleandoc(kind.__doc__ or "").split("\n\n")[0].split())


def perft(game: Spec, depth: int, position: str | None = None) -> list[int]:
    """Count the move sequences of each length up to `depth`, by default from the start."""
    from ludogen.games.authoring.perft import perft as count

    rules = checked(load_game(game_spec(game)))
    return count(
        Position.start(rules) if position is None else Position.parse(rules, position), depth
    )


def check(game: Spec) -> list[str]:
    """Test a game's rules against the interface. Returns the problems found, in plain words."""
    from ludogen.games.authoring.checking import check_game

    return check_game(load_game(game_spec(game)))


@dataclass(frozen=True)
class Replay:
    """A recorded game whose moves have been checked."""

    game: str
    players: tuple[str, ...]
    places: tuple[int, ...] | None
    """For each seat, how many came ahead of it; `None` if the game has no result."""

    plies: int
    """The number of the seats' moves. The outcomes of chance do not count."""

    moves: tuple[str, ...]
    """The moves in the game's notation, with the outcomes of chance in parentheses."""

    boards: tuple[str, ...]
    """The last position, drawn as text; if all were asked for, one before each move too."""

    forfeits: tuple[Forfeit, ...]
    """Each has the `seat` of an outside engine that failed, and the `reason`."""

    positions: tuple[str, ...] = ()
    """The position before each of `moves`, and the last, with any hidden cards shown."""

    number: int = 0
    """Its place in the file, from 1."""

    start: str | None = None
    """The first position, if it was set up or dealt, and so is not the game's usual start."""

    ruling: Ruling | None = None
    """Has the `kind` and the `reason` of a resignation, an adjudication or a count of Go."""


def replay(
    file: str | Path,
    game: Spec | None = None,
    boards: bool = False,
    *,
    positions: bool = True,
    skip_bad: bool = False,
    on_bad: Callable[[BadGame], None] = lambda bad: show_note(str(bad)),
    on_note: Notify = show_note,
) -> Iterator[Replay]:
    """Check each game of a record or PDN file, and yield it as a `Replay`.

    `game` is needed only for a game of your own. With `boards`, every position is drawn, and
    without `positions` the call is quicker. A bad game raises `InputError`; or with `skip_bad`, it
    goes to `on_bad` and is left out.
    """
    from ludogen.games.records.files import Reading, numbered_records, refuse
    from ludogen.games.records.walking import Walk

    reading = Reading(on_bad if skip_bad else refuse, on_note)
    for number, record in numbered_records(Path(file), game_spec(game), reading):
        rules, walk = record.start.game, Walk.of(record.start)
        steps = list(walk.steps(record.moves))
        states = [*(state for state, _, _ in steps), walk.state]
        texts = [rules.format_position(state, None) for state in states] if positions else []
        drawn = [rules.draw_board(state, None) for state in (states if boards else states[-1:])]
        name, plies = rules.format_move, sum(not rolled for _, _, rolled in steps)
        moves = [f"({name(at, move)})" if rolled else name(at, move) for at, move, rolled in steps]
        start = record.start.text()
        yield Replay(
            rules.spec,
            record.players,
            record.places,
            plies,
            tuple(moves),
            tuple(drawn),
            record.forfeits,
            tuple(texts),
            number,
            None if start == Position.start(rules).text() else start,
            record.ruling,
        )
