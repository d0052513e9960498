"""`random`, `mc` and `mcts`: the players that need nothing of a game but its rules."""

from typing import Any, ClassVar, Self

from pydantic import Field, model_validator

from ludogen.agents.arena.player import Player, PolicyPlayer
from ludogen.agents.arena.policy import RandomPolicy
from ludogen.agents.players.search import Net
from ludogen.agents.players.skill import FULL_SKILL, SkillOption, with_skill
from ludogen.agents.players.spec import Loader, PlayerSpec
from ludogen.agents.search.mcts import MctsPlayer, RolloutLeaf
from ludogen.agents.search.network_player import NetworkPlayer
from ludogen.agents.search.options import Limit, Seconds
from ludogen.agents.search.rollouts import RolloutPlayer
from ludogen.games.core.errors import InputError, shown

_SIMULATIONS, _SIMULATIONS_A_TREE = 1000, 100_000
_EXPLORATION_WITH_ROLLOUTS, _EXPLORATION_WITH_NETWORK = 1.4, 0.4


def _rollout_policy(owner: PlayerSpec, spec: str, loader: Loader) -> Any:
    """Return the policy of the player `spec`, which `owner` is to use for its rollouts."""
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
        return RolloutPlayer(_rollout_policy(self, self.policy, loader), self.rollouts)


class Mcts(PlayerSpec):
    """Monte Carlo tree search, with rollouts or a network at its leaves."""

    kind: ClassVar[str] = "mcts"

    simulations: int | None = Field(
        None,
        ge=1,
        le=10**10,
        description=f"For each move. Without a time, {_SIMULATIONS}.",
    )
    time: Seconds | None = Field(None, description="Seconds for each move.")
    policy: str = Field("random", description="The player of the rollouts; it may not search.")
    net: str | None = Field(
        None, description="A network to use in place of rollouts: a path, or champion."
    )
    exploration: float | None = Field(
        None, ge=0, le=100, description="The constant of UCT, for rewards from -1 to 1."
    )
    trees: int | None = Field(
        None,
        ge=1,
        le=10**5,
        description="Separate trees that share the limit. By default there is one "
        f"for each {_SIMULATIONS_A_TREE:,} simulations.",
    )
    skill: SkillOption = FULL_SKILL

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
        trees = min(trees, simulations or trees)
        full = MctsPlayer(self._leaves(loader), limit, exploration, trees)
        return with_skill(full, self.skill, self, loader)

    def _leaves(self, loader: Loader) -> RolloutLeaf | NetworkPlayer:
        if self.net is None:
            return RolloutLeaf((_rollout_policy(self, self.policy, loader),))
        spec = loader.spec_reader(self.net, loader.game)[0]
        # With a depth, a champion leaves aside the limit that its file holds.
        network = (spec.filled(depth=1) if isinstance(spec, Net) else spec).build(loader)
        if not isinstance(network, NetworkPlayer) or network.architecture.is_policy:
            raise InputError(
                f"Player mcts: net should name a network that values positions, with no limit or "
                f"brain of its own, not {shown(self.net)}."
            )
        return network
