"""Specs: `name` or `name:key=value,key=value`, where square brackets nest and quote."""

from collections.abc import Mapping

from ludogen.games.core.errors import InputError, shown

MAX_LENGTH = 4096
MAX_NESTING = 8
OPENSPIEL = "openspiel"
"""A name with a second part: `openspiel:go,board_size=9` has the name `openspiel:go`."""


def parse_spec(text: str) -> tuple[str, dict[str, str]]:
    """A spec's name and options. The name and keys are lower-cased; values keep their case."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"A spec may have at most {MAX_LENGTH} characters: {shown(text)}.")
    name, _, rest = text.partition(":")
    if name.strip().lower() == OPENSPIEL:
        member, _, rest = rest.partition(",")
        name = f"{OPENSPIEL}:{member.strip()}"
    options: dict[str, str] = {}
    for item in split_items(rest):
        key, equals, value = item.partition("=")
        key = key.strip().lower()
        if not equals or not key:
            raise InputError(f"In {shown(text)}, {shown(item.strip())} should be key=value.")
        if key in options:
            raise InputError(f"In {shown(text)}, {key} is given twice. Remove one.")
        options[key] = _unquote(value.strip())
    return name.strip().lower(), options


def format_spec(name: str, options: Mapping[str, object]) -> str:
    items = ",".join(f"{key}={_quote(value)}" for key, value in options.items())
    return f"{name}{',' if ':' in name else ':'}{items}" if items else name


def split_items(text: str, separator: str = ",") -> list[str]:
    """Cut at the separators outside brackets."""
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
