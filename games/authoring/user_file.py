"""A user's strategy or player: one Python file or object, which runs only if it is named."""

import contextlib
import inspect
import traceback
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from types import SimpleNamespace
from typing import Any

from ludogen.games.authoring.snapshot import Snapshot, held
from ludogen.games.authoring.source import (
    hash_source,
    leaf_classes,
    line_of_class,
    read_source,
    run_source,
)
from ludogen.games.core.errors import InputError, unknown
from ludogen.games.core.files import expand_home
from ludogen.games.core.options import normal_key

_METHODS = {"strategy": ("ask", "tell"), "player": ("choose",)}
_BY_NAME = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


@dataclass(frozen=True)
class UserFile:
    """It holds the text, so that it can go to machines that lack the file."""

    kind: str
    """strategy or player."""

    path: str
    text: str = field(repr=False)

    @staticmethod
    def read(kind: str, path: str) -> "UserFile":
        if snapshot := held(path):
            return UserObject(kind, path, "", snapshot)
        return UserFile(kind, path, read_source(expand_home(path)))

    @property
    def hash(self) -> str:
        return hash_source([self.text])

    def user_class(self) -> Any:
        """Run the file, once in a process, and find its class."""
        return _user_class(self)

    def arguments(self, options: Mapping[str, Any], skipped: int = 0) -> dict[str, Any]:
        """For the constructor, after its first `skipped`: its defaults, overridden by `options`."""
        parameters = list(inspect.signature(self.user_class()).parameters.values())[skipped:]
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

    def takes(self, option: str) -> bool:
        parameters = inspect.signature(self.user_class()).parameters.values()
        return any(
            one.kind is one.VAR_KEYWORD or normal_key(one.name) == option for one in parameters
        )

    def error(self, method: str, problem: str, place: str | None = None) -> InputError:
        """An error at a place, by default the line where a method starts."""
        return InputError(f"The {self.kind} {place or self._place_of(method)}: {problem}")

    @contextlib.contextmanager
    def blaming(self, method: str, context: str = "") -> Iterator[None]:
        """Turn what a method raises into an error at the innermost line of this file."""
        try:
            yield
        except (Exception, SystemExit) as error:
            frames = reversed(traceback.extract_tb(error.__traceback__))
            places = (self._place(frame.filename, frame.lineno) for frame in frames)
            place = next(filter(None, places), None)
            reason = f"{type(error).__name__}: {str(error)[:300]}".rstrip(": .\n")
            raise self.error(method, f"{reason}. {context}".strip(), place) from error

    def _place(self, file: str, line: int | None) -> str | None:
        """`None` for a line that is not the user's."""
        return f"{self.path}, line {line}" if file == self.path else None

    def _place_of(self, method: str) -> str:
        start = _start_of(getattr(self.user_class(), method, None))
        line = line_of_class(self.user_class(), self.text)
        return self._place(*start) or f"{self.path}, line {line}"


@dataclass(frozen=True)
class UserObject(UserFile):
    """A class, or a player that is an instance or a function. `path` is what it is held as."""

    snapshot: Snapshot

    @property
    def hash(self) -> str:
        return self.snapshot.hash

    def user_class(self) -> Any:
        own = self._own
        return own if inspect.isclass(own) else lambda: own

    @property
    def _own(self) -> Any:
        own = self.snapshot.thawed(self.kind).value
        return own if inspect.isclass(own) or fits("player", own) else SimpleNamespace(choose=own)

    def _place(self, file: str, line: int | None) -> str | None:
        return (
            f"{self.snapshot.label} in {file}, line {line}" if file in self.snapshot.files else None
        )

    def _place_of(self, method: str) -> str:
        return self._place(*_start_of(getattr(self._own, method, None))) or self.snapshot.label


def fits(kind: str, value: Any) -> bool:
    """Whether it has the methods of a strategy, or of a player."""
    return all(callable(getattr(value, method, None)) for method in _METHODS[kind])


@cache
def _user_class(file: UserFile) -> type:
    module, methods = run_source(file.kind, file.path, file.text), _METHODS[file.kind]
    fitting = {
        value: None
        for value in vars(module).values()
        if inspect.isclass(value) and value.__module__ == module.__name__
        if fits(file.kind, value)
    }
    leaves = leaf_classes(fitting)
    if not leaves:
        raise InputError(
            f"{file.path} defines no {file.kind}. Write a class with {' and '.join(methods)} in it."
        )
    if len(leaves) > 1:
        names = " and ".join(leaf.__name__ for leaf in leaves)
        raise InputError(f"In {file.path}, {names} could each be the {file.kind}. Keep one.")
    return leaves[0]


def _start_of(method: Any) -> tuple[str, int]:
    code = getattr(method, "__code__", None)
    return (code.co_filename, code.co_firstlineno) if code else ("", 0)
