"""The brain file, and finding the brain that a path names.

A file is one line of JSON, padded so that the arrays after it can be read where they lie: the
keys, the games' hashes, and the values, all little-endian.
"""

import contextlib
import json
import sqlite3
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import numpy as np
from filelock import FileLock

from ludogen.agents.brain import journal
from ludogen.agents.brain.content import MOST_BOARDS, Brain, Summary
from ludogen.agents.brain.experience import Experience
from ludogen.agents.brain.layers import BOARD_BYTES, Layer
from ludogen.games import Array, Game, InputError
from ludogen.games.core.archives import is_archive, read_member
from ludogen.games.core.databases import connect_to_read
from ludogen.games.core.files import MEBIBYTE, naming_os_error, read_bytes, write_atomically
from ludogen.games.core.formats import CHAMPION_NAME, DATA_VERSION, DATABASE_NAME, check_version
from ludogen.games.records.record import Record

T = TypeVar("T")

SUFFIX = ".brain"
IN_ARCHIVE = Path(CHAMPION_NAME).with_suffix(SUFFIX).name
VERSION = 1
MAX_BYTES = BOARD_BYTES * MOST_BOARDS + 4 * MEBIBYTE
_FORMAT = "ludogen-brain"
_MAGIC = f'{{"format": "{_FORMAT}"'.encode()
_MOST_HEADER_BYTES, _ALIGNMENT = 1 << 14, 64
# Every game that a person plays rewrites the file, so it stays at 12 MB.
_PERSONAL_BOARDS = 1_000_000


def to_bytes(brain: Brain) -> bytes:
    """Return the content of a brain's file."""
    summary = brain.summary.model_dump(mode="json")
    fields = {"format": _FORMAT, "version": VERSION, "summary": summary}
    header = json.dumps({**fields, "traces": len(brain.game_hashes), "crc": _crc(brain)})
    header += " " * (-(len(header) + 1) % _ALIGNMENT) + "\n"
    arrays = (brain.boards.keys, brain.game_hashes, brain.boards.values)
    return b"".join([header.encode(), *map(journal.little_endian, arrays)])


def from_bytes(content: bytes | Array, source: str) -> Brain:
    """Return the brain in a file's content, which it reads in place.

    Raises `InputError`, which names the file as `source`, if that is no brain or is damaged.
    """
    with naming_damage(source):
        fields, start = _header(bytes(content[:_MOST_HEADER_BYTES]), source)
        summary = Summary.checked(fields["summary"], f"The brain {source} is damaged")
        boards, game_hashes = summary.boards, fields["traces"]
        if len(content) != start + BOARD_BYTES * boards + 8 * game_hashes:
            raise ValueError("it is not as long as its first line says")
        words = np.frombuffer(content, "<i8", boards + game_hashes, start)
        values = np.frombuffer(content, "<i4", boards, start + words.nbytes)
        brain = Brain(summary, Layer(words[:boards], values), words[boards:])
        if _crc(brain) != fields["crc"]:
            raise ValueError("its summary does not match its checksum")
        brain.check()
        return brain


def is_brain(content: bytes) -> bool:
    """Return whether the content starts as a brain's file does."""
    return content.startswith(_MAGIC)


def read_content(path: Path, of_champion: bool = False) -> bytes:
    """Return the content of a brain's file, or what that would be for a run's folder.

    With `of_champion`, `path` names a champion, and the brain is the one that it needs.
    """
    if of_champion and is_archive(path):
        return read_member(path, IN_ARCHIVE, MAX_BYTES)
    path = champions_brain(path) if of_champion else path
    if path.is_dir():
        return to_bytes(_from_run(path, journal.read_journal))
    return read_bytes(path, MAX_BYTES)


def beside(champion: Path) -> Path:
    """Return the path of an exported champion's brain."""
    return champion.with_suffix(SUFFIX)


