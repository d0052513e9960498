"""A file of openings, of which a contest reads only as many as it has deals."""

import time
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, Self

from ludogen.agents.arena.schedule import Opening
from ludogen.agents.tournaments.tournament import Tournament
from ludogen.cluster.session.listeners import Notify
from ludogen.games.core.errors import InputError
from ludogen.games.core.files import MEBIBYTE, read_bytes, read_text
from ludogen.games.foreign.standard import StandardGame
from ludogen.games.records.files import MAX_FILE_BYTES, Reading, openings_in, refuse
from ludogen.games.records.record import BadGame

_QUIET_SECONDS = 5
# A sequential test has millions of deals, and each distinct start of chess takes kilobytes.
_MOST_WORDS = 16 << 20


@dataclass(frozen=True)
class Book:
    """The content of a file of openings. Each game in it is cut after `plies`, if given."""

    path: Path
    content: bytes
    plies: int | None
    skip_bad: bool

    @classmethod
    def read(cls, path: Path, plies: int | None, skip_bad: bool) -> Self:
        """Read a file. With `skip_bad`, a game that cannot be played gives a note, not an error."""
        read = _read_folder if path.is_dir() else read_bytes
        return cls(path, read(path, MAX_FILE_BYTES), plies, skip_bad)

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


def _read_folder(folder: Path, limit: int) -> bytes:
    """Join the SGF files of a folder, which is how books of Go usually come."""
    content = bytearray()
    for file in sorted(folder.glob("*.[sS][gG][fF]")):
        content += read_text(file, limit).encode() + b"\n"
        if len(content) > limit:
            raise InputError(f"{folder} holds over {limit // MEBIBYTE} MiB of SGF. Split it.")
    if not content:
        raise InputError(f"Cannot read {folder}: it is a folder, with no .sgf files. Name a file.")
    return bytes(content)


def _refuse_with_hint(bad: BadGame) -> None:
    refuse(replace(bad, reason=f"{bad.reason} To go on without it, add --skip-bad."))
