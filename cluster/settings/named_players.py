"""Which players' files a run may run: only those that the command names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ludogen.games.authoring.user_file import UserFile
from ludogen.games.core.errors import EditedError, InputError, shown
from ludogen.games.core.files import expand_home
from ludogen.games.core.spec import label_of


@dataclass(frozen=True)
class NamedPlayers:
    """The players' files that a command names. Settings may use these, and no others."""

    paths: Sequence[str]
    hashes: Mapping[str, str] = field(default_factory=dict)
    """The hashes that a stored run recorded, by path. A moved file is found by its hash."""

    may_be_edited: bool = True

    def read(self, path: str) -> UserFile:
        """Return the named file that stands for `path` in the settings, or refuse to run it."""
        files = [UserFile.read("player", named) for named in self.paths]
        fitting = [file for file in files if file.hash == self.hashes.get(path)]
        at_path = [file for file in files if _absolute(file.path) == _absolute(path)]
        if self.may_be_edited or path not in self.hashes:
            fitting = at_path + fitting
        if fitting:
            return fitting[0]
        if path in self.hashes and files:
            raise EditedError(
                f"The run has the player {shown(path)} with the hash {self.hashes[path]}, and no "
                "file named with --player has that hash. Name the file as it was then."
            )
        raise InputError(
            f"Settings cannot run the player {shown(path)} by themselves. "
            "If you trust that file, name it with --player FILE.py. In Python, player_files= takes "
            "the file or the object."
        )


def _absolute(path: str) -> Path:
    """Return a path to compare by. An object keeps its label when it is edited."""
    return expand_home(label_of(path)).resolve()
