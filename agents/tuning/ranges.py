"""The options to tune, as a spec marks them: `futility=0..900`, or `noise=0.0..1` for reals."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Self

from ludogen.agents.tournaments.tournament import KEYS_OF_PLAYERS
from ludogen.games.core.errors import InputError, shown
from ludogen.games.core.options import normal_key
from ludogen.games.core.spec import format_spec, parse_spec

MOST_RANGES = 32
Values = dict[str, int | float]
"""A value for each range, by its name."""

_NUMBER = r"[-+]?(?:\d{1,15}(?:\.\d{1,15})?|\.\d{1,15})"
_RANGE = re.compile(rf"({_NUMBER})\s*\.\.\s*(?!\.)({_NUMBER})", re.ASCII)
_MEANT_AS_RANGE = re.compile(r"(?=.*\d)[-+\d.e\s]*\.\.[-+\d.e\s]*")
_DIGITS = 3


@dataclass(frozen=True)
class Range:
    """The values that one option may take: whole numbers if both bounds are, and else reals."""

    name: str
    """The option's key. An inner player's option is named like `policy.keep`."""

    low: int | float
    high: int | float

    @classmethod
    def parse(cls, name: str, text: str) -> Self:
        """Read a range such as `0..300`. Raises `InputError` if the text is not a valid one."""
        if not (bounds := _RANGE.fullmatch(text)):
            raise InputError(f"{name}={shown(text)} is no range. Write one as 0..300 or 0.0..1.5.")
        kind = float if "." in bounds[1] + bounds[2] else int
        low, high = map(kind, bounds.groups())
        if low >= high:
            raise InputError(f"The range {name}={text} should go from a lower number to a higher.")
        return cls(name, low, high)

    @property
    def middle(self) -> int | float:
        """The value halfway between the bounds."""
        return (self.low + self.high) // 2 if isinstance(self.low, int) else self.at(0.5)

    def at(self, share: float) -> int | float:
        """Return the value at `share` of the way along. Each whole number has an equal part."""
        width = self.high - self.low
        if isinstance(self.low, int):
            return min(self.high, self.low + max(0, math.floor(share * (width + 1))))
        value = round(self.low + share * width, _DIGITS - Decimal(width).adjusted())
        return min(self.high, max(self.low, value))


def marked_ranges(spec: str) -> tuple[Range, ...]:
    """Return the ranges in a spec, which may have none. Raises `InputError` for a bad one."""
    return tuple(_ranges(spec, ""))


def ranges_in(spec: str) -> tuple[Range, ...]:
    """Return the ranges in a player's spec. Raises `InputError` for none, or too many."""
    ranges = marked_ranges(spec)
    if not ranges:
        raise InputError(
            f"{shown(spec)} has nothing to tune. Give an option a range, as in simple:keep=0..6."
        )
    if len(ranges) > MOST_RANGES:
        raise InputError(f"{MOST_RANGES} options can be tuned at once, not {len(ranges)}.")
    return ranges


def with_values(spec: str, values: Values) -> str:
    """Return the spec with these options set, whether or not it had them."""
    head, options = _parts(spec)
    keys = {normal_key(key): key for key in options}
    for name, value in values.items():
        outer, _, inner = name.partition(".")
        if inner and outer in KEYS_OF_PLAYERS:
            options[outer] = with_values(options[outer], {inner: value})
        else:
            options[keys.get(normal_key(name), name)] = str(value)
    return format_spec(head, options)


def _ranges(spec: str, prefix: str) -> Iterator[Range]:
    for key, text in _parts(spec)[1].items():
        if key in KEYS_OF_PLAYERS and "=" in text:
            yield from _ranges(text, f"{prefix}{key}.")
        elif key != "name" and _MEANT_AS_RANGE.fullmatch(text):
            yield Range.parse(prefix + key, text)


def _parts(spec: str) -> tuple[str, dict[str, str]]:
    """Split a spec into its head and its options. The head may be a path, so it keeps its case."""
    return spec.partition(":")[0].strip(), parse_spec(spec)[1]
