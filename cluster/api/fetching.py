"""Copying a run as it is at one moment, from this machine or from a cluster's head."""

import contextlib
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from ludogen.cluster.session.host import Host, open_host
from ludogen.cluster.store.database import Reader
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.kinds import Status, open_run, status_of
from ludogen.games.core.databases import has_pending_log
from ludogen.games.core.errors import InputError, LudogenError

_CHUNK_BYTES = 8 << 20
_staged: dict[str, dict[str, tuple[int, BinaryIO]]] = {}
"""By ticket and name, when each file was last written, and the file."""


def fetch(folder: str | Path, local: str | Path, *, address: str | None = None) -> Status:
    """Copy a live or ended run into a new or empty folder, and return the copy's `status`."""
    target = RunFolder(Path(local))
    if target.path.exists() and (not target.path.is_dir() or any(target.path.iterdir())):
        raise InputError(f"{target.path} is not empty. Choose another folder for the copy.")
    whole = target.path.resolve()
    draft = whole.with_name(f".{whole.name}.{secrets.token_hex(4)}")
    try:
        with open_host(address) as host:
            _copy(host, RunFolder(Path(folder)), draft)
            # Taken after the run that reports on them, they are never behind it.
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
def at_hand(folder: str | Path, address: str | None) -> Iterator[RunFolder]:
    """A run's folder if it is on this machine, or else a copy that lasts as long as the block."""
    run = RunFolder(Path(folder))
    with open_host(address) as host:
        if host.is_local:
            yield run
            return
        with tempfile.TemporaryDirectory() as temp:
            copy = RunFolder(Path(temp, run.path.name or "run"))
            _copy(host, run, copy.path)
            yield copy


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
    """A run at rest is sent as it lies, which needs no room on the head."""
    if not (run.is_driven() or has_pending_log(run.database)):
        return _hold([*_other_files(run), run.database])
    # The copies are open but unlinked, so they go with this actor if its command vanishes.
    with tempfile.TemporaryDirectory(prefix="ludogen-") as temp:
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
    """The other files follow from the database, so taken first they are never ahead of it."""
    for file in _other_files(run):
        shutil.copyfile(file, target / file.name)
    with Reader(run) as reader:
        reader.copy_to(RunFolder(target).database)


def _other_files(run: RunFolder) -> list[Path]:
    plain = (file for file in run.path.iterdir() if file.is_file() and not file.is_symlink())
    return [file for file in plain if not file.name.startswith((".", run.database.name))]
