"""The players that need to know nothing about a game."""

from typing import ClassVar

from pydantic import Field

from ludogen.agents.arena.player import Player, PolicyPlayer
from ludogen.agents.arena.policy import RandomPolicy
from ludogen.agents.players import brain_options
from ludogen.agents.players.brain_options import BrainPath, MarginOption, WeightOption
from ludogen.agents.players.spec import Loader, PlayerSpec
from ludogen.agents.search.leaves import EstimateLeaf
from ludogen.agents.search.player import Depth, SearchPlayer, check_searchable
from ludogen.agents.search.rollouts import RolloutPlayer
from ludogen.games.core.errors import InputError
from ludogen.games.interface import Game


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
        return brain_options.game_of_brain(self.brain)

    def build(self, loader: Loader) -> Player:
        check_searchable(loader.game)
        return brain_options.as_asked(SearchPlayer(EstimateLeaf(), self.depth), self, loader)
