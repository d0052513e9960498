"""What the arena asks of a player: a move for each of many games at once.

To write a player, start from the base that leaves the least to do:

- `PolicyPlayer` takes a compiled rule that picks one move, as in `policy.py`.
- `SearchPlayer`, in `agents/search/player.py`, takes a compiled value for a position.
- `ValuingPlayer` needs `values`, a number for each legal move.
- `Player` needs `choose`.

A `PlayerSpec`, from `agents/players/spec.py`, then gives it a name and options for users.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from ludogen.agents.arena.batch import CHOICE, COUNT, PLIES, SEAT, Batch, batch_of, choice_key
from ludogen.agents.arena.clocks import TimeControl
from ludogen.agents.arena.policy import pick_all
from ludogen.agents.arena.referee import NO_PAST, Past, Referee, Situation
from ludogen.agents.networks.evaluator import Evaluator
from ludogen.games import Array, Game, Position, inline, kernel
from ludogen.games.core.arrays import head
from ludogen.games.history import SEARCH_ROOM
from ludogen.games.rng import draw_many, scale


class Thoughts(NamedTuple):
    """What a search did in each of some turns: its nodes, its depth and its expected line."""

    nodes: Array  # [turn]
    depths: Array  # [turn]
    lines: Array  # [turn, 1 + SEARCH_ROOM]: a length, then the moves that it expects

    @classmethod
    def empty(cls, turns: int) -> Self:
        """Return zeroed room for so many turns."""
        nodes, depths = np.zeros((2, turns), np.int64)
        return cls(nodes, depths, np.zeros((turns, 1 + SEARCH_ROOM), np.int64))


def _ignore(games: Array, thoughts: Thoughts) -> None:
    pass


@dataclass(frozen=True)
class Turns:
    """The question put to a player: the games of a batch in which it is to move.

    The turns are numbered from 0 to `len(games) - 1`, and a player answers in that order. It must
    change no game: a search may only use the free room above a game's stack of hashes.
    """

    game: Game
    batch: Batch
    games: Array  # [turn]: rows of the batch
    members: Array  # [turn]: which network moves, for a player that holds several
    evaluator: Evaluator
    referee: Referee = field(default_factory=Referee)
    floor: int | None = None
    """If set, moves worth less than this need only an upper bound. A split decision sets it."""

    on_thoughts: Callable[[Array, Thoughts], None] = _ignore
    """A player that counts its nodes calls this with `games` and its `Thoughts`."""

    @classmethod
    def of(
        cls, position: Position, key: int, evaluator: Evaluator, past: Past = NO_PAST
    ) -> "Turns":
        """Return the one turn of a lone position.

        `key` fixes the player's random choices. Only outside engines need the game's `past`.
        """
        first, batch = np.zeros(1, np.int64), batch_of(position, key)
        return cls(position.game, batch, first, first, evaluator, Referee(past))

    def subset(self, indices: Array) -> "Turns":
        """Return only the turns with these numbers."""
        return replace(self, games=self.games[indices], members=self.members[indices])

    def state(self, turn: int) -> Array:
        """Return the state of one turn's game, as its row of the batch."""
        return self.batch.states[self.games[turn]]

    def seat(self, turn: int) -> int:
        """Return the seat that is to move in one turn."""
        return int(self.batch.counters[self.games[turn], SEAT])

    def legal(self, turn: int) -> Array:
        """Return the legal moves of one turn. There is at least one."""
        game = self.games[turn]
        return self.batch.moves[game, : self.batch.counters[game, COUNT]]

    def situation(self, turn: int, control: TimeControl | None) -> Situation:
        """Return all that an engine may be told in one turn. `control` is the mover's."""
        position = Position(self.game, self.state(turn))
        return self.referee.situation(int(self.games[turn]), position, control)

    def choice_keys(self) -> Array:
        """Return int64[turn]: random bits for the mover's choices, fixed by the game and ply."""
        counters = self.batch.counters[self.games]
        return draw_many(counters[:, CHOICE], counters[:, PLIES])

    def narrowed(self, turn: int, moves: Array) -> "Turns":
        """Return a copy of one turn, in which only these moves are on offer."""
        batch = Batch(*(rows[self.games[[turn]]] for rows in self.batch))
        batch.moves[0, : len(moves)], batch.counters[0, COUNT] = moves, len(moves)
        return replace(self, batch=batch, games=np.zeros(1, np.int64), members=self.members[[turn]])

    def empty_values(self) -> Array:
        """Return uninitialised int64[turn, move], with room for each legal move's value."""
        return np.empty((len(self.games), self.game.max_moves), np.int64)


