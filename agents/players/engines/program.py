"""An engine's command, checked, with what it needs to start alike in any process."""

import contextlib
import hashlib
import os
import shlex
import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Self

from ludogen.agents.workers import Handle
from ludogen.games.core.errors import InputError, shown
from ludogen.games.core.files import (
    MEBIBYTE,
    expand_home,
    naming_os_error,
    read_bytes,
    write_atomically,
)
from ludogen.games.core.jit import Array
from ludogen.games.core.jit_cache import cache_root

_SCRIPT_SUFFIXES = (".py", ".js", ".sh", ".rb", ".pl", ".lua", ".jar")
_MOST_SENT_BYTES = 1024 * MEBIBYTE
_KEPT_SECONDS = 7 * 24 * 3600


@dataclass(frozen=True)
class SentFile:
    """An engine's one file, which travels with its command. No run ever stores it."""

    word: int
    """Which word of the command names it."""

    name: str
    hash: str
    content: bytes | Handle[Array] = field(compare=False, repr=False)

    def installed(self) -> Path:
        """Return the path of this machine's copy, and write that first if there is none."""
        folder = cache_root() / "engines" / self.hash
        with naming_os_error(f"Cannot copy the engine {self.name} to {folder}"):
            folder.mkdir(0o700, parents=True, exist_ok=True)
            os.utime(folder)
            if not (path := folder / self.name).exists():
                _forget_unused(folder.parent)
                content = self.content
                write_atomically(
                    path, content if isinstance(content, bytes) else bytes(content.get())
                )
            path.chmod(0o700)
        return path


@dataclass(frozen=True)
class Program:
    """An engine's command as words, with the user's folders in which to run it."""

    words: tuple[str, ...]
    folder: str
    """The user's working folder. A worker's own may be anywhere, and so may its home."""

    home: str
    sent: SentFile | None = None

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

    def with_its_file(self) -> Self:
        """Return a copy that carries its file: the script, or else the program itself."""
        word = _script_in(self.words)
        path = Path(self.words[word] if word else shutil.which(self.words[0]) or "").absolute()
        with naming_os_error(f"Cannot send the engine {path}"):
            content, digest = _read_once(path, path.stat().st_mtime_ns)
        return replace(self, sent=SentFile(word, path.name, digest, content))

    def command(self) -> list[str]:
        """Return the words to run on this machine."""
        words = list(self.words)
        if self.sent:
            words[self.sent.word] = str(self.sent.installed())
        return words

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
    name, script = words[0], _script_in(words)
    if shutil.which(name):
        is_lost = script == 1 and not _is_file(words[script])
        return f"there is no file {shown(words[script])}." if is_lost else None
    if not _is_file(name):
        return f"there is no program {shown(name)}. Give its path, then its arguments after spaces."
    if os.access(name, os.X_OK):
        return f"it is not on the PATH. Write ./{name}."
    return "the file is not executable. Run chmod +x on it, or put its interpreter before it."


def _script_in(words: Sequence[str]) -> int:
    """Return which word names the script that the program runs, after its flags, or else 0."""
    first = next((at for at, word in enumerate(words) if at and not word.startswith("-")), 0)
    return first if words[first].endswith(_SCRIPT_SUFFIXES) else 0


@lru_cache(maxsize=4)
def _read_once(path: Path, modified: int) -> tuple[bytes, str]:
    """Return a file's content and its hash. The players that use one file share the bytes."""
    content = read_bytes(path, _MOST_SENT_BYTES)
    return content, hashlib.sha256(content).hexdigest()[:32]


def _forget_unused(engines: Path) -> None:
    for folder in engines.iterdir():
        # Another worker may be clearing the same folder.
        with contextlib.suppress(FileNotFoundError):
            if folder.stat().st_mtime < time.time() - _KEPT_SECONDS:
                shutil.rmtree(folder)


def _is_file(path: str) -> bool:
    return os.path.isfile(path)  # noqa: PTH113  (Path raises for a name that is too long)
