"""Writing a run's database: one writer at a time, and one transaction a generation."""

import contextlib
import secrets
import sqlite3
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from types import TracebackType
from typing import Any

from filelock import FileLock, Timeout

from ludogen.agents.evolution.population import Generation
from ludogen.agents.evolution.registry import has_title_test
from ludogen.cluster.store.codec import pack, pack_checked
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.reader import APPLICATION_ID, VERSION, RunReader, seal_of
from ludogen.cluster.store.reports import Strength
from ludogen.games.errors import InputError, LudogenError

_SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
CREATE TABLE facts (name TEXT PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE generations (
    number INTEGER PRIMARY KEY, games INTEGER NOT NULL, best REAL NOT NULL, median REAL NOT NULL,
    stability REAL NOT NULL, champion INTEGER NOT NULL, seconds REAL NOT NULL, digest TEXT NOT NULL
);
CREATE TABLE rankings (generation INTEGER PRIMARY KEY, ranking BLOB NOT NULL);
CREATE TABLE individuals (
    id INTEGER PRIMARY KEY, born INTEGER NOT NULL, origin TEXT NOT NULL, parents BLOB NOT NULL,
    founder INTEGER NOT NULL, mutated_generations INTEGER NOT NULL, player TEXT,
    genes BLOB NOT NULL
);
CREATE TABLE genomes (id INTEGER PRIMARY KEY, genome BLOB NOT NULL);
PRAGMA journal_mode = WAL;
"""

# The coordinator of a command that was killed takes a moment to notice and go.
_LOCK_SECONDS = 20


def create_run(
    folder: RunFolder, facts: Mapping[str, Any], inherited: Generation | None = None
) -> None:
    """Make a run's database, whole or not at all, in a folder that the caller is driving.

    `inherited` is generation 0 of a run that starts from another.
    """
    if folder.database.exists():
        raise InputError(f"{folder.path} already holds a run. Choose another --out.")
    draft = folder.path / f".{secrets.token_hex(4)}.sqlite"
    try:
        with contextlib.closing(sqlite3.connect(draft)) as connection, connection:
            connection.executescript(_SCHEMA)
            _put_facts(connection, facts)
            if inherited:
                _put_generation(connection, inherited, 0, 0, seal_of(inherited, 0, "").hex())
        draft.replace(folder.database)
    except sqlite3.Error as error:
        raise LudogenError(f"Cannot write {folder.database}: {error}.") from None
    finally:
        draft.unlink(missing_ok=True)


class RunWriter(RunReader):
    def __init__(self, folder: RunFolder, patience: float = _LOCK_SECONDS) -> None:
        super().__init__(folder)
        self._lock = FileLock(folder.writer_lock)
        try:
            self._lock.acquire(patience)
        except Timeout:
            self._connection.close()
            raise InputError(f"Another process is writing to the run in {folder.path}.") from None
        # A power cut may lose the last generations but spoils none, and they can be played again.
        self._connection.execute("PRAGMA synchronous = NORMAL")

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        super().__exit__(kind, error, trace)
        self._lock.release()

    def set_facts(self, **facts: Any) -> None:
        with self._transaction() as connection:
            _put_facts(connection, facts)

    def set_state(self, state: str, error: str | None = None) -> None:
        self.set_facts(state=state, error=error)

    def set_strength(self, strength: Strength) -> None:
        self.set_facts(strength=asdict(strength))

    def add_generation(self, generation: Generation, seconds: float) -> None:
        before = self.latest_report()
        totals = (before.games + generation.games, before.seconds + seconds)
        progress = self._progress(generation, before.champion)
        with self._transaction() as connection:
            _put_generation(connection, generation, *totals, generation.digest_after(before.digest))
            _put_facts(connection, progress)

    def _progress(self, generation: Generation, last_champion: int) -> dict[str, Any]:
        """The facts that change if a generation makes progress. A top score alone may be luck."""
        if has_title_test(self.fact("settings")["recipe"]):
            return {"progressed": generation.number} if generation.champion != last_champion else {}
        record = self.fact("record_median")
        if record is None or generation.median_score > record:
            return {"progressed": generation.number, "record_median": generation.median_score}
        return {}

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._connection:
                yield self._connection
        except sqlite3.Error as error:
            raise LudogenError(f"Cannot write {self._folder.database}: {error}.") from None


def _put_facts(connection: sqlite3.Connection, facts: Mapping[str, Any]) -> None:
    rows = [(name, pack_checked(value)) for name, value in facts.items()]
    connection.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?)", rows)


def _put_generation(
    connection: sqlite3.Connection, generation: Generation, games: int, seconds: float, digest: str
) -> None:
    scores = (generation.best_score, generation.median_score, generation.stability)
    summary = (generation.number, games, *scores, generation.champion, seconds, digest)
    connection.execute("INSERT INTO generations VALUES (?, ?, ?, ?, ?, ?, ?, ?)", summary)
    _put_ranking(connection, generation)
    _keep_genomes(connection, generation)
    _put_facts(
        connection, {"memory": generation.memory, "seal": seal_of(generation, games, digest)}
    )


def _put_ranking(connection: sqlite3.Connection, generation: Generation) -> None:
    ranking = [(s.individual.id, s.points, s.most_points, s.kept) for s in generation.ranking]
    connection.execute(
        "INSERT INTO rankings VALUES (?, ?)", (generation.number, pack_checked(ranking))
    )
    rows = [
        {**vars(one), "parents": pack(one.parents), "genes": pack(one.genes)}
        for one in (standing.individual for standing in generation.ranking)
        if generation.number in (0, one.born)
    ]
    columns = ":id, :born, :origin, :parents, :founder, :mutated_generations, :player, :genes"
    connection.executemany(f"INSERT INTO individuals VALUES ({columns})", rows)


def _keep_genomes(connection: sqlite3.Connection, generation: Generation) -> None:
    """Only the generation's own genomes stay, so they take the same room however long the run."""
    stored = {id for (id,) in connection.execute("SELECT id FROM genomes")}
    gone = [(id,) for id in stored - generation.genomes.keys()]
    connection.executemany("DELETE FROM genomes WHERE id = ?", gone)
    new = [(id, pack(genome)) for id, genome in generation.genomes.items() if id not in stored]
    connection.executemany("INSERT INTO genomes VALUES (?, ?)", new)
