"""A batch of searched games, turned into examples."""

import numpy as np

from ludogen.agents.arena.batch import PLIES
from ludogen.agents.arena.outcomes import POINT, Log
from ludogen.agents.arena.play import Context, play_games
from ludogen.agents.arena.player import ValuingPlayer
from ludogen.agents.arena.replay import rolls_of
from ludogen.agents.arena.schedule import Schedule
from ludogen.agents.learning.examples import examples_of
from ludogen.agents.learning.explorer import AFTER, WHOLE
from ludogen.agents.learning.labeller import EXTRA_COLUMNS, IS_ABANDONED, WAS_TENSE, Labeller
from ludogen.agents.learning.self_play import Style
from ludogen.agents.learning.targets import NotedMoves, is_duel
from ludogen.agents.luck import Judge
from ludogen.agents.networks.architecture import Architecture
from ludogen.agents.search.leaves import WIN
from ludogen.games import Array, Game
from ludogen.games.rng import draw_many

# A limited search plays out captures rather than value them. One of fixed depth does not.
_TENSE_ODDS = 16


def may_abandon(game: Game) -> bool:
    """Whether a search's value can stand for the rest of a game."""
    return is_duel(game) and not game.has_chance


def labelled(
    architecture: Architecture,
    player: ValuingPlayer,
    style: Style,
    schedule: Schedule,
    context: Context,
) -> Array:
    """The examples from the games of a schedule. The player judges its own luck."""
    game, log = architecture.game, Log()
    labeller = Labeller(player, round(style.exploration * WHOLE), may_abandon(game))
    outcomes = play_games(game, [labeller], schedule, context, log)
    moves = NotedMoves.of(log, outcomes, AFTER + game.state_size + EXTRA_COLUMNS)
    order = np.argsort(moves.games, kind="stable")
    moves = moves._replace(games=moves.games[order], notes=moves.notes[order])
    if game.has_chance:
        luck = _luck_after(moves.games, outcomes.plies, Judge(game, player), schedule, log, context)
        moves = moves._replace(luck=luck)
    kept = _worth_keeping(moves, int(schedule.choice[0]))
    targets = [moves.targets(game, trace, style.discount)[kept] for trace in (0, style.trace)]
    return examples_of(np.column_stack(targets), moves.features(architecture, kept))


def _luck_after(
    games: Array, plies: Array, judge: Judge, schedule: Schedule, log: Log, context: Context
) -> Array:
    """[move, seat], for moves that come game after game. With it taken off, a target is that of
    every roll, not just of the one that fell."""
    seats, counts = judge.game.seats, np.bincount(games, minlength=len(plies))
    luck, ends = np.zeros((len(games), seats), np.int64), counts.cumsum()
    for rolls in rolls_of(judge.game, schedule, log):
        later = plies[rolls.games] - rolls.batch.counters[rolls.games, PLIES]
        is_noted = later < counts[rolls.games]
        rows = ends[rolls.games] - later - 1
        luck[rows[is_noted]] += judge.luck_of(rolls, context.evaluator)[is_noted]
    return luck * WIN // (POINT * (seats - 1))


def _worth_keeping(moves: NotedMoves, key: int) -> Array:
    """The moves whose positions a search would ask a network about, and a few others."""
    is_last = np.diff(moves.games, append=-1) != 0
    is_tense = np.roll(moves.notes[:, WAS_TENSE], -1) * ~is_last > 0
    is_drawn = draw_many(key, np.arange(len(is_last))) % _TENSE_ODDS == 0
    return np.flatnonzero((moves.notes[:, IS_ABANDONED] == 0) & (is_drawn | ~is_tense))
