"""What a route takes from a request, and how it answers with a file."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ludogen.games.core.errors import InputError, shown

_REQUIRED: Any = object()
_MAX_TEXT_LENGTH = 4096


@dataclass(frozen=True)
class Arguments:
    """A GET's query, or a POST's JSON object. A missing or wrong value raises `InputError`."""

    values: Mapping[str, Any]

    def text(self, name: str, default: Any = _REQUIRED) -> Any:
        """Return the named text, or `default` if the request has none."""
        value = self.values.get(name)
        if value is None:
            return _default(name, default)
        if not (isinstance(value, str) and len(value) <= _MAX_TEXT_LENGTH):
            raise InputError(f"{name} should be text of at most {_MAX_TEXT_LENGTH} characters.")
        return value

    def integer(self, name: str, default: Any = _REQUIRED, low: int = 0, high: int = 2**62) -> Any:
        """Return the named integer, from `low` to `high`, or `default` if the request has none."""
        value = self.values.get(name)
        return _default(name, default) if value is None else _integer(name, value, low, high)

    def integers(self, name: str, low: int, high: int) -> list[int]:
        """Return the named list of integers, each from `low` to `high`."""
        values = self.values.get(name)
        if not isinstance(values, list):
            raise InputError(f"{name} should be a list of integers.")
        return [_integer(name, value, low, high) for value in values]


@dataclass(frozen=True)
class Download:
    """An answer that the browser saves as a file. Its name has no folder in it."""

    name: str
    content: bytes
    kind: str = "application/octet-stream"


def _default(name: str, default: Any) -> Any:
    if default is _REQUIRED:
        raise InputError(f"The request lacks {name}.")
    return default


def _integer(name: str, value: Any, low: int, high: int) -> int:
    try:
        number = int(value) if type(value) in (int, str) else None
    except ValueError:
        number = None
    if number is None or not low <= number <= high:
        raise InputError(f"{name} should be an integer from {low} to {high}, not {shown(value)}.")
    return number
