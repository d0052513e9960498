"""Self-play: a network plays a batch of games against itself, and each position gets a target.

A position's target is its TD(lambda) return, a blend of the values that later searches found and
of the game's result. The trace is cut at an exploring move, so that the network learns the value
of playing its best.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ludogen.agents.arena.batch import PLIES
from ludogen.agents.arena.outcomes import Log, Outcomes
from ludogen.agents.arena.play import Context, play_games
from ludogen.agents.arena.player import ValuingPlayer
from ludogen.agents.arena.replay import rolls_of
from ludogen.agents.arena.schedule import Keys, Schedule
from ludogen.agents.arena.stakes import MOST_VALUE, OPPOSITE, UNRELATED, stakes_of
from ludogen.agents.learning.explorer import (
    AFTER,
    BEST,
    CERTAINTY,
    EXPLORED,
    IS_ABANDONED,
    MOVER,
    MUST_CAPTURE,
    UNVALUED,
    Explorer,
    SelectiveExplorer,
)
from ludogen.agents.learning.replay_buffer import examples_of, joined
from ludogen.agents.luck import Judge
from ludogen.agents.networks.architecture import Architecture
from ludogen.agents.networks.evaluator import Evaluator
from ludogen.agents.search.leaves import PARTS_PER_LEAF_UNIT, WIN
from ludogen.games import Array, Game, kernel
from ludogen.games.rng import draw_many

# A limited search plays out forced captures and never values such a position, but one of fixed
# depth does. So one in this many is kept as an example.
_FORCED_CAPTURE_ODDS = 16


@dataclass(frozen=True)
class Style:
    """How games of self-play are played, and how their targets are set."""

    exploration: float
    """The share of moves that are random."""
    trace: float
    """The lambda of TD(lambda)."""
    discount: float
    """What is left of a result after a delay of one move."""
    may_abandon: bool = False
    """Whether settled games may be cut short: see `can_abandon`."""
    removes_luck: bool = False
    """Whether a target is that of every roll of the dice, and not just of the one that fell."""


class NotedMoves(NamedTuple):
    """An explorer's moves in a batch, game after game."""

    games: Array  # [move]: the game that it belongs to
    notes: Array  # [move, column]: see `explorer.py`
    results: Array  # [game, seat]: the values of the finished games
    luck: Array  # [move, seat]: what the rolls after the move gave; it may have no rows


def _link_of(game: Game) -> int:
    """Return what a seat's own view of its chances says of the others': see `TableStakes.link`."""
    return UNRELATED if game.has_secrets else stakes_of(game).link


def can_abandon(game: Game) -> bool:
    """Return whether a search's value can stand for the rest of a game."""
    must_go_on = game.has_chance or game.has_payoffs
    return _link_of(game) == OPPOSITE and not must_go_on


def lone_schedule(game: Game, games: int, opening_plies: int, key: int) -> Schedule:
    """Return a schedule of games in which one player takes every seat."""
    numbers, seating = np.arange(games), np.zeros((games, game.seats), np.int64)
    return Schedule.of(Keys.of(key), numbers, numbers, seating, opening_plies=opening_plies)


