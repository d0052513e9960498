"""A match of too few games to fill the cores spreads each move's search over them instead."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import TypeGuard

import numpy as np

from ludogen.agents.analysis.parallel import BRIEF_SECONDS, can_spread, forecast, spread
from ludogen.agents.arena.play import Context, OpenGames
from ludogen.agents.arena.player import Player, PolicyPlayer, Turns, ValuingPlayer
from ludogen.agents.networks.evaluator import CpuEvaluator
from ludogen.agents.tournaments.match import Match
from ludogen.agents.tournaments.tournament import Tournament
from ludogen.agents.workers import LocalWorkers, R, Work, Workers

# The moves that one side makes in a typical game on a clock.
_USUAL_MOVES = 40


def _values_moves(player: Player) -> TypeGuard[ValuingPlayer]:
    return isinstance(player, ValuingPlayer)


def thinks_longer(
    tournament: Tournament,
    seconds: float,
    which: Callable[[Player], TypeGuard[ValuingPlayer]] = _values_moves,
) -> bool:
    """Return whether any player that `which` accepts should need over `seconds` for a move."""
    game, first = tournament.game, np.zeros(1, np.int64)
    batch = OpenGames.of(game, (), tournament.match(0).schedule(range(1))).batch
    turns = Turns(game, batch, first, first, CpuEvaluator())
    players = (entrant.player(game) for entrant in tournament.entrants)
    return any(
        forecast(player, turns, player.margin, seconds).seconds > seconds
        for player in players
        if which(player)
    )


def has_long_deals(tournament: Tournament, seconds: float) -> bool:
    """Return whether a deal should take over `seconds`, by the players' clocks or searches."""
    players = [entrant.player(tournament.game) for entrant in tournament.entrants]
    controls = [player.time_control for player in players]
    on_clock = any(
        control and 2 * (control.seconds + _USUAL_MOVES * control.increment) > seconds
        for control in controls
    )
    # A deal has ten moves or more for each player.
    return on_clock or thinks_longer(tournament, seconds / 10)


def spread_out(tournament: Tournament, played: int, workers: Workers) -> tuple[Tournament, Workers]:
    """Return the tournament and the workers with which to play on, after `played` deals.

    They are the ones given, unless spreading each decision is faster than a deal for each worker.
    """
    if not _is_worth_spreading(tournament, tournament.deals - played, workers.size):
        return tournament, workers
    _load_kernels(tournament.match(0), workers)
    substitutes = (
        spread(entrant, tournament.game, lambda question: question.answer(workers), BRIEF_SECONDS)
        for entrant in tournament.entrants
    )
    return replace(tournament, substitutes=tuple(substitutes)), _InOneJob()


def _is_worth_spreading(tournament: Tournament, deals: int, cores: int) -> bool:
    if len(tournament.tables) > 1 or deals < 1 or cores == 1:
        return False
    match = tournament.match(0)
    players = match.players()
    # The games would wait for each other at every move of an engine or a user's player.
    are_built_in = all(isinstance(player, PolicyPlayer | ValuingPlayer) for player in players)
    # A deal is never split, so a lone one leaves all other cores idle, whatever its size.
    is_few = deals == 1 or (are_built_in and deals * len(match.seatings) <= cores)
    return is_few and thinks_longer(tournament, BRIEF_SECONDS, can_spread)


def _load_kernels(match: Match, workers: Workers) -> None:
    """Load the kernels on every worker now, so that the time of play leaves that out."""
    units = range(workers.size)
    singly = (units[unit : unit + 1] for unit in units)
    list(workers.fan_out(Work("loading", units, lambda _: partial(_warm_up, match), singly)))


def _warm_up(match: Match, _: Context) -> None:
    match.warm_up()


class _InOneJob(LocalWorkers):
    """Plays all the games here in lockstep, so that their decisions go out together."""

    def map(self, work: Work[R]) -> Iterator[R]:
        yield work.job_for(work.units)(Context())
