"""Weakening a player to a `skill` from 0 to 100, which rises evenly in Elo.

A *ladder* of weaker versions leads from nearly random play up to the player itself. The low rungs
look one move ahead and misjudge ever less, and the high rungs think ever longer. How much a rung
gains differs widely between games, so neighbours play a short, seeded match. A skill is then a
height on that ladder, and between two rungs the player takes each move from one or the other.
"""

import math
from bisect import bisect_right
from collections.abc import Hashable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from ludogen.agents.arena.play import Context, play_games
from ludogen.agents.arena.player import Player, Turns
from ludogen.agents.arena.schedule import Keys, Schedule, batch_size, default_opening_plies
from ludogen.agents.arena.stakes import is_shared
from ludogen.agents.brain.player import BrainPlayer
from ludogen.agents.players.cost import STEPS_A_SECOND, GameCost, cost_of
from ludogen.agents.players.spec import Loader, PlayerSpec
from ludogen.agents.search.mcts import MctsPlayer
from ludogen.agents.search.network_player import NetworkPlayer
from ludogen.agents.search.noise import NoisyPlayer
from ludogen.agents.search.options import Limit
from ludogen.agents.search.player import DeepeningPlayer, SearchPlayer
from ludogen.games import Array, Game
from ludogen.games.rng import draw_many

FULL_SKILL = 100
SkillOption = Annotated[
    int,
    Field(ge=0, le=FULL_SKILL, description="From 0, nearly random, to 100, in even steps of Elo."),
]

# The `amount` of noise of each low rung, from the weakest up.
_NOISES = (256, 12, 6, 3, 1.5, 0.75)
# Each high rung thinks so many times as long as the one below.
_GROWTH = 4
# The limits of the match that measures one rung: its nominal cost, and its games.
_STEPS_A_RUNG, _MOST_GAMES = 3_000_000, 480
# A rung is expected to gain a little less than the one below, and that counts as so many games.
_FIRST_GAIN, _DECAY, _PRIOR_GAMES, _LEAST_GAIN = 120, 0.9, 12, 2
_SHARES = 1 << 16
# A blend draws at this index of a turn's random key, which the players that it blends do not use.
_BLEND_DRAW = -7

_heights: dict[Hashable, list[int]] = {}


@dataclass(frozen=True)
class BlendedPlayer(Player):
    """Takes `share` of its moves from `stronger`, at random, and the others from `weaker`."""

    weaker: Player
    stronger: Player
    share: float

    @property
    def uses_evaluator(self) -> bool:  # type: ignore[override]
        return self.weaker.uses_evaluator or self.stronger.uses_evaluator

    @property
    def is_timed(self) -> bool:
        return self.stronger.is_timed

    def choose(self, turns: Turns) -> Array:
        draws = draw_many(turns.choice_keys(), np.full(len(turns.games), _BLEND_DRAW)) % _SHARES
        is_strong, chosen = draws < round(self.share * _SHARES), np.empty_like(turns.games)
        for player, is_asked in ((self.weaker, ~is_strong), (self.stronger, is_strong)):
            if len(asked := np.flatnonzero(is_asked)):
                chosen[asked] = player.choose(turns.subset(asked))
        return chosen

    def timed(self, seconds: float) -> Self:
        return replace(self, stronger=self.stronger.timed(seconds))

    def lightest(self) -> Self:
        return replace(self, weaker=self.weaker.lightest(), stronger=self.stronger.lightest())


def with_skill(player: Player, skill: int, spec: PlayerSpec, loader: Loader) -> Player:
    """Return the network or the search that `spec` has built, weakened to `skill`."""
    if skill == FULL_SKILL or len(rungs := _ladder(player, cost_of(loader.game))) == 1:
        return player
    # Each process measures a ladder once, for all the skills of one player.
    identity = loader.game, repr(spec.but(skill=FULL_SKILL)), hash(tuple(loader.used.values()))
    if identity not in _heights:
        _heights[identity] = _measure(rungs, loader.game)
    heights = _heights[identity]
    height = heights[-1] * skill / FULL_SKILL
    below = bisect_right(heights, height) - 1
    share = (height - heights[below]) / (heights[below + 1] - heights[below])
    return BlendedPlayer(rungs[below], rungs[below + 1], share)


def _ladder(full: Player, cost: GameCost) -> list[Player]:
    """Return ever stronger versions of a player, with the player itself last."""
    plain = full.plain if isinstance(full, BrainPlayer) else full
    if isinstance(plain, MctsPlayer):
        # One simulation tries one move at random, so no noise is needed.
        limits = _limits(1, plain.limit, cost.rollout)
        return [*(replace(plain, limit=limit, trees=1) for limit in limits), full]
    if isinstance(plain, DeepeningPlayer):
        limits = _limits(math.ceil(_GROWTH * cost.choices), plain.limit, cost.node)
        thinking = [plain.lightest(), *(replace(plain, limit=limit) for limit in limits)]
        return [*(NoisyPlayer(thinking[0], noise) for noise in _NOISES), *thinking, full]
    assert isinstance(plain, NetworkPlayer | SearchPlayer)
    depths = [replace(plain, depth=depth) for depth in range(1, plain.depth + 1)]
    return [*(NoisyPlayer(depths[0], noise) for noise in _NOISES), *depths[:-1], full]


def _limits(nodes: int, full: Limit, node_steps: float) -> list[Limit]:
    """Return growing limits from so many nodes on, which all stay well below the `full` one."""
    most, limits = full.most_nodes(round(STEPS_A_SECOND / node_steps)), []
    while 2 * nodes <= most:
        limits.append(Limit(nodes, depth=full.depth))
        nodes *= _GROWTH
    return limits


def _measure(rungs: list[Player], game: Game) -> list[int]:
    """Return each rung's Elo above the lowest. A rung that is too slow to play is estimated."""
    heights, expected = [0], float(_FIRST_GAIN)
    for number, (weaker, stronger) in enumerate(pairwise(rungs)):
        games = min(_MOST_GAMES, int(_STEPS_A_RUNG / cost_of(game).of_game(stronger)))
        games = 0 if stronger.is_timed else min(games, batch_size(game))
        games -= games % (2 * game.seats)
        measured = _gain(game, weaker, stronger, games, number) if games else 0
        gain = (games * measured + _PRIOR_GAMES * expected) / (games + _PRIOR_GAMES)
        heights.append(heights[-1] + max(_LEAST_GAIN, round(gain)))
        expected = _DECAY * (expected + max(0, gain)) / 2
    return heights


def _gain(game: Game, weaker: Player, stronger: Player, games: int, key: int) -> int:
    """Return the Elo by which `stronger` beats `weaker` in so many games."""
    numbers, seats, is_apart = np.arange(games), np.arange(game.seats), is_shared(game)
    # The stronger player takes each seat of a deal in turn, or else every other game whole.
    size = 2 if is_apart else game.seats
    seating = (numbers[:, None] % size == (np.ones_like(seats) if is_apart else seats)).astype(int)
    plies = default_opening_plies(game)
    schedule = Schedule.of(Keys.of(key), numbers // size, numbers, seating, None, plies)
    outcomes = play_games(game, [weaker, stronger], schedule, Context())
    if is_apart and outcomes.payoffs is not None:
        won = games / 2 + np.sign(outcomes.payoffs[1::2, 0] - outcomes.payoffs[::2, 0]).sum()
    else:
        won = outcomes.points()[seating == 1].sum() / (2 * (game.seats - 1))
    return round(400 * math.log10((won + 0.5) / (games - won + 0.5)))
