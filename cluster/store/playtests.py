"""The database of a playtest: the rows of its series, a job's deals at a time."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from ludogen.agents.playtests.balance import Trial
from ludogen.agents.playtests.figures import Balance, VariantGames, VariantResult
from ludogen.agents.playtests.series import Rows, joined
from ludogen.agents.tuning.ranges import Values
from ludogen.cluster.store.codec import pack, pack_checked
from ludogen.cluster.store.database import (
    Reader,
    Writer,
    at_one_moment,
    create_database,
    put_metadata,
)
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.playtest_findings import comparison, findings_of
from ludogen.games.core.spec import format_spec, parse_spec

PAGE_NAME = "playtest.html"
_SCHEMA = """
CREATE TABLE parts (
    series TEXT, start INTEGER, stop INTEGER NOT NULL, rows BLOB NOT NULL,
    PRIMARY KEY (series, start)
)"""


@dataclass(frozen=True)
class PlaytestResult:
    """Where a playtest stands, and what it has found."""

    folder: str
    game: str
    """The game, with any variants and ranges."""
    state: str
    findings: tuple[str, ...]
    """The findings as sentences. With several variants they compare them, and each has its own."""
    variants: tuple[VariantResult, ...]
    interests: str | None
    games: int
    game_limit: int
    """The games of all the series together."""
    main_games: int
    """The games of each variant's strongest player against itself, which `games=` sets."""
    seconds: float
    digest: str
    is_reproducible: bool
    page: str | None
    """The HTML page in the run's folder, once there is one."""
    error: str | None
    kind: str = "playtest"

    def as_table(self) -> list[dict[str, Any]]:
        """Return a row for each variant that has been played, with a column for each number."""
        seats, rows = max(len(variant.seat_scores) for variant in self.variants), []
        for variant in (own for own in self.variants if own.games):
            fields = asdict(variant)
            del fields["balance"]
            by_seat = {
                name: fields.pop(name) or () for name in [*fields] if name.startswith("seat_")
            }
            row = {name: value for name, value in fields.items() if not isinstance(value, tuple)}
            for name, values in by_seat.items():
                padded = [*values, *[None] * (seats - len(values))]
                row |= {f"{name[:-1]}_{seat}": value for seat, value in enumerate(padded)}
            rows.append(row)
        return rows


class PlaytestReader(Reader):
    """Reads a playtest. Its metadata has each variant's players, and the outcome of its search."""

    kinds = ("playtest",)
    required_metadata = ("game", "spec", "plan", "variants", "balances", "totals", "game_limit")

    def games(self) -> int:
        return int(self.meta("totals")["games"])

    def deals(self, series: str) -> int:
        """Return how many deals of a series have been played."""
        return self._query("SELECT max(stop) FROM parts WHERE series = ?", series)[0][0] or 0

    def rows(self, series: str) -> Rows:
        """Return the rows of a series that has begun."""
        return self._series(series)[series]

    @at_one_moment
    def status(self, is_driven: bool) -> PlaytestResult:
        stored, series = self.meta("variants"), self._series("*")
        if sum(len(rows.get("plies", ())) for rows in series.values()) != self.games():
            raise self._damaged("some of its games are missing")
        interests, state = stored[0]["interests"], self.state(is_driven)
        variants = tuple(self._variant(index, own, series) for index, own in enumerate(stored))
        compared = comparison(variants, interests == "shared")
        page = self._folder.path / PAGE_NAME
        return PlaytestResult(
            folder=str(self._folder.path),
            game=self.meta("spec"),
            state=state,
            findings=compared if len(variants) > 1 else variants[0].findings,
            variants=variants,
            interests=interests,
            games=self.games(),
            game_limit=self.meta("game_limit"),
            main_games=self.meta("plan")["games"],
            seconds=self.meta("totals")["seconds"],
            digest=hashlib.sha256(pack(series)).hexdigest(),
            is_reproducible=not any(own["plan"]["is_timed"] for own in stored),
            page=str(page) if page.is_file() else None,
            error=self._error(state),
        )

    def _variant(
        self, index: int, stored: Mapping[str, Any], series: Mapping[str, Rows]
    ) -> VariantResult:
        name, balance, prefix = stored["name"], None, f"{index}/"
        if found := self.meta("balances").get(index):
            ranges = {option: (low, high) for option, low, high in stored["ranges"]}
            trials = (Trial(values, games, (*means,)) for values, games, means in found["trials"])
            balance = Balance(ranges, found["values"], (*trials,))
            head, options = parse_spec(name)
            name = format_spec(head, options | found["values"])
        own = {key.removeprefix(prefix): series[key] for key in series if key.startswith(prefix)}
        is_shared, players = stored["interests"] == "shared", stored["plan"]["names"][:-1]
        result = VariantGames(own, players, stored["has_chance"], is_shared).result(name, balance)
        return replace(result, findings=findings_of(result, is_shared))

    def _series(self, pattern: str) -> dict[str, Rows]:
        parts = defaultdict[str, list[Rows]](list)
        query = "SELECT series, rows FROM parts WHERE series GLOB ? ORDER BY series, start"
        for series, content in self._query(query, pattern):
            parts[series].append(self._unpack(content))
        return {series: joined(own) for series, own in parts.items()}


class PlaytestWriter(PlaytestReader, Writer):
    """Writes a playtest."""

    def add(self, series: str, deals: range, rows: Rows, seconds: float) -> None:
        """Store the rows of a series' next deals, which were waited for so many seconds."""
        totals = self.meta("totals")
        totals["games"] += len(rows.get("plies", ()))
        totals["seconds"] += seconds
        with self._transaction() as connection:
            row = series, deals.start, deals.stop, pack_checked(rows)
            connection.execute("INSERT INTO parts VALUES (?, ?, ?, ?)", row)
            put_metadata(connection, {"totals": totals})

    def set_balance(self, variant: int, values: Values, trials: Sequence[Trial]) -> None:
        """Store the fairest values that were found for a variant, and all that were tried."""
        tried = [(trial.values, trial.games, trial.seat_means) for trial in trials]
        self.set_metadata(
            balances=self.meta("balances") | {variant: {"values": values, "trials": tried}}
        )

    def reopen(self, main_games: int, game_limit: int) -> None:
        """Prepare to go on to so many main games for each variant, and `game_limit` in all."""
        plan = self.meta("plan") | {"games": main_games}
        self.set_metadata(plan=plan, game_limit=game_limit, state="running")


def create_playtest(metadata: Mapping[str, Any], folder: RunFolder) -> None:
    """Make the database of a playtest."""
    totals = {"games": 0, "seconds": 0}
    create_database(folder, _SCHEMA, {**metadata, "balances": {}, "totals": totals})
