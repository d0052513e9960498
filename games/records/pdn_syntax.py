"""Cutting PDN text into games, each with its tags and the words of its main line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ludogen.games.checkers.notation import DASHES, SEPARATOR
from ludogen.games.core.errors import InputError, shown

MAX_NESTING = 100
"""How deep variations may lie within one another."""

_HALF = r"(?:1/2|½|0?[.,]5)"
_DASH = rf"[ ]?[:{DASHES}][ ]?"
_RESULTS = {
    "black": rf"[12]{_DASH}0",
    "white": rf"0{_DASH}[12]",
    "draw": rf"{_HALF}{_DASH}{_HALF}|1{_DASH}1|1/2|½|drawn?",
    "open": rf"0{_DASH}0|\*",
}
_RESULT = "|".join(rf"(?P<{name}>(?:{form})(?!\w))" for name, form in _RESULTS.items())
_SQUARE = "(?:[0-9]{1,3}|[a-j][0-9]{1,2})"
_TOKEN = re.compile(
    rf"""
    (?P<comment> \{{ [^}}]* \}} )
    # The second form of a value has no quotes, or quotes inside it that nobody escaped.
    | (?P<tag> \[ \s* (?P<name> \w++ ) \s*+
        (?: "(?P<quoted> (?: \\. | [^"\\] )*+ )" \s* | (?P<loose> [^]\n]* ) ) \] )
    | (?P<setup> / FEN \s* "(?P<fen> [^"]* )" \s* / )
    | {_RESULT}
    | (?P<number> [0-9]{{1,6}} ) [ ]? [.…]+
    # A star that touches a move marks it as forced, and does not end the game.
    | (?P<move> {_SQUARE} (?: \s*+ {SEPARATOR} \s*+ {_SQUARE} )+ ) (?![0-9]) [!?*]*
    | (?P<enter> \( ) | (?P<leave> \) )
    | (?P<ignored> [;%] .* | \$ [0-9]+ | [!?.,…+=\#\ufeff\x1a]+ )
    | (?P<word> [^\s(){{}}\[]+ | \S )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_TAG_LINE = re.compile(r'^\[\w+ "', re.MULTILINE)
_FAULTS = {
    "{": "a comment is never closed. Add its }.",
    "}": "a } closes no comment. Comments cannot be nested.",
    "[": 'a tag is broken. Write it as [Name "value"].',
    ")": "a ) closes no variation.",
}
_UNCLOSED_VARIATION = "a variation is never closed. Add its )."


class Word(NamedTuple):
    """What stands where a move should."""

    text: str
    move_number: int
    offset: int


@dataclass
class Entry:
    """One game of a file, not yet checked against the rules."""

    source: str
    number: int
    offset: int = 0
    tags: dict[str, str] = field(default_factory=dict)  # with names in lower case
    words: list[Word] = field(default_factory=list)
    ending: str = ""
    _numbered: tuple[int, int] = (1, 0)  # the latest move number, and the words before it

    def tag(self, name: str) -> str:
        """A tag's value; empty if it is missing or says that it is unknown."""
        value = self.tags.get(name, "").strip()
        return value if value.strip("?-") else ""

    @property
    def players(self) -> tuple[str, str]:
        return self.tag("black") or self.tag("red"), self.tag("white")

    @property
    def result(self) -> str:
        """`black`, `white`, `draw` or `open`: what follows the moves, or else the tag."""
        if self.ending not in ("", "open"):
            return self.ending
        found = re.fullmatch(_RESULT, self.tag("result"), re.IGNORECASE)
        return str(found.lastgroup) if found else "open"

    def error(self, problem: str, offset: int | None = None) -> InputError:
        names = [" v ".join(map(shown, self.players))] if all(self.players) else []
        names += [shown(self.tag("event"))] if self.tag("event") else []
        title = f" ({', '.join(names)})" if names else ""
        line = self.source.count("\n", 0, self.offset if offset is None else offset) + 1
        return InputError(f"Game {self.number}{title}, line {line}: {problem}")

    def is_followed_by(self, token: re.Match[str]) -> bool:
        """Whether `token` belongs to the next game, although no result has ended this one."""
        if token.lastgroup == "tag":
            name = token["name"].lower()
            is_again = name in self.tags and name in ("event", "fen", next(iter(self.tags)))
            return is_again or bool(self.words)
        return token.lastgroup == "number" and int(token[token.lastgroup]) == 1 < len(self.words)

    def add(self, token: re.Match[str]) -> None:
        kind = str(token.lastgroup)
        if not (self.tags or self.words):
            self.offset = token.start()
        if kind == "tag":
            self.tags[token["name"].lower()] = _tag_value(token)
        elif kind == "setup":
            if self.words:
                raise self.error("a new position is set up mid-game. Split it.", token.start())
            self.tags["fen"] = token["fen"]
        elif kind == "number":
            self._numbered = int(token[kind]), len(self.words)
        elif kind in _RESULTS:
            self.ending = kind
        elif token[0] in _FAULTS:
            raise self.error(_FAULTS[token[0]], token.start())
        else:
            number, before = self._numbered
            number += (len(self.words) - before) // 2
            self.words.append(Word(token[kind], number, token.start()))


def entries(text: str) -> Iterator[Entry]:
    """The games of a file. Comments, annotations and variations are passed over."""
    entry, tokens = Entry(text, 1), _TOKEN.finditer(text)
    for token in tokens:
        if entry.is_followed_by(token):
            yield entry
            entry = Entry(text, entry.number + 1)
        if token.lastgroup == "enter":
            _skip_variation(entry, token, tokens)
        elif token.lastgroup == "comment":
            _check_comment(entry, token)
        elif token.lastgroup != "ignored":
            entry.add(token)
        if entry.ending:
            # A result on its own, such as a second one, is no game.
            is_game = bool(entry.tags or entry.words)
            if is_game:
                yield entry
            entry = Entry(text, entry.number + is_game)
    if entry.tags or entry.words:
        yield entry


def _tag_value(token: re.Match[str]) -> str:
    if token["quoted"] is None:
        return token["loose"].strip().removeprefix('"').removesuffix('"')
    return re.sub(r'\\(["\\])', r"\1", token["quoted"])


def _check_comment(entry: Entry, token: re.Match[str]) -> None:
    """A comment that lacks its brace would swallow the games up to the end of the next one."""
    if "{" in token[0][1:] and _TAG_LINE.search(token[0]):
        raise entry.error(_FAULTS["{"], token.start())


def _skip_variation(entry: Entry, opening: re.Match[str], tokens: Iterator[re.Match[str]]) -> None:
    depth = 1
    for token in tokens:
        depth += (token.lastgroup == "enter") - (token.lastgroup == "leave")
        if depth == 0:
            return
        if depth > MAX_NESTING:
            raise entry.error(f"variations nest more than {MAX_NESTING} deep.", token.start())
        if token[0] in ("{", "["):
            raise entry.error(_FAULTS[token[0]], token.start())
        if token["quoted"] is not None:
            break
    raise entry.error(_UNCLOSED_VARIATION, opening.start())
