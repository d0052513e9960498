"""What the SQLite databases of all kinds of run share: metadata, many readers and one writer."""

import contextlib
import functools
import secrets
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar, Concatenate, ParamSpec, Self, TypeVar

from filelock import FileLock, Timeout

from ludogen.cluster.store.codec import pack_checked, unpack, unpack_checked
from ludogen.cluster.store.folder import RunFolder
from ludogen.games.core.databases import connect, connect_to_read, has_pending_log
from ludogen.games.core.errors import InputError, LudogenError
from ludogen.games.core.formats import RUN_VERSION, check_version

APPLICATION_ID = 0x4C55444F  # "LUDO"
USUAL_PAGE, LARGEST_PAGE = 1 << 12, 1 << 16
LOG_PAGES = 1000
"""SQLite merges its write-ahead log after the transaction that takes it past so many."""

# The coordinator of a command that was killed takes a moment to notice and go.
_LOCK_SECONDS = 20
_MERGE_LOG = "PRAGMA busy_timeout = 1000; PRAGMA wal_checkpoint(TRUNCATE)"
_SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {RUN_VERSION};
CREATE TABLE facts (name TEXT PRIMARY KEY, value BLOB NOT NULL);
"""

P = ParamSpec("P")
R = TypeVar("R")
S = TypeVar("S", bound="Reader")


def at_one_moment(read: Callable[Concatenate[S, P], R]) -> Callable[Concatenate[S, P], R]:
    """Decorate a reader's method that makes several queries."""

    @functools.wraps(read)
    def in_snapshot(reader: S, /, *arguments: P.args, **named: P.kwargs) -> R:
        with reader.snapshot():
            return read(reader, *arguments, **named)

    return in_snapshot


class Reader:
    """Opens a run of any kind, live or ended. Each kind has a subclass."""

    kinds: ClassVar[tuple[str, ...]] = ()
    """Those that this class can read; if none are named, all."""

    required_metadata: ClassVar[tuple[str, ...]] = ()
    """Those that a run has from its start, so that one which lacks them is damaged."""

    def __init__(self, folder: RunFolder) -> None:
        self._folder = folder
        if not folder.database.is_file():
            raise InputError(f"There is no run in {folder.path}: it has no {folder.database.name}.")
        with self._naming_errors():
            self._connection = self._connect()
        try:
            self._check_format()
        except InputError:
            self._connection.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self._connection.close()

    @contextlib.contextmanager
    def snapshot(self) -> Iterator[None]:
        """All reads inside see the run at one moment, whatever its writer does meanwhile."""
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
        """`read(reader, *arguments)`, of the run at one moment."""
        with cls(folder) as reader, reader.snapshot():
            return read(reader, *arguments)

    def meta(self, name: str) -> Any:
        """One of the things that the run stores once, or `None`."""
        rows = self._query("SELECT value FROM facts WHERE name = ?", name)
        if not rows and name in ("kind", "state", *self.required_metadata):
            raise self._damaged(f"it has lost its {name}")
        return self._unpack(rows[0][0], unpack_checked) if rows else None

    @at_one_moment
    def metadata(self) -> dict[str, Any]:
        names = {name for (name,) in self._query("SELECT name FROM facts")}
        return {name: self.meta(name) for name in names | set(self.required_metadata)}

    def state(self, is_driven: bool) -> str:
        if is_driven:
            return "running"
        # A command that was killed could not say so.
        return "interrupted" if (stored := self.meta("state")) == "running" else stored

    def status(self, is_driven: bool) -> Any:
        """A dataclass with at least `folder`, `game`, `state`, `games`, `digest` and `error`."""
        raise NotImplementedError

    def games(self) -> int:
        """As in the status, but at a cost that does not grow with the run."""
        raise NotImplementedError

    def inner_runs(self) -> list[RunFolder]:
        """Those that are part of it, and have their folders inside its own."""
        return []

    def check_is_whole(self) -> None:
        (verdict,), *_ = self._query("PRAGMA quick_check(1)")
        if verdict != "ok":
            raise self._damaged(verdict.splitlines()[-1])
        self.metadata()

    def copy_to(self, path: Path) -> None:
        """Write the database as it is at this moment to a new file."""
        try:
            with contextlib.closing(sqlite3.connect(path)) as copy:
                self._connection.backup(copy)
        except sqlite3.Error as error:
            raise LudogenError(f"Cannot copy {self._folder.database} to {path}: {error}.") from None

    def _connect(self) -> sqlite3.Connection:
        return connect_to_read(self._folder.database)

    def _check_format(self) -> None:
        if self._query("PRAGMA application_id") != [(APPLICATION_ID,)]:
            raise self._damaged("it is not the database of a run")
        ((version,),) = self._query("PRAGMA user_version")
        check_version(version, RUN_VERSION, self._folder.database)
        self._check_length()
        if self.kinds and (kind := self.meta("kind")) not in self.kinds:
            raise InputError(
                f"The run in {self._folder.path} is of the kind {kind}, and this works only for "
                f"{' or '.join(self.kinds)}."
            )

    def _check_length(self) -> None:
        """SQLite misses a cut within the last page, and reads zeros there."""
        ((page,),), database = self._query("PRAGMA page_size"), self._folder.database
        if database.stat().st_size % page and not has_pending_log(database):
            raise self._damaged("it is cut short")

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

    def _unpack(self, content: bytes, read: Callable[[bytes], Any] = unpack) -> Any:
        try:
            return read(content)
        except (ValueError, TypeError):
            raise self._damaged("a value is not as it was written") from None

    def _damaged(self, reason: str) -> LudogenError:
        return InputError(f"{self._folder.database} is damaged: {reason}. Restore it from a copy.")


