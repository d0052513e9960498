"""What playing and training cost, counted from the work and never from a clock.

Learners are compared at equal cost, and a run must be the same on every machine. So the cost of a
position is worked out from the game's moves, the network's size and the nodes that are searched.
The unit is a nanosecond of a typical core.
"""

from dataclasses import dataclass
from functools import lru_cache

from ludogen.agents.networks.sparse.architecture import SparseArchitecture
from ludogen.agents.networks.sparse.genome import BLOCK
from ludogen.games import CHANCE, Game, Position
from ludogen.games.rng import dice, draw

SECOND = 10**9

# The cost of making a position and listing its facts, as a fixed part and a part for each word of
# its state, where the rules are as fast as the built-in games'. A search makes positions one at a
# time, and a ply without search makes those of many games at once.
_IN_SEARCH, _IN_BATCH = (170, 0.4), (140, 4)
# With slower rules: the cost of all the positions of a ply, for each unit of `Game.slowness`.
_SLOW_IN_SEARCH, _SLOW_IN_BATCH = 2200, 4500
# `Game.prefetch_children` cuts `_SLOW_IN_BATCH` to this share.
_PREFETCHED = 0.4
# For each `BLOCK` of hidden units: a network's value, a training example, and a step of Adam.
_VALUE, _VALUE_PER_FACT = 10, 2.5
_EXAMPLE, _EXAMPLE_PER_FACT, _STEP_PER_ROW = 450, 12, 90
# Deriving one pattern, a network's upper layers, and the arena's and the buffer's work in a ply.
_PATTERN, _UPPER_LAYERS, _PLY = 1.5, 35, 1200

_SLOW = 20
# Where chance has more outcomes in a ply, more games are cheaper than taking the luck out.
_MOST_JUDGED_OUTCOMES = 8
_SURVEYED_GAMES, _SURVEYED_MOVES = 32, 3000


def is_slow(game: Game) -> bool:
    """Return whether the rules are too slow for a search of more than a few hundred nodes."""
    return game.slowness >= _SLOW


def is_luck_cheap_to_remove(game: Game) -> bool:
    """Return whether judging every roll of the dice can be worth its cost."""
    is_barred = is_slow(game) or game.has_secrets
    return not is_barred and survey_of(game).outcomes <= _MOST_JUDGED_OUTCOMES


@dataclass(frozen=True)
class Survey:
    """The means of some seeded random games."""

    plies: float
    choices: float
    """The legal moves in a seat's turn."""
    outcomes: float
    """The outcomes of chance that follow a seat's move. It is 0 if chance never rolls then."""


@lru_cache(maxsize=16)
def survey_of(game: Game) -> Survey:
    """Play some random games, and return what they show."""
    roll, games, plies, choices, outcomes = dice(0), 0, 0, 0, 0
    while games < _SURVEYED_GAMES and plies < _SURVEYED_MOVES:
        position, games, moves = Position.start(game, draw(0, games)), games + 1, 0
        while (legal := position.legal()) and moves < _SURVEYED_MOVES:
            if position.turn != CHANCE:
                moves, choices = moves + 1, choices + len(legal)
            elif moves and len(set(legal)) > 1:
                outcomes += len(legal)
            position.play(legal[roll(len(legal))])
        plies += max(1, moves)
    return Survey(plies / games, max(1, choices / plies), 1 + outcomes / plies if outcomes else 0)


@dataclass(frozen=True)
class Costs:
    """The costs of a network with `hidden` units."""

    architecture: SparseArchitecture
    hidden: int

    @property
    def node(self) -> float:
        """The cost of one node of a search."""
        return self._position(*_IN_SEARCH, _SLOW_IN_SEARCH)

    def move(self, nodes: int, removes_luck: bool = False) -> float:
        """Return the cost of choosing a move with a limit of so many nodes, and of making it."""
        survey = survey_of(game := self.architecture.game)
        slow_ply = _SLOW_IN_BATCH * (_PREFETCHED if game.prefetches_children else 1)
        # Even the shortest search values every move.
        choosing = survey.choices * self._position(*_IN_BATCH, slow_ply)
        judging = survey.outcomes * choosing * removes_luck
        return _PLY + judging + (choosing if nodes == 1 else max(nodes, survey.choices) * self.node)

    def example(self, batch: int) -> float:
        """Return the cost of training on one example, in batches of this size."""
        active = _mean_active(self.architecture)
        rows = min(active, self.architecture.inputs / batch)
        return self._blocks * (_EXAMPLE + active * _EXAMPLE_PER_FACT + rows * _STEP_PER_ROW)

    def _position(self, fixed: float, per_word: float, slow_ply: float) -> float:
        """Return the cost of making a position and valuing it."""
        architecture, game = self.architecture, self.architecture.game
        rules = fixed + per_word * game.state_size
        if game.slowness > 1:
            rules = fixed + game.slowness * slow_ply / survey_of(game).choices
        patterns = _PATTERN * (architecture.max_active - game.max_active)
        first_layer = self._blocks * (_VALUE + _VALUE_PER_FACT * _mean_active(architecture))
        return rules + patterns + first_layer + _UPPER_LAYERS

    @property
    def _blocks(self) -> float:
        return max(self.hidden, BLOCK / 2) / BLOCK


@lru_cache(maxsize=256)
def _mean_active(architecture: SparseArchitecture) -> float:
    return architecture.mean_active
