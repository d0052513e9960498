"""Cutting PDN text into entries: games as they are written, not yet checked against the rules."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from ludogen.games.checkers.notation import DASHES, SEPARATOR
from ludogen.games.core.errors import InputError, shown

MAX_NESTING = 100
"""How deep variations may lie within one another."""

_SAMPLE_LINES = 12
"""How many lines are enough to tell a list of games, one a line, from a game that wraps."""

_HALF = r"(?:1/2|½|0?[.,]5)"
_DASH = rf"[ ]?[:{DASHES}][ ]?"
RESULTS = {
    "black": rf"[12]{_DASH}0",
    "white": rf"0{_DASH}[12]",
    "draw": rf"{_HALF}{_DASH}{_HALF}|1{_DASH}1|1/2|½|drawn?",
    "open": rf"0{_DASH}0|\*",
}
RESULT = "|".join(rf"(?P<{name}>(?:{form})(?!\w))" for name, form in RESULTS.items())
_SQUARE = "(?:[0-9]{1,3}|[a-j][0-9]{1,2})"
_GAME_START = r'(?:\[\w+[ ]"|1\.)'
_TOKEN = re.compile(
    rf"""
    # A comment that lacks its brace must not swallow the games up to the end of the next one.
    (?P<comment> \{{ (?: [^{{}}]*+ \}} | (?: [^}}\n]++ | \n (?!{_GAME_START}) )*+ \}} ) )
    # The second form of a value has no quotes, or quotes inside it that nobody escaped.
    | (?P<tag> \[ \s* (?P<name> \w++ ) \s*+
        (?: "(?P<quoted> (?: \\. | [^"\\] )*+ )" \s* | (?P<loose> [^]\n]* ) ) \] )
    | (?P<setup> / FEN \s* "(?P<fen> [^"]* )" \s* / )
    | {RESULT}
    | (?P<number> [0-9]{{1,6}} ) [ ]? [.…]+
    # A star that touches a move marks it as forced, and does not end the game.
    | (?P<move> {_SQUARE} (?: \s*+ {SEPARATOR} \s*+ {_SQUARE} )+ ) (?![0-9]) [!?*]*
    | (?P<enter> \( ) | (?P<leave> \) )
    # A semicolon between two moves is a spreadsheet's. A hash after a move marks it as the last.
    | (?P<ignored> (?<=[0-9]) ; (?={_SQUARE}{SEPARATOR}[0-9]) | [;%] .* | \$ [0-9]+
        | (?<=\S[ ]) \# (?= [ ]* (?:{"|".join(RESULTS.values())}) [ ]* $ )
        | (?<![^\s\ufeff]) \# .* | [!?.,…+=\#\x1a]+ | \ufeff )
    | (?P<word> [^\s(){{}}\[]+ | \S )
    """,
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_NEXT_GAME = re.compile(f"^{_GAME_START}", re.MULTILINE)
_LINE_END = re.compile("$", re.MULTILINE)
_FAULTS = {
    "{": "a comment is never closed. Add its }.",
    "}": "a } closes no comment. Comments cannot be nested.",
    "[": 'a tag is broken. Write it as [Name "value"].',
    ")": "a ) closes no variation.",
}


class Word(NamedTuple):
    """The text that stands where a move should, and where it stands."""

    text: str
    move_number: int
    line: int


class Fault(NamedTuple):
    """A mistake in the syntax."""

    problem: str
    line: int
    words_before: int


class EntryError(InputError):
    """An error in one game of a file. Its two `args` say where it is, and what is wrong."""

    def __str__(self) -> str:
        return ": ".join(self.args)


@dataclass
class Entry:
    """One game as it is written: its tags, the words of its main line, and any syntax errors."""

    number: int = 0
    line: int = 0
    tags: dict[str, str] = field(default_factory=dict)  # with names in lower case
    words: list[Word] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    ending: str = ""
    numbered: tuple[int, int] = (1, 0)  # the latest move number, and the words before it
    numbers: int = 0  # how many move numbers it has
    lines_of_words: int = 0  # how many of its lines hold a word

    @property
    def is_empty(self) -> bool:
        return not (self.tags or self.words or self.faults)

    @property
    def may_be_list(self) -> bool:
        """Whether no tag, move number or result says that its several lines are one game."""
        is_counted = self.numbered[0] > 1 or 0 < self.numbers < self.lines_of_words
        return self.lines_of_words > 1 and not (self.tags or self.ending or is_counted)

    def tag(self, name: str) -> str:
        """Return a tag's value, or an empty string if it is missing or says that it is unknown."""
        value = self.tags.get(name, "").strip()
        return value if value.strip("?-") else ""

    @property
    def players(self) -> tuple[str, str]:
        return self.tag("black") or self.tag("red"), self.tag("white")

    @property
    def result(self) -> str:
        """The result after the moves, or else in the tag: `black`, `white`, `draw` or `open`."""
        if self.ending not in ("", "open"):
            return self.ending
        found = re.fullmatch(RESULT, self.tag("result"), re.IGNORECASE)
        return str(found.lastgroup) if found else "open"

    def error(self, problem: str, line: int | None = None) -> EntryError:
        """Return an error that names this game, its players and the line."""
        names = [" v ".join(map(shown, self.players))] if all(self.players) else []
        names += [shown(self.tag("event"))] if self.tag("event") else []
        title = f" ({', '.join(names)})" if names else ""
        return EntryError(f"Game {self.number}{title}, line {line or self.line}", problem)

    def add_number(self, number: int) -> None:
        self.numbers += 1
        self.numbered = number, len(self.words)

    def add_word(self, text: str, line: int) -> None:
        number, before = self.numbered
        self.lines_of_words += not self.words or self.words[-1].line != line
        self.words.append(Word(text, number + (len(self.words) - before) // 2, line))

    def add_fault(self, problem: str, line: int) -> None:
        self.faults.append(Fault(problem, line, len(self.words)))

    def lines(self) -> list["Entry"]:
        """Return each of its lines as a game of its own."""
        parts: defaultdict[int, Entry] = defaultdict(Entry)
        for word in self.words:
            parts[word.line].add_word(word.text, word.line)
        for fault in self.faults:
            parts[fault.line].faults.append(fault._replace(words_before=0))
        for line, part in parts.items():
            part.line = line
        return [parts[line] for line in sorted(parts)]


IsList = Callable[[Entry], bool]
"""Decides, for an entry that `may_be_list`, whether each of its lines is a game."""


class _Tokens:
    def __init__(self, text: str) -> None:
        self._text, self._tokens = text, _TOKEN.finditer(text)
        self._line, self._counted = 1, 0

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> re.Match[str]:
        return next(self._tokens)

    def line_of(self, token: re.Match[str]) -> int:
        """Return the line of a token. Tokens must be asked about in their order."""
        self._line += self._text.count("\n", self._counted, token.start())
        self._counted = token.start()
        return self._line

    def go_on_at(self, place: re.Pattern[str], after: re.Match[str]) -> None:
        found = place.search(self._text, after.end())
        self._tokens = _TOKEN.finditer(self._text, found.start() if found else len(self._text))


def entries(text: str, is_list: IsList) -> Iterator[Entry]:
    """Yield the games of a file, bad ones too, without comments, annotations and variations."""
    parts = (part for entry in _cut(text, is_list) for part in entry if not part.is_empty)
    for number, entry in enumerate(parts, 1):
        entry.number = number
        yield entry


def _cut(text: str, is_list: IsList) -> Iterator[list[Entry]]:
    def games_in(entry: Entry) -> list[Entry]:
        is_unjudged = entry.may_be_list and entry.lines_of_words <= _SAMPLE_LINES
        return entry.lines() if is_unjudged and is_list(entry) else [entry]

    entry, tokens = Entry(), _Tokens(text)
    for token in tokens:
        if token.lastgroup in ("comment", "ignored"):
            continue
        line = tokens.line_of(token)
        is_sampled = entry.lines_of_words == _SAMPLE_LINES and entry.words[-1].line != line
        if _starts_next_game(token, entry):
            yield games_in(entry)
            entry = Entry()
        elif is_sampled and len(games := games_in(entry)) > 1:
            yield games
            entry = Entry()
        entry.line = entry.line or line
        if not _add(entry, token, line, tokens):
            yield games_in(entry)
            entry = Entry()
    yield games_in(entry)


def _starts_next_game(token: re.Match[str], entry: Entry) -> bool:
    """Whether `token` begins another game, although no result has ended `entry`."""
    if token.lastgroup == "tag":
        name = token["name"].lower()
        is_again = name in entry.tags and name in ("event", "fen", next(iter(entry.tags)))
        return is_again or bool(entry.words)
    return token.lastgroup == "number" and int(token["number"]) == 1 < len(entry.words)


def _add(entry: Entry, token: re.Match[str], line: int, tokens: _Tokens) -> bool:
    """Add a token to `entry`, and return whether the game may go on."""
    kind = str(token.lastgroup)
    if kind == "tag":
        entry.tags[token["name"].lower()] = _tag_value(token)
    elif kind == "setup" and entry.words:
        entry.add_fault("a new position is set up mid-game. Split it.", line)
    elif kind == "setup":
        entry.tags["fen"] = token["fen"]
    elif kind == "number":
        entry.add_number(int(token[kind]))
    elif kind in RESULTS:
        entry.ending = kind
    elif token[0] in ("(", "{"):
        if problem := _skip_variation(tokens) if kind == "enter" else _FAULTS["{"]:
            entry.add_fault(problem, line)
            tokens.go_on_at(_NEXT_GAME, token)
            return not entry.words
    elif token[0] in _FAULTS:
        entry.add_fault(_FAULTS[token[0]], line)
        if token[0] == "[":
            tokens.go_on_at(_LINE_END, token)
    else:
        entry.add_word(token[kind], line)
    return not entry.ending


def _tag_value(token: re.Match[str]) -> str:
    if token["quoted"] is None:
        return token["loose"].strip().removeprefix('"').removesuffix('"')
    return re.sub(r'\\(["\\])', r"\1", token["quoted"])


def _skip_variation(tokens: _Tokens) -> str | None:
    """Read to the end of a variation, and return what is wrong with it, if anything."""
    depth = 1
    for token in tokens:
        depth += (token.lastgroup == "enter") - (token.lastgroup == "leave")
        if depth == 0:
            return None
        if depth > MAX_NESTING:
            return f"variations nest more than {MAX_NESTING} deep."
        if token[0] in ("{", "["):
            return _FAULTS[token[0]]
        if token["quoted"] is not None:
            break
    return "a variation is never closed. Add its )."
