"""What the SQLite databases of all kinds of run share: metadata, many readers and one writer.

The writer's transactions and the readers' snapshots wait for each other, so keep both short.

A database in an older format is migrated when it is opened. A reader does that in memory, and
leaves the file as it is. A writer does it in the file, in one transaction.
"""

import contextlib
import functools
import secrets
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar, Concatenate, ParamSpec, Self, TypeVar

from filelock import FileLock, Timeout

from ludogen.agents.migrations import upgrade_run
from ludogen.cluster.store.codec import pack_checked, unpack, unpack_checked
from ludogen.cluster.store.folder import RunFolder, write_log
from ludogen.games.core.databases import connect, connect_to_read, has_pending_log
from ludogen.games.core.errors import InputError, LudogenError
from ludogen.games.core.formats import DATA_VERSION, check_version

APPLICATION_ID = 0x4C55444F  # "LUDO"
USUAL_PAGE, LARGEST_PAGE = 1 << 12, 1 << 16

# The coordinator of a command that was killed takes a moment to notice and release its lock.
_LOCK_SECONDS = 20
_SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {DATA_VERSION};
CREATE TABLE facts (name TEXT PRIMARY KEY, value BLOB NOT NULL);
"""

P = ParamSpec("P")
R = TypeVar("R")
S = TypeVar("S", bound="Reader")


def at_one_moment(read: Callable[Concatenate[S, P], R]) -> Callable[Concatenate[S, P], R]:
    """Decorate a reader's method, so that all its queries see the same snapshot of the run."""

    @functools.wraps(read)
    def in_snapshot(reader: S, /, *arguments: P.args, **named: P.kwargs) -> R:
        with reader.snapshot():
            return read(reader, *arguments, **named)

    return in_snapshot


