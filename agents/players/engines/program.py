"""An engine's command, checked, with what it needs to start alike in any process."""

import os
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ludogen.games.core.errors import InputError, shown
from ludogen.games.core.files import expand_home

_SCRIPT_SUFFIXES = (".py", ".js", ".sh", ".rb", ".pl", ".lua")


@dataclass(frozen=True)
class Program:
    """An engine's command as words, with the user's folders in which to run it."""

    words: tuple[str, ...]
    folder: str
    """The user's working folder. A worker's own may be anywhere, and so may its home."""

    home: str

    @classmethod
    def find(cls, command: str) -> Self:
        """Split a command as a shell would, expanding only a leading `~/`.

        Raises `InputError` if its program or its script is missing.
        """
        try:
            words = shlex.split(command)
        except ValueError as error:
            raise InputError(f"Cannot read the command {shown(command)}: {error}.") from None
        if not words or "\0" in command:
            raise InputError("An engine needs a command, as in engine:cmd=[python3 engine.py].")
        words = [str(expand_home(word)) if word.startswith("~/") else word for word in words]
        program = cls(tuple(words), str(Path.cwd()), str(Path.home()))
        if problem := _problem_with(words):
            raise program.cannot_start(problem)
        return program

    def cannot_start(self, problem: str) -> InputError:
        """Return the error which says that the engine cannot start, and why."""
        return InputError(f"Cannot start the engine {shown(shlex.join(self.words))}: {problem}")

    def working_folder(self) -> str | None:
        """Return the user's folder, or `None` for the worker's own on a node that lacks it."""
        return self.folder if Path(self.folder).is_dir() else None

    def environment(self) -> dict[str, str]:
        """Return this process's environment, without Ray's token and settings."""
        kept = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
        return kept | ({"HOME": self.home} if Path(self.home).is_dir() else {})


def _problem_with(words: list[str]) -> str | None:
    name, *arguments = words
    if shutil.which(name):
        script = arguments[0] if arguments else ""
        is_script = script.endswith(_SCRIPT_SUFFIXES) and not script.startswith("-")
        return f"there is no file {shown(script)}." if is_script and not _is_file(script) else None
    if not _is_file(name):
        return f"there is no program {shown(name)}. Give its path, then its arguments after spaces."
    if os.access(name, os.X_OK):
        return f"it is not on the PATH. Write ./{name}."
    return "the file is not executable. Run chmod +x on it, or put its interpreter before it."


def _is_file(path: str) -> bool:
    return os.path.isfile(path)  # noqa: PTH113  (Path raises for a name that is too long)
