"""`level`: eight checkers opponents, from one that sees only its own move to a four-ply search."""

from typing import ClassVar, NamedTuple

from pydantic import Field

from ludogen.agents.arena.player import Player
from ludogen.agents.players.spec import Loader, PlayerSpec
from ludogen.agents.search.leaves import WIN, leaf_value
from ludogen.agents.search.player import SearchPlayer
from ludogen.games import Array, count_bits, inline
from ludogen.games.checkers.rules import KINGS, CheckersRules

_MAN = WIN // 50


class LevelLeaf(NamedTuple):
    """Values a position by material. Unless it `weighs_kings`, a king counts as a man."""

    weighs_kings: bool


@inline
def _king_bonus(fewest_pieces: int) -> int:
    """Return what a king is worth beyond a man, given the size of the smaller side."""
    if fewest_pieces > 9:
        return 2 * _MAN
    return _MAN if fewest_pieces < 4 else 3 * _MAN // 2


@leaf_value.register(LevelLeaf)
def _material(leaf: LevelLeaf, rules: CheckersRules, state: Array, seat: int) -> int:
    own, enemy = count_bits(state[seat]), count_bits(state[1 - seat])
    kings = count_bits(state[seat] & state[KINGS]) - count_bits(state[1 - seat] & state[KINGS])
    return _MAN * (own - enemy) + leaf.weighs_kings * _king_bonus(min(own, enemy)) * kings


class Level(PlayerSpec):
    """Looks a ply deeper at every second level. Odd levels count pieces; even ones prize kings."""

    kind: ClassVar[str] = "level"
    only_for: ClassVar[str] = "checkers"

    n: int = Field(4, ge=1, le=8, description="The level, from 1 to 8.")

    def build(self, loader: Loader) -> Player:
        return SearchPlayer(LevelLeaf(self.n % 2 == 0), (self.n + 1) // 2)
