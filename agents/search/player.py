"""Players that search."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Annotated, Any, Protocol, Self

from pydantic import Field

from ludogen.agents.arena.player import Player, Turns, ValuingPlayer
from ludogen.agents.search.alphabeta import search
from ludogen.agents.search.frames import MAX_DEPTH
from ludogen.agents.search.leaves import LeafEvaluator
from ludogen.games import Array, Game
from ludogen.games.core.errors import InputError

Depth = Annotated[int, Field(ge=1, le=MAX_DEPTH)]


class LeafBias(Protocol):
    """Something that adds to the values of a search's leaves, such as a brain."""

    def on_leaf(self, leaf: Any) -> Any: ...

    def on_evaluator(self, evaluate: LeafEvaluator, rules: Any) -> LeafEvaluator: ...


class LookingPlayer(ValuingPlayer):
    """A player that values positions, and so can take a bias."""

    @abstractmethod
    def biased(self, bias: LeafBias) -> Self: ...


@dataclass(frozen=True)
class SearchPlayer(LookingPlayer):
    leaf: Any
    depth: int

    def values(self, turns: Turns, margin: int) -> Array:
        return search(turns, self.depth, self.leaf, margin)

    def biased(self, bias: LeafBias) -> Self:
        return replace(self, leaf=bias.on_leaf(self.leaf))

    def lighter(self) -> Player | None:
        return replace(self, depth=self.depth - 1) if self.depth > 1 else None


def check_searchable(game: Game) -> None:
    if game.has_secrets:
        raise InputError(
            f"A search would see what {game.name} keeps hidden. Use mc, or depth 1 of a network."
        )
