"""Copying a run as it is at one moment, from this machine or from a cluster's head."""

import contextlib
import errno
import os
import secrets
import shutil
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from ludogen.cluster.api.notebook import shown_as_table
from ludogen.cluster.session.host import Host, open_host
from ludogen.cluster.store.database import Reader
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.kinds import Status, open_run, status_of
from ludogen.games.core.databases import has_pending_log
from ludogen.games.core.errors import InputError, LudogenError

_CHUNK_BYTES = 8 << 20
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_staged: dict[str, dict[str, tuple[int, BinaryIO]]] = {}
"""The files that the head is sending, by ticket and name: each one's last change, and the file."""


@shown_as_table
def fetch(folder: str | Path, local: str | Path, *, address: str | None = None) -> Status:
    """Copy a live or ended run into a new or empty folder, and return the copy's `status`."""
    target = RunFolder(Path(local))
    if target.path.exists() and (not target.path.is_dir() or any(target.path.iterdir())):
        raise InputError(f"{target.path} is not empty. Choose another folder for the copy.")
    whole = target.path.resolve()
    draft = whole.with_name(f".{whole.name}.{secrets.token_hex(4)}")
    try:
        with open_host(address) as host, _naming_full_disk(target.path):
            _copy(host, RunFolder(Path(folder)), draft)
            # A study's runs are copied after the study, so that they are never behind it.
            for inner in host.call(_inner_runs, RunFolder(Path(folder))):
                _copy(host, inner, draft / inner.path.name)
        whole.mkdir(exist_ok=True)
        # The database goes last, since it is what makes a folder a run.
        for file in sorted(draft.iterdir(), key=lambda file: file.name == target.database.name):
            file.rename(whole / file.name)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return status_of(target)


@contextlib.contextmanager
def at_hand(folder: str | Path) -> Iterator[RunFolder]:
    """Give the block a run's folder, or a temporary copy if the open host is another machine."""
    run = RunFolder(Path(folder))
    with open_host(None) as host:
        if host.is_local:
            yield run
            return
        with tempfile.TemporaryDirectory() as temp:
            copy = RunFolder(Path(temp, run.path.name or "run"))
            with _naming_full_disk(temp):
                _copy(host, run, copy.path)
            yield copy


@contextlib.contextmanager
def _naming_full_disk(target: object) -> Iterator[None]:
    """Blame a lack of room on the target. The system's own error for a copy names the source."""
    try:
        yield
    except (OSError, LudogenError) as error:
        code = getattr(error.__context__, "sqlite_errorcode", None)
        if getattr(error, "errno", None) not in _NO_ROOM and code != sqlite3.SQLITE_FULL:
            raise
        raise LudogenError(f"There is no room for the copy in {target}. Free some.") from None


def _copy(host: Host, run: RunFolder, target: Path) -> None:
    host.call(_check_is_whole, run)
    target.mkdir(parents=True)
    if host.is_local:
        _snapshot(run, target)
        return
    ticket, names = host.call(_stage, run)
    try:
        for name in names:
            with (target / Path(name).name).open("wb") as file:
                while chunk := host.call(_read_staged, ticket, name, file.tell()):
                    file.write(chunk)
    finally:
        host.call(_drop_staged, ticket)


def _inner_runs(run: RunFolder) -> list[RunFolder]:
    with open_run(run) as reader:
        return reader.inner_runs()


def _check_is_whole(run: RunFolder) -> None:
    with open_run(run) as reader, reader.snapshot():
        reader.check_is_whole()
        reader.status(is_driven=False)


def _stage(run: RunFolder) -> tuple[str, list[str]]:
    """On the head, open the files to send. Returns a ticket for them, and their names.

    A run at rest is sent as it lies, which needs no room on the head.
    """
    if not (run.is_driven() or has_pending_log(run.database)):
        return _hold([*_other_files(run), run.database])
    # The copies are open but unlinked, so they go with this actor if its command vanishes.
    with tempfile.TemporaryDirectory(prefix="ludogen-") as temp:
        with _naming_full_disk(f"{temp} on the head"):
            _snapshot(run, Path(temp))
        return _hold(Path(temp).iterdir())


def _hold(paths: Iterable[Path]) -> tuple[str, list[str]]:
    ticket = secrets.token_hex(8)
    _staged[ticket] = {path.name: (path.stat().st_mtime_ns, path.open("rb")) for path in paths}
    return ticket, [*_staged[ticket]]


def _read_staged(ticket: str, name: str, start: int) -> bytes:
    if ticket not in _staged:
        raise LudogenError("The copy on the head was lost. Try again.")
    written, file = _staged[ticket][name]
    chunk = os.pread(file.fileno(), _CHUNK_BYTES, start)
    if os.fstat(file.fileno()).st_mtime_ns != written:
        raise LudogenError("The run was resumed while it was being copied. Try again.")
    return chunk


def _drop_staged(ticket: str) -> None:
    for _, file in _staged.pop(ticket, {}).values():
        file.close()


def _snapshot(run: RunFolder, target: Path) -> None:
    """Copy the database last. The other files follow from it, and must not be ahead of it."""
    for file in _other_files(run):
        shutil.copyfile(file, target / file.name)
    with Reader(run) as reader:
        reader.copy_to(RunFolder(target).database)


def _other_files(run: RunFolder) -> list[Path]:
    plain = (file for file in run.path.iterdir() if file.is_file() and not file.is_symlink())
    return [file for file in plain if not file.name.startswith((".", run.database.name))]
