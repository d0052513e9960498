"""A run's folder: its files, the locks on it, requests to stop, and its log."""

import contextlib
import fcntl
import itertools
import os
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO, NamedTuple

from filelock import FileLock, Timeout

from ludogen.games.core.errors import InputError
from ludogen.games.core.files import MEBIBYTE, naming_os_error
from ludogen.games.core.formats import CHAMPION_NAME, DATABASE_NAME

# `is_driven` holds the lock for an instant, which must not look like a run to anyone else.
_CLAIM_SECONDS, _RETRY_SECONDS = 1, 0.01
_RESERVE_BYTES = 256 << 10
_LONGEST_NOTE = 20_000


class Note(NamedTuple):
    """An entry of a run's log."""

    time: datetime
    text: str


class AlreadyRunningError(InputError):
    """Another process holds the run."""


@dataclass(frozen=True)
class _File:
    """An attribute of `RunFolder` that gives the path of one file in the folder."""

    name: str

    def __get__(self, folder: "RunFolder", owner: type) -> Path:
        return folder.path / self.name


@dataclass(frozen=True)
class RunFolder:
    """The folder of a run of any kind. It need not exist yet."""

    path: Path

    database = _File(DATABASE_NAME)
    champion = _File(CHAMPION_NAME)
    log = _File("run.log")
    older_log = _File("run.log.1")
    rating = _File("last_rating.json")
    figures = _File(".figures.json")
    writer_lock = _File(".writer.lock")
    _driver_lock = _File(".driver.lock")
    _stop = _File(".stop")
    _stop_now = _File(".stop-now")

    def check_is_free(self) -> None:
        """Raise `InputError` unless a new run could go here."""
        with naming_os_error(f"Cannot use {self.path} for a run"):
            taken = self.path.exists() and any(self.path.iterdir())
        if taken:
            hint = ", or continue it with `ludogen resume`" if self.database.exists() else ""
            raise InputError(f"{self.path} is not empty. Choose another --out{hint}.")

    @contextlib.contextmanager
    def driving(self) -> Iterator[None]:
        """Claim the run for one command, during the block. A killed command lets go too."""
        lock = FileLock(self._driver_lock)
        try:
            lock.acquire(_CLAIM_SECONDS, _RETRY_SECONDS)
        except Timeout:
            raise self._running() from None
        except OSError as error:
            raise InputError(f"Cannot write to {self.path}: {error.strerror}.") from None
        try:
            self._clear_stop_requests()
            yield
        finally:
            self._clear_stop_requests()
            lock.release()

    @contextlib.contextmanager
    def reserving_room(self) -> Iterator[None]:
        """Hold some disk space during the block, so that a run which fills it can log that."""
        reserve = self.path / ".reserve"
        try:
            with contextlib.suppress(OSError):
                reserve.unlink(missing_ok=True)
                # Some file systems store no zeros.
                reserve.write_bytes(os.urandom(_RESERVE_BYTES))
            yield
        finally:
            reserve.unlink(missing_ok=True)

    def is_driven(self) -> bool:
        """Return whether a command has claimed the run. This works in a read-only folder too."""
        try:
            with self._driver_lock.open("rb") as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def check_is_at_rest(self) -> None:
        """Raise `AlreadyRunningError` if a command has claimed the run."""
        if self.is_driven():
            raise self._running()

    def ask_to_stop(self, at_once: bool = False) -> None:
        """Ask the run to stop after the work under way, or to drop that work if `at_once`."""
        # A request is an empty file, which can be made on a full disk too.
        for request in [self._stop, self._stop_now] if at_once else [self._stop]:
            with contextlib.suppress(FileExistsError):
                request.touch(exist_ok=False)

    def must_stop_at_once(self) -> bool:
        """Return whether the run has been asked to drop the work under way."""
        return self._stop_now.exists()

    def must_stop(self) -> bool:
        """Return whether the run has been asked to stop."""
        return self._stop.exists()

    def _running(self) -> InputError:
        return AlreadyRunningError(
            f"The run in {self.path} is already running. End it first with `ludogen stop`."
        )

    def _clear_stop_requests(self) -> None:
        self._stop.unlink(missing_ok=True)
        self._stop_now.unlink(missing_ok=True)


def make_folder(out: str | Path | None, stem: str) -> RunFolder:
    """Make a new run's folder: `out`, or the first free one of runs/STEM-1, runs/STEM-2..."""
    try:
        if out is not None:
            Path(out).mkdir(parents=True, exist_ok=True)
            return RunFolder(Path(out))
        Path("runs").mkdir(exist_ok=True)
        for path in (Path("runs", f"{stem}-{number}") for number in itertools.count(1)):
            with contextlib.suppress(FileExistsError):
                path.mkdir()
                break
        return RunFolder(path)
    except OSError as error:
        raise InputError(f"Cannot make {error.filename}: {error.strerror}. Try --out.") from None


def write_log(folder: RunFolder, note: str) -> None:
    """Add a dated note to a run's log. A full log replaces the older one, so two MiB are kept."""
    text = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S}Z {note[:_LONGEST_NOTE]}\n"
    line = text.encode(errors="replace")
    # A full disk is for the store to report.
    with contextlib.suppress(OSError):
        if folder.log.exists() and folder.log.stat().st_size + len(line) > MEBIBYTE:
            folder.log.replace(folder.older_log)
        with open_log(folder) as file:
            file.write(line)


def open_log(folder: RunFolder) -> BinaryIO:
    """Open a run's log for appending. A link, which could lead to any file, is replaced."""
    if folder.log.is_symlink():
        folder.log.unlink()
    return folder.log.open("ab")


def read_notes(folder: RunFolder) -> list[Note]:
    """Return the first line of each note in a run's log, oldest first."""
    notes = []
    for line in read_log(folder):
        date, _, text = line.partition("Z ")
        with contextlib.suppress(ValueError):
            notes.append(Note(datetime.fromisoformat(date).replace(tzinfo=UTC), text))
    return notes


def read_log(folder: RunFolder) -> list[str]:
    """Return the lines of a run's log, oldest first."""
    both = folder.older_log, folder.log
    files = [path for path in both if path.exists() and not path.is_symlink()]
    return b"".join(path.read_bytes() for path in files).decode(errors="replace").splitlines()
