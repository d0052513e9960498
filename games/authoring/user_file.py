"""A user's strategy or player: one Python file, which runs only if a command names it."""

import contextlib
import inspect
import traceback
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Self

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

    @classmethod
    def read(cls, kind: str, path: str) -> Self:
        return cls(kind, path, read_source(expand_home(path)))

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


@cache
def _user_class(file: UserFile) -> type:
    module, methods = run_source(file.kind, file.path, file.text), _METHODS[file.kind]
    fitting = {
        value: None
        for value in vars(module).values()
        if inspect.isclass(value) and value.__module__ == module.__name__
        if all(callable(getattr(value, method, None)) for method in methods)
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


def _line_of(file: UserFile, method: str) -> int:
    code = getattr(getattr(file.user_class(), method, None), "__code__", None)
    if code and code.co_filename == file.path:
        return code.co_firstlineno
    return line_of_class(file.user_class(), file.text)
