"""One game of a PDN file as it is written, not yet checked against the rules."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from ludogen.games.checkers.notation import DASHES
from ludogen.games.core.errors import InputError, shown

_HALF = r"(?:1/2|½|0?[.,]5)"
_DASH = rf"[ ]?[:{DASHES}][ ]?"
RESULTS = {
    "black": rf"[12]{_DASH}0",
    "white": rf"0{_DASH}[12]",
    "draw": rf"{_HALF}{_DASH}{_HALF}|1{_DASH}1|1/2|½|drawn?",
    "open": rf"0{_DASH}0|\*",
}
RESULT = "|".join(rf"(?P<{name}>(?:{form})(?!\w))" for name, form in RESULTS.items())


class Word(NamedTuple):
    """What stands where a move should."""

    text: str
    move_number: int
    line: int


class Fault(NamedTuple):
    """A mistake in the syntax."""

    problem: str
    line: int
    words_before: int


class EntryError(InputError):
    """Its `args` are the place and the problem."""

    def __str__(self) -> str:
        return ": ".join(self.args)


@dataclass
class Entry:
    number: int = 0
    line: int = 0
    tags: dict[str, str] = field(default_factory=dict)  # with names in lower case
    words: list[Word] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    ending: str = ""
    numbered: tuple[int, int] = (1, 0)  # the latest move number, and the words before it
    numbers: int = 0
    lines_of_words: int = 0

    @property
    def is_empty(self) -> bool:
        return not (self.tags or self.words or self.faults)

    @property
    def may_be_list(self) -> bool:
        """Whether no tag, move number or result says that its several lines are one game."""
        is_counted = self.numbered[0] > 1 or 0 < self.numbers < self.lines_of_words
        return self.lines_of_words > 1 and not (self.tags or self.ending or is_counted)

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
        found = re.fullmatch(RESULT, self.tag("result"), re.IGNORECASE)
        return str(found.lastgroup) if found else "open"

    def error(self, problem: str, line: int | None = None) -> EntryError:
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
        """Each line as a game of its own."""
        parts: defaultdict[int, Entry] = defaultdict(Entry)
        for word in self.words:
            parts[word.line].add_word(word.text, word.line)
        for fault in self.faults:
            parts[fault.line].faults.append(fault._replace(words_before=0))
        for line, part in parts.items():
            part.line = line
        return [parts[line] for line in sorted(parts)]