class Reader:
    """Opens the run in a folder, live or ended, as a context manager. Each kind has a subclass.

    A missing, damaged or newer database raises `InputError`.
    """

    kinds: ClassVar[tuple[str, ...]] = ()
    """The kinds of run that this class reads. If none is named, it reads all."""

    required_metadata: ClassVar[tuple[str, ...]] = ()
    """The items that a run has from its start, so that a run which lacks one is damaged."""

    def __init__(self, folder: RunFolder) -> None:
        self._folder = folder
        if not folder.database.is_file():
            raise InputError(f"There is no run in {folder.path}: it has no {folder.database.name}.")
        with self._naming_errors():
            self._connection = self._connect()
        try:
            self._open()
        except BaseException:
            self._connection.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self._connection.close()

    @contextlib.contextmanager
    def snapshot(self) -> Iterator[None]:
        """Let all reads in the block see the run at one moment. Its writer waits meanwhile."""
        if self._connection.in_transaction:
            yield
            return
        self._query("BEGIN")
        try:
            yield
        finally:
            self._connection.rollback()

    @classmethod
    def apply(cls, folder: RunFolder, read: Callable[..., R], *arguments: Any) -> R:
        """Open the run in `folder`, and return `read(reader, *arguments)` for one snapshot."""
        with cls(folder) as reader, reader.snapshot():
            return read(reader, *arguments)

    def meta(self, name: str) -> Any:
        """Return one item of the run's metadata, or `None` if there is no such item."""
        rows = self._query("SELECT value FROM facts WHERE name = ?", name)
        if not rows and name in ("kind", "state", *self.required_metadata):
            raise self._damaged(f"it has lost its {name}")
        return self._unpack(rows[0][0]) if rows else None

    @at_one_moment
    def metadata(self) -> dict[str, Any]:
        """Return all of the run's metadata, by name."""
        names = {name for (name,) in self._query("SELECT name FROM facts")}
        return {name: self.meta(name) for name in names | set(self.required_metadata)}

    def state(self, is_driven: bool) -> str:
        """Return running, finished, stopped, interrupted or failed.

        `is_driven` is whether some command holds the run: see `RunFolder.is_driven`.
        """
        if is_driven:
            return "running"
        # A command that was killed could not record that.
        return "interrupted" if (stored := self.meta("state")) == "running" else stored

    def status(self, is_driven: bool) -> Any:
        """Return the kind's own dataclass, which has `state`, `games`, `digest` and more."""
        raise NotImplementedError

    def games(self) -> int:
        """Return the number of games so far, at a cost that does not grow with the run."""
        raise NotImplementedError

    def inner_runs(self) -> list[RunFolder]:
        """Return the runs that are part of this one, whose folders are inside its own."""
        return []

    def check_is_whole(self) -> None:
        """Raise `InputError` if anything that a resume would build on is damaged."""
        (verdict,), *_ = self._query("PRAGMA main.quick_check(1)")
        if verdict != "ok":
            raise self._damaged(verdict.splitlines()[-1])
        self.metadata()

    def copy_to(self, path: Path) -> None:
        """Write the database to a new file, as it is at this moment and in its own format."""
        try:
            with contextlib.closing(sqlite3.connect(path)) as copy:
                self._connection.backup(copy)
        except sqlite3.Error as error:
            raise LudogenError(f"Cannot copy {self._folder.database} to {path}: {error}.") from None

    def _connect(self) -> sqlite3.Connection:
        return connect_to_read(self._folder.database)

    def _open(self) -> None:
        self._query("PRAGMA temp_store = MEMORY")
        self._query("BEGIN")
        version = self._checked_version()
        if self.kinds and (kind := self.meta("kind")) not in self.kinds:
            raise InputError(
                f"The run in {self._folder.path} is of the kind {kind}, and this works only for "
                f"{' or '.join(self.kinds)}."
            )
        if version < DATA_VERSION:
            # The transaction stays open, so that the migrated rows and the rest are of one moment.
            self._migrate(_Migrating(self, in_memory=True), version)
        else:
            self._connection.rollback()

    def _checked_version(self) -> int:
        database = self._folder.database
        if self._query("PRAGMA application_id") != [(APPLICATION_ID,)]:
            raise self._damaged("it is not the database of a run")
        version = check_version(self._query("PRAGMA user_version")[0][0], DATA_VERSION, database)
        # SQLite misses a cut within the last page, and reads zeros there.
        ((page_bytes,),) = self._query("PRAGMA page_size")
        if database.stat().st_size % page_bytes and not has_pending_log(database):
            raise self._damaged("it is cut short")
        return version

    def _migrate(self, run: "_Migrating", version: int) -> None:
        try:
            upgrade_run(run, version)
        except InputError:
            raise
        except (LookupError, TypeError, ValueError, AttributeError):
            raise self._damaged(f"it is not as format version {version} was written") from None

    def _error(self, state: str) -> str | None:
        return self.meta("error") if state == "failed" else None

    def _query(self, statement: str, *values: Any) -> list[Any]:
        with self._naming_errors():
            return self._connection.execute(statement, values).fetchall()

    @contextlib.contextmanager
    def _naming_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise InputError(f"Cannot read {self._folder.database}: {error}.") from None
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            raise self._damaged(str(error)) from None

    def _unpack(self, content: bytes, has_checksum: bool = True) -> Any:
        try:
            return unpack_checked(content) if has_checksum else unpack(content)
        except (ValueError, TypeError):
            raise self._damaged("a value is not as it was written") from None

    def _damaged(self, reason: str) -> LudogenError:
        return InputError(f"{self._folder.database} is damaged: {reason}. Restore it from a copy.")


