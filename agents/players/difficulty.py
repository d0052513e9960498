"""`easy`, `medium` and `hard`: opponents for people, in any game."""

from typing import ClassVar

from pydantic import Field

from ludogen.agents.arena.player import Player
from ludogen.agents.players.cost import cost_of
from ludogen.agents.players.registry import CHAMPION
from ludogen.agents.players.search import Net
from ludogen.agents.players.spec import Loader, PlayerSpec
from ludogen.agents.search.network_player import NetworkPlayer
from ludogen.games import Game
from ludogen.games.core.errors import InputError, shown
from ludogen.games.core.spec import format_spec

DIFFICULTIES = ("easy", "medium", "hard")
_STEPS_A_MOVE = 2_000_000
_MOST_NODES, _MOST_SIMULATIONS = 100_000, 10_000


def search_spec(game: Game, steps: float) -> str:
    """Return the spec of a search that suits any game, and costs about `steps` for a move."""
    cost = cost_of(game)
    if game.has_estimate and not game.has_secrets:
        return format_spec("search", {"nodes": nodes_for(game, steps)})
    simulations = _power_of_two(min(max(steps / cost.rollout, 2), _MOST_SIMULATIONS))
    return format_spec("mcts", {"simulations": simulations})


def nodes_for(game: Game, steps: float) -> int:
    """Return the nodes of an alpha-beta search that costs about `steps` for a move."""
    return _power_of_two(min(max(steps / cost_of(game).node, 2), _MOST_NODES))


def can_search(player: Player) -> bool:
    """Return whether `player` is a network that would be stronger with a limit of nodes."""
    if not isinstance(player, NetworkPlayer):
        return False
    return not (player.architecture.is_policy or player.architecture.game.has_secrets)


def _power_of_two(number: float) -> int:
    return 1 << int(number).bit_length() - 1


class _Difficulty(PlayerSpec):
    skill: ClassVar[int]

    net: str | None = Field(
        None,
        description="A champion's file or a run. By default the game's champion, or else a search.",
    )

    def inner_spec(self) -> str | None:
        return self.net

    def build(self, loader: Loader) -> Player:
        spec = self._strongest(loader)
        return spec.but(skill=self.skill).build(loader)

    def _strongest(self, loader: Loader) -> PlayerSpec:
        game = loader.game
        try:
            spec = loader.spec_reader(self.net or CHAMPION, game)[0]
            player = spec.build(loader)
        except InputError:
            if self.net is not None:
                raise
            return loader.spec_reader(search_spec(game, _STEPS_A_MOVE), game)[0]
        if not isinstance(spec, Net):
            raise InputError(
                f"Player {self.kind}: net should name a champion or a run, not {shown(self.net)}."
            )
        is_free = can_search(player) and spec.depth is None
        return spec.but(nodes=nodes_for(game, _STEPS_A_MOVE)) if is_free else spec


class Easy(_Difficulty):
    """An opponent for a beginner: the best player at hand, at skill 30."""

    kind: ClassVar[str] = "easy"
    skill: ClassVar[int] = 30


class Medium(_Difficulty):
    """An opponent for someone who knows the game: the best player at hand, at skill 65."""

    kind: ClassVar[str] = "medium"
    skill: ClassVar[int] = 65


class Hard(_Difficulty):
    """The best player at hand, thinking for a moment."""

    kind: ClassVar[str] = "hard"
    skill: ClassVar[int] = 100
