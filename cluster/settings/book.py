"""A file of openings, of which a contest reads only as many as it has deals."""

import contextlib
import gzip
import time
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import IO, Any, Self

from ludogen.agents.arena.schedule import Opening
from ludogen.agents.tournaments.tournament import Tournament
from ludogen.cluster.session.listeners import Notify
from ludogen.games.core.archives import is_archive
from ludogen.games.core.errors import InputError, shown
from ludogen.games.core.files import MEBIBYTE, naming_os_error, read_text
from ludogen.games.foreign.standard import StandardGame
from ludogen.games.records.files import MAX_FILE_BYTES, Reading, openings_in, refuse
from ludogen.games.records.record import FILE_SEPARATOR, BadGame

_QUIET_SECONDS = 5
# The most 64-bit words that a book's distinct starting positions may fill. A sequential test has
# millions of deals, and each position of chess takes kilobytes.
_MOST_WORDS = 16 << 20
_DAMAGED = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError)


@dataclass(frozen=True)
class Book:
    """The content of a file of openings. Each game in it is cut after `plies`, if given."""

    path: Path
    content: bytes
    plies: int | None
    skip_bad: bool

    @classmethod
    def read(cls, path: Path, plies: int | None, skip_bad: bool) -> Self:
        """Read a file, which may be compressed, or a folder of SGF files.

        With `skip_bad`, a game that cannot be played gives a note, not an error.
        """
        if path.is_dir():
            return cls(path, _read_folder(path), plies, skip_bad)
        with _unpacked(path) as (name, file):
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            if name.suffix.lower() != ".epd":
                raise _too_big(name)
            # So much EPD already holds far more positions than `opening` takes.
            content = content.rpartition(b"\n")[0]
        return cls(name, content, plies, skip_bad)

    def opening(self, tournament: Tournament, notify: Notify) -> Tournament:
        """Return the tournament with an opening for each deal, or with all if there are fewer."""

        def skip(bad: BadGame) -> None:
            notify(f"Skipped in {self.path}: {bad}")

        # Published books of chess and Go are used as they come, and few are free of faults.
        skips = self.skip_bad or isinstance(tournament.game, StandardGame)
        reading = Reading(skip if skips else _refuse_with_hint, notify)
        records = openings_in(self.content, self.path, tournament.game, self.plies, reading)
        openings, told = [], time.monotonic()
        starts: dict[tuple[int, ...], tuple[int, ...]] = {}
        for record in islice(records, tournament.deals):
            state = tuple(record.start.state.tolist())
            openings.append(Opening(starts.setdefault(state, state), record.moves))
            if isinstance(tournament.game, StandardGame) and len(starts) * len(state) > _MOST_WORDS:
                notify(f"Only the first {len(openings):,} openings of {self.path} are used.")
                break
            if time.monotonic() - told > _QUIET_SECONDS:
                notify(f"Reading {self.path}: {len(openings):,} openings so far.")
                told = time.monotonic()
        return replace(tournament, opening_plies=0, openings=tuple(openings))

    def metadata_for(self, tournament: Tournament) -> dict[str, Any]:
        """Return the file as metadata, if a longer tournament may need more openings from it."""
        if len(tournament.openings) < tournament.deals:
            return {}
        packed = zlib.compress(self.content, 1)
        return {"book": {"name": self.path.name, "content": packed, "plies": self.plies}}


def with_enough_openings(
    tournament: Tournament, metadata: Mapping[str, Any], notify: Notify
) -> Tournament:
    """Return a stored tournament, with openings for any deals that have been added to it.

    They come from its stored copy of the file. That cannot be mended, so bad games are skipped.
    """
    stored = metadata.get("book")
    if not stored or tournament.deals <= len(tournament.openings):
        return tournament
    content = zlib.decompressobj().decompress(stored["content"], MAX_FILE_BYTES)
    book = Book(Path(stored["name"]), content, stored["plies"], skip_bad=True)
    return book.opening(tournament, notify)


@contextlib.contextmanager
def _unpacked(path: Path) -> Iterator[tuple[Path, IO[bytes] | gzip.GzipFile]]:
    """Open a file, or the one file within a ZIP or gzip file. Yield it after its own name."""
    with naming_os_error(f"Cannot read {path}"), path.open("rb") as file:
        try:
            if is_archive(path):
                archive = zipfile.ZipFile(file)
                if len(names := archive.namelist()) != 1:
                    raise InputError(f"{path} should hold one file, not {len(names)}. Unpack it.")
                yield path / Path(names[0]).name, archive.open(names[0])
            elif path.suffix.lower() == ".gz":
                yield path.with_suffix(""), gzip.GzipFile(fileobj=file)
            else:
                yield path, file
        except _DAMAGED as error:
            raise InputError(f"Cannot unpack {path}: {error}.") from None


def _too_big(path: Path) -> InputError:
    return InputError(f"{path} is over the limit of {MAX_FILE_BYTES // MEBIBYTE} MiB. Split it.")


def _read_folder(folder: Path) -> bytes:
    """Join the SGF files of a folder, which is how books of Go usually come."""
    content = bytearray()
    for file in sorted(folder.glob("*.[sS][gG][fF]")):
        text = read_text(file, MAX_FILE_BYTES)
        content += f"{FILE_SEPARATOR}{shown(file.name)}\n{text}\n".encode()
        if len(content) > MAX_FILE_BYTES:
            raise _too_big(folder)
    if not content:
        raise InputError(f"Cannot read {folder}: it is a folder, with no .sgf files. Name a file.")
    return bytes(content)


def _refuse_with_hint(bad: BadGame) -> None:
    refuse(replace(bad, reason=f"{bad.reason} To go on without it, add --skip-bad."))
