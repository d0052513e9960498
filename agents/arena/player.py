"""What the arena asks of a player: a move for each of many games at once."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from ludogen.agents.arena.batch import COUNT, Batch, batch_of, choice_key
from ludogen.agents.arena.policy import pick_all
from ludogen.agents.arena.referee import NO_PAST, Past, Referee
from ludogen.agents.networks.evaluator import Evaluator
from ludogen.games import Array, Game, Position, inline, kernel
from ludogen.games.core.arrays import head
from ludogen.games.history import SEARCH_ROOM
from ludogen.games.rng import scale


class Thoughts(NamedTuple):
    """What a search did in each of some turns."""

    nodes: Array  # [turn]
    depths: Array  # [turn]
    lines: Array  # [turn, 1 + SEARCH_ROOM]: a length, then the moves that it expects

    @classmethod
    def empty(cls, turns: int) -> Self:
        nodes, depths = np.zeros((2, turns), np.int64)
        return cls(nodes, depths, np.zeros((turns, 1 + SEARCH_ROOM), np.int64))


def _ignore(games: Array, thoughts: Thoughts) -> None:
    pass


@dataclass(frozen=True)
class Turns:
    """The games of a batch in which one player is to move."""

    game: Game
    batch: Batch
    games: Array  # [turn]: rows of the batch
    members: Array  # [turn]: which network moves, for a player that holds several
    evaluator: Evaluator
    referee: Referee = field(default_factory=Referee)
    floor: int | None = None
    """A value that a move left out of the list is known to reach, less the margin."""
    on_thoughts: Callable[[Array, Thoughts], None] = _ignore
    """For a player that counts its nodes to call, with the rows of the games."""

    @classmethod
    def of(
        cls, position: Position, key: int, evaluator: Evaluator, past: Past = NO_PAST
    ) -> "Turns":
        """The one turn of a lone game. Only outside engines need its past."""
        first, batch = np.zeros(1, np.int64), batch_of(position, key)
        return cls(position.game, batch, first, first, evaluator, Referee(past))

    def subset(self, indices: Array) -> "Turns":
        return replace(self, games=self.games[indices], members=self.members[indices])

    def legal(self, turn: int) -> Array:
        game = self.games[turn]
        return self.batch.moves[game, : self.batch.counters[game, COUNT]]

    def narrowed(self, turn: int, moves: Array) -> "Turns":
        """A copy of one turn, in which only these moves are on offer."""
        batch = Batch(*(rows[self.games[[turn]]] for rows in self.batch))
        batch.moves[0, : len(moves)], batch.counters[0, COUNT] = moves, len(moves)
        return replace(self, batch=batch, games=np.zeros(1, np.int64), members=self.members[[turn]])

    def empty_values(self) -> Array:
        """[turn, move]: room for a value for each legal move."""
        return np.empty((len(self.games), self.game.max_moves), np.int64)


class Player(ABC):
    """A player keeps nothing between calls, so no game depends on which others share its batch."""

    uses_evaluator = False
    needs_referee = False

    @property
    def is_timed(self) -> bool:
        """Whether its moves depend on the clock, so that its games cannot be repeated."""
        return False

    @abstractmethod
    def choose(self, turns: Turns) -> Array:
        """[turn]: a legal move for each."""

    def choose_and_note(self, turns: Turns) -> tuple[Array, Array | None]:
        """`choose`, and [turn, column]: any integers of its own that it wants in the log."""
        return self.choose(turns), None

    def timed(self, seconds: float) -> "Player":
        """One that `is_timed`, with so long for each move."""
        return self

    def lighter(self) -> "Player | None":
        """A player that needs the same kernels and thinks several times less, if there is one."""
        return None

    def lightest(self) -> "Player":
        """The one that thinks least, to compile the kernels quickly."""
        lighter = self.lighter()
        return self if lighter is None else lighter.lightest()


Adapter = Callable[[Any], Player]
"""Makes a player of another, such as one that also consults a brain. It can be pickled."""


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
        """[turn, move]: exact within `margin` of the best; further below, an upper bound.

        If there is a `lighter` player, an exact value does not depend on which other moves are
        on offer.
        """

    @property
    def usual_seconds(self) -> float:
        """For a move, if it has no `lighter` player by which to tell."""
        return 0

    @property
    def margin(self) -> int:
        """How far below the best `pick` needs exact values."""
        return 0

    def pick(self, turns: Turns, values: Array) -> Array:
        """[turn]: the move to make, given the values."""
        chosen = np.empty(len(turns.games), np.int64)
        _take_best(turns.batch, turns.games, values, chosen)
        return chosen

    def choose(self, turns: Turns) -> Array:
        chosen, open_turns = np.empty((2, len(turns.games)), np.int64)
        open_turns = open_turns[: _take_forced(turns.batch, turns.games, chosen, open_turns)]
        if len(open_turns):
            turns = turns if len(open_turns) == len(chosen) else turns.subset(open_turns)
            chosen[open_turns] = self.pick(turns, self.values(turns, self.margin))
        return chosen


class SamplingPlayer(ValuingPlayer):
    """Its values come from a sum of numbered samples, which may be taken on different cores."""

    @property
    @abstractmethod
    def samples(self) -> int: ...

    @abstractmethod
    def totals(self, turns: Turns, samples: range) -> Any:
        """Those of parts of a range add up, with `+`, to those of the whole."""

    def values_from(self, turns: Turns, totals: Any) -> Array:
        return totals

    def values(self, turns: Turns, margin: int) -> Array:
        return self.values_from(turns, self.totals(turns, range(self.samples)))


@kernel
def _take_forced(batch: Batch, games: Array, chosen: Array, open_turns: Array) -> int:
    """Choose each turn's first move, and list and count the turns that have others."""
    count = 0
    for index, game in enumerate(games):
        chosen[index], open_turns[count] = batch.moves[game, 0], index
        count += batch.counters[game, COUNT] > 1
    return count


@kernel
def _take_best(batch: Batch, games: Array, values: Array, chosen: Array) -> None:
    for index, game in enumerate(games):
        counters = batch.counters[game]
        best = best_index(head(values[index], counters[COUNT]), choice_key(counters))
        chosen[index] = batch.moves[game, best]


@inline
def best_index(values: Array, key: int) -> int:
    best, first, ties = values[0], 0, 0
    for index, value in enumerate(values):
        first += (value > best) * (index - first)
        ties = ties * (value <= best) + (value >= best)
        best = max(best, value)
    if ties == 1:
        return first
    # Counting, rather than returning early, leaves no branch to mispredict.
    wanted, index = scale(key, ties), 0
    for value in values:
        wanted -= value == best
        index += wanted >= 0
    return index
