"""Opening a run's SQLite database, on a read-only or full disk too."""

import sqlite3
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar

R = TypeVar("R")

_BUSY_SECONDS = 30
_CANNOT_WRITE = (
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
)
_is_watching = ContextVar("is_watching", default=False)


def connect(database: Path, how: str = "mode=rw") -> sqlite3.Connection:
    """Open an existing database. `how` holds the parameters of SQLite's URI."""
    uri = f"{database.absolute().as_uri()}?{how}"
    return sqlite3.connect(uri, uri=True, timeout=_BUSY_SECONDS)


def only_watching(function: Callable[..., R], *arguments: Any) -> R:
    """Call a function whose readers must make no file, and leave a killed run's log as it is.

    A read can then fail if a writer comes and goes in the middle of it, so be ready to ask again.
    """
    token = _is_watching.set(True)
    try:
        return function(*arguments)
    finally:
        _is_watching.reset(token)


def connect_to_read(database: Path) -> sqlite3.Connection:
    """Open a database for reading, wherever it lies.

    Readers and the writer coordinate through a file beside the database, which the first of them
    makes. If that file cannot be made then there is no writer, and the database is read without it.
    """
    if _is_watching.get() and not database.with_name(f"{database.name}-shm").exists():
        return _connect_alone(database)
    connection = connect(database, "mode=ro" if _is_watching.get() else "mode=rw")
    try:
        connection.execute("PRAGMA user_version")
    except sqlite3.Error as error:
        connection.close()
        if error.sqlite_errorcode & 0xFF not in _CANNOT_WRITE:
            raise
        return _connect_alone(database)
    return connection


def has_pending_log(database: Path) -> bool:
    """Return whether the write-ahead log holds transactions, as while live or after a kill."""
    return log_bytes(database) > 0


def log_bytes(database: Path) -> int:
    """Return the size of a database's write-ahead log."""
    try:
        return database.with_name(f"{database.name}-wal").stat().st_size
    except FileNotFoundError:
        return 0


def _connect_alone(database: Path) -> sqlite3.Connection:
    if not has_pending_log(database):
        return connect(database, "immutable=1")
    # `immutable` would ignore the log. This keeps its index in memory, and takes no locks.
    connection = connect(database, "mode=ro&vfs=unix-none")
    connection.execute("PRAGMA locking_mode = EXCLUSIVE")
    return connection
