"""A user's strategy or player: one Python file, which runs only if a command names it."""

import contextlib
import inspect
import traceback
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Self

from ludogen.games.errors import InputError, shown, unknown
from ludogen.games.files import expand_home, read_text
from ludogen.games.options import normal_key
from ludogen.games.plugins import MAX_FILE_BYTES, hash_source, line_of_class, run_source

_METHODS = {"strategy": ("ask", "tell"), "player": ("choose",)}
_BY_NAME = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


@dataclass(frozen=True)
class OwnFile:
    """It holds the text, so that it can go to machines that lack the file."""

    kind: str
    """strategy or player."""

    path: str
    text: str = field(repr=False)

    @classmethod
    def read(cls, kind: str, path: str) -> Self:
        return cls(kind, path, read_text(expand_home(path), MAX_FILE_BYTES))

    @property
    def hash(self) -> str:
        return hash_source([self.text])

    def own_class(self) -> Any:
        """Run the file, once in a process, and find its class."""
        return _own_class(self)

    def arguments(self, options: Mapping[str, Any], skipped: int = 0) -> dict[str, Any]:
        """For the constructor, after its first `skipped`: its defaults, overridden by `options`."""
        parameters = list(inspect.signature(self.own_class()).parameters.values())[skipped:]
        named = {normal_key(one.name): one for one in parameters if one.kind in _BY_NAME}
        takes_any = any(one.kind is one.VAR_KEYWORD for one in parameters)
        arguments = {one.name: one.default for one in named.values()}
        for key, value in options.items():
            parameter = named.get(normal_key(key))
            if parameter is None and not takes_any:
                raise self.error("__init__", str(unknown("option", key, named)))
            arguments[parameter.name if parameter else key] = value
        for name, value in arguments.items():
            if value is inspect.Parameter.empty:
                raise self.error("__init__", f"the option {name} has no default. Give it a value.")
        return arguments

    def error(self, method: str, problem: str, line: int | None = None) -> InputError:
        """An error at a line, by default the one where a method starts."""
        line = line or _line_of(self, method)
        return InputError(f"The {self.kind} {self.path}, line {line}: {problem}")

    @contextlib.contextmanager
    def blaming(self, method: str, context: str = "") -> Iterator[None]:
        """Turn what a method raises into an error at the innermost line of this file."""
        try:
            yield
        except (Exception, SystemExit) as error:
            frames = reversed(traceback.extract_tb(error.__traceback__))
            line = next((frame.lineno for frame in frames if frame.filename == self.path), None)
            reason = f"{type(error).__name__}: {str(error)[:300]}".rstrip(": .\n")
            raise self.error(method, f"{reason}. {context}".strip(), line) from error


@dataclass(frozen=True)
class NamedPlayers:
    """The players' files that a command names. Settings may use these, and no others."""

    paths: Sequence[str]
    hashes: Mapping[str, str] = field(default_factory=dict)
    """What a stored run recorded, by the path in its settings. The file may since have moved."""

    may_be_edited: bool = True

    def read(self, path: str) -> OwnFile:
        """The named file that stands for `path` in the settings."""
        files = [OwnFile.read("player", named) for named in self.paths]
        fitting = [file for file in files if file.hash == self.hashes.get(path)]
        at_path = [file for file in files if _absolute(file.path) == _absolute(path)]
        if self.may_be_edited or path not in self.hashes:
            fitting = at_path + fitting
        if fitting:
            return fitting[0]
        if path in self.hashes and files:
            raise InputError(
                f"The run has the player {shown(path)} with the hash {self.hashes[path]}, and no "
                "file named with --player has that hash. Name the file as it was then."
            )
        raise InputError(
            f"Settings cannot run the player {shown(path)} by themselves. "
            "If you trust that file, name it with --player FILE.py."
        )


def _absolute(path: str) -> Path:
    return expand_home(path).resolve()


@cache
def _own_class(file: OwnFile) -> type:
    module, methods = run_source(file.kind, file.path, file.text), _METHODS[file.kind]
    fitting = {
        value: None
        for value in vars(module).values()
        if inspect.isclass(value) and value.__module__ == module.__name__
        if all(callable(getattr(value, method, None)) for method in methods)
    }
    leaves = [one for one in fitting if not any(one in other.__mro__[1:] for other in fitting)]
    if not leaves:
        raise InputError(
            f"{file.path} defines no {file.kind}. Write a class with {' and '.join(methods)} in it."
        )
    if len(leaves) > 1:
        names = " and ".join(leaf.__name__ for leaf in leaves)
        raise InputError(f"In {file.path}, {names} could each be the {file.kind}. Keep one.")
    return leaves[0]


def _line_of(file: OwnFile, method: str) -> int:
    code = getattr(getattr(file.own_class(), method, None), "__code__", None)
    if code and code.co_filename == file.path:
        return code.co_firstlineno
    return line_of_class(file.own_class(), file.text)
