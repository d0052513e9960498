"""A kind of player as users name it: its options, and how they become a `Player`."""

from abc import abstractmethod
from typing import ClassVar, Protocol

from ludogen.agents.own_code import OwnFile
from ludogen.agents.player import Player
from ludogen.games.files import expand_home, read_bytes
from ludogen.games.interface import Game
from ludogen.games.options import Options


class Loader(Protocol):
    """What a spec may draw on while it builds its player."""

    @property
    def game(self) -> Game: ...

    def read(self, path: str, limit: int, in_folder: str) -> bytes:
        """A file's content as it was when the player was first named.

        If `path` is a folder, the file is the one called `in_folder` there.
        """
        ...

    def read_code(self, path: str) -> OwnFile:
        """A player's Python file, or `InputError` if the user has not asked for it to run."""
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


def read_named_file(path: str, limit: int, in_folder: str) -> bytes:
    """`Loader.read`, from the disk."""
    file = expand_home(path)
    return read_bytes(file / in_folder if file.is_dir() else file, limit)
