"""The kinds of player, and parsing a user's spec into one of them. Nothing here runs a file."""

from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from pathlib import Path

from ludogen.agents.players.clocked import Clocked
from ludogen.agents.players.spec import PlayerSpec, is_distant_run
from ludogen.games.core.errors import InputError, shown, unknown
from ludogen.games.core.files import PACKAGES_ROOT
from ludogen.games.core.spec import format_spec, parse_spec
from ludogen.games.interface import Game
from ludogen.games.registry import DEFAULT_GAME, checked, load_game

CHAMPION = "champion"
"""Short for `net`, with the file that comes with Ludogen for the game."""

# Each kind's module and class. They are imported on demand, so that a command loads only the games
# that it plays.
_KINDS = {
    "random": "generic.Random",
    "mc": "generic.MonteCarlo",
    "mcts": "generic.Mcts",
    "search": "search.Search",
    "net": "search.Net",
    "easy": "difficulty.Easy",
    "medium": "difficulty.Medium",
    "hard": "difficulty.Hard",
    "python": "python.Python",
    "engine": "engine.EngineSpec",
    "uci": "engine.UciSpec",
    "gtp": "engine.GtpSpec",
    "simple": "ewn_simple.Simple",
    "race": "ewn_race.Race",
    "level": "checkers_level.Level",
    "aggressive": "switch_styles.Aggressive",
    "unaggressive": "switch_styles.Unaggressive",
}


def player_kinds() -> dict[str, type[PlayerSpec]]:
    """Return the spec class of every kind of player, by its name."""
    return {kind: _spec_class(kind) for kind in _KINDS}


def game_for(players: Sequence[str], named: str | None, usual: str = DEFAULT_GAME) -> Game:
    """Return the game that is `named`, or else the one that the players' specs imply.

    That is the first champion's game, or that of a player of one game only, or the `usual` one.
    A user's game must pass its check.
    """
    if named is not None:
        return checked(load_game(named))
    specs = [spec for text in players for spec in _specs_in(text)]
    for spec in specs:
        if game := spec.own_game():
            return checked(game)
    names = [spec.only_for for spec in specs] + [spec.usual_game for spec in specs]
    return load_game(next(filter(None, names), usual))


def _specs_in(text: str | None) -> Iterator[PlayerSpec]:
    while text is not None and _kind_in(text) != CHAMPION:
        yield (spec := read_spec(text, None)[0])
        text = spec.inner_spec()


def code_path(text: str) -> str | None:
    """Return the file that a spec would run, if it is a `python` player's."""
    return _option_of(["python"], "path", text)


def engine_command(text: str) -> str | None:
    """Return the command that a spec would start, if it is an engine's."""
    return _option_of(["engine", "uci", "gtp"], "cmd", text)


def _option_of(kinds: Sequence[str], key: str, text: str) -> str | None:
    return parse_spec(text)[1].get(key) if _kind_in(text) in kinds else None


def _spec_class(kind: str) -> type[PlayerSpec]:
    module, name = _KINDS[kind].split(".")
    return getattr(import_module(f"ludogen.agents.players.{module}"), name)


def read_spec(text: str, game: Game | None) -> tuple[PlayerSpec, str]:
    """Parse and check a spec. Return its options, and the name that its player goes by.

    Raises `InputError` if the spec is wrong, or if its player does not play `game`.
    """
    text = text.strip()
    if game and _kind_in(text) == CHAMPION:
        options, default_name = parse_spec(text)[1], text
        if "edition" in options:
            raise InputError(
                f"The {CHAMPION} has no editions. Leave out edition= for the one that comes with "
                "this version, or name the file of an earlier one."
            )
        kind, options["path"] = "net", str(_shipped_champion(game))
    elif _kind_in(text) in _KINDS:
        kind, options = parse_spec(text)
        default_name = format_spec(kind, {key: options[key] for key in options if key != "name"})
    else:
        kind, options, default_name = "net", _bare_path(text, game), text
    name = options.pop("name", "") or default_name
    if not name.isprintable():
        raise InputError(f"A player's name should be one line of plain text, not {shown(name)}.")
    spec_class = _spec_class(kind)
    if game and not spec_class.plays(game):
        raise InputError(
            f"Player {kind} plays only {spec_class.only_for}, not {game.name}. "
            f"Use --game {spec_class.only_for}, or a player from `ludogen list --game {game.name}`."
        )
    return Clocked.if_asked(spec_class, options, f"Player {kind}"), name


def _kind_in(text: str) -> str:
    return text.partition(":")[0].strip().lower()


def champion_file_of(game: str) -> Path:
    """Return the path of the champion that comes with Ludogen for a game. It may not exist."""
    return PACKAGES_ROOT / "champions" / f"{game}.json"


def as_installed_here(stored: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return a run's stored files, with each shipped champion also under its path here.

    A run then keeps the `champion` that it began with, after an upgrade or on another machine.
    """
    moved = {}
    for name, content in stored.items():
        there, here = Path(name), champion_file_of(Path(name).stem)
        if there.is_absolute() and there.parts[-2:] == here.parts[-2:]:
            moved[str(here)] = content
    return {**moved, **stored}


def _shipped_champion(game: Game) -> Path:
    if not (file := champion_file_of(game.name)).is_file():
        raise InputError(f"Ludogen has no champion for {game.name}. Evolve one, and name its run.")
    return file


def _bare_path(text: str, game: Game | None) -> dict[str, str]:
    """Return the options of `net` for a path, which may carry some itself: `runs/a:depth=2`."""
    path, colon, rest = text.rpartition(":")
    if not (colon and "=" in rest):
        path, rest = text, ""
    if path.lower().endswith(".py"):
        raise InputError(f"To run {shown(path)} as a player, write python:path={path}.")
    is_plain_word = not any(mark in path for mark in "/.")
    if is_plain_word and not (path and (Path(path[:255]).exists() or is_distant_run(path))):
        kinds = [kind for kind, cls in player_kinds().items() if not game or cls.plays(game)]
        raise unknown("player", path.strip().lower(), [*kinds, CHAMPION])
    return {**parse_spec(f"net:{rest}")[1], "path": path}
