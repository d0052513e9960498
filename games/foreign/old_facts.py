"""The facts of a plain class as release 0.2.0 numbered them.

Its networks hold no names for their inputs, so they must go on getting exactly these.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from ludogen.games.foreign.attributes import Reader
from ludogen.games.foreign.facts import Seen, Vocabulary, cells_of
from ludogen.games.foreign.source import MOST_ACTIVE


class _OldReader(Reader):
    def _attributes(self, value: Any) -> list[tuple[str, Any]]:
        """Inherited slots went unseen."""
        slots = [name for name in getattr(value, "__slots__", ()) if hasattr(value, name)]
        return [
            *getattr(value, "__dict__", {}).items(),
            *((at, getattr(value, at)) for at in slots),
        ]


_READER = _OldReader(private=(), with_classes=False)


class OldFacts(Vocabulary):
    """A fact for each public value or each item of `facts`, of which those that fit are true."""

    def __init__(self, seen: Seen, seats: int, positions: Sequence[Any], are_own: bool) -> None:
        self._are_own = are_own
        super().__init__(seen, seats, positions)
        self.most_active = min(2 * self.most_seen + 16, MOST_ACTIVE)

    def active(self, position: Any, seat: int) -> list[int]:
        return sorted(self._listed(position, seat))[: self.most_active]

    def _keys(self, own: Any, seat: int) -> Iterable[Any]:
        return own.facts(seat) if self._are_own else [(seat, row) for row in _READER.rows(own)]

    def _names_of(self, key: Any) -> list[str]:
        if self._are_own:
            return [_READER.spelled(key)]
        seat, row = key
        return [f"for seat {seat}: {at} = {_READER.spelled(value)}" for at, value in cells_of(row)]
