"""Summing up the log and the ladder."""

import json
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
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

    line: int = 0
    """Of the log, from 1."""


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
    level: int | None
    ladder: LadderScore | None
    """Like `level`, it is `None` only if there is a `ladder_problem`."""

    log: str | None = None
    """`None` if only a ladder's file was asked about."""

    rivalries: tuple[Rivalry, ...] = ()
    latest: tuple[LoggedGame, ...] = ()
    """Newest first."""

    unreadable_lines: int = 0
    ladder_problem: str | None = None
    """Why the ladder's file could not be read."""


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

    def summary(self, line: int) -> LoggedGame:
        others = sorted(name for seat, name in enumerate(self.players) if seat != self.person)
        outcome, place = outcome_for(self.person, self.places), self.places[self.person] + 1
        return LoggedGame(self.date.isoformat(), self.game.spec, (*others,), outcome, place, line)


def outcome_for(seat: int, places: Sequence[int]) -> Outcome:
    """As in a match: a win is first place alone, and a draw is a shared first place."""
    return "loss" if places[seat] else "win" if places.count(0) == 1 else "draw"


def ladder_scores(data: DataFolder) -> Scores:
    ladder = LadderScore.of(data, data.ladder())
    if not data.ladder_file.exists():
        raise InputError(f"There is no file {data.ladder_file}. Leave out --stats to see your own.")
    return Scores(ladder.wins, 0, ladder.losses, ladder.level, ladder)


def all_scores(data: DataFolder, skipped: int = 0) -> Scores:
    """`latest` leaves out the newest `skipped` games."""
    ladder, problem, unreadable = None, None, 0
    try:
        ladder = LadderScore.of(data, data.ladder())
    except InputError as error:
        problem = str(error)
    counts: defaultdict[tuple[str, tuple[str, ...]], Counter[Outcome]] = defaultdict(Counter)
    latest: deque[LoggedGame] = deque(maxlen=skipped + LATEST_GAMES)
    for game in _games(data.log_lines()):
        if game is None:
            unreadable += 1
        else:
            counts[game.game, game.opponents][game.outcome] += 1
            latest.appendleft(game)
    rivalries = tuple(Rivalry(*key, *_in_order(counts[key])) for key in sorted(counts))
    totals = _in_order(sum(counts.values(), Counter()))
    level, page = ladder.level if ladder else None, tuple(islice(latest, skipped, None))
    return Scores(*totals, level, ladder, str(data.log), rivalries, page, unreadable, problem)


def _in_order(counts: Counter[Outcome]) -> tuple[int, int, int]:
    return counts["win"], counts["draw"], counts["loss"]


def _games(lines: Iterable[bytes]) -> Iterator[LoggedGame | None]:
    for number, text in enumerate((decode(line).strip() for line in lines), 1):
        if text and not text.startswith("#"):
            try:
                yield _Line.model_validate(json.loads(text)).summary(number)
            except (ValueError, RecursionError):
                yield None
