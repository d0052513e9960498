"""A kind of player as users name it: its options, and how they become a `Player`.

A *spec* is the text that a user writes, such as `search:depth=4`. `registry.py` parses it into a
`PlayerSpec`, whose `build` makes the player.
"""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Protocol, Self, TypeVar

from pydantic import PrivateAttr

from ludogen.agents.arena.player import Player
from ludogen.agents.players.engines.json_lines import typed_value
from ludogen.agents.players.engines.program import Program
from ludogen.agents.workers import Handle
from ludogen.games import Array, Game
from ludogen.games.authoring.user_file import UserFile
from ludogen.games.core.archives import is_archive, read_member
from ludogen.games.core.files import expand_home, read_bytes
from ludogen.games.core.options import Options, normal_key

R = TypeVar("R")

LARGE = "\0"
"""Starts the key of a large file among a player's files. No path has this character."""


@dataclass
class Loader:
    """Gives a spec its game, files, code and programs while it builds its player.

    It records all that was asked for, so that the player can be built again on another machine, or
    when a run is resumed. `known` holds the files that were recorded earlier.
    """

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
        """Return a file's content, as it was when the player was first named.

        If `path` is a folder or a ZIP file, the file is the one called `in_folder` there. A file of
        over `limit` bytes is refused.
        """
        known = self.known.get(path)
        self.used[path] = read_named_file(path, limit, in_folder) if known is None else known
        return self.used[path]

    def read_large(self, name: str, read: Callable[[], bytes]) -> bytes | Array:
        """Like `read`, for a file that is sent to each node only once.

        `read` gives the content if it is not yet known. Its first line must identify it.
        """
        key = LARGE + name
        if key in self.shared:
            return self.shared[key].get()
        self.used[key] = self.known.get(key) or read()
        return self.used[key]

    def read_code(self, path: str) -> UserFile:
        """Return a Python file. Raises `InputError` if the user has not asked for it to run."""
        self.code[path] = self.code_reader(path)
        return self.code[path]

    def program(self, command: str, is_sent: bool = False) -> Program:
        """Return an engine's program, which carries its file if it `is_sent` to the nodes.

        Raises `InputError` if the user has not asked to run it.
        """
        program = self.program_finder(command)
        self.programs[command] = (
            program.with_its_file() if is_sent and not program.sent else program
        )
        return self.programs[command]

    def build(self, spec: str) -> Player:
        """Build another player, for a spec that has one among its options."""
        return self.spec_reader(spec, self.game)[0].build(self)


class PlayerSpec(Options):
    """A kind of player, with the options that a user gave it. A subclass needs `kind` and `build`.

    Its pydantic fields are the options, and `ludogen list` shows its docstring. To make it known,
    add it to `_KINDS` in `registry.py`.
    """

    kind: ClassVar[str]
    """The word that users write before the colon."""

    only_for: ClassVar[str | None] = None
    """The name of the one game that it plays, if it does not play them all."""

    usual_game: ClassVar[str | None] = None
    """The name of the game that it plays if nothing else implies one."""

    @classmethod
    def plays(cls, game: Game) -> bool:
        """Return whether this kind of player can play the game."""
        return cls.only_for in (None, game.name)

    def own_game(self) -> Game | None:
        """Return the game that this player was made for, such as a champion's, if there is one."""
        return None

    def inner_spec(self) -> str | None:
        """Return the spec of a player that this one is made of, which may imply the game."""
        return None

    @abstractmethod
    def build(self, loader: Loader) -> Player:
        """Return the player for `loader.game`, or raise `InputError` if the options do not fit.

        It is called again on each worker, so it must read any file through `loader`.
        """

    def try_out(self, player: Player, game: Game) -> None:
        """Raise `InputError` for a fault of the built player that only a trial can show.

        It is called once, where the user names the player, and not on the workers.
        """


class OpenSpec(PlayerSpec):
    """The spec of a player whose code is not Ludogen's. It passes on the options that it lacks."""

    _further: dict[str, str] = PrivateAttr(default_factory=dict)

    @classmethod
    def checked(cls, values: Mapping[str, Any], where: str) -> Self:
        own = {key: values[key] for key in values if normal_key(key) in cls.fields()}
        spec = super().checked(own, where)
        spec._further = {key: values[key] for key in values if key not in own}
        return spec

    def changed_options(self) -> dict[str, Any]:
        return super().changed_options() | self._further

    def further_options(self) -> dict[str, Any]:
        """Return the options to pass on, with numbers, true and false converted."""
        return {key: typed_value(text) for key, text in self._further.items()}


class DistantFolders(Protocol):
    """Reaches the runs' folders on another machine, the head of a cluster."""

    def has_run(self, path: str) -> bool:
        """Return whether that machine has a run at `path`."""

    def call(self, function: Callable[..., R], *arguments: Any) -> R:
        """Call a function on that machine, and return its result."""


distant_folders: ContextVar[DistantFolders | None] = ContextVar("distant_folders", default=None)


def is_distant_run(path: str) -> bool:
    """Return whether `path` names a run on the cluster's head. A local file comes first."""
    distant = distant_folders.get()
    return bool(distant and not expand_home(path[:255]).is_file() and distant.has_run(path))


def read_named_file(path: str, limit: int, in_folder: str) -> bytes:
    """Read a file as `Loader.read` does, but always from the disk."""
    return read_where_it_is(_read_file, path, limit, in_folder)


def _read_file(file: Path, limit: int, in_folder: str) -> bytes:
    if is_archive(file):
        return read_member(file, in_folder, limit)
    return read_bytes(file / in_folder if file.is_dir() else file, limit)


def read_where_it_is(read: Callable[..., R], path: str, *arguments: Any) -> R:
    """Return `read(Path(path), *arguments)`, called on the machine that has that file or run."""
    if (distant := distant_folders.get()) and is_distant_run(path):
        return distant.call(read_where_it_is, read, path, *arguments)
    return read(expand_home(path), *arguments)
