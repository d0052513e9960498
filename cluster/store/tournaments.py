"""The database of a tournament or a match. Unless its games are recorded, it hardly grows."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from ludogen.agents.stats.payoffs import PayoffSums
from ludogen.agents.stats.sprt import Sprt
from ludogen.agents.stats.tally import Adjusted, Forfeits, Repeats, Tally
from ludogen.agents.tournaments.run import Played, Progress
from ludogen.agents.tournaments.tournament import Table, list_tables
from ludogen.cluster.store.codec import pack_checked
from ludogen.cluster.store.database import (
    Reader,
    Writer,
    at_one_moment,
    create_database,
    put_metadata,
)
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.results import MatchResult, SprtPoint, TournamentResult
from ludogen.cluster.store.standings import match_result, tournament_result
from ludogen.games.core.errors import InputError
from ludogen.games.core.files import naming_os_error

_SCHEMA = """
CREATE TABLE tallies (table_number INTEGER PRIMARY KEY, tally BLOB NOT NULL);
CREATE TABLE samples (
    table_number INTEGER, game INTEGER, line TEXT NOT NULL, PRIMARY KEY (table_number, game)
);
CREATE TABLE checks (pairs INTEGER PRIMARY KEY, llr REAL NOT NULL);
CREATE TABLE record (number INTEGER PRIMARY KEY, text BLOB NOT NULL)
"""
_CHUNK_BYTES = 4 << 20
_PAYOFFS = ("payoffs", "adjusted_payoffs")


class TournamentReader(Reader):
    """Reads a tournament or a match.

    Its metadata item `totals` is cheap to read, and changes whenever the results do.
    """

    kinds = ("tournament", "match")
    required_metadata = ("game", "seats", "plan", "deals", "totals")

    def games(self) -> int:
        return int(self.meta("totals")["games"])

    @at_one_moment
    def status(self, is_driven: bool) -> MatchResult | TournamentResult:
        plan, totals, seats = self.meta("plan"), dict(self.meta("totals")), self.meta("seats")
        tables, tallies, state = self._tables(), self._tallies(), self.state(is_driven)
        verdict, is_exhausted = totals.pop("verdict"), totals.pop("is_exhausted")
        common = totals | {
            "kind": self.meta("kind"),
            "folder": str(self._folder.path),
            "game": self.meta("game")["spec"],
            "seats": seats,
            "state": state,
            "game_limit": len(tables) * self.meta("deals") * tallies[0].games_a_deal,
            "interests": self.meta("interests"),
            "is_recorded": plan["record"] is not None,
            "is_reproducible": not plan["is_timed"],
            "judge": plan["judge_name"],
            "error": self._error(state),
        }
        if common["kind"] == "match":
            test = plan["sprt"] and Sprt.checked(plan["sprt"], "The stored test")
            return match_result(common, plan["names"], tallies[0], test, verdict, is_exhausted)
        names, specs, challengers = plan["names"], plan["specs"], plan["challengers"]
        return tournament_result(common, names, specs, challengers, tables, tallies)

    def tables_of(self, players: set[str], most: int) -> dict[int, list[str]]:
        """Return the first `most` tables that seat all these players: their names, by number."""
        names = self.meta("plan")["names"]
        everyone = enumerate([names[own] for own in table] for table in self._tables())
        return dict(islice((table for table in everyone if players.issubset(table[1])), most))

    def samples(self, table: int) -> list[str]:
        """Return a table's first few games, each as a line of a file of recorded games."""
        query = "SELECT line FROM samples WHERE table_number = ? ORDER BY game"
        return [line for (line,) in self._query(query, table)] if abs(table) < 2**63 else []

    def sprt_history(self, after: int = 0) -> list[SprtPoint]:
        """Return the sequential test's checks after so many pairs. There are under a thousand."""
        rows = self._query("SELECT pairs, llr FROM checks WHERE pairs > ? ORDER BY pairs", after)
        return [SprtPoint(*row) for row in rows]

    def record_chunk(self, number: int) -> bytes | None:
        """Return a chunk of the record, or `None` past its end. Chunks are numbered from 1."""
        rows = self._query("SELECT text FROM record WHERE number = ?", number)
        try:
            return zlib.decompress(rows[0][0]) if rows else None
        except (zlib.error, TypeError):
            raise self._damaged("its recorded games cannot be read") from None

    @at_one_moment
    def progress(self) -> Progress:
        """Return all that has been played so far, from which the tournament goes on."""
        stored, totals = self.meta("overall"), self.meta("totals")
        overall = _tally_from(stored) if stored else self._no_games()
        return Progress(self._tallies(), overall, totals["verdict"], totals["is_exhausted"])

    def check_is_whole(self) -> None:
        super().check_is_whole()
        self.progress()
        for (number,) in self._query("SELECT number FROM record"):
            self.record_chunk(number)

    def _tables(self) -> list[Table]:
        plan = self.meta("plan")
        return list_tables(len(plan["names"]), len(self._no_games().results), plan["challengers"])

    def _no_games(self) -> Tally:
        if self.meta("interests") == "shared":
            return Tally.empty(len(self.meta("plan")["names"]), is_apart=True)
        return Tally.empty(self.meta("seats"))

    def _tallies(self) -> list[Tally]:
        rows = self._query("SELECT table_number, tally FROM tallies")
        stored = {number: _tally_from(self._unpack(tally)) for number, tally in rows}
        blank = self._no_games()
        tallies = [stored.get(number, blank) for number in range(len(self._tables()))]
        if sum(tally.games for tally in tallies) != self.meta("totals")["games"]:
            raise self._damaged("its tables' games do not add up")
        return tallies


