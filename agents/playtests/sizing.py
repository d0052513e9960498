"""Choosing how long a playtest's players think, and how many games they play, by counting steps."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ludogen.agents.arena.play import Context
from ludogen.agents.arena.player import Turns, ValuingPlayer
from ludogen.agents.arena.schedule import Keys, Schedule
from ludogen.agents.luck import Judge, has_rolls, play_judged
from ludogen.agents.players.cost import STEPS_A_SECOND, cost_of
from ludogen.agents.players.difficulty import nodes_for, search_spec
from ludogen.agents.players.entrant import Entrant, resolve_player
from ludogen.agents.players.generic import Mcts
from ludogen.agents.players.registry import read_spec
from ludogen.agents.players.search import Net, Search
from ludogen.agents.playtests.plan import RANDOM, Playtest, Variant
from ludogen.agents.playtests.series import values_positions
from ludogen.agents.search.network_player import NetworkPlayer
from ludogen.agents.tuning.ranges import Range, with_values
from ludogen.games import Array, Game
from ludogen.games.core.spec import format_spec, parse_spec

LIMITS = ("nodes", "simulations", "rollouts", "time")
"""The options that say how much a player thinks. The first that a spec has is halved."""

_BUDGET = 60 * STEPS_A_SECOND
# All of a variant's series cost so many times its main games, and a search of ranges so many more.
_SERIES_COST, _SEARCH_COST = 3, 4
_USUAL_GAMES, _FEWEST_GAMES, _MOST_GAMES, _ROUND_GAMES = 300, 60, 1000, 20
# Fewer games are played if the players could not otherwise try each legal move so many times.
_TRIES_A_MOVE = 6
_DOUBLINGS = 4
# In the search of a range, a candidate plays one game a round for so many main games.
_GAMES_A_TRIAL_GAME, _FEWEST_TRIAL_GAMES = 40, 4
_FEWEST_JUDGED_GAMES = 20
_SHORTEST_TIME, _ENGINE_NODES_A_SECOND = 0.001, 1_000_000


@dataclass(frozen=True)
class VariantRequest:
    """A variant as the user named it, with the spec of its player, or `None` for a search."""

    name: str
    game: Game
    ranges: tuple[Range, ...]
    player: str | None


def sized(requests: Sequence[VariantRequest], games: int | None, seed: int) -> Playtest:
    """Return a playtest that takes about a minute, unless its players or its `games` are given.

    All variants get the limit that suits the slowest, so that their results can be compared.
    """
    weight = sum(_SERIES_COST + _SEARCH_COST * bool(request.ranges) for request in requests)
    # More variants get more work in all, but less each.
    budget = _BUDGET / math.sqrt(weight * _SERIES_COST)
    slowest = max((request.game for request in requests), key=_steps_of_random_game)
    cost = cost_of(slowest)
    unit = cost.rollout if requests[0].player is None and not slowest.has_estimate else cost.node
    usual, most = (budget / count / cost.plies for count in (_USUAL_GAMES, _FEWEST_GAMES))
    steps = max(usual, min(most, _TRIES_A_MOVE * cost.choices * unit))
    variants = tuple(_variant(request, slowest, steps) for request in requests)
    if games is None:
        affordable = budget * len(variants) / math.fsum(variant.steps for variant in variants)
        games = _ROUND_GAMES * round(
            max(_FEWEST_GAMES, min(affordable, _MOST_GAMES)) / _ROUND_GAMES
        )
    return Playtest(variants, games, max(_FEWEST_TRIAL_GAMES, games // _GAMES_A_TRIAL_GAME), seed)


def limit_of(spec: str) -> tuple[str, float] | None:
    """Return the option by which a spec limits its player's thinking, and its value."""
    options = parse_spec(spec)[1]
    for key in LIMITS:
        if options.get(key, "").replace(".", "", 1).isdecimal():
            return key, float(options[key])
    return None


