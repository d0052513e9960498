"""The players that need to know nothing about a game."""

from typing import Any, ClassVar

from pydantic import Field

from ludogen.agents.arena.player import Player, PolicyPlayer
from ludogen.agents.arena.policy import RandomPolicy
from ludogen.agents.players import brain_options
from ludogen.agents.players.brain_options import BrainPath, MarginOption, WeightOption
from ludogen.agents.players.limit_options import LimitOptions
from ludogen.agents.players.spec import Loader, PlayerSpec
from ludogen.agents.search.deepening.player import ESTIMATE_TUNING
from ludogen.agents.search.leaves import EstimateLeaf
from ludogen.agents.search.player import Depth, SearchPlayer, check_searchable
from ludogen.agents.search.rollouts import RolloutPlayer
from ludogen.games.core.errors import InputError
from ludogen.games.interface import Game


def rollout_policy(owner: PlayerSpec, spec: str, loader: Loader) -> Any:
    player = loader.build(spec)
    if not isinstance(player, PolicyPlayer):
        raise InputError(
            f"Player {owner.kind}: {spec!r} looks ahead, which is too slow for rollouts. "
            "Use a policy such as random."
        )
    return player.policy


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
        return RolloutPlayer(rollout_policy(self, self.policy, loader), self.rollouts)


class Search(LimitOptions):
    """Alpha-beta on the game's own estimate, such as the piece difference."""

    kind: ClassVar[str] = "search"

    depth: Depth = Field(3, description="Moves to look ahead.")
    brain: BrainPath = None
    margin: MarginOption = None
    brain_weight: WeightOption = None

    def changed_options(self) -> dict[str, Any]:
        """Under a limit, even the default depth means something if it is given."""
        is_capped = self.is_limited and "depth" in self.model_fields_set
        return super().changed_options() | ({"depth": self.depth} if is_capped else {})

    def own_game(self) -> Game | None:
        return brain_options.game_of_brain(self.brain)

    def build(self, loader: Loader) -> Player:
        check_searchable(loader.game)
        if not self.is_limited:
            return brain_options.as_asked(SearchPlayer(EstimateLeaf(), self.depth), self, loader)
        most = self.depth if "depth" in self.model_fields_set else None
        plain = self.deepening(EstimateLeaf(), most, ESTIMATE_TUNING)
        return brain_options.as_asked(plain, self, loader)
