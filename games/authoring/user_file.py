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
from ludogen.games.core.spec import ObjectName

_METHODS = {"strategy": ("ask", "tell"), "player": ("choose",)}
_BY_NAME = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


@dataclass(frozen=True)
class UserFile:
    """A strategy's or player's file. It holds the text, so that workers do not need the file."""

    kind: str
    """Its role: strategy or player."""

    path: str
    text: str = field(repr=False)

    @staticmethod
    def read(kind: str, path: str) -> "UserFile":
        """Read the file at `path`, or find the object that `path` names. Nothing is run yet."""
        if name := ObjectName.parse(path):
            return UserObject(kind, path, "", held(kind, name))
        return UserFile(kind, path, read_source(expand_home(path)))

    @property
    def hash(self) -> str:
        """What a run stores, to recognise the code when it is resumed."""
        return hash_source([self.text])

    def user_class(self) -> Any:
        """Run the file, once in a process, and find its class."""
        return _user_class(self)

    def arguments(self, options: Mapping[str, Any], skipped: int = 0) -> dict[str, Any]:
        """Return the constructor's keyword arguments: its defaults, overridden by `options`.

        The first `skipped` parameters are left for the caller to fill.
        """
        parameters = list(inspect.signature(self.user_class()).parameters.values())[skipped:]
        named = {normal_key(each.name): each for each in parameters if each.kind in _BY_NAME}
        takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
        arguments = {parameter.name: parameter.default for parameter in named.values()}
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
        """Whether the constructor accepts this option."""
        parameters = inspect.signature(self.user_class()).parameters.values()
        return any(
            parameter.kind is parameter.VAR_KEYWORD or normal_key(parameter.name) == option
            for parameter in parameters
        )

    def error(self, method: str, problem: str, place: str | None = None) -> InputError:
        """Make an error that points at `place`, or else at the line where `method` starts."""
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
        """Name a line for a message, or return `None` if the line is not the user's."""
        return f"{self.path}, line {line}" if file == self.path else None

    def _place_of(self, method: str) -> str:
        start = _start_of(getattr(self.user_class(), method, None))
        line = line_of_class(self.user_class(), self.text)
        return self._place(*start) or f"{self.path}, line {line}"


@dataclass(frozen=True)
class UserObject(UserFile):
    """A class, instance or function that was passed in place of a file. `path` is its name."""

    snapshot: Snapshot

    @property
    def hash(self) -> str:
        return self.snapshot.hash

    def user_class(self) -> Any:
        own = self._own
        return own if inspect.isclass(own) else lambda: own

    @property
    def _own(self) -> Any:
        own = self.snapshot.restore()[0]
        return own if inspect.isclass(own) or fits("player", own) else SimpleNamespace(choose=own)

    def _place(self, file: str, line: int | None) -> str | None:
        return (
            f"{self.snapshot.label} in {file}, line {line}" if file in self.snapshot.files else None
        )

    def _place_of(self, method: str) -> str:
        return self._place(*_start_of(getattr(self._own, method, None))) or self.snapshot.label


def fits(kind: str, value: Any) -> bool:
    """Whether `value` has the methods that its `kind`, strategy or player, needs."""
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