def play_self(
    architecture: Architecture,
    player: ValuingPlayer,
    style: Style,
    schedule: Schedule,
    context: Context,
    judge: ValuingPlayer | None = None,
) -> Array:
    """Play the schedule's games, and return their positions as examples for `architecture`.

    An example is the position after a move, as the seat that made the move sees it. Where a
    search needs every seat's view, the position is also an example for one of the other seats.
    If the style removes luck, `judge` measures it, and by default the player does.
    """
    game, log, exploration = architecture.game, Log(), round(style.exploration * CERTAINTY)
    explorer = Explorer(player, exploration, judges_rolls=style.removes_luck)
    if not game.has_chance:
        explorer = SelectiveExplorer(player, exploration, style.may_abandon)
    outcomes = play_games(game, [explorer], schedule, context, log)

    games, _, notes = log.noted(explorer.note_columns(game.state_size))
    assert notes is not None
    order, results = np.argsort(games, kind="stable"), _results(game, outcomes)
    moves = NotedMoves(games[order], notes[order], results, np.zeros((0, game.seats), np.int64))
    if style.removes_luck:
        luck = outcomes.roll_luck
        if luck is None:
            luck = luck_after(
                replace(explorer, network=judge or player),
                game,
                schedule,
                log,
                outcomes,
                context.evaluator,
            )
        moves = moves._replace(luck=luck * WIN // Judge(game, player).unit)

    kept = slice(None) if game.has_chance else _worth_keeping(moves, int(schedule.choice[0]))
    states, movers = moves.notes[kept, AFTER : AFTER + game.state_size], moves.notes[:, MOVER]

    def examples_for(seats: Array) -> Array:
        traces = (0, style.trace)
        targets = [targets_of(moves, game, trace, style.discount, seats)[kept] for trace in traces]
        features = architecture.features(states.copy(), seats[kept].copy())
        return examples_of(np.column_stack(targets), features)

    if not stakes_of(game).needs_every_view:
        return examples_for(movers)
    steps = 1 + draw_many(int(schedule.luck[0]), np.arange(len(movers))) % (game.seats - 1)
    both = joined([examples_for(movers), examples_for((movers + steps) % game.seats)])
    # A position's two views lie together, since a learner may take only the first examples.
    return both[np.arange(len(both)).reshape(2, -1).T.ravel()]


def _results(game: Game, outcomes: Outcomes) -> Array:
    stakes = stakes_of(game)
    if outcomes.payoffs is None:
        return (outcomes.points() - stakes.top) * (WIN // stakes.top)
    values = (outcomes.payoffs - stakes.middle) * stakes.per_unit
    return np.rint(values.clip(-MOST_VALUE, MOST_VALUE)).astype(np.int64)


def targets_of(
    moves: NotedMoves, game: Game, trace: float, discount: float, seats: Array | None = None
) -> Array:
    """Return each move's TD(lambda) return, within about `FULL_SCALE`.

    It is the return to the move's entry in `seats`, which by default is its mover.
    """
    targets = np.empty(len(moves.games), np.int64)
    seats = np.ascontiguousarray(moves.notes[:, MOVER] if seats is None else seats)
    shares = round(trace * CERTAINTY), round(discount * CERTAINTY)
    _look_back(
        moves._replace(results=moves.results.copy()), seats, _link_of(game), *shares, targets
    )
    return targets


@kernel
def _look_back(
    moves: NotedMoves, seats: Array, link: int, trace: int, discount: int, targets: Array
) -> None:
    """Go from the last move to the first, turning each game's result into the return from there."""
    games, notes, returns, luck = moves
    for index in range(len(games) - 1, -1, -1):
        game, seat, best = games[index], notes[index, MOVER], notes[index, BEST]
        for lucky in range(luck.shape[1] if len(luck) else 0):
            returns[game, lucky] -= luck[index, lucky]
        target = returns[game, seat]
        targets[index] = (
            returns[game, seats[index]] + PARTS_PER_LEAF_UNIT // 2
        ) // PARTS_PER_LEAF_UNIT
        best = target if best == UNVALUED else best
        blend = best if notes[index, EXPLORED] else best + (target - best) * trace // CERTAINTY
        returns[game, seat] = blend * discount // CERTAINTY
        for other in range(returns.shape[1] if link != UNRELATED else 0):
            if other != seat:
                returns[game, other] = link * returns[game, seat]


def luck_after(
    explorer: Explorer,
    game: Game,
    schedule: Schedule,
    log: Log,
    outcomes: Outcomes,
    evaluator: Evaluator,
) -> Array:
    """Return [move, seat]: what the rolls after each of an explorer's moves gave each seat.

    The moves come game after game. The explorer's own network is the judge, and the luck is on
    the scale of `Judge.unit`.
    """
    judge, plies = Judge(game, explorer.network), outcomes.plies
    counts = np.bincount(
        log.noted(explorer.note_columns(game.state_size)).games, minlength=len(plies)
    )
    luck, ends = np.zeros((counts.sum(), game.seats), np.int64), counts.cumsum()
    for rolls in rolls_of(game, schedule, log):
        later = plies[rolls.games] - rolls.batch.counters[rolls.games, PLIES]
        is_noted = later < counts[rolls.games]
        rows = ends[rolls.games] - later - 1
        luck[rows[is_noted]] += judge.luck_of(rolls, evaluator)[is_noted]
    return luck


def _worth_keeping(moves: NotedMoves, key: int) -> Array:
    """Return the moves after which a search would ask the network, and a few others."""
    is_last = np.diff(moves.games, append=-1) != 0
    must_capture = np.roll(moves.notes[:, MUST_CAPTURE], -1) * ~is_last > 0
    is_drawn = draw_many(key, np.arange(len(is_last))) % _FORCED_CAPTURE_ODDS == 0
    return np.flatnonzero((moves.notes[:, IS_ABANDONED] == 0) & (is_drawn | ~must_capture))
