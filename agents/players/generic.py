"""The players that need to know nothing about a game."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field

from ludogen.agents.brain.player import Bias, LookingPlayer
from ludogen.agents.player import Player, PolicyPlayer, Turns, ValuingPlayer
from ludogen.agents.players.brain_options import (
    BrainPath,
    MarginOption,
    WeightOption,
    as_asked,
    game_of_brain,
)
from ludogen.agents.players.spec import Loader, PlayerSpec
from ludogen.agents.policy import RandomPolicy
from ludogen.agents.rollouts import rollout_totals
from ludogen.agents.search.alphabeta import search
from ludogen.agents.search.frames import MAX_DEPTH
from ludogen.agents.search.leaves import EstimateLeaf
from ludogen.games.errors import InputError
from ludogen.games.interface import Game
from ludogen.games.jit import Array

Depth = Annotated[int, Field(ge=1, le=MAX_DEPTH)]


@dataclass(frozen=True)
class SearchPlayer(LookingPlayer):
    leaf: Any
    depth: int

    def values(self, turns: Turns, margin: int) -> Array:
        return search(turns, self.depth, self.leaf, margin)

    def biased(self, bias: Bias) -> Self:
        return replace(self, leaf=bias.on_leaf(self.leaf))

    def lighter(self) -> Player | None:
        return replace(self, depth=self.depth - 1) if self.depth > 1 else None


@dataclass(frozen=True)
class RolloutPlayer(ValuingPlayer):
    policy: Any
    rollouts: int

    def values(self, turns: Turns, margin: int) -> Array:
        return rollout_totals(turns, self.policy, range(self.rollouts))

    def lighter(self) -> Player | None:
        return replace(self, rollouts=-(-self.rollouts // 4)) if self.rollouts > 1 else None


def check_searchable(game: Game) -> None:
    if game.has_secrets:
        raise InputError(
            f"A search would see what {game.name} keeps hidden. Use mc, or depth 1 of a network."
        )


class Random(PlayerSpec):
    """Plays any legal move."""

    kind: ClassVar[str] = "random"

    def build(self, loader: Loader) -> Player:
        return PolicyPlayer(RandomPolicy())


class MonteCarlo(PlayerSpec):
    """Plays the game out many times after each legal move, and takes the best."""

    kind: ClassVar[str] = "mc"

    rollouts: int = Field(1000, ge=1, le=10**9, description="Rollouts after each legal move.")
    policy: str = Field("random", description="The player of the rollouts; it may not search.")

    def build(self, loader: Loader) -> Player:
        player = loader.build(self.policy)
        if not isinstance(player, PolicyPlayer):
            raise InputError(
                f"Player mc: {self.policy!r} looks ahead, which is too slow for rollouts. "
                "Use a policy such as random."
            )
        return RolloutPlayer(player.policy, self.rollouts)


class Search(PlayerSpec):
    """Alpha-beta on the game's own estimate, such as the piece difference."""

    kind: ClassVar[str] = "search"

    depth: Depth = Field(3, description="Moves to look ahead.")
    brain: BrainPath = None
    margin: MarginOption = None
    brain_weight: WeightOption = None

    def own_game(self) -> Game | None:
        return game_of_brain(self.brain)

    def build(self, loader: Loader) -> Player:
        check_searchable(loader.game)
        return as_asked(SearchPlayer(EstimateLeaf(), self.depth), self, loader)
