"""A kind of player as users name it: its options, and how they become a `Player`."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Protocol, TypeVar

from ludogen.agents.arena.player import Player
from ludogen.agents.players.engines.program import Program
from ludogen.agents.workers import Handle
from ludogen.games import Array, Game
from ludogen.games.authoring.user_file import UserFile
from ludogen.games.core.archives import is_archive, read_member
from ludogen.games.core.files import expand_home, read_bytes
from ludogen.games.core.options import Options

R = TypeVar("R")

LARGE = "\0"
"""Starts the name of a large file among a player's. No path has this character."""


@dataclass
class Loader:
    """What a spec may draw on while it builds its player. It notes all that was asked for."""

    game: Game
    known: Mapping[str, bytes]
    code_reader: Callable[[str], UserFile]
    program_finder: Callable[[str], Program]
    spec_reader: Callable[[str, Game], tuple["PlayerSpec", str]]
    shared: Mapping[str, Handle[Array]] = field(default_factory=dict)
    used: dict[str, bytes] = field(default_factory=dict)
    code: dict[str, UserFile] = field(default_factory=dict)
    programs: dict[str, Program] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def read(self, path: str, limit: int, in_folder: str) -> bytes:
        """A file's content as it was when the player was first named.

        If `path` is a folder or a ZIP file, the file is the one called `in_folder` there.
        """
        known = self.known.get(path)
        self.used[path] = read_named_file(path, limit, in_folder) if known is None else known
        return self.used[path]

    def read_large(self, name: str, read: Callable[[], bytes]) -> bytes | Array:
        """Like `read`, for a file that goes to each node once. Its first line must identify it."""
        key = LARGE + name
        if key in self.shared:
            return self.shared[key].get()
        self.used[key] = self.known.get(key) or read()
        return self.used[key]

    def read_code(self, path: str) -> UserFile:
        """A player's Python file, or `InputError` if the user has not asked for it to run."""
        self.code[path] = self.code_reader(path)
        return self.code[path]

    def program(self, command: str) -> Program:
        """An engine's program, or `InputError` if the user has not asked for it to run."""
        self.programs[command] = self.program_finder(command)
        return self.programs[command]

    def build(self, spec: str) -> Player:
        """Another player, for a spec that holds one."""
        return self.spec_reader(spec, self.game)[0].build(self)


class PlayerSpec(Options):
    """The pydantic fields of a subclass are its options, and its docstring describes it."""

    kind: ClassVar[str]
    only_for: ClassVar[str | None] = None
    """The name of the one game that it plays, if it does not play them all."""

    @classmethod
    def plays(cls, game: Game) -> bool:
        return cls.only_for in (None, game.name)

    def own_game(self) -> Game | None:
        """The game, options and all, that this very player was made for."""
        return None

    def inner_spec(self) -> str | None:
        """A player that it is made of, which may imply the game."""
        return None

    @abstractmethod
    def build(self, loader: Loader) -> Player: ...


class DistantFolders(Protocol):
    """Runs' folders that are on another machine."""

    def has_run(self, path: str) -> bool: ...

    def call(self, function: Callable[..., R], *arguments: Any) -> R: ...


distant_folders: ContextVar[DistantFolders | None] = ContextVar("distant_folders", default=None)


def is_distant_run(path: str) -> bool:
    """A file is always local; a run's folder is looked for on the cluster first."""
    distant = distant_folders.get()
    return bool(distant and not expand_home(path[:255]).is_file() and distant.has_run(path))


def read_named_file(path: str, limit: int, in_folder: str) -> bytes:
    """`Loader.read`, from the disk."""
    return read_where_it_is(_read_file, path, limit, in_folder)


def _read_file(file: Path, limit: int, in_folder: str) -> bytes:
    if is_archive(file):
        return read_member(file, in_folder, limit)
    return read_bytes(file / in_folder if file.is_dir() else file, limit)


def read_where_it_is(read: Callable[..., R], path: str, *arguments: Any) -> R:
    """Call a function of a `Path` here, or on the machine that has the run which `path` names."""
    if (distant := distant_folders.get()) and is_distant_run(path):
        return distant.call(read_where_it_is, read, path, *arguments)
    return read(expand_home(path), *arguments)
