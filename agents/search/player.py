"""The players that choose by alpha-beta search, given any leaf."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

from ludogen.agents.arena.player import Player, Turns, ValuingPlayer
from ludogen.agents.search.alphabeta import deepening_search, search
from ludogen.agents.search.leaves import LeafEvaluator
from ludogen.agents.search.options import Limit, Tuning
from ludogen.games import Array, Game
from ludogen.games.core.errors import InputError


class LeafBias(Protocol):
    """Something that adds to the values of a search's leaves, such as a brain."""

    def on_leaf(self, leaf: Any) -> Any:
        """Return a leaf whose values are those of `leaf` with the bias added."""

    def on_evaluator(self, evaluate: LeafEvaluator, rules: Any) -> LeafEvaluator:
        """Return an evaluator whose values are those of `evaluate` with the bias added."""


class LeafPlayer(ValuingPlayer):
    """A player that values its moves by the positions that they lead to."""

    @abstractmethod
    def biased(self, bias: LeafBias) -> Self:
        """Return a copy that adds `bias` to the value of every leaf."""


@dataclass(frozen=True)
class SearchPlayer(LeafPlayer):
    """Searches `depth` plies ahead, and values the positions there by `leaf`."""

    leaf: Any
    depth: int

    def values(self, turns: Turns, margin: int) -> Array:
        return search(turns, self.depth, self.leaf, margin)

    def biased(self, bias: LeafBias) -> Self:
        return replace(self, leaf=bias.on_leaf(self.leaf))

    def lighter(self) -> Player | None:
        return replace(self, depth=self.depth - 1) if self.depth > 1 else None


@dataclass(frozen=True)
class DeepeningPlayer(LeafPlayer):
    """Searches ever deeper until its limit, and values positions by `leaf`.

    A move's value depends on the other moves, so it has no `lighter` version, and its decisions
    are never split among cores.
    """

    leaf: Any
    limit: Limit
    tuning: Tuning

    def values(self, turns: Turns, margin: int) -> Array:
        return deepening_search(turns, self.limit, self.leaf, margin, self.tuning)

    def biased(self, bias: LeafBias) -> Self:
        return replace(self, leaf=bias.on_leaf(self.leaf))

    @property
    def is_timed(self) -> bool:
        return self.limit.seconds is not None

    @property
    def usual_seconds(self) -> float:
        return self.limit.usual_seconds

    def timed(self, seconds: float) -> Self:
        return replace(self, limit=replace(self.limit, seconds=seconds))

    def lightest(self) -> Self:
        return replace(self, limit=Limit(nodes=1))


def check_searchable(game: Game) -> None:
    """Raise `InputError` if the game has hidden information, which a search would see."""
    if game.has_secrets:
        raise InputError(
            f"A search would see what {game.name} keeps hidden. Use mc, or depth 1 of a network."
        )
