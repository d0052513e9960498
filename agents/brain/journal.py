"""A brain inside a run's database: a base, then each round's delta, whatever its shards were.

The functions here take a connection on which the caller has opened a transaction.
"""

import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ludogen.agents.brain.content import Brain, Summary
from ludogen.agents.brain.layers import BUCKETS, Layer, Lookup, flattened, joined
from ludogen.agents.stats.tally import lowest_hashes
from ludogen.games.core.jit import Array

IS_THERE = "SELECT 1 FROM sqlite_master WHERE name = 'brain'"
_TABLES = [
    """brain (
        one INTEGER PRIMARY KEY, summary TEXT NOT NULL, traces BLOB NOT NULL,
        base_entries INTEGER NOT NULL)""",
    "brain_base (bucket INTEGER PRIMARY KEY, keys BLOB NOT NULL, vals BLOB NOT NULL)",
    """brain_rounds (
        number INTEGER PRIMARY KEY, summary TEXT NOT NULL, entries_so_far INTEGER NOT NULL,
        keys BLOB NOT NULL, vals BLOB NOT NULL, traces BLOB NOT NULL)""",
]
# A round's summary takes about as much room as so many boards.
_ROUND_ENTRIES = 32
_SMALL_JOURNAL = 1 << 16


@dataclass(frozen=True)
class BrainRound:
    """What one round did to a brain, as the journal stores it."""

    summary: Summary
    """The brain's summary after the round."""

    delta: Layer
    game_hashes: Array
    lookup: Callable[[], Lookup]
    """Returns the whole brain after the round, in case a new base is to be written."""


def start_journal(connection: sqlite3.Connection, brain: Brain) -> None:
    """Store a brain as the base of a run that has none yet."""
    for table in _TABLES:
        connection.execute(f"CREATE TABLE {table}")
    _put_base(connection, brain.summary, Lookup([brain.boards]), brain.game_hashes)


def add_round(connection: sqlite3.Connection, ended: BrainRound) -> None:
    """Append a round's delta, or write a new base once the deltas would be half the old one."""
    ((base_entries,),) = connection.execute("SELECT base_entries FROM brain")
    before = _latest(connection, "entries_so_far") or 0
    entries = before + ended.delta.size + len(ended.game_hashes) + _ROUND_ENTRIES
    if entries > max(_SMALL_JOURNAL, base_entries // 2):
        game_hashes = np.concatenate([read_game_hashes(connection), ended.game_hashes])
        _put_base(connection, ended.summary, ended.lookup(), lowest_hashes(game_hashes))
    else:
        start = (ended.summary.rounds, _checksummed(ended.summary), entries)
        blobs = map(little_endian, (*ended.delta, ended.game_hashes))
        connection.execute("INSERT INTO brain_rounds VALUES (?, ?, ?, ?, ?, ?)", (*start, *blobs))


def read_summary(connection: sqlite3.Connection) -> Summary | None:
    """Return the brain's latest summary, or `None` if the run has no brain."""
    if not connection.execute(IS_THERE).fetchall():
        return None
    ((first,),) = connection.execute("SELECT summary FROM brain")
    return _verified(_latest(connection, "summary") or first)


def read_summaries(connection: sqlite3.Connection, most: int) -> list[Summary]:
    """Return the base's summary, and about `most` evenly spread later ones, with the last."""
    ((last, count),) = connection.execute("SELECT MAX(number), COUNT(*) FROM brain_rounds")
    query = "SELECT summary FROM brain_rounds WHERE (? - number) % ? = 0 ORDER BY number"
    rounds = connection.execute(query, (last, 1 + count // most)).fetchall()
    base = connection.execute("SELECT summary FROM brain").fetchall()
    return [_verified(stored) for (stored,) in [*base, *rounds]]


def read_game_hashes(connection: sqlite3.Connection) -> Array:
    """Return the brain's `game_hashes`."""
    rows = connection.execute("SELECT traces FROM brain UNION ALL SELECT traces FROM brain_rounds")
    return lowest_hashes(np.frombuffer(b"".join(blob for (blob,) in rows), "<i8"))


def read_journal(connection: sqlite3.Connection) -> Brain | None:
    """Return the whole brain, or `None` if the run has none.

    Raises `ValueError`, `TypeError` or one of SQLite's errors if it is damaged.
    """
    if (summary := read_summary(connection)) is None:
        return None
    base = joined(_layers(connection.execute("SELECT keys, vals FROM brain_base ORDER BY bucket")))
    deltas = _layers(connection.execute("SELECT keys, vals FROM brain_rounds ORDER BY number"))
    brain = Brain(summary, flattened([base, *deltas]), read_game_hashes(connection))
    brain.check()
    return brain


def little_endian(array: Array) -> memoryview:
    """Return an array's bytes in the order in which they are stored."""
    return np.ascontiguousarray(array, array.dtype.newbyteorder("<")).data


def _checksummed(summary: Summary) -> str:
    """Return a summary as text with its CRC, since SQLite does not notice damage to values."""
    text = summary.model_dump_json()
    return f"{zlib.crc32(text.encode())} {text}"


def _verified(stored: Any) -> Summary:
    checksum, _, text = str(stored).partition(" ")
    if checksum != str(zlib.crc32(text.encode())):
        raise ValueError("its summary does not match its checksum")
    return Summary.model_validate_json(text)


def _latest(connection: sqlite3.Connection, column: str) -> Any:
    query = f"SELECT {column} FROM brain_rounds ORDER BY number DESC LIMIT 1"
    return (connection.execute(query).fetchone() or [None])[0]


def _put_base(
    connection: sqlite3.Connection, summary: Summary, lookup: Lookup, game_hashes: Array
) -> None:
    connection.execute("DELETE FROM brain_rounds")
    row = (_checksummed(summary), little_endian(game_hashes), summary.boards + len(game_hashes))
    connection.execute("INSERT OR REPLACE INTO brain VALUES (1, ?, ?, ?)", row)
    buckets = (lookup.within(range(bucket, bucket + 1)) for bucket in range(BUCKETS))
    rows = ((number, *map(little_endian, layer)) for number, layer in enumerate(buckets))
    connection.executemany("INSERT OR REPLACE INTO brain_base VALUES (?, ?, ?)", rows)


def _layers(rows: Iterable[tuple[bytes, bytes]]) -> Iterator[Layer]:
    for keys, values in rows:
        if len(keys) != 2 * len(values):
            raise ValueError("some boards have lost their values")
        yield Layer(np.frombuffer(keys, "<i8"), np.frombuffer(values, "<i4"))
