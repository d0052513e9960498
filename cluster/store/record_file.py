"""Copying the games that a store has recorded to a user's file."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ludogen.games.core.errors import InputError
from ludogen.games.core.files import naming_os_error


@dataclass
class RecordFile:
    """It may hold a first part of the games already, and nothing in it is ever overwritten."""

    path: Path
    _chunks: int = 0
    _bytes: int = 0

    def catch_up(self, read_chunk: Callable[[int], bytes | None]) -> None:
        with naming_os_error(f"Cannot write {self.path}"):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a+b") as file:
                file.seek(self._bytes)
                while (chunk := read_chunk(self._chunks + 1)) is not None:
                    there = file.read(len(chunk))
                    if not chunk.startswith(there):
                        raise InputError(
                            f"{self.path} holds something else. Choose another file for --record."
                        )
                    file.write(chunk[len(there) :])
                    self._chunks, self._bytes = self._chunks + 1, self._bytes + len(chunk)
