"""A kind of player as users name it: its options, and how they become a `Player`."""

from abc import abstractmethod
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from typing import Any, ClassVar, Protocol, TypeVar

from ludogen.agents.arena.player import Player
from ludogen.agents.players.engines.program import Program
from ludogen.games.authoring.user_file import UserFile
from ludogen.games.core.files import expand_home, read_bytes
from ludogen.games.core.jit import Array
from ludogen.games.core.options import Options
from ludogen.games.interface import Game

R = TypeVar("R")


class Loader(Protocol):
    """What a spec may draw on while it builds its player."""

    @property
    def game(self) -> Game: ...

    def read(self, path: str, limit: int, in_folder: str) -> bytes:
        """A file's content as it was when the player was first named.

        If `path` is a folder, the file is the one called `in_folder` there.
        """
        ...

    def read_large(self, name: str, read: Callable[[], bytes]) -> bytes | Array:
        """Like `read`, for a file that goes to each node once. Its first line must identify it."""
        ...

    def read_code(self, path: str) -> UserFile:
        """A player's Python file, or `InputError` if the user has not asked for it to run."""
        ...

    def program(self, command: str) -> Program:
        """An engine's program, or `InputError` if the user has not asked for it to run."""
        ...

    def build(self, spec: str) -> Player:
        """Another player, for a spec that holds one."""
        ...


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
    return read_bytes(file / in_folder if file.is_dir() else file, limit)


def read_where_it_is(read: Callable[..., R], path: str, *arguments: Any) -> R:
    """Call a function of a `Path` here, or on the machine that has the run which `path` names."""
    if (distant := distant_folders.get()) and is_distant_run(path):
        return distant.call(read_where_it_is, read, path, *arguments)
    return read(expand_home(path), *arguments)
