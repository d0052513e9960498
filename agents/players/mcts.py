"""`mcts`: Monte Carlo tree search."""

from typing import ClassVar, Self

from pydantic import Field, model_validator

from ludogen.agents.arena.player import Player
from ludogen.agents.players.generic import rollout_policy
from ludogen.agents.players.limit_options import Seconds
from ludogen.agents.players.spec import Loader, PlayerSpec
from ludogen.agents.search.limit import Limit
from ludogen.agents.search.mcts.player import MctsPlayer
from ludogen.agents.search.mcts.simulation import Rollout
from ludogen.agents.search.network_player import NetworkPlayer
from ludogen.games.core.errors import InputError, shown

_SIMULATIONS, _SIMULATIONS_A_TREE = 1000, 100_000
_EXPLORATION_WITH_ROLLOUTS, _EXPLORATION_WITH_NETWORK = 1.4, 0.4


class Mcts(PlayerSpec):
    """Monte Carlo tree search, with rollouts or a network at its leaves."""

    kind: ClassVar[str] = "mcts"

    simulations: int | None = Field(
        None, ge=1, le=10**10, description=f"For each move; {_SIMULATIONS} without a time."
    )
    time: Seconds | None = Field(None, description="Seconds for each move.")
    policy: str = Field("random", description="The player of the rollouts; it may not search.")
    net: str | None = Field(
        None, description="In place of rollouts: a champion's path, or champion."
    )
    exploration: float | None = Field(
        None, ge=0, le=100, description="The constant of UCT, for rewards from -1 to 1."
    )
    trees: int | None = Field(
        None,
        ge=1,
        le=10**5,
        description=f"They share the simulations: one for each {_SIMULATIONS_A_TREE:,}.",
    )

    @model_validator(mode="after")
    def _check_leaves(self) -> Self:
        if self.net is not None and self.policy != "random":
            raise InputError("net takes the place of rollouts. Give net or policy, not both.")
        return self

    def inner_spec(self) -> str | None:
        return self.net

    def build(self, loader: Loader) -> Player:
        simulations = self.simulations or (None if self.time else _SIMULATIONS)
        trees = self.trees or (1 if self.time else -(-(simulations or 1) // _SIMULATIONS_A_TREE))
        usual = _EXPLORATION_WITH_ROLLOUTS if self.net is None else _EXPLORATION_WITH_NETWORK
        exploration = usual if self.exploration is None else self.exploration
        limit = Limit(simulations, self.time)
        return MctsPlayer(
            self._leaves(loader), limit, exploration, min(trees, simulations or trees)
        )

    def _leaves(self, loader: Loader) -> Rollout | NetworkPlayer:
        if self.net is None:
            return Rollout((rollout_policy(self, self.policy, loader),))
        network = loader.build(self.net)
        if not isinstance(network, NetworkPlayer) or network.architecture.is_policy:
            raise InputError(
                f"Player mcts: net should name a network that values positions, with no limit or "
                f"brain of its own, not {shown(self.net)}."
            )
        return network
