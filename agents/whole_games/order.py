"""An order for a device: games in progress and those who play them, as the kernels' records."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ludogen.games.ewn.rules import EwnRules
from ludogen.games.jit import Array


class Kind(IntEnum):
    RANDOM = 0
    SIMPLE = 1
    SPARSE = 2
    VALUE_TREE = 3
    POLICY_TREE = 4


def _record(**fields: str) -> np.dtype:
    """Each keyword is a numpy type. The widest come first, so that C pads nothing."""
    return np.dtype([(name, kind) for kind, names in fields.items() for name in names.split()])


GAME = _record(
    uint64="own enemy luck choice trace rollouts",
    int32="white black mover die winner rolls plies made",
)
"""`own` are the mover's stones, and `white` and `black` index the contestants. `made` counts the
moves made on the device, and `rollouts` those that are done of an `mc` player's decision."""

CONTESTANT = _record(
    int32="kind rollouts exploration win danger edible keep advance diagonal "
    "start size inputs outputs neurons feature_sets"
)
"""With `rollouts`, `kind` is their policy. A network lies in the genomes from `start`: a sparse one
is `inputs` rows of `size` weights; a tree is its encoding's layout, then `size` instructions."""

NOTE = _record(uint64="own enemy", int16="seat move best explored")
"""Of a move. `own` are its mover's stones afterwards; the rest is as in `Notes`."""


@dataclass(frozen=True)
class Order:
    rules: EwnRules
    contestants: Array  # [contestant] of CONTESTANT
    genomes: Array  # int16
    games: Array  # [game] of GAME
    is_noted: bool

    @property
    def has_rollouts(self) -> bool:
        return bool(self.contestants["rollouts"].any())

    @property
    def layout(self) -> tuple[object, ...]:
        """Equal for orders that can share a launch."""
        return self.rules, self.is_noted, self.has_rollouts

    def empty(self) -> "Order":
        """An order for the same kernel, whose one game is over already."""
        return replace(self, games=np.zeros(1, GAME))

    def joined(self, others: Sequence["Order"]) -> "Order":
        """One order with these games and then the others'."""
        if not others:
            return self
        orders = [self, *others]
        contestants = np.concatenate([order.contestants for order in orders])
        games = np.concatenate([order.games for order in orders])
        genomes, players, sizes = np.transpose(
            [(len(order.genomes), len(order.contestants), len(order.games)) for order in orders]
        )
        contestants["start"] += np.repeat(np.cumsum(genomes) - genomes, players)
        for seat in ("white", "black"):
            games[seat] += np.repeat(np.cumsum(players) - players, sizes)
        joined = np.concatenate([order.genomes for order in orders])
        return replace(self, contestants=contestants, genomes=joined, games=games)


class Notes(NamedTuple):
    """The moves that a device made: every game's first, then every game's second, and so on."""

    counts: Array  # [step]: how many games moved
    games: Array  # [move]
    after: Array  # [move, state_size]: before the next roll
    seats: Array  # [move]
    moves: Array  # [move]
    best: Array  # [move]: a network's highest value for any legal move, within `FULL_SCALE`
    explored: Array  # [move]: whether a learner made another move than that

    def steps(self) -> list[tuple[Array, Array]]:
        """As in `Log.steps`."""
        cuts = np.cumsum(self.counts)[:-1]
        moves = self.moves.astype(np.int64)
        return list(zip(np.split(self.games, cuts), np.split(moves, cuts), strict=True))