class TournamentWriter(TournamentReader, Writer):
    """Writes a tournament or a match."""

    def save(self, progress: Progress, fresh: Sequence[Played], seconds: float) -> None:
        """Store the `progress` after `seconds` of play, with the games played since the last save.

        This is one transaction, so a game's result, sample and record are all kept or all lost.
        """
        changed = sorted({part.table for part in fresh})
        tallies = [
            (table, pack_checked(_stored_tally(progress.tallies[table]))) for table in changed
        ]
        samples = [(part.table, *sample) for part in fresh for sample in part.samples]
        checks = [part.check for part in fresh if part.check]
        text = b"".join(part.text for part in fresh)
        starts = range(0, len(text), _CHUNK_BYTES)
        chunks = [(zlib.compress(text[start : start + _CHUNK_BYTES], 1),) for start in starts]
        totals = _totals(progress, seconds)
        with self._transaction() as connection:
            connection.executemany("INSERT OR REPLACE INTO tallies VALUES (?, ?)", tallies)
            connection.executemany("INSERT INTO samples VALUES (?, ?, ?)", samples)
            connection.executemany("INSERT INTO checks VALUES (?, ?)", checks)
            connection.executemany("INSERT INTO record (text) VALUES (?)", chunks)
            put_metadata(connection, {"totals": totals, "overall": _stored_tally(progress.overall)})


def create_tournament(metadata: Mapping[str, Any], folder: RunFolder) -> None:
    """Make the database of a tournament or a match. `metadata` names which `kind` it is."""
    totals = _totals(Progress.none(0, metadata["seats"]), 0.0)
    create_database(folder, _SCHEMA, {**metadata, "totals": totals})


def _totals(progress: Progress, seconds: float) -> dict[str, Any]:
    return {
        "games": progress.overall.games,
        "seconds": seconds,
        "distinct_games": progress.overall.distinct_games,
        "distinct_is_exact": progress.overall.distinct_is_exact,
        "verdict": progress.verdict,
        "is_exhausted": progress.is_exhausted,
    }


def _stored_tally(tally: Tally) -> dict[str, Any]:
    stored = {**vars(tally), "forfeits": [vars(row) for row in tally.forfeits]}
    stored |= {"adjusted": tally.adjusted and vars(tally.adjusted), "repeats": tally.repeats.rows}
    stored |= {name: stored[name] and stored[name].as_text() for name in _PAYOFFS}
    stored["traces"] = stored.pop("game_hashes")
    return stored


def _tally_from(stored: Mapping[str, Any]) -> Tally:
    fields = {**stored, "forfeits": tuple(Forfeits(**row) for row in stored["forfeits"])}
    fields["adjusted"] = stored["adjusted"] and Adjusted(**stored["adjusted"])
    fields["repeats"] = Repeats(stored["repeats"])
    fields |= {name: stored[name] and PayoffSums.from_text(stored[name]) for name in _PAYOFFS}
    return Tally(game_hashes=fields.pop("traces"), **fields)


@dataclass
class RecordFile:
    """A user's file, to which a store's recorded games are copied.

    The file may hold a first part of the games already. Nothing in it is ever overwritten.
    """

    path: Path
    _chunks: int = 0
    _bytes: int = 0

    def catch_up(self, read_chunk: Callable[[int], bytes | None]) -> None:
        """Append the chunks that the file lacks. `read_chunk` is the reader's `record_chunk`."""
        with naming_os_error(f"Cannot write {self.path}"):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a+b") as file:
                file.seek(self._bytes)
                while (chunk := read_chunk(self._chunks + 1)) is not None:
                    there = file.read(len(chunk))
                    if not chunk.startswith(there):
                        raise InputError(
                            f"{self.path} holds something else. Choose another file for --record."
                        )
                    file.write(chunk[len(there) :])
                    self._chunks, self._bytes = self._chunks + 1, self._bytes + len(chunk)
