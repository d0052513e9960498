"""Reporting the games of a file that cannot be read, as they are found."""

from typing import Self

from ludogen.cluster import api
from ludogen.cluster.cli.output import tell


class BadGames:
    """A stretch that fails alike, as for want of `--game`, takes two lines and not thousands."""

    def __init__(self, file: str) -> None:
        self.numbers: list[int] = []
        self._file, self._reason, self._untold = file, "", 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self._tell_stretch()

    def add(self, bad: "api.BadGame") -> None:
        if bad.reason == self._reason and self.numbers[-1:] == [bad.number - 1]:
            self._untold += 1
        else:
            self._tell_stretch()
            tell(f"{self._file}: {bad}")
        self._reason = bad.reason
        self.numbers.append(bad.number)

    def _tell_stretch(self) -> None:
        if self._untold:
            first, last = self.numbers[-self._untold], self.numbers[-1]
            games = f"game {last}" if first == last else f"games {first} to {last}"
            tell(f"{self._file}: the same goes for {games}.")
        self._untold = 0
