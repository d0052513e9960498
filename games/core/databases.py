"""Opening a run's SQLite database, on a read-only or full disk too."""

import sqlite3
from pathlib import Path

_BUSY_SECONDS = 30
_CANNOT_WRITE = (
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
)


def connect(database: Path, how: str = "mode=rw") -> sqlite3.Connection:
    uri = f"{database.absolute().as_uri()}?{how}"
    return sqlite3.connect(uri, uri=True, timeout=_BUSY_SECONDS)


def connect_to_read(database: Path) -> sqlite3.Connection:
    """Readers and the writer meet in a file beside the database, which the first of them makes.

    If that cannot be made then there is no writer, and the database is read without it.
    """
    connection = connect(database)
    try:
        connection.execute("PRAGMA user_version")
    except sqlite3.Error as error:
        connection.close()
        if error.sqlite_errorcode & 0xFF not in _CANNOT_WRITE:
            raise
        return _connect_alone(database)
    return connection


def has_pending_log(database: Path) -> bool:
    """Whether some transactions are in the write-ahead log, as while live or after a kill."""
    try:
        return database.with_name(f"{database.name}-wal").stat().st_size > 0
    except FileNotFoundError:
        return False


def _connect_alone(database: Path) -> sqlite3.Connection:
    if not has_pending_log(database):
        return connect(database, "immutable=1")
    # `immutable` would ignore the log. This keeps its index in memory, and takes no locks.
    connection = connect(database, "mode=ro&vfs=unix-none")
    connection.execute("PRAGMA locking_mode = EXCLUSIVE")
    return connection