class Player(ABC):
    """Chooses moves for many games at once. A subclass needs only `choose`.

    A move may depend only on its own game and that game's random key, from `Turns.choice_keys`. So
    a player keeps nothing between calls, and a game goes the same way on any worker and in any
    batch. A whole player can be as small as this:

        class FirstMove(Player):
            def choose(self, turns):
                return np.array([turns.legal(turn)[0] for turn in range(len(turns.games))])
    """

    uses_evaluator = False
    """Whether it calls `Turns.evaluator`, and so may wait for a device."""

    needs_referee = False
    """Whether it needs `Turns.referee` to keep each game's past and clocks, and to take forfeits.

    Its games are then played one at a time, each from start to end.
    """

    gives_scores = False
    """Whether it may give the referee a score with each move, for adjudication."""

    @property
    def time_control(self) -> TimeControl | None:
        """The clock on which it plays, if any. A player with one `needs_referee`."""
        return None

    @property
    def cores(self) -> int:
        """How many cores it keeps busy while it thinks."""
        return 1

    @property
    def is_timed(self) -> bool:
        """Whether its moves depend on the clock, so that its games cannot be repeated."""
        return False

    @abstractmethod
    def choose(self, turns: Turns) -> Array:
        """Return int64[turn]: one of each turn's legal moves. The arena does not check them.

        A state holds the whole game, so a fair player looks only at what its seat may know.
        """

    def choose_and_note(self, turns: Turns) -> tuple[Array, Array | None]:
        """Return the moves of `choose`, and notes to be logged with them, or `None`.

        The arena calls this. Self-play overrides it to note integers, [turn, column], about each
        move.
        """
        return self.choose(turns), None

    def dead_stones(self, situation: Situation) -> Collection[str] | None:
        """Return the points of the dead stones at the end of a game of Go, if it has a view."""
        return None

    def timed(self, seconds: float) -> "Player":
        """Return a copy that thinks for `seconds` a move. Only one that `is_timed` need change."""
        return self

    def lighter(self) -> "Player | None":
        """Return a player with the same kernels that thinks several times less, or `None`.

        Timing the lighter ones predicts how long this one takes. A `ValuingPlayer` that has one may
        have a slow decision split among cores.
        """
        return None

    def lightest(self) -> "Player":
        """Return the version that thinks least, which serves to compile the kernels quickly."""
        lighter = self.lighter()
        return self if lighter is None else lighter.lightest()


Adapter = Callable[[Any], Player]
"""Wraps a player in another, such as one that also consults a brain. It can be pickled."""


@dataclass(frozen=True)
class PolicyPlayer(Player):
    """Plays by a compiled policy: a `NamedTuple` whose class has registered `policy.pick`."""

    policy: Any

    def choose(self, turns: Turns) -> Array:
        chosen = np.empty(len(turns.games), np.int64)
        pick_all(turns.game.rules, self.policy, turns.batch, turns.games, chosen)
        return chosen


class ValuingPlayer(Player):
    """Values every legal move, and takes the best. A subclass needs only `values`.

    Ties are broken by the game's random key, and a forced move is made without thinking.
    """

    @abstractmethod
    def values(self, turns: Turns, margin: int) -> Array:
        """Return int64[turn, move]: each legal move's value to the mover, in the order of `legal`.

        The scale is that of `agents/arena/stakes.py`. Values within `margin` of a
        turn's best must be exact, and the others may be upper bounds. If there is a `lighter`
        player, an exact value must not depend on which other moves are on offer.
        """

    @property
    def usual_seconds(self) -> float:
        """Estimated seconds for a move, used when there is no `lighter` player to time."""
        return 0

    @property
    def margin(self) -> int:
        """How far below the best value `pick` needs the values to be exact."""
        return 0

    def pick(self, turns: Turns, values: Array) -> Array:
        """Return int64[turn]: the move to make in each turn, given the result of `values`."""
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
    def samples(self) -> int:
        """How many samples a decision takes."""

    @abstractmethod
    def totals(self, turns: Turns, samples: range) -> Any:
        """Take the samples with these numbers, and return their totals.

        The totals of the parts of a range must add up, with `+`, to those of the whole range.
        """

    def values_from(self, turns: Turns, totals: Any) -> Array:
        """Turn the totals of all the samples into the result of `values`."""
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
    """Return the index of the highest value. The random `key` decides among equal ones."""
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
