"""What games cost to play, counted and never timed, so that no default depends on the machine.

The unit is the *step*: making one move in a built-in game, which takes about 0.1 microseconds.
"""

import math
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from ludogen.agents.arena.batch import COUNT
from ludogen.agents.arena.play import Context, play_games
from ludogen.agents.arena.player import Player, PolicyPlayer, Turns
from ludogen.agents.arena.policy import RandomPolicy
from ludogen.agents.arena.schedule import Keys, Schedule
from ludogen.agents.brain.player import BrainPlayer
from ludogen.agents.search.mcts import MctsPlayer, RolloutLeaf
from ludogen.agents.search.network_player import NetworkPlayer
from ludogen.agents.search.noise import NoisyPlayer
from ludogen.agents.search.player import DeepeningPlayer, SearchPlayer
from ludogen.agents.search.rollouts import RolloutPlayer
from ludogen.games import Array, Game
from ludogen.games.foreign.game import ForeignGame

STEPS_A_SECOND = 10_000_000
_RANDOM_GAMES = 16
# The steps for a nominal microsecond of a foreign game, if it is compiled and if it is not.
_COMPILED_STEPS, _PYTHON_STEPS = 2, 5.5
# In other games a move costs a step more for every so many words of a state.
_WORDS_A_STEP = 24
# A node of a search also values and orders its moves, and so costs this many moves. In a compiled
# class, listing the facts costs far more than the move.
_MOVES_A_NODE, _COMPILED_MOVES_A_NODE = 2, 8
# A player of an unknown kind, such as an engine, is taken to need so long for a move.
_UNKNOWN_SECONDS = 0.01


@dataclass(frozen=True)
class GameCost:
    """The size of a game, as random games show it."""

    plies: float
    """The mean length of a game."""
    choices: float
    """The mean number of legal moves."""
    move: float
    """The steps that it costs to make one move."""
    node: float
    """The steps for one node of an alpha-beta search."""
    redeal: float = 0
    """The steps that it costs to deal the hidden cards afresh."""

    @property
    def rollout(self) -> float:
        """The steps for one random game from a typical position."""
        return (self.plies / 2 + 1) * self.move + self.choices + self.redeal

    def of_game(self, player: Player) -> float:
        """Return the steps of a whole game in which `player` has every seat."""
        return self.plies * (self.move + self._of_decision(player))

    def _of_decision(self, player: Player) -> float:
        match player:
            case PolicyPlayer():
                return 0
            case NoisyPlayer() | BrainPlayer():
                return self._of_decision(player.plain)
            case NetworkPlayer() | SearchPlayer():
                # Alpha-beta tries all moves at every other ply, and about two at the others.
                wide, narrow = (player.depth + 1) // 2, player.depth // 2
                return self.node * 2**narrow * math.prod([self.choices] * wide)
            case RolloutPlayer():
                return player.rollouts * self.choices * self.rollout
            case DeepeningPlayer() | MctsPlayer():
                is_rolled_out = isinstance(getattr(player, "leaves", None), RolloutLeaf)
                node = self.rollout if is_rolled_out else self.node
                nodes = player.limit.most_nodes(max(1, round(STEPS_A_SECOND / node)))
                return node * max(nodes, 1 if is_rolled_out else self.choices)
        return _UNKNOWN_SECONDS * STEPS_A_SECOND


@dataclass(frozen=True)
class _CountingPlayer(Player):
    """Plays at random, and adds up how many moves it had."""

    counts: list[int] = field(default_factory=list)

    def choose(self, turns: Turns) -> Array:
        self.counts.append(int(turns.batch.counters[turns.games, COUNT].sum()))
        return PolicyPlayer(RandomPolicy()).choose(turns)


@lru_cache(maxsize=64)
def cost_of(game: Game) -> GameCost:
    """Measure a game by playing a few random games of it."""
    games, player = np.arange(_RANDOM_GAMES), _CountingPlayer()
    seating = np.zeros((_RANDOM_GAMES, game.seats), np.int64)
    outcomes = play_games(game, [player], Schedule.of(Keys.of(0), games, games, seating), Context())
    plies = max(1, int(outcomes.plies.sum()))
    choices = max(1.0, sum(player.counts) / plies)
    sizes = max(1, plies / _RANDOM_GAMES), choices
    if not isinstance(game, ForeignGame):
        move = game.slowness * (1 + game.state_size / _WORDS_A_STEP)
        return GameCost(*sizes, move, _MOVES_A_NODE * move)
    pace = game.host.pace
    steps = _COMPILED_STEPS if pace.is_compiled else _PYTHON_STEPS
    move = steps * (pace.position + pace.rolling)
    node = move * (_COMPILED_MOVES_A_NODE if pace.is_compiled else _MOVES_A_NODE)
    return GameCost(*sizes, move, node, steps * pace.redealing)
