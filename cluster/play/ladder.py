"""Checkers' adaptive ladder: a text of letters that only ever grows.

W and L are the person's wins and losses; I and D are a level up and a level down.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from ludogen.games.core.errors import InputError, shown
from ludogen.games.core.files import MEBIBYTE, read_bytes
from ludogen.games.core.text import decode, encoding_of

LOWEST, HIGHEST = 1, 8
WINDOW, WINS_TO_RISE, WINS_TO_FALL = 5, 4, 1
MAX_BYTES = MEBIBYTE

Letter = Literal["W", "L"]


@dataclass(frozen=True)
class Ladder:
    letters: str = ""
    encoding: str = "utf-8"
    """Of its file, so that added letters match those that an editor saved."""

    @classmethod
    def read(cls, path: Path) -> Self:
        """A file that does not exist is a ladder with no games."""
        content = read_bytes(path, MAX_BYTES) if path.exists() else b""
        text = decode(content)
        if stray := re.search(r"[^WLIDwlid\s]", text):
            line = text.count("\n", 0, stray.start()) + 1
            raise InputError(
                f"{path} is no ladder: line {line} has {shown(stray[0])}, and a ladder holds only "
                "the letters W, L, I and D. Mend it, or name another file with --stats."
            )
        return cls("".join(text.upper().split()), encoding_of(content))

    @property
    def wins(self) -> int:
        return self.letters.count("W")

    @property
    def losses(self) -> int:
        return self.letters.count("L")

    @property
    def level(self) -> int:
        level = LOWEST
        for change in re.findall("[ID]", self.letters):
            level = max(LOWEST, min(level + (1 if change == "I" else -1), HIGHEST))
        return level

    @property
    def recent(self) -> str:
        """The results that count towards the next change."""
        return re.split("[ID]", self.letters[-WINDOW:])[-1]

    def after(self, result: Letter) -> Self:
        played = type(self)(self.letters + result, self.encoding)
        return type(self)(played.letters + played._change_due(), self.encoding)

    def _change_due(self) -> str:
        wins = self.recent.count("W")
        if len(self.recent) < WINDOW:
            return ""
        if wins >= WINS_TO_RISE and self.level < HIGHEST:
            return "I"
        return "D" if wins <= WINS_TO_FALL and self.level > LOWEST else ""
