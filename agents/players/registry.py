"""Turning what a user wrote into a player, on this machine or on any other."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ludogen.agents.engines.program import Program
from ludogen.agents.own_code import OwnFile
from ludogen.agents.player import Player
from ludogen.agents.players.spec import (
    PlayerSpec,
    is_distant_run,
    read_named_file,
    read_where_it_is,
)
from ludogen.agents.workers import Handle
from ludogen.games.errors import InputError, shown, unknown
from ludogen.games.interface import Game
from ludogen.games.jit import Array
from ludogen.games.registry import load_game
from ludogen.games.spec import format_spec, parse_spec

if TYPE_CHECKING:
    from ludogen.agents.brain.sharded import Advisor

CHAMPION = "champion"
"""Short for `net`, with the file that comes with Ludogen for the game."""

# Imported on demand, so that a command loads only the games that it plays.
_KINDS = {
    "random": "generic.Random",
    "mc": "generic.MonteCarlo",
    "search": "generic.Search",
    "net": "net.Net",
    "python": "python.Python",
    "engine": "engine.Engine",
    "simple": "ewn_simple.Simple",
    "race": "ewn_race.Race",
    "level": "checkers_level.Level",
    "aggressive": "switch_styles.Aggressive",
    "unaggressive": "switch_styles.Unaggressive",
}
# Starts the name of a brain among an entrant's files. No path has this character.
_BRAIN = "\0brain "
Share = Callable[[Array], Handle[Array]]
_read_any_code = partial(OwnFile.read, "player")


@dataclass(frozen=True)
class Entrant:
    """A checked player spec with the content of the files it names, so it can go anywhere."""

    spec: str
    name: str = field(compare=False)
    files: tuple[tuple[str, bytes], ...] = ()
    rehearsing: bool = False
    code: tuple[tuple[str, OwnFile], ...] = ()
    """Apart from `files`, which a run stores and trusts."""

    programs: tuple[tuple[str, Program], ...] = ()
    """By their commands. Like `code`, they are never stored."""

    shared: tuple[tuple[str, Handle[Array]], ...] = field(default=(), compare=False)
    """Brains that travel apart. `files` then has only their first lines, which identify them."""

    advisor: "Advisor | None" = field(default=None, compare=False)
    """For a network of a live run, that run's brain."""

    def brains(self) -> dict[str, bytes]:
        return {key: content for key, content in self.files if key.startswith(_BRAIN)}

    def sharing_brains(self, share: Share, sent: dict[bytes, Handle[Array]]) -> "Entrant":
        """The same player, light enough for any number of jobs. It cannot be stored.

        `sent` gathers the brains by their first lines, so that players can have one in common.
        """
        if self.shared or not (brains := self.brains()):
            return self
        first_lines = {key: content[: content.index(b"\n")] for key, content in brains.items()}
        for key, line in first_lines.items():
            sent[line] = sent.get(line) or share(np.frombuffer(brains[key], np.uint8))
        shared = tuple((key, sent[line]) for key, line in first_lines.items())
        return replace(self, files=tuple((dict(self.files) | first_lines).items()), shared=shared)

    def player(self, game: Game) -> Player:
        # The cache must not keep a round's snapshot alive.
        player: Any = _build(replace(self, advisor=None) if self.advisor else self, game)
        player = self.advisor.advise(player) if self.advisor else player
        return player.lightest() if self.rehearsing else player

    def rehearsal(self) -> "Entrant":
        """A stand-in that compiles the same kernels and hardly thinks."""
        return replace(self, rehearsing=True)


def player_kinds() -> dict[str, type[PlayerSpec]]:
    return {kind: _spec_class(kind) for kind in _KINDS}


def resolve_player(
    text: str,
    game: Game,
    files: Mapping[str, bytes] | None = None,
    read_code: Callable[[str], OwnFile] = _read_any_code,
    engines: Sequence[str] = (),
) -> Entrant:
    """Check a spec and read its files, from the disk unless their content is given.

    This runs a `python` player's file, so a stored spec needs a `read_code` that can refuse.
    Such a spec may be an engine only if one of the user's own specs, `engines`, has its command.
    """

    def find_program(command: str) -> Program:
        if read_code is not _read_any_code and command not in map(engine_command, engines):
            raise InputError(
                f"Settings and stored runs cannot start the engine {shown(command)} by themselves. "
                "If you trust it, resume a tournament or a match with --engine COMMAND."
            )
        return Program.find(command)

    spec, name = _parse(text, game)
    loader = _Loader(game, dict(files or {}), read_code, find_program)
    spec.build(loader)
    canonical = format_spec(spec.kind, spec.changed_options())
    code, programs = tuple(loader.code.items()), tuple(loader.programs.items())
    return Entrant(canonical, name, tuple(loader.used.items()), code=code, programs=programs)


