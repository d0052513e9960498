"""Cutting PDN text into games, each with its tags and the words of its main line."""

import re
from collections.abc import Callable, Iterator
from typing import Self

from ludogen.games.checkers.notation import SEPARATOR
from ludogen.games.records.pdn_entry import RESULT, RESULTS, Entry

MAX_NESTING = 100
"""How deep variations may lie within one another."""

_SAMPLE_LINES = 12
"""So many tell a list of games from one that wraps, and a list may be too long to read whole."""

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

IsList = Callable[[Entry], bool]
"""Whether each line of an entry that `may_be_list` is a game."""


class _Tokens:
    def __init__(self, text: str) -> None:
        self._text, self._tokens = text, _TOKEN.finditer(text)
        self._line, self._counted = 1, 0

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> re.Match[str]:
        return next(self._tokens)

    def line_of(self, token: re.Match[str]) -> int:
        """For tokens in their order, as it counts on from the last."""
        self._line += self._text.count("\n", self._counted, token.start())
        self._counted = token.start()
        return self._line

    def go_on_at(self, place: re.Pattern[str], after: re.Match[str]) -> None:
        found = place.search(self._text, after.end())
        self._tokens = _TOKEN.finditer(self._text, found.start() if found else len(self._text))


def entries(text: str, is_list: IsList) -> Iterator[Entry]:
    """The games of a file, bad ones too. Comments, annotations and variations are passed over."""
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
    """Although no result has ended `entry`."""
    if token.lastgroup == "tag":
        name = token["name"].lower()
        is_again = name in entry.tags and name in ("event", "fen", next(iter(entry.tags)))
        return is_again or bool(entry.words)
    return token.lastgroup == "number" and int(token["number"]) == 1 < len(entry.words)


def _add(entry: Entry, token: re.Match[str], line: int, tokens: _Tokens) -> bool:
    """Returns whether the game may go on."""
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
    """Returns what is wrong with it, if anything."""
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