def champions_brain(champion: Path) -> Path:
    """Return the path of the brain that a champion needs: its run's folder, or a file beside it."""
    if champion.is_dir():
        return champion
    if champion.name == CHAMPION_NAME and (champion.parent / DATABASE_NAME).is_file():
        return champion.parent
    if not beside(champion).is_file():
        raise InputError(
            f"The champion {champion} needs its brain, {beside(champion)}, which `ludogen export` "
            "writes beside it. Put that there, or play without it: add brain=none."
        )
    return beside(champion)


def read_brain(path: Path) -> Brain:
    """Read and check the brain in a file or in a run's folder."""
    if path.is_dir():
        return _from_run(path, journal.read_journal)
    return from_bytes(read_bytes(path, MAX_BYTES), str(path))


def read_summary(path: Path) -> Summary:
    """Read only the summary of a brain's file or run, which is quick at any size."""
    if path.is_dir():
        return _from_run(path, journal.read_summary)
    with naming_os_error(f"Cannot read {path}"), path.open("rb") as file, naming_damage(str(path)):
        fields, _ = _header(file.read(_MOST_HEADER_BYTES), str(path))
        return Summary.checked(fields["summary"], f"The brain {path} is damaged")


def ensure_brain_file(path: Path, game: Game) -> None:
    """Write an empty brain for the game at `path`, unless a file is there already."""
    with _sole_writer(path):
        if not path.exists():
            write_atomically(path, to_bytes(Brain.new(game, _PERSONAL_BOARDS)))


def teach_brain_file(path: Path, record: Record) -> None:
    """Add one finished game to a brain's file. Processes take turns, and a crash spoils nothing."""
    ensure_brain_file(path, record.start.game)
    with _sole_writer(path):
        brain = read_brain(path)
        brain.summary.check_is_for(record.start.game, str(path))
        write_atomically(path, to_bytes(brain.after(Experience.of_record(record))))


def _sole_writer(path: Path) -> FileLock:
    return FileLock(path.with_name(f".{path.name}.lock"))


def _crc(brain: Brain) -> int:
    """Return the CRC of all but the boards, whose checksum is in the summary."""
    summary = json.dumps(brain.summary.model_dump(mode="json"), sort_keys=True).encode()
    return zlib.crc32(journal.little_endian(brain.game_hashes), zlib.crc32(summary))


def _header(start: bytes, source: str) -> tuple[dict, int]:
    if not is_brain(start):
        raise InputError(
            f"{source} is no brain. Name a {SUFFIX} file, or the folder of `ludogen brain train` "
            "or of `ludogen evolve --brain`."
        )
    line = start.partition(b"\n")[0]
    fields = json.loads(line)
    check_version(fields["version"], VERSION, source)
    if (len(line) + 1) % _ALIGNMENT:
        raise ValueError("its first line has been edited")
    return fields, len(line) + 1


def _from_run(folder: Path, read: Callable[[sqlite3.Connection], T | None]) -> T:
    database, found = folder / DATABASE_NAME, None
    if database.is_file():
        with naming_damage(str(database)), contextlib.closing(connect_to_read(database)) as db:
            db.execute("BEGIN")
            check_version(db.execute("PRAGMA user_version").fetchone()[0], DATA_VERSION, database)
            found = read(db)
    if found is None:
        raise no_brain_in(folder)
    return found


def no_brain_in(folder: Path) -> InputError:
    """Return the error for a folder that holds no brain."""
    return InputError(
        f"There is no brain in {folder}. Grow one with `ludogen brain train` or "
        "`ludogen evolve --brain`."
    )


@contextlib.contextmanager
def naming_damage(source: str) -> Iterator[None]:
    """Turn the errors of reading a damaged brain into an `InputError` that names `source`."""
    try:
        yield
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, OverflowError, RecursionError, sqlite3.Error) as error:
        raise InputError(
            f"The brain {source} is damaged: {error}. Restore it from a copy."
        ) from None
