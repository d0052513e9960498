"""A person's results: the data folder that stores them, the checkers ladder, and their summary.

Every terminal and dashboard of one user shares the data folder. It holds a log with a line for each
finished game, the ladder's file, and the brains of Crusher's opponents.
"""

import contextlib
import json
import os
import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Literal, Self

import platformdirs
from filelock import FileLock
from pydantic import AwareDatetime, BaseModel, Field, model_validator

from ludogen.games.core.errors import InputError, shown
from ludogen.games.core.files import MEBIBYTE, expand_home, read_bytes
from ludogen.games.core.text import decode, encoding_of

DATA_VARIABLE = "LUDOGEN_DATA_DIR"
LATEST_GAMES = 10

LOWEST_LEVEL, HIGHEST_LEVEL = 1, 8
RECENT_GAMES, WINS_TO_RISE, WINS_TO_FALL = 5, 4, 1
MAX_LADDER_BYTES = MEBIBYTE

Outcome = Literal["win", "draw", "loss"]
Letter = Literal["W", "L"]


def outcome_for(seat: int, places: Sequence[int]) -> Outcome:
    """Return how a game ended for a seat. First place alone wins, and a shared one draws."""
    if places[seat] > 0:
        return "loss"
    return "win" if places.count(0) == 1 else "draw"


@dataclass(frozen=True)
class Ladder:
    """The checkers ladder, which sets the opponent's level from the person's recent results."""

    letters: str = ""
    """Its history: W and L for a win and a loss, I and D for a level up and a level down."""

    encoding: str = "utf-8"
    """The encoding of its file, which an editor may have changed. New letters must match it."""

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read a ladder's file. A file that does not exist is a ladder with no games."""
        content = read_bytes(path, MAX_LADDER_BYTES) if path.exists() else b""
        text = decode(content)
        if stray := re.search(r"[^WLIDwlid\s]", text):
            line = text.count("\n", 0, stray.start()) + 1
            raise InputError(
                f"{path} is no ladder: line {line} has {shown(stray[0])}, and a ladder holds only "
                "the letters W, L, I and D. Mend it, or name another file with --stats."
            )
        return cls("".join(text.upper().split()), encoding_of(content))

    @property
    def level(self) -> int:
        """The level that the person has reached, from 1 to 8."""
        level = LOWEST_LEVEL
        for change in re.findall("[ID]", self.letters):
            level = max(LOWEST_LEVEL, min(level + (1 if change == "I" else -1), HIGHEST_LEVEL))
        return level

    @property
    def recent(self) -> str:
        """The results that count towards the next change of level: the last five at this one."""
        return re.split("[ID]", self.letters[-RECENT_GAMES:])[-1]

    def after(self, result: Letter) -> Self:
        """Return the ladder after one more game, with any change of level that it brings."""
        played = replace(self, letters=self.letters + result)
        if len(played.recent) < RECENT_GAMES:
            return played
        wins = played.recent.count("W")
        if wins >= WINS_TO_RISE and played.level < HIGHEST_LEVEL:
            return replace(played, letters=played.letters + "I")
        if wins <= WINS_TO_FALL and played.level > LOWEST_LEVEL:
            return replace(played, letters=played.letters + "D")
        return played


class DataFolder:
    """The files that hold a person's results. Writers take turns by a lock, and only append."""

    def __init__(self, stats: str | Path | None = None) -> None:
        """Find the folder, without making it. `stats` names another file for the ladder."""
        named = os.environ.get(DATA_VARIABLE)
        self.folder = expand_home(named or platformdirs.user_data_dir("ludogen")).absolute()
        self.log = self.folder / "games.jsonl"
        self.ladder_file = self.folder / "ladder.txt" if stats is None else Path(stats).absolute()
        self._lock = FileLock(self.folder / ".lock")
        with contextlib.suppress(OSError):
            self._upgrade()

    def brain_file(self, game_spec: str) -> Path:
        """Return the path of the brain that learns from the person's games of this variant."""
        return self.folder / f"{re.sub(r'[^a-z0-9_]+', '-', game_spec)}.brain"

    def prepare(self, with_ladder: bool) -> None:
        """Make the files, or raise `InputError`: before a game is played, rather than after it."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with self._lock:
                _append(self.log, b"")
        except OSError as error:
            raise InputError(
                f"Cannot keep results in {self.folder}: {error.strerror}. "
                f"Set {DATA_VARIABLE} to a folder that you can write to."
            ) from None
        try:
            if with_ladder:
                _append(self.ladder_file, b"")
        except OSError as error:
            raise InputError(
                f"Cannot keep the ladder in {self.ladder_file}: {error.strerror}. "
                "Name another file with --stats."
            ) from None

    def ladder(self) -> Ladder:
        """Read the ladder. Raises `InputError` if its file is damaged."""
        return Ladder.read(self.ladder_file)

    def log_lines(self) -> Iterator[bytes]:
        """Yield the lines of the log, oldest first."""
        if self.log.exists():
            with self.log.open("rb") as file:
                yield from file

    def add_game(self, entry: dict[str, object], result: Letter | None) -> Ladder | None:
        """Add a game to the log. Given a result, add that to the ladder and return the ladder."""
        with self._lock:
            _append_line(self.log, json.dumps(entry))
            return _append_result(self.ladder_file, result) if result else None

    def _upgrade(self) -> None:
        """Store a result that version 0.1 wrote to `pending.json`, if a crash left one there."""
        file = self.folder / "pending.json"
        if not file.exists():
            return
        with self._lock:
            # If it is incomplete then so was the game's saving, and neither file was touched.
            with contextlib.suppress(ValueError, LookupError, TypeError, InputError):
                pending = json.loads(file.read_bytes())
                if not any(pending["line"].encode() in line for line in self.log_lines()):
                    _append_line(self.log, pending["line"])
                if rung := pending["rung"]:
                    ladder = Path(rung["file"])
                    if (
                        ladder.exists()
                        and len(Ladder.read(ladder).letters) == rung["letters_before"]
                    ):
                        _append_result(ladder, rung["result"])
            file.unlink()


def _append(path: Path, content: bytes) -> None:
    """Append to a file, and return once it is on the disk."""
    with path.open("ab") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _append_line(path: Path, line: str) -> None:
    """Append a line, which stands alone even if a crash or an editor left the last one open."""
    with path.open("a+b") as file:
        file.seek(max(0, file.tell() - 1))
        separator = "" if file.read(1) in (b"", b"\n") else "\n"
    _append(path, f"{separator}{line}\n".encode())


def _append_result(path: Path, result: Letter) -> Ladder:
    before = Ladder.read(path)
    after = before.after(result)
    _append(path, after.letters.removeprefix(before.letters).encode(after.encoding))
    return after


@dataclass(frozen=True)
class LoggedGame:
    """One of the person's finished games."""

    date: str
    game: str
    opponents: tuple[str, ...]
    outcome: Outcome
    place: int
    """The person's place, counted from 1."""

    line: int = 0
    """The game's line in the log, counted from 1."""