def _steps_of_random_game(game: Game) -> float:
    return cost_of(game).plies * cost_of(game).rollout


def _variant(request: VariantRequest, slowest: Game, steps: float) -> Variant:
    game = request.game
    given = resolve_player(request.player or search_spec(slowest, steps), game)
    # A bare path or `champion` makes shorter names than its full spec.
    text = request.player if request.player and ":" not in request.player else given.spec
    spec = _limited(given, text, game, slowest, steps)
    players = [resolve_player(own, game, dict(given.files)) for own in [spec, *_halved(spec)]]
    valuer, strongest = players[min(2, len(players) - 1)], players[0].player(game)
    if not values_positions(strongest) or strongest.is_timed:
        valuer = resolve_player(search_spec(slowest, steps / 4), game)
    game_steps = cost_of(game).of_game(strongest)
    if (limit := limit_of(spec)) and players[0].programs:
        seconds = limit[1] if limit[0] == "time" else limit[1] / _ENGINE_NODES_A_SECOND
        game_steps = cost_of(game).plies * (seconds + _SHORTEST_TIME) * STEPS_A_SECOND
    share = _judged_share(game, valuer, game_steps)
    return Variant(request.name, game, request.ranges, tuple(players), valuer, game_steps, share)


def _limited(given: Entrant, text: str, game: Game, slowest: Game, steps: float) -> str:
    """Return the spec `text` with a limit. If the user gave none, it costs about `steps` a move."""
    spec, options = read_spec(given.spec, game)[0], parse_spec(given.spec)[1]
    if limit_of(given.spec) or "depth" in options:
        return text
    cost, nodes = cost_of(slowest), nodes_for(slowest, steps)
    if isinstance(spec, Mcts):
        simulations = nodes if spec.net else nodes_for(slowest, steps * cost.node / cost.rollout)
        return with_values(text, {"simulations": simulations})
    if isinstance(spec, Net | Search):
        player = given.player(game)
        if isinstance(player, NetworkPlayer) and player.architecture.is_policy:
            return text
        if game.has_secrets:
            return format_spec("mcts", {"simulations": max(2, nodes // 4), "net": text})
        return with_values(text, {"nodes": nodes})
    return text


def _halved(spec: str) -> list[str]:
    """Return the specs of ever weaker players, or none if the spec has no limit to halve."""
    if not (limit := limit_of(spec)):
        return []
    key, value = limit
    halves = (value / 2**times for times in range(1, _DOUBLINGS + 1))
    if key == "time":
        return [
            with_values(spec, {key: round(half, 6)}) for half in halves if half >= _SHORTEST_TIME
        ]
    return [with_values(spec, {key: int(half)}) for half in halves if half >= 1]


@dataclass(frozen=True)
class _CountingValuer(ValuingPlayer):
    """Values nothing, and notes how many positions it was asked about."""

    counts: list[int] = field(default_factory=list)

    def values(self, turns: Turns, margin: int) -> Array:
        self.counts.append(len(turns.games))
        return np.zeros_like(turns.empty_values())


def _judged_share(game: Game, valuer: Entrant, main_steps: float) -> float:
    """Return how many judged games cost half as much as one main game, or 0 if that is too few."""
    if not has_rolls(game):
        return 0
    first, counter, cost = np.zeros(1, np.int64), _CountingValuer(), cost_of(game)
    schedule = Schedule.of(Keys.of(0), first, first, np.zeros((1, game.seats), np.int64))
    outcomes = play_judged(game, [RANDOM.player(game)], schedule, Context(), Judge(game, counter))
    positions_a_ply = sum(counter.counts) / max(1, int(outcomes.plies[0]))
    share = min(1, main_steps / 2 / ((1 + positions_a_ply) * cost.of_game(valuer.player(game))))
    return share if share * _USUAL_GAMES >= _FEWEST_JUDGED_GAMES else 0
