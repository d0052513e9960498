"""Ending a game early by the scores that its two engines give, which are in centipawns."""

from collections.abc import Sequence
from typing import Self

from pydantic import Field

from ludogen.games.core.errors import InputError, shown
from ludogen.games.core.options import Options
from ludogen.games.core.spec import parse_spec
from ludogen.games.records.record import Ruling

Scores = Sequence[int | None]
"""The score that one seat gave with each of its moves, from its own side."""


class DrawRule(Options):
    """A game is drawn once both engines have called it level for some moves in a row."""

    score: int = Field(10, ge=0)
    moves: int = Field(8, ge=1)
    after: int = Field(40, ge=0)


class ResignRule(Options):
    """An engine loses once its score has been low for some moves, and its opponent's high."""

    score: int = Field(600, ge=1)
    moves: int = Field(3, ge=1)


class ScoreRules(Options):
    """The rules by which a match's games are adjudicated."""

    draw: DrawRule | None = None
    resign: ResignRule | None = None

    @classmethod
    def given(cls, draw: str | None, resign: str | None) -> Self | None:
        """Read the values of `--draw` and `--resign`, such as `score=600,moves=3`."""
        texts = {"draw": draw, "resign": resign}
        rules = {flag: _keys_of(flag, text) for flag, text in texts.items() if text is not None}
        return cls.checked(rules, "Bad option") if rules else None

    def ruling(self, scores: Sequence[Scores], plies: int) -> Ruling | None:
        """Return the ruling on a game of so many `plies`, given each seat's scores, if any."""
        if resign := self.resign:
            for seat, (own, other) in enumerate([scores, scores[::-1]]):
                # Only an opponent that has had a move can be known to give no scores.
                is_silent = bool(other) and all(score is None for score in other)
                agrees = is_silent or _all_within(other, resign.moves, resign.score, None)
                if agrees and _all_within(own, resign.moves, None, -resign.score):
                    reason = f"The loser's score was {-resign.score} or less."
                    return Ruling.loss(seat, "adjudication", reason)
        draw = self.draw
        if not draw or plies < 2 * draw.after:
            return None
        if all(_all_within(own, draw.moves, -draw.score, draw.score) for own in scores):
            return Ruling((0, 0), "adjudication", f"Both scores were within {draw.score} of 0.")
        return None


def _keys_of(flag: str, text: str) -> dict[str, str]:
    """Return the keys and values that were given to `--draw` or `--resign`."""
    try:
        return parse_spec(f"{flag}:{text}")[1]
    except InputError:
        usual = {"draw": DrawRule, "resign": ResignRule}[flag]().model_dump()
        example = ",".join(f"{key}={value}" for key, value in usual.items())
        raise InputError(
            f"--{flag} takes keys with values, each at most once, as in --{flag} {example}. "
            f"It cannot read {shown(text)}."
        ) from None


def _all_within(scores: Scores, moves: int, low: int | None, high: int | None) -> bool:
    """Whether each of the last `moves` had a score between these bounds."""
    return len(scores) >= moves and all(
        score is not None and (low is None or low <= score) and (high is None or score <= high)
        for score in scores[-moves:]
    )