def game_for(players: Sequence[str], named: str | None) -> Game:
    """The game that was named; or else the first champion's, or that of a player of one game."""
    if named is not None:
        return load_game(named)
    specs = [_parse(text, None)[0] for text in players if _kind_in(text) != CHAMPION]
    for spec in specs:
        if game := spec.own_game():
            return game
    return load_game(next((spec.only_for for spec in specs if spec.only_for), "ewn"))


def code_path(text: str) -> str | None:
    """The file that a spec would run, if it is a `python` player's."""
    return _option_of("python", "path", text)


def engine_command(text: str) -> str | None:
    """The command that a spec would start, if it is an engine's."""
    return _option_of("engine", "cmd", text)


def _option_of(kind: str, key: str, text: str) -> str | None:
    is_of_kind = _kind_in(text) == kind
    return parse_spec(text)[1].get(key) if is_of_kind else None


@lru_cache(maxsize=256)
def _build(entrant: Entrant, game: Game) -> Player:
    code, programs = dict(entrant.code), dict(entrant.programs)
    loader = _Loader(game, dict(entrant.files), code.__getitem__, programs.__getitem__)
    loader.shared = dict(entrant.shared)
    return loader.build(entrant.spec)


@dataclass
class _Loader:
    game: Game
    known: dict[str, bytes]
    code_reader: Callable[[str], OwnFile]
    program_finder: Callable[[str], Program]
    used: dict[str, bytes] = field(default_factory=dict)
    code: dict[str, OwnFile] = field(default_factory=dict)
    programs: dict[str, Program] = field(default_factory=dict)
    shared: dict[str, Handle[Array]] = field(default_factory=dict)

    def read(self, path: str, limit: int, in_folder: str) -> bytes:
        if path in self.known:
            self.used[path] = self.known[path]
        else:
            self.used[path] = read_named_file(path, limit, in_folder)
        return self.used[path]

    def read_brain(self, path: str, of_champion: bool) -> bytes | Array:
        from ludogen.agents.brain.files import read_content

        key = f"{_BRAIN}{'of' if of_champion else 'at'} {path}"
        if key in self.shared:
            return self.shared[key].get()
        self.used[key] = self.known.get(key) or read_where_it_is(read_content, path, of_champion)
        return self.used[key]

    def read_code(self, path: str) -> OwnFile:
        self.code[path] = self.code_reader(path)
        return self.code[path]

    def program(self, command: str) -> Program:
        self.programs[command] = self.program_finder(command)
        return self.programs[command]

    def build(self, spec: str) -> Player:
        return _parse(spec, self.game)[0].build(self)


def _spec_class(kind: str) -> type[PlayerSpec]:
    module, name = _KINDS[kind].split(".")
    return getattr(import_module(f"ludogen.agents.players.{module}"), name)


def _parse(text: str, game: Game | None) -> tuple[PlayerSpec, str]:
    """A spec's options, and the name that its player goes by."""
    text = text.strip()
    if game and _kind_in(text) == CHAMPION:
        options, default_name = parse_spec(text)[1], text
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
    return spec_class.checked(options, f"Player {kind}"), name


def _kind_in(text: str) -> str:
    return text.partition(":")[0].strip().lower()


def _shipped_champion(game: Game) -> Path:
    # Beside the three packages, in a checkout and once installed.
    file = Path(__file__).resolve().parents[2] / "champions" / f"{game.name}.json"
    if not file.is_file():
        raise InputError(f"Ludogen has no champion for {game.name}. Evolve one, and name its run.")
    return file


def _bare_path(text: str, game: Game | None) -> dict[str, str]:
    """The options of `net` for a path, which may have some of its own: `runs/a:depth=2`."""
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
