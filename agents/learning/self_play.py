"""Self-play: a network plays a batch of games against itself, and each position gets a target.

A position's target is its TD(lambda) return, a blend of the values that later searches found and
of the game's result. The trace is cut at an exploring move, so that the network learns the value
of playing its best.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ludogen.agents.arena.batch import PLIES
from ludogen.agents.arena.outcomes import PARTS_PER_POINT, Log, Outcomes
from ludogen.agents.arena.play import Context, play_games
from ludogen.agents.arena.player import ValuingPlayer
from ludogen.agents.arena.replay import rolls_of
from ludogen.agents.arena.schedule import Keys, Schedule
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
from ludogen.agents.learning.replay_buffer import examples_of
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
    results: Array  # [game, seat]: from -WIN for last place to WIN for first
    luck: Array  # [move, seat]: what the rolls after the move gave; it may have no rows


def is_duel(game: Game) -> bool:
    """Return whether one seat's chances tell the other's: there are two, and nothing is hidden."""
    return game.seats == 2 and not game.has_secrets


def can_abandon(game: Game) -> bool:
    """Return whether a search's value can stand for the rest of a game."""
    return is_duel(game) and not (game.has_chance or game.has_long_games)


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
) -> Array:
    """Play the schedule's games, and return their positions as examples for `architecture`.

    An example is the position after a move, as the seat that made the move sees it.
    """
    game, log, exploration = architecture.game, Log(), round(style.exploration * CERTAINTY)
    explorer = Explorer(player, exploration, judges_rolls=style.removes_luck)
    if not game.has_chance:
        explorer = SelectiveExplorer(player, exploration, style.may_abandon)
    outcomes = play_games(game, [explorer], schedule, context, log)

    games, _, notes = log.noted(explorer.note_columns(game.state_size))
    assert notes is not None
    order, rivals = np.argsort(games, kind="stable"), game.seats - 1
    results = (outcomes.points() - rivals) * (WIN // rivals)
    moves = NotedMoves(games[order], notes[order], results, np.zeros((0, game.seats), np.int64))
    if style.removes_luck:
        luck = outcomes.roll_luck
        if luck is None:
            luck = luck_after(explorer, game, schedule, log, outcomes, context.evaluator)
        moves = moves._replace(luck=luck * WIN // (PARTS_PER_POINT * rivals))

    kept = slice(None) if game.has_chance else _worth_keeping(moves, int(schedule.choice[0]))
    targets = [targets_of(moves, game, trace, style.discount)[kept] for trace in (0, style.trace)]
    states, seats = moves.notes[kept, AFTER : AFTER + game.state_size], moves.notes[kept, MOVER]
    return examples_of(np.column_stack(targets), architecture.features(states.copy(), seats.copy()))


def targets_of(moves: NotedMoves, game: Game, trace: float, discount: float) -> Array:
    """Return each move's TD(lambda) return to its mover, within about `FULL_SCALE`."""
    targets = np.empty(len(moves.games), np.int64)
    shares = round(trace * CERTAINTY), round(discount * CERTAINTY)
    _look_back(moves._replace(results=moves.results.copy()), is_duel(game), *shares, targets)
    return targets


@kernel
def _look_back(moves: NotedMoves, is_duel: bool, trace: int, discount: int, targets: Array) -> None:
    """Go from the last move to the first, turning each game's result into the return from there."""
    games, notes, returns, luck = moves
    for index in range(len(games) - 1, -1, -1):
        game, seat, best = games[index], notes[index, MOVER], notes[index, BEST]
        for lucky in range(luck.shape[1] if len(luck) else 0):
            returns[game, lucky] -= luck[index, lucky]
        target = returns[game, seat]
        targets[index] = (target + PARTS_PER_LEAF_UNIT // 2) // PARTS_PER_LEAF_UNIT
        best = target if best == UNVALUED else best
        blend = best if notes[index, EXPLORED] else best + (target - best) * trace // CERTAINTY
        returns[game, seat] = blend * discount // CERTAINTY
        if is_duel:
            returns[game, 1 - seat] = -returns[game, seat]


def luck_after(
    explorer: Explorer,
    game: Game,
    schedule: Schedule,
    log: Log,
    outcomes: Outcomes,
    evaluator: Evaluator,
) -> Array:
    """Return [move, seat]: what the rolls after each of an explorer's moves gave each seat.

    The moves come game after game. The explorer's own network is the judge, and the luck has
    `PARTS_PER_POINT` to a point.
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