class Writer(Reader):
    """A kind's writer derives from its reader and from this."""

    def __init__(self, folder: RunFolder, patience: float = _LOCK_SECONDS) -> None:
        super().__init__(folder)
        self._lock = FileLock(folder.writer_lock)
        try:
            self._lock.acquire(patience)
        except Timeout:
            self._connection.close()
            raise InputError(f"Another process is writing to the run in {folder.path}.") from None
        # A power cut may lose the last transactions but spoils none, and they can be played again.
        self._connection.execute("PRAGMA synchronous = NORMAL")
        # Some builds overwrite what is deleted, which would double the writing for a window.
        self._connection.execute("PRAGMA secure_delete = OFF")

    def __exit__(self, *failure: object) -> None:
        # A dashboard may be the last to close the database, and would leave the log unmerged.
        with contextlib.suppress(sqlite3.Error):
            self._connection.executescript(_MERGE_LOG)
        super().__exit__(*failure)
        self._lock.release()

    def _connect(self) -> sqlite3.Connection:
        return connect(self._folder.database)

    def set_metadata(self, **metadata: Any) -> None:
        with self._transaction() as connection:
            put_metadata(connection, metadata)

    def set_state(self, state: str, error: str | None = None) -> None:
        self.set_metadata(state=state, error=error)

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._connection:
                yield self._connection
        except sqlite3.Error as error:
            raise LudogenError(f"Cannot write {self._folder.database}: {error}.") from None


def create_database(
    folder: RunFolder,
    schema: str,
    metadata: Mapping[str, Any],
    fill: Callable[[sqlite3.Connection], None] = lambda connection: None,
    page_bytes: int = USUAL_PAGE,
) -> None:
    """Make a run's database, whole or not at all. `metadata` must name its `kind`."""
    if folder.database.exists():
        raise InputError(f"{folder.path} already holds a run. Choose another --out.")
    draft = folder.path / f".{secrets.token_hex(4)}.sqlite"
    try:
        with contextlib.closing(sqlite3.connect(draft)) as connection, connection:
            connection.execute(f"PRAGMA page_size = {page_bytes}")
            connection.executescript(f"{_SCHEMA}{schema};PRAGMA journal_mode = WAL;")
            put_metadata(connection, {"state": "running", **metadata})
            fill(connection)
        draft.replace(folder.database)
    except sqlite3.Error as error:
        raise LudogenError(f"Cannot write {folder.database}: {error}.") from None
    finally:
        draft.unlink(missing_ok=True)


def put_metadata(connection: sqlite3.Connection, metadata: Mapping[str, Any]) -> None:
    rows = [(name, pack_checked(value)) for name, value in metadata.items()]
    connection.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?)", rows)
