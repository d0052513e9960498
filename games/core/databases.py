"""Opening a run's SQLite database: on a network share, and on a read-only or full disk too.

A run keeps a rollback journal, which needs only file locks. A write-ahead log would need memory
that all its users share, which machines on NFS do not have. Older versions did keep such a log, so
readers know both, and the first writer of an older run changes it over.
"""

import contextlib
import functools
import math
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

# SQLite waits so long for a lock at a time, and Python handles signals in between.
_BUSY_SECONDS = 0.5
_LONG_WAIT_SECONDS = 30
_CANNOT_WRITE = (
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
)


class PatientConnection(sqlite3.Connection):
    """Waits for as long as the database is locked. A large write, or a copy, can take minutes."""

    on_long_wait: Callable[[], None] | None = None

    def execute(self, *arguments: Any) -> sqlite3.Cursor:
        long_at = time.monotonic() + _LONG_WAIT_SECONDS
        while True:
            try:
                return super().execute(*arguments)
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise
            if self.on_long_wait and time.monotonic() > long_at:
                long_at = math.inf
                self.on_long_wait()
            # A waiting writer keeps new readers out, and this pause lets them pass.
            time.sleep(_BUSY_SECONDS / 4)


def connect(database: Path, how: str = "mode=rw") -> PatientConnection:
    """Open an existing database. `how` holds the parameters of SQLite's URI."""
    uri = f"{database.absolute().as_uri()}?{how}"
    return sqlite3.connect(uri, timeout=_BUSY_SECONDS, uri=True, factory=PatientConnection)


def connect_to_read(database: Path) -> sqlite3.Connection:
    """Open a database for reading, wherever it lies.

    A reader never writes. So it cannot harm a live run, even from a machine whose locks the share
    does not pass on.
    """
    if _has_write_ahead_log(database):
        return _connect_to_older(database)
    try:
        return _tried(connect(database, "mode=ro"))
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_READONLY_ROLLBACK:
            raise
    try:
        copy = _rolled_back(database.absolute(), _beside(database, "journal").stat().st_mtime_ns)
    except FileNotFoundError:
        # A writer has come meanwhile, and has rolled it back.
        return _tried(connect(database, "mode=ro"))
    except OSError as error:
        reason = f"it was cut off in a write, and a copy to undo that in failed: {error.strerror}"
        raise sqlite3.OperationalError(reason) from None
    return connect(Path(copy.name, database.name), "mode=ro")


def has_pending_log(database: Path) -> bool:
    """Return whether the database's file is not whole by itself, as after a kill in a write."""
    return log_bytes(database) > 0


def log_bytes(database: Path) -> int:
    """Return the size of a database's journal, or of its write-ahead log."""
    for kind in ("journal", "wal"):
        with contextlib.suppress(FileNotFoundError):
            return _beside(database, kind).stat().st_size
    return 0


def _beside(database: Path, kind: str) -> Path:
    return database.with_name(f"{database.name}-{kind}")


def _tried(connection: sqlite3.Connection) -> sqlite3.Connection:
    """SQLite opens no file until the first statement."""
    try:
        connection.execute("PRAGMA user_version")
    except BaseException:
        connection.close()
        raise
    return connection


@functools.lru_cache(maxsize=4)
def _rolled_back(database: Path, journal_written: int) -> tempfile.TemporaryDirectory[str]:
    """Return a folder with a copy of a database whose writer was killed, less its last write."""
    folder = tempfile.TemporaryDirectory(prefix="ludogen-")
    for file in (_beside(database, "journal"), database):
        shutil.copyfile(file, Path(folder.name, file.name))
    _tried(connect(Path(folder.name, database.name))).close()
    return folder


def _has_write_ahead_log(database: Path) -> bool:
    """Reading the header would do, but closing any file of Python's drops SQLite's locks on it."""
    try:
        _tried(connect(database, "mode=ro&nolock=1")).close()
    except sqlite3.Error as error:
        # Without locks, SQLite refuses such a log before it makes any file for it.
        return error.sqlite_errorcode == sqlite3.SQLITE_CANTOPEN
    return False


def _connect_to_older(database: Path) -> sqlite3.Connection:
    """The log's writer keeps an index in a file. If none is there or of use, it has no writer."""
    if _beside(database, "shm").exists():
        try:
            return _tried(connect(database, "mode=ro"))
        except sqlite3.Error as error:
            if error.sqlite_errorcode & 0xFF not in _CANNOT_WRITE:
                raise
    if not has_pending_log(database):
        return connect(database, "immutable=1")
    # `immutable` would ignore the log. This keeps its index in memory, and takes no locks.
    connection = connect(database, "mode=ro&vfs=unix-none")
    connection.execute("PRAGMA locking_mode = EXCLUSIVE")
    return connection
