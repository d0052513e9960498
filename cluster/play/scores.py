"""Summing up the log and the ladder."""

import json
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Self

from pydantic import AwareDatetime, BaseModel, Field, model_validator

from ludogen.cluster.play.data_folder import DataFolder
from ludogen.cluster.play.ladder import Ladder
from ludogen.games.core.errors import InputError
from ludogen.games.core.text import decode

LATEST_GAMES = 10

Outcome = Literal["win", "draw", "loss"]


@dataclass(frozen=True)
class LoggedGame:
    date: str
    game: str
    opponents: tuple[str, ...]
    outcome: Outcome
    place: int
    """From 1."""


@dataclass(frozen=True)
class Rivalry:
    game: str
    opponents: tuple[str, ...]
    wins: int
    draws: int
    losses: int


@dataclass(frozen=True)
class LadderScore:
    file: str
    level: int
    wins: int
    losses: int
    recent: str
    """The last results at this level, five at most, as W and L."""

    @classmethod
    def of(cls, data: DataFolder, ladder: Ladder) -> Self:
        return cls(str(data.ladder_file), ladder.level, ladder.wins, ladder.losses, ladder.recent)


@dataclass(frozen=True)
class Scores:
    wins: int
    draws: int
    losses: int
    level: int
    ladder: LadderScore
    log: str | None = None
    """`None` if only a ladder's file was asked about."""

    rivalries: tuple[Rivalry, ...] = ()
    latest: tuple[LoggedGame, ...] = ()
    """Newest first."""

    unreadable_lines: int = 0


class _Identity(BaseModel):
    spec: str


class _Line(BaseModel):
    """The part of a recorded game that a summary needs. Its moves are left unchecked."""

    format: Literal["ludogen-game"]
    version: Literal[1]
    date: AwareDatetime
    game: _Identity
    players: list[str]
    places: list[int]
    person: int = Field(ge=0)

    @model_validator(mode="after")
    def _check_seats(self) -> Self:
        if not self.person < len(self.players) == len(self.places):
            raise ValueError("the seats do not agree")
        return self

    def summary(self) -> LoggedGame:
        others = sorted(name for seat, name in enumerate(self.players) if seat != self.person)
        outcome, place = outcome_for(self.person, self.places), self.places[self.person] + 1
        return LoggedGame(self.date.isoformat(), self.game.spec, tuple(others), outcome, place)


def outcome_for(seat: int, places: Sequence[int]) -> Outcome:
    """As in a match: a win is first place alone, and a draw is a shared first place."""
    return "loss" if places[seat] else "win" if places.count(0) == 1 else "draw"


def ladder_scores(data: DataFolder) -> Scores:
    ladder = LadderScore.of(data, data.ladder())
    if not data.ladder_file.exists():
        raise InputError(f"There is no file {data.ladder_file}. Leave out --stats to see your own.")
    return Scores(ladder.wins, 0, ladder.losses, ladder.level, ladder)


def all_scores(data: DataFolder) -> Scores:
    ladder, unreadable = LadderScore.of(data, data.ladder()), 0
    counts: defaultdict[tuple[str, tuple[str, ...]], Counter[Outcome]] = defaultdict(Counter)
    latest: deque[LoggedGame] = deque(maxlen=LATEST_GAMES)
    for game in _games(data.log_lines()):
        if game is None:
            unreadable += 1
        else:
            counts[game.game, game.opponents][game.outcome] += 1
            latest.appendleft(game)
    rivalries = tuple(Rivalry(*key, *_in_order(counts[key])) for key in sorted(counts))
    totals = _in_order(sum(counts.values(), Counter()))
    return Scores(*totals, ladder.level, ladder, str(data.log), rivalries, (*latest,), unreadable)


def _in_order(counts: Counter[Outcome]) -> tuple[int, int, int]:
    return counts["win"], counts["draw"], counts["loss"]


def _games(lines: Iterable[bytes]) -> Iterator[LoggedGame | None]:
    for text in (decode(line).strip() for line in lines):
        if text and not text.startswith("#"):
            try:
                yield _Line.model_validate(json.loads(text)).summary()
            except (ValueError, RecursionError):
                yield None
