"""What the arena asks of a player: a move for each of many games at once."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from ludogen.agents.batch import COUNT, Batch, batch_of, choice_key
from ludogen.agents.networks.evaluator import Evaluator
from ludogen.agents.policy import pick_all
from ludogen.games.interface import Game
from ludogen.games.jit import Array, kernel
from ludogen.games.position import Position
from ludogen.games.rng import scale


@dataclass(frozen=True)
class Turns:
    """The games of a batch in which one player is to move."""

    game: Game
    batch: Batch
    games: Array  # [turn]: rows of the batch
    members: Array  # [turn]: which network moves, for a player that holds several
    evaluator: Evaluator

    @classmethod
    def of(cls, position: Position, key: int, evaluator: Evaluator) -> "Turns":
        """The one turn of a lone game."""
        first = np.zeros(1, np.int64)
        return cls(position.game, batch_of(position, key), first, first, evaluator)

    def subset(self, indices: Array) -> "Turns":
        games, members = self.games[indices], self.members[indices]
        return Turns(self.game, self.batch, games, members, self.evaluator)

    def empty_values(self) -> Array:
        """[turn, move]: room for a value for each legal move."""
        return np.empty((len(self.games), self.game.max_moves), np.int64)


class Player(ABC):
    """A player keeps nothing between calls, so no game depends on which others share its batch."""

    uses_evaluator = False

    @abstractmethod
    def choose(self, turns: Turns) -> Array:
        """[turn]: a legal move for each."""

    def lightest(self) -> "Player":
        """A player that needs the same kernels and thinks least, to compile them quickly."""
        return self


@dataclass(frozen=True)
class PolicyPlayer(Player):
    policy: Any

    def choose(self, turns: Turns) -> Array:
        chosen = np.empty(len(turns.games), np.int64)
        pick_all(turns.game.rules, self.policy, turns.batch, turns.games, chosen)
        return chosen


class ValuingPlayer(Player):
    """Takes the move of the highest value, and breaks ties by the game's own random key."""

    @abstractmethod
    def values(self, turns: Turns, margin: int) -> Array:
        """[turn, move]: exact within `margin` of the best; further below, an upper bound."""

    def choose(self, turns: Turns) -> Array:
        chosen = turns.batch.moves[turns.games, 0]
        open_turns = np.flatnonzero(turns.batch.counters[turns.games, COUNT] > 1)
        if len(open_turns):
            turns = turns if len(open_turns) == len(chosen) else turns.subset(open_turns)
            _take_best(turns.batch, turns.games, self.values(turns, 0), open_turns, chosen)
        return chosen


@kernel
def _take_best(batch: Batch, games: Array, values: Array, places: Array, chosen: Array) -> None:
    for index, game in enumerate(games):
        counters = batch.counters[game]
        best = best_index(values[index, : counters[COUNT]], choice_key(counters))
        chosen[places[index]] = batch.moves[game, best]


@kernel
def best_index(values: Array, key: int) -> int:
    best, ties = values[0], 0
    for value in values:
        best = max(best, value)
    for value in values:
        ties += value == best
    # Counting, rather than returning early, leaves no branch to mispredict.
    wanted, index = scale(key, ties), 0
    for value in values:
        wanted -= value == best
        index += wanted >= 0
    return index