@dataclass(frozen=True)
class Rivalry:
    """The person's results in one game against one set of opponents."""

    game: str
    opponents: tuple[str, ...]
    wins: int
    draws: int
    losses: int


@dataclass(frozen=True)
class LadderScore:
    """Where the person stands on a checkers ladder."""

    file: str
    level: int
    wins: int
    losses: int
    recent: str
    """The last results at this level, five at most, as W and L."""


@dataclass(frozen=True)
class Scores:
    """A summary of the person's results."""

    wins: int
    draws: int
    losses: int
    level: int | None
    ladder: LadderScore | None
    """Like `level`, it is `None` only if there is a `ladder_problem`."""

    log: str | None = None
    """The path of the log, or `None` if only a ladder's file was asked about."""

    rivalries: tuple[Rivalry, ...] = ()
    latest: tuple[LoggedGame, ...] = ()
    """The last ten games, newest first."""

    unreadable_lines: int = 0
    ladder_problem: str | None = None
    """Why the ladder's file could not be read."""


def ladder_scores(data: DataFolder) -> Scores:
    """Sum up the ladder alone. Raises `InputError` if its file is missing or damaged."""
    ladder = _ladder_score(data)
    if not data.ladder_file.exists():
        raise InputError(f"There is no file {data.ladder_file}. Leave out --stats to see your own.")
    return Scores(ladder.wins, 0, ladder.losses, ladder.level, ladder)


def all_scores(data: DataFolder, skipped: int = 0) -> Scores:
    """Sum up the log and the ladder. `latest` starts after the newest `skipped` games."""
    ladder, problem, unreadable = None, None, 0
    try:
        ladder = _ladder_score(data)
    except InputError as error:
        problem = str(error)
    counts: defaultdict[tuple[str, tuple[str, ...]], Counter[Outcome]] = defaultdict(Counter)
    latest: deque[LoggedGame] = deque(maxlen=skipped + LATEST_GAMES)
    for game in _logged_games(data.log_lines()):
        if game is None:
            unreadable += 1
        else:
            counts[game.game, game.opponents][game.outcome] += 1
            latest.appendleft(game)
    return Scores(
        *_wins_draws_losses(sum(counts.values(), Counter())),
        level=ladder.level if ladder else None,
        ladder=ladder,
        log=str(data.log),
        rivalries=tuple(Rivalry(*key, *_wins_draws_losses(counts[key])) for key in sorted(counts)),
        latest=tuple(islice(latest, skipped, None)),
        unreadable_lines=unreadable,
        ladder_problem=problem,
    )


def _ladder_score(data: DataFolder) -> LadderScore:
    ladder = data.ladder()
    wins, losses = ladder.letters.count("W"), ladder.letters.count("L")
    return LadderScore(str(data.ladder_file), ladder.level, wins, losses, ladder.recent)


def _wins_draws_losses(counts: Counter[Outcome]) -> tuple[int, int, int]:
    return counts["win"], counts["draw"], counts["loss"]


class _GameName(BaseModel):
    spec: str


class _LogLine(BaseModel):
    """The part of a recorded game that a summary needs. Its moves are left unchecked."""

    format: Literal["ludogen-game"]
    version: Literal[1]
    date: AwareDatetime
    game: _GameName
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


def _logged_games(lines: Iterable[bytes]) -> Iterator[LoggedGame | None]:
    """Yield the game on each line that is not blank or a comment, or `None` if it holds none."""
    for number, text in enumerate((decode(line).strip() for line in lines), 1):
        if text and not text.startswith("#"):
            try:
                yield _LogLine.model_validate(json.loads(text)).summary(number)
            except (ValueError, RecursionError):
                yield None
