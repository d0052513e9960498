"""A run's log: what happened to it besides its results. It never grows past two megabytes."""

import contextlib
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from ludogen.cluster.store.folder import RunFolder
from ludogen.games.core.files import MEBIBYTE

_LONGEST_NOTE = 20_000


def write_log(folder: RunFolder, note: str) -> None:
    text = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S}Z {note[:_LONGEST_NOTE]}\n"
    line = text.encode(errors="replace")
    # A full disk is for the store to report.
    with contextlib.suppress(OSError):
        if folder.log.exists() and folder.log.stat().st_size + len(line) > MEBIBYTE:
            folder.log.replace(_older(folder))
        with open_log(folder) as file:
            file.write(line)


def open_log(folder: RunFolder) -> BinaryIO:
    """In a folder from someone else, the log could be a link to any file."""
    if folder.log.is_symlink():
        folder.log.unlink()
    return folder.log.open("ab")


def read_log(folder: RunFolder) -> list[str]:
    both = _older(folder), folder.log
    files = [path for path in both if path.exists() and not path.is_symlink()]
    return b"".join(path.read_bytes() for path in files).decode(errors="replace").splitlines()


def _older(folder: RunFolder) -> Path:
    return folder.log.with_suffix(".log.1")
