"""Copying a run as it is at one moment, from this machine or from a cluster's head."""

import contextlib
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ludogen.cluster.runtime.host import Host, open_host
from ludogen.cluster.store.database import Reader
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.kinds import status_of
from ludogen.games.errors import InputError


def fetch(folder: str | Path, local: str | Path, *, address: str | None = None) -> Any:
    """Copy a live or ended run into a new or empty folder, and return the copy's `status`."""
    target = RunFolder(Path(local))
    if target.path.exists() and (not target.path.is_dir() or any(target.path.iterdir())):
        raise InputError(f"{target.path} is not empty. Choose another folder for the copy.")
    whole = target.path.resolve()
    draft = whole.with_name(f".{whole.name}.{secrets.token_hex(4)}")
    try:
        with open_host(address) as host:
            _copy(host, RunFolder(Path(folder)), draft)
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
    host.call(status_of, run)
    target.mkdir(parents=True)
    if host.is_local:
        _snapshot(run, target)
        return
    staging = Path(host.call(tempfile.mkdtemp, None, "ludogen-"))
    try:
        for name in host.call(_snapshot, run, staging):
            host.download(staging / name, target / Path(name).name)
    finally:
        host.call(shutil.rmtree, staging, True)


def _snapshot(run: RunFolder, target: Path) -> list[str]:
    """The other files follow from the database, so taken first they are never ahead of it."""
    for file in run.path.iterdir():
        is_plain = file.is_file() and not file.is_symlink()
        if is_plain and not file.name.startswith((".", run.database.name)):
            shutil.copyfile(file, target / file.name)
    with Reader(run) as reader:
        reader.copy_to(RunFolder(target).database)
    return [file.name for file in target.iterdir()]
