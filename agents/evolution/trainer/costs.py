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

# Making a position and listing its facts, where the rules are as fast as the built-in games'.
_POSITION, _WORD_OF_STATE = 40, 1.5
# Elsewhere, making all the positions of a ply, for each unit of `Game.slowness`.
_SLOW_PLY = 4000
# For each `BLOCK` of hidden units: a network's value, a training example, and a step of Adam.
_VALUE, _VALUE_PER_FACT = 45, 2.5
_EXAMPLE, _EXAMPLE_PER_FACT, _STEP_PER_ROW = 450, 12, 90
# Deriving one pattern, the search's own work at a node, and the arena's and the buffer's in a ply.
_PATTERN, _NODE, _PLY = 1.5, 130, 700

_SLOW = 20
_SURVEYED_GAMES, _SURVEYED_MOVES = 32, 3000


def is_slow(game: Game) -> bool:
    """Return whether the rules are too slow for a search of more than a few hundred nodes."""
    return game.slowness >= _SLOW


@dataclass(frozen=True)
class Survey:
    """The means of some seeded random games."""

    plies: float
    choices: float
    """The legal moves in a seat's turn."""
    outcomes: float
    """The outcomes of chance that follow a seat's move. It is at most 1 if chance never rolls."""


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
        return self._value + _NODE

    def move(self, nodes: int, removes_luck: bool = False) -> float:
        """Return the cost of choosing a move with a limit of so many nodes, and of making it."""
        survey = survey_of(self.architecture.game)
        # Even the shortest search values every move.
        choosing = survey.choices * self._value
        judging = survey.outcomes * choosing * removes_luck
        return _PLY + judging + (choosing if nodes == 1 else max(nodes, survey.choices) * self.node)

    def example(self, batch: int) -> float:
        """Return the cost of training on one example, in batches of this size."""
        active = _mean_active(self.architecture)
        rows = min(active, self.architecture.inputs / batch)
        return self._blocks * (_EXAMPLE + active * _EXAMPLE_PER_FACT + rows * _STEP_PER_ROW)

    @property
    def _value(self) -> float:
        """The cost of making a position and valuing it."""
        architecture, game = self.architecture, self.architecture.game
        rules = _POSITION + _WORD_OF_STATE * game.state_size
        if game.slowness > 1:
            rules = game.slowness * _SLOW_PLY / survey_of(game).choices
        patterns = _PATTERN * (architecture.max_active - game.max_active)
        return (
            rules
            + patterns
            + self._blocks * (_VALUE + _VALUE_PER_FACT * _mean_active(architecture))
        )

    @property
    def _blocks(self) -> float:
        return max(self.hidden, BLOCK / 2) / BLOCK


@lru_cache(maxsize=256)
def _mean_active(architecture: SparseArchitecture) -> float:
    return architecture.mean_active
