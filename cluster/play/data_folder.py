"""The person's data folder, which every terminal and dashboard of theirs shares.

A result goes into two files, the log and the ladder. It is first written whole to a third, from
which whoever comes next finishes what a crash has cut short.
"""

import contextlib
import json
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal

import platformdirs
from filelock import FileLock
from pydantic import BaseModel, Field, ValidationError

from ludogen.cluster.play.ladder import Ladder, Letter
from ludogen.games.core.errors import InputError
from ludogen.games.core.files import expand_home, write_atomically

DATA_VARIABLE = "LUDOGEN_DATA_DIR"


class _Rung(BaseModel):
    file: Path
    letters_before: int = Field(ge=0)
    result: Letter


class _Pending(BaseModel):
    version: Literal[1] = 1
    line: str
    log_size: int = Field(ge=0)
    rung: _Rung | None


class DataFolder:
    def __init__(self, stats: str | Path | None = None) -> None:
        """`stats` is a ladder's file to use in place of the folder's own."""
        named = os.environ.get(DATA_VARIABLE)
        self.folder = expand_home(named or platformdirs.user_data_dir("ludogen")).absolute()
        self.log = self.folder / "games.jsonl"
        self.ladder_file = self.folder / "ladder.txt" if stats is None else Path(stats).absolute()
        self._pending = self.folder / "pending.json"

    def brain_file(self, game_spec: str) -> Path:
        return self.folder / f"{re.sub(r'[^a-z0-9_]+', '-', game_spec)}.brain"

    def prepare(self, with_ladder: bool) -> None:
        """Find out before a game, and not after it, that its result could not be kept."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with self._locked():
                _append(self.log, b"")
        except OSError as error:
            raise InputError(
                f"Cannot keep results in {self.folder}: {error.strerror}. "
                f"Set {DATA_VARIABLE} to a folder that you can write to."
            ) from None
        try:
            if with_ladder:
                _append(self.ladder_file, b"")
        except OSError as error:
            raise InputError(
                f"Cannot keep the ladder in {self.ladder_file}: {error.strerror}. "
                "Name another file with --stats."
            ) from None

    def ladder(self) -> Ladder:
        self._recover()
        return Ladder.read(self.ladder_file)

    def log_lines(self) -> Iterator[bytes]:
        self._recover()
        if self.log.exists():
            with self.log.open("rb") as file:
                yield from file

    def keep(self, entry: dict[str, object], result: Letter | None) -> Ladder | None:
        """Add a game to the log and, given a result, to the ladder, which is then returned."""
        with self._locked():
            rung, ladder = None, None
            try:
                if result:
                    ladder = Ladder.read(self.ladder_file)
                    before = len(ladder.letters)
                    rung = _Rung(file=self.ladder_file, letters_before=before, result=result)
            finally:
                # A ladder that was spoilt during the game must not cost the log its line.
                pending = _Pending(line=json.dumps(entry), log_size=_size(self.log), rung=rung)
                write_atomically(self._pending, pending.model_dump_json().encode())
                _append(self._pending, b"")
                self._finish(pending)
            return ladder.after(result) if ladder and result else None

    def _recover(self) -> None:
        if self._pending.exists():
            with self._locked():
                pass

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        with FileLock(self.folder / ".lock"):
            # A power cut may leave this file empty, but only before the other two are touched.
            with contextlib.suppress(FileNotFoundError, ValidationError):
                self._finish(_Pending.model_validate_json(self._pending.read_bytes()))
            yield

    def _finish(self, pending: _Pending) -> None:
        """Write whatever part of the result is still missing."""
        _finish_line(self.log, pending.log_size, f"{pending.line}\n".encode())
        if pending.rung:
            _finish_rung(pending.rung)
        self._pending.unlink()


def _finish_line(log: Path, start: int, line: bytes) -> None:
    with log.open("a+b") as file:
        file.seek(max(0, start - 1))
        if start and file.read(1) not in (b"\n", b""):
            line = b"\n" + line
        written = file.read(len(line))
    _append(log, line[len(written) :] if line.startswith(written) else b"\n" + line)


def _finish_rung(rung: _Rung) -> None:
    """A ladder that has been edited or removed since the crash is left as its owner wants it."""
    with contextlib.suppress(InputError):
        now = Ladder.read(rung.file)
        wanted = replace(now, letters=now.letters[: rung.letters_before]).after(rung.result).letters
        if rung.file.exists() and len(now.letters) >= rung.letters_before:
            missing = wanted.removeprefix(now.letters) if wanted.startswith(now.letters) else ""
            _append(rung.file, missing.encode(now.encoding))


def _append(path: Path, content: bytes) -> None:
    """Returns once all of the file is on the disk."""
    with path.open("ab") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
