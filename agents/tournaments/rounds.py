"""The order in which a tournament's deals are played, and how they are cut into jobs."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from ludogen.agents.tournaments.tournament import Table
from ludogen.agents.workers import Pace

_FIRST_ROUND_DEALS, _ROUND_GROWTH = 128, 4
_TAIL = 64


class Stretch(NamedTuple):
    table: int
    deals: range


class Rounds:
    """The deals that are left, numbered as the units of one piece of work.

    The tables take turns, in ever longer rounds, so that early standings already cover them all.
    """

    def __init__(self, tables: Sequence[Table], done: Sequence[int], deals: int) -> None:
        self._tables, self._stretches = tables, list(_in_rounds(done, deals))
        self._starts = [0, *accumulate(len(stretch.deals) for stretch in self._stretches)]
        self.units = range(self._starts[-1])
        self._pace = Pace()
        self._widest: dict[int, int] = {}
        """By player: the most deals that would fit a job at any of its tables."""

    def stretches(self, units: range) -> Iterator[Stretch]:
        index = bisect_right(self._starts, units.start) - 1
        while (start := self._starts[index]) < units.stop:
            table, deals = self._stretches[index]
            yield Stretch(table, deals[max(0, units.start - start) : units.stop - start])
            index += 1

    def cuts(self, workers: int) -> Iterator[range]:
        """Jobs of about one length in time, though one table may be far slower than the next."""
        fair_share, start = -(-len(self.units) // workers), 0
        while start < len(self.units):
            # Jobs shrink toward the end, so that no worker is left with a long one alone.
            most = min(fair_share, max((len(self.units) - start) // workers, fair_share // _TAIL))
            room, stop = 1.0, start
            for table, deals in self.stretches(self.units[start : start + max(1, most)]):
                fitting = self._fitting(table)
                taken = min(len(deals), int(room * fitting))
                room, stop = room - taken / fitting, stop + taken
                if taken < len(deals):
                    break
            yield range(start, stop)
            start = stop

    def observe(self, table: int, deals: int, seconds: float) -> None:
        self._pace.observe(str(table), deals, seconds)
        for player in self._tables[table]:
            self._widest[player] = max(self._widest.get(player, 1), self._fitting(table))

    def _fitting(self, table: int) -> int:
        """The deals that fill a job. An untimed table is as slow as its slowest player."""
        guess = min(self._widest.get(player, 1) for player in self._tables[table])
        return self._pace.size(str(table), guess)


def _in_rounds(done: Sequence[int], deals: int) -> Iterator[Stretch]:
    start, stop = 0, _FIRST_ROUND_DEALS if len(done) > 1 else deals
    while start < deals:
        for table, played in enumerate(done):
            if left := range(max(start, played), min(stop, deals)):
                yield Stretch(table, left)
        start, stop = stop, stop * _ROUND_GROWTH
