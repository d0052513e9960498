"""The player that thinks for so many nodes, or so long."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field

from ludogen.agents.arena.player import Thoughts, Turns
from ludogen.agents.search.deepening.walk import think_all
from ludogen.agents.search.deepening.workspace import MAX_PLY, Plan, Workspace
from ludogen.agents.search.leaves import FINE
from ludogen.agents.search.limit import NEVER, Limit
from ludogen.agents.search.player import LeafBias, LookingPlayer
from ludogen.games.core.jit import Array
from ludogen.games.interface import FULL_SCALE, Game

Idea = Literal["table", "scout", "history", "captures", "probe"]
Futility = Annotated[float, Field(ge=0, le=2 * FULL_SCALE)]
Reduction = Annotated[int, Field(ge=0, le=1000)]


@dataclass(frozen=True)
class Tuning:
    futility: float = 0
    """A node this far above its window, for each ply left, is not searched. 0 searches all."""
    reduction: int = 0
    """Late moves lose this many hundredths of a ply, times log2(depth) times log2(place)."""
    without: tuple[Idea, ...] = ()


ESTIMATE_TUNING = Tuning(reduction=25)
NETWORK_TUNING = Tuning(futility=600, reduction=25)


@dataclass(frozen=True)
class DeepeningPlayer(LookingPlayer):
    """Its values depend on which moves are on offer, so its decisions are never split."""

    leaf: Any
    limit: Limit
    tuning: Tuning

    @property
    def is_timed(self) -> bool:
        return self.limit.seconds is not None

    def values(self, turns: Turns, margin: int) -> Array:
        game, values, thoughts = turns.game, turns.empty_values(), Thoughts.empty(len(turns.games))
        plan, work = self._plan(game, margin), Workspace.for_game(game, self.limit)
        think_all(game.rules, self.leaf, plan, work, turns.batch, turns.games, values, thoughts)
        turns.on_thoughts(turns.games, thoughts)
        return values

    def biased(self, bias: LeafBias) -> Self:
        return replace(self, leaf=bias.on_leaf(self.leaf))

    @property
    def usual_seconds(self) -> float:
        return self.limit.usual_seconds

    def timed(self, seconds: float) -> Self:
        return replace(self, limit=replace(self.limit, seconds=seconds))

    def lightest(self) -> Self:
        return replace(self, limit=Limit(nodes=1))

    def _plan(self, game: Game, margin: int) -> Plan:
        limit, tuning = self.limit, self.tuning
        ideas = {idea: idea not in tuning.without for idea in get_args(Idea)}
        if game.has_chance:
            # Chance leaves a narrow window nothing to cut off.
            ideas["scout"] = False
        return Plan(
            nodes=limit.nodes or NEVER,
            nanoseconds=limit.nanoseconds,
            depth=limit.depth or MAX_PLY,
            margin=margin,
            seats=game.seats,
            reduction=tuning.reduction,
            futility=round(tuning.futility * FINE),
            **ideas,
        )
