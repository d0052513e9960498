"""Deals that repeat each other because nothing in them is random.

No player says whether it is random, so this goes by the games. If all the deals from one fixed
opening went the same way, they are one observation, with the weight of them all.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from ludogen.agents.arena.outcomes import Outcomes
from ludogen.games.core.jit import Array
from ludogen.games.rng import draw_many

_OPENING, _HASH, _DEALS = range(3)
_VARIED = 0
_FEWEST_TO_GIVE_UP, _NEGLIGIBLE = 32, 16


@dataclass(frozen=True)
class Repeats:
    rows: Array = field(default_factory=lambda: np.zeros((0, 3), np.int64))
    """For each opening: its key, the hash that all its deals have or else `_VARIED`, how many."""

    @classmethod
    def of(cls, openings: Array, outcomes: Outcomes) -> Self:
        """`openings` has a key for each deal of the outcomes."""
        deals = outcomes.summary().reshape(len(openings), -1)
        hashes = draw_many(deals, np.arange(deals.shape[1])).sum(axis=1)
        return cls.total([cls(np.column_stack([openings, hashes, np.ones_like(hashes)]))])

    @classmethod
    def total(cls, parts: Sequence["Repeats"]) -> Self:
        rows = np.concatenate([part.rows for part in parts])
        if not len(rows):
            return cls(rows)
        rows = rows[rows[:, _OPENING].argsort(kind="stable")]
        keys, firsts = np.unique(rows[:, _OPENING], return_index=True)
        low, high = (end.reduceat(rows[:, _HASH], firsts) for end in (np.minimum, np.maximum))
        deals = np.add.reduceat(rows[:, _DEALS], firsts)
        return cls(np.column_stack([keys, np.where(low == high, low, _VARIED), deals]))

    @property
    def deals(self) -> int:
        """Those that only repeat an earlier one."""
        return sum(count - 1 for count in self._counts())

    def squared_weights(self, deals: int) -> int:
        """Of the observations in all the `deals`. Without repeats, it is their number."""
        return deals + sum(count * (count - 1) for count in self._counts())

    def leave_nothing_to_learn(self, deals: int) -> bool:
        """Whether further deals from the same openings could hardly narrow an interval."""
        varied = deals - sum(self._counts())
        is_negligible = _NEGLIGIBLE * varied <= self.squared_weights(deals)
        return self.deals >= _FEWEST_TO_GIVE_UP and is_negligible

    def _counts(self) -> list[int]:
        if not len(self.rows):
            return []
        is_repeated = (self.rows[:, _HASH] != _VARIED) & (self.rows[:, _DEALS] > 1)
        return self.rows[is_repeated, _DEALS].tolist()