class Writer(Reader):
    """Opens a run as its only writer, waiting up to `patience` seconds for another to leave.

    The writer of each kind derives from that kind's reader and from this class.
    """

    def __init__(self, folder: RunFolder, patience: float = _LOCK_SECONDS) -> None:
        super().__init__(folder)
        # This drops whatever the reader has migrated in memory.
        self._connection.rollback()
        self._lock = FileLock(folder.writer_lock)
        try:
            self._lock.acquire(patience)
            # With a rollback journal and fewer syncs, a power cut could damage the file.
            self._connection.execute("PRAGMA synchronous = FULL")
            # Some builds overwrite deleted rows, which would double a replay buffer's writing.
            self._connection.execute("PRAGMA secure_delete = OFF")
            self._upgrade()
            with self._naming_failed_write():
                # An older version's run has a write-ahead log, which this merges and removes.
                self._connection.execute("PRAGMA journal_mode = DELETE")
        except BaseException as error:
            self._connection.close()
            self._lock.release()
            if isinstance(error, Timeout):
                message = f"Another process is writing to the run in {folder.path}."
                raise InputError(message) from None
            raise

    def __exit__(self, *failure: object) -> None:
        super().__exit__(*failure)
        self._lock.release()

    def set_metadata(self, **metadata: Any) -> None:
        """Add or replace items of the run's metadata, in one transaction."""
        with self._transaction() as connection:
            put_metadata(connection, metadata)

    def set_state(self, state: str, error: str | None = None) -> None:
        """Record how the run ended, with the cause if it failed."""
        self.set_metadata(state=state, error=error)

    def _connect(self) -> sqlite3.Connection:
        connection = connect(self._folder.database)
        note = "Waiting for another program to end its reading of the run's database."
        connection.on_long_wait = functools.partial(write_log, self._folder, note)
        return connection

    def _upgrade(self) -> None:
        """Migrate the file. If it proves damaged, or the process dies, it stays as it was."""
        if (version := self._checked_version()) < DATA_VERSION:
            with self._transaction() as connection:
                self._migrate(_Migrating(self, in_memory=False), version)
                connection.execute(f"PRAGMA user_version = {DATA_VERSION}")
                self.check_is_whole()

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._naming_failed_write(), self._connection:
            # Wait for readers here: `execute` retries while the file is locked, but a commit does
            # not.
            self._connection.execute("BEGIN EXCLUSIVE")
            yield self._connection

    @contextlib.contextmanager
    def _naming_failed_write(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise LudogenError(f"Cannot write {self._folder.database}: {error}.") from None


class _Migrating:
    """The `StoredRun` that a migration edits, within the transaction of a reader or a writer.

    In memory, it uses SQLite's temporary tables and views, which hide those of the same name in
    the file. Only the rows that change are copied.
    """

    def __init__(self, reader: Reader, in_memory: bool) -> None:
        self._reader, self._in_memory = reader, in_memory
        self._execute = reader._query if in_memory else self._execute_in_file
        self.meta = reader.meta

    def set_metadata(self, **metadata: Any) -> None:
        self.write("facts", metadata)

    def ensure_table(self, name: str, columns: str) -> None:
        if not self._is_in_file(name):
            schema = "temp" if self._in_memory else "main"
            self._execute(f"CREATE TABLE IF NOT EXISTS {schema}.{name} ({columns})")

    def read(self, table: str, has_checksums: bool = True) -> dict[Any, Any]:
        rows = self._reader._query(f"SELECT * FROM {table}")
        return {key: self._reader._unpack(value, has_checksums) for key, value in rows}

    def write(self, table: str, values: Mapping[Any, Any]) -> None:
        if self._in_memory and self._is_in_file(table):
            table = self._overlay(table)
        for key, value in values.items():
            self._execute(f"INSERT OR REPLACE INTO {table} VALUES (?, ?)", key, pack_checked(value))

    def _overlay(self, table: str) -> str:
        """Return the name of a table in memory, whose rows take the place of those in the file."""
        key, value = (column[1] for column in self._execute(f"PRAGMA main.table_info({table})"))
        overlay = f"changed_{table}"
        self._execute(f"CREATE TEMP TABLE IF NOT EXISTS {overlay} ({key} PRIMARY KEY, {value})")
        self._execute(
            f"CREATE TEMP VIEW IF NOT EXISTS {table} AS SELECT * FROM {overlay} UNION ALL "
            f"SELECT * FROM main.{table} WHERE {key} NOT IN (SELECT {key} FROM {overlay})"
        )
        return overlay

    def _is_in_file(self, table: str) -> bool:
        return bool(self._execute(f"PRAGMA main.table_info({table})"))

    def _execute_in_file(self, statement: str, *values: Any) -> list[Any]:
        """Leave errors to the writer's transaction, which reports them as failures to write."""
        return self._reader._connection.execute(statement, values).fetchall()


def create_database(
    folder: RunFolder,
    schema: str,
    metadata: Mapping[str, Any],
    fill: Callable[[sqlite3.Connection], None] = lambda connection: None,
    page_bytes: int = USUAL_PAGE,
) -> None:
    """Make a run's database in `folder`, whole or not at all.

    `schema` is the SQL for its kind's tables, `metadata` must name that `kind`, and `fill` may add
    the first rows.
    """
    if folder.database.exists():
        raise InputError(f"{folder.path} already holds a run. Choose another --out.")
    draft = folder.path / f".{secrets.token_hex(4)}.sqlite"
    try:
        with contextlib.closing(sqlite3.connect(draft)) as connection, connection:
            connection.execute(f"PRAGMA page_size = {page_bytes}")
            connection.executescript(f"BEGIN;{_SCHEMA}{schema}")
            put_metadata(connection, {"state": "running", **metadata})
            fill(connection)
        draft.replace(folder.database)
    except sqlite3.Error as error:
        raise LudogenError(f"Cannot write {folder.database}: {error}.") from None
    finally:
        draft.unlink(missing_ok=True)


def put_metadata(connection: sqlite3.Connection, metadata: Mapping[str, Any]) -> None:
    """Add or replace items of metadata, within the caller's transaction."""
    rows = [(name, pack_checked(value)) for name, value in metadata.items()]
    connection.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?)", rows)
