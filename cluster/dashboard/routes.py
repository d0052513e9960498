"""How a view asks the server: plain blocking functions, from checked arguments to JSON."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ludogen.cluster.dashboard.site import Site
from ludogen.games.core.errors import InputError, shown

MAX_REQUEST_BYTES = 256 * 1024
_REQUIRED: Any = object()


@dataclass(frozen=True)
class Arguments:
    """A GET's query, or a POST's JSON object. Whatever is missing or wrong is an `InputError`."""

    values: Mapping[str, Any]

    def text(self, name: str, default: Any = _REQUIRED, longest: int = 4096) -> Any:
        value = self.values.get(name)
        if value is None:
            return _absent(name, default)
        if not (isinstance(value, str) and len(value) <= longest):
            raise InputError(f"{name} should be text of at most {longest} characters.")
        return value

    def integer(self, name: str, default: Any = _REQUIRED, low: int = 0, high: int = 2**62) -> Any:
        value = self.values.get(name)
        return _absent(name, default) if value is None else _integer(name, value, low, high)

    def integers(self, name: str, low: int, high: int) -> list[int]:
        values = self.values.get(name)
        if not isinstance(values, list):
            raise InputError(f"{name} should be a list of integers.")
        return [_integer(name, value, low, high) for value in values]


@dataclass(frozen=True)
class Download:
    """An answer that the browser saves. Its name has no folder in it."""

    name: str
    content: bytes


@dataclass(frozen=True)
class Route:
    """`answer` runs in one of a few threads. It returns data for JSON, or a `Download`."""

    method: str
    path: str
    answer: Callable[[Site, Arguments], Any]


def _absent(name: str, default: Any) -> Any:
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
