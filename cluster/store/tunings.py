"""The database of a tuning: one transaction for each round, and for each part of the test."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import astuple
from typing import Any

from ludogen.agents.tuning.population import TuningRound
from ludogen.agents.tuning.ranges import ranges_in, with_values
from ludogen.agents.tuning.tuner import Block, Gain, TrialResult, gain_of, no_gain
from ludogen.cluster.store.codec import pack, pack_checked
from ludogen.cluster.store.database import (
    Reader,
    Writer,
    at_one_moment,
    create_database,
    put_metadata,
)
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.reports import TuningPoint, TuningResult

_SCHEMA = (
    "CREATE TABLE rounds (number INTEGER PRIMARY KEY, round BLOB NOT NULL, point BLOB NOT NULL)"
)
_UNTESTED = {"games": 0, "blocks": []}


class TuningReader(Reader):
    """Reads a tuning.

    In its metadata, `search` sums up the rounds, and `test` holds the games that follow them.
    """

    kinds = ("tuning",)
    required_metadata = ("game", "plan", "spec", "game_limit", "search", "test", "seconds")

    @at_one_moment
    def games(self) -> int:
        return int(self.meta("search")["games"] + self.meta("test")["games"])

    def rounds(self) -> list[TuningRound]:
        """Return the candidates and results of each round so far."""
        return [TuningRound(**fields) for fields in self._column("round")]

    def course(self) -> list[TuningPoint]:
        """Return the best estimate of the values after each round so far."""
        return [TuningPoint(**fields) for fields in self._column("point")]

    def blocks(self) -> list[Block]:
        """Return the blocks of test games that have been played."""
        stored = self.meta("test")["blocks"]
        return [
            Block(TrialResult(*best), TrialResult(*middle), deals) for best, middle, deals in stored
        ]

    @at_one_moment
    def status(self, is_driven: bool) -> TuningResult:
        spec, plan, state = self.meta("spec"), self.meta("plan"), self.state(is_driven)
        search, course, blocks = self.meta("search"), self.course(), self.blocks()
        ranges = ranges_in(spec)
        middle = {option.name: option.middle for option in ranges}
        values = course[-1].values if course else middle
        is_tested, width = self.meta("state") == "finished", self.meta("payoff_width") or 1
        gain: dict[str, Any] = dict.fromkeys(Gain._fields)
        if is_tested:
            gain = (no_gain(blocks) if values == middle else gain_of(blocks, width))._asdict()
        points = [(block.best.points, block.middle.points) for block in blocks]
        played = sum(
            (block.best + block.middle for block in blocks), TrialResult(*search["result"])
        )
        return TuningResult(
            folder=str(self._folder.path),
            game=self.meta("game")["spec"],
            state=state,
            spec=spec,
            against=tuple(plan["names"][1:]),
            ranges={option.name: (option.low, option.high) for option in ranges},
            middle=with_values(spec, middle),
            best=with_values(spec, values),
            values=values,
            **gain,
            test_games=self.meta("test")["games"],
            games=self.games(),
            game_limit=self.meta("game_limit"),
            seconds=self.meta("seconds"),
            digest=_digest(search["digest"], points),
            judge=plan["judge_name"],
            is_reproducible=not plan["is_timed"],
            course=tuple(course),
            warnings=_warnings(played),
            error=self._error(state),
            interests=self.meta("interests"),
        )

    def check_is_whole(self) -> None:
        super().check_is_whole()
        self.rounds()

    @at_one_moment
    def _column(self, name: str) -> list[Any]:
        rows = self._query(f"SELECT {name} FROM rounds ORDER BY number")
        if len(rows) != self.meta("search")["rounds"]:
            raise self._damaged("a round is missing")
        return [self._unpack(content) for (content,) in rows]


class TuningWriter(TuningReader, Writer):
    """Writes a tuning."""

    def add_round(
        self, played: TuningRound, result: TrialResult, point: TuningPoint, seconds: float
    ) -> None:
        """Store a round that took `seconds`, with its total result and the estimate after it."""
        before = self.meta("search")
        search = {
            "rounds": before["rounds"] + 1,
            "games": point.games,
            "result": astuple(TrialResult(*before["result"]) + result),
            "digest": _digest(before["digest"], vars(played)),
        }
        row = search["rounds"], pack_checked(vars(played)), pack_checked(vars(point))
        with self._transaction() as connection:
            connection.execute("INSERT INTO rounds VALUES (?, ?, ?)", row)
            put_metadata(connection, {"search": search, "seconds": self.meta("seconds") + seconds})

    def add_blocks(self, blocks: Sequence[Block], games: int, seconds: float) -> None:
        """Store more blocks of the test, which took so many games and seconds."""
        test = self.meta("test")
        test["blocks"] += [(astuple(new.best), astuple(new.middle), new.deals) for new in blocks]
        test["games"] += games
        self.set_metadata(test=test, seconds=self.meta("seconds") + seconds)

    def reopen(self, games: int) -> None:
        """Prepare to go on to `games` in all. A new total gives new values, and so a new test."""
        stale = {} if games == self.meta("game_limit") else {"test": _UNTESTED}
        self.set_metadata(game_limit=games, state="running", **stale)


def create_tuning(metadata: Mapping[str, Any], folder: RunFolder) -> None:
    """Make the database of a tuning."""
    search = {"rounds": 0, "games": 0, "result": astuple(TrialResult()), "digest": ""}
    create_database(
        folder, _SCHEMA, {**metadata, "search": search, "test": _UNTESTED, "seconds": 0}
    )


def _digest(before: str, more: Any) -> str:
    return hashlib.sha256(pack([before, more])).hexdigest()


def _warnings(played: TrialResult) -> tuple[str, ...]:
    if not played.forfeits:
        return ()
    return (f"{played.forfeits:,} games were forfeited. In one, {played.first_forfeit}.",)
