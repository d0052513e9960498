"""Games in progress and those who play them, packed as the kernels' records."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from ludogen.games.core.jit import Array
from ludogen.games.ewn.rules import EwnRules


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
    uint64="own enemy luck choice hash rollouts",
    int32="white black mover die winner rolls plies made",
)
"""`own` are the mover's stones, and `white` and `black` index the contestants. `made` counts the
moves made on the device, and `rollouts` those that are done of an `mc` player's decision."""

CONTESTANT = _record(
    int32="kind rollouts exploration win danger edible keep advance diagonal "
    "start size inputs outputs neurons feature_sets"
)
"""With `rollouts`, `kind` is their policy. A network lies in the genomes from `start`: a sparse one
is `inputs` rows of `size` weights; a tree is its features' layout, then `size` instructions."""

NOTE = _record(uint64="own enemy", int16="seat move best explored")
"""Of a move. `own` are its mover's stones afterwards; `best` is a network's highest value for any
legal move, and `explored` whether a learner made another move than that."""


@dataclass(frozen=True)
class PackedGames:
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
        """Equal for batches that can share a launch."""
        return self.rules, self.is_noted, self.has_rollouts

    def empty(self) -> "PackedGames":
        """A batch for the same kernel, whose one game is over already."""
        return replace(self, games=np.zeros(1, GAME))

    def joined(self, others: Sequence["PackedGames"]) -> "PackedGames":
        """One batch with these games and then the others'."""
        if not others:
            return self
        batches = [self, *others]
        contestants = np.concatenate([packed.contestants for packed in batches])
        games = np.concatenate([packed.games for packed in batches])
        lengths = [(len(one.genomes), len(one.contestants), len(one.games)) for one in batches]
        genomes, players, sizes = np.transpose(lengths)
        contestants["start"] += np.repeat(np.cumsum(genomes) - genomes, players)
        for seat in ("white", "black"):
            games[seat] += np.repeat(np.cumsum(players) - players, sizes)
        joined = np.concatenate([packed.genomes for packed in batches])
        return replace(self, contestants=contestants, genomes=joined, games=games)
