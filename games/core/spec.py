"""Specs: the text that names a game or a player, as `name` or `name:key=value,key=value`.

Square brackets quote a value, and may nest. Where a spec names a user's code, it has either the
path of a .py file or the `ObjectName` of an object that was passed to the Python API.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from ludogen.games.core.errors import InputError, shown

MAX_LENGTH = 4096
MAX_NESTING = 8
OPENSPIEL = "openspiel"
"""The one name that has a second part: `openspiel:go,board_size=9` has the name `openspiel:go`."""
ENGINE_OPTION = "option."
"""Starts the key of an engine's own option, whose name keeps its case."""

_LABEL_AND_HASH = r"([\w-]+)@([0-9a-f]{16})"


@dataclass(frozen=True)
class ObjectName:
    """How a spec refers to a user's object, as in `<player hasty@0123456789abcdef>`.

    The name holds no code, so it is safe to store. It leads to the object only in a process that
    has been given that object: see `games/authoring/snapshot.py`.
    """

    role: str
    """What the object was passed as: game, player or strategy."""

    label: str
    """The name of its function or class."""

    hash: str

    def __str__(self) -> str:
        return f"<{self.role} {self.label}@{self.hash}>"

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """Read an object's name. Returns `None` for any other text."""
        found = re.fullmatch(f"<(game|player|strategy) {_LABEL_AND_HASH}>", text.strip())
        return cls(*found.groups()) if found else None


def is_code(text: str) -> bool:
    """Whether `text` names a user's code: the path of a .py file, or an object."""
    return text.strip().lower().endswith(".py") or ObjectName.parse(text) is not None


def label_of(path: str) -> str:
    """Return the part of a path or an object's name that stays the same when its code is edited."""
    found = re.search(_LABEL_AND_HASH, path)
    return found[1] if found else path


def parse_spec(text: str) -> tuple[str, dict[str, str]]:
    """Split a spec into its name and options. The name and keys are lower-cased, but not values."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"A spec may have at most {MAX_LENGTH} characters: {shown(text)}.")
    name, _, rest = text.partition(":")
    if name.strip().lower() == OPENSPIEL:
        member, _, rest = rest.partition(",")
        name = f"{OPENSPIEL}:{member.strip()}"
    options: dict[str, str] = {}
    for item in split_items(rest):
        key, equals, value = item.partition("=")
        key = key.strip()
        lowered = len(ENGINE_OPTION) if key.lower().startswith(ENGINE_OPTION) else len(key)
        key = key[:lowered].lower() + key[lowered:]
        if not equals or not key:
            hint = " Put a value with commas in square brackets." if options else ""
            raise InputError(f"In {shown(text)}, {shown(item.strip())} should be key=value.{hint}")
        if key in options:
            raise InputError(f"In {shown(text)}, {key} is given twice. Remove one.")
        options[key] = _unquote(value.strip())
    return name.strip().lower(), options


def format_spec(name: str, options: Mapping[str, object]) -> str:
    """Write the spec that `parse_spec` reads as this name and these options."""
    items = ",".join(f"{key}={_quote(value)}" for key, value in options.items())
    return f"{name}{',' if ':' in name else ':'}{items}" if items else name


def split_items(text: str, separator: str = ",") -> list[str]:
    """Split `text` at the separators that are outside brackets, and drop blank items."""
    items, start, depth = [], 0, 0
    for index, character in enumerate(text):
        depth += (character == "[") - (character == "]")
        if depth < 0:
            break
        if depth > MAX_NESTING:
            raise InputError(f"Brackets may nest {MAX_NESTING} deep at most: {shown(text)}.")
        if character == separator and depth == 0:
            items.append(text[start:index])
            start = index + 1
    if depth:
        raise InputError(f"The brackets in {shown(text)} do not match.")
    return [item for item in [*items, text[start:]] if item.strip()]


def _unquote(value: str) -> str:
    """Drop the brackets around a whole value, but not those of `[a] [b]`."""
    depth = 0
    for index, character in enumerate(value):
        depth += (character == "[") - (character == "]")
        if depth == 0:
            return value[1:-1] if index == len(value) - 1 and character == "]" else value
    return value


def _quote(value: object) -> str:
    text = str(value).lower() if isinstance(value, bool) else str(value)
    needs_brackets = text != text.strip() or any(mark in text for mark in ",:=[]")
    return f"[{text}]" if needs_brackets else text
