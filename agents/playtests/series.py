"""The series of games that make up a playtest. Each keeps a row of results for every game."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, Literal, TypeGuard, cast

import numpy as np

from ludogen.agents.arena.batch import COUNT, SEAT, Batch, advance
from ludogen.agents.arena.outcomes import Log, Outcomes
from ludogen.agents.arena.play import Context, OpenGames, play_games
from ludogen.agents.arena.player import Player, PolicyPlayer, SamplingPlayer, Turns, ValuingPlayer
from ludogen.agents.arena.schedule import Opening, Schedule
from ludogen.agents.arena.stakes import WIN, is_shared, stakes_of
from ludogen.agents.luck import Judge
from ludogen.agents.players.entrant import Entrant
from ludogen.agents.players.skill import BlendedPlayer
from ludogen.agents.playtests.course import NOBODY, Commentator, script_of
from ludogen.agents.search.network_player import NetworkPlayer
from ludogen.agents.search.noise import NoisyPlayer
from ludogen.agents.tournaments.match import Match
from ludogen.games import Array, Game
from ludogen.games.foreign.plain import PlainGame

Rows = dict[str, Any]
"""Columns by name. Each is an array or a list, with an entry for every game."""

Purpose = Literal["results", "course", "first moves", "twins"]
"""What a series is for, beyond its results: to follow each game's course, to try every first move
in turn, or to play each deal twice."""

# A player may take a move that gives up 2% of a chance to win, and mostly gives up far less.
_NOISE, _REACH = 0.5, 0.08


def values_positions(player: Player) -> TypeGuard[ValuingPlayer]:
    """Return whether a player can tell who leads, as an engine or a policy network cannot."""
    is_policy = isinstance(player, NetworkPlayer) and player.architecture.is_policy
    return isinstance(player, ValuingPlayer) and not (is_policy or player.needs_referee)


def varied(player: Player, game: Game) -> Player:
    """Return a player that varies among near-equal moves. One that samples does so already."""
    if not values_positions(player) or isinstance(player, SamplingPlayer):
        return player
    return NoisyPlayer(player, _NOISE, round(_REACH * WIN / stakes_of(game).room))


def results_in(rows: Rows) -> Array:
    """Return [game, seat]: what the seats played for, which is their payoffs or their scores."""
    return rows["payoffs" if "payoffs" in rows else "scores"]


def joined(parts: Sequence[Rows]) -> Rows:
    """Return the rows of several parts of one series, one after another."""
    return {
        name: [*chain(*(part[name] for part in parts))]
        if isinstance(column, list)
        else np.concatenate([part[name] for part in parts])
        for name, column in parts[0].items()
    }


@dataclass(frozen=True, kw_only=True)
class Series(Match):
    """A match from the true first position, of one player against itself or against a weaker one.

    Of two entrants, the first takes each seat of a deal in turn, and the second all the others.
    """

    valuer: Entrant
    """A search. For a player that gives no values, it plays the openings and tells who leads."""

    purpose: Purpose = "results"

    @cached_property
    def seatings(self) -> Array:
        seats = self.game.seats
        if len(self.entrants) == 1:
            return np.zeros((2 if self.purpose == "twins" else 1, seats), np.int64)
        if is_shared(self.game):
            return np.arange(2)[:, None].repeat(seats, axis=1)
        return 1 - np.eye(seats, dtype=np.int64)

    def rows(self, deals: range, context: Context) -> Rows:
        """Play some deals, and return their games' rows."""
        game, log, plain = self.game, Log(), self.schedule(deals)
        players = [varied(player, game) for player in self.players()]
        schedule, rows = self._opened(plain, deals, players[0], context)
        if self.purpose == "course" and values_positions(players[0]):
            players = [Commentator(players[0])]
        games = OpenGames.of(game, players, schedule, log)
        outcomes = games.finish(context.evaluator)
        rows |= _results(outcomes)
        if self.judge:
            judge = Judge.of(game, self.judge.player(game))
            judged = judge.with_luck(outcomes, schedule, log, context.evaluator)
            rows["luck"] = judged.payoff_luck if game.has_payoffs else judged.luck
        if self.purpose == "course":
            commentator = players[0]
            if not isinstance(commentator, Commentator):
                commentator, log = Commentator(self._valuer(), script_of(log)), Log()
                play_games(game, [commentator], plain, Context(context.evaluator), log)
            rows |= commentator.courses(log, rows["winners"], game.seats)
            rows["margins"] = _margins(game, games.batch, outcomes, rows["winners"])
        return rows

    def _valuer(self) -> ValuingPlayer:
        return cast(ValuingPlayer, varied(self.valuer.player(self.game), self.game))

    def _opened(
        self, schedule: Schedule, deals: range, player: Player, context: Context
    ) -> tuple[Schedule, Rows]:
        """Return the schedule with any moves that are made for the players, and rows about them."""
        game, log, rows = self.game, Log(), Rows()
        varies = values_positions(player) or isinstance(player, PolicyPlayer | BlendedPlayer)
        plies = 0 if varies or game.has_chance else game.opening_plies
        if not (plies or self.purpose == "first moves"):
            return schedule, rows
        batch = OpenGames.of(game, (), schedule, log).batch
        openings = _Openings(game, batch, [[] for _ in log.starts])
        if self.purpose == "first moves":
            rows = openings.make_first_choices(np.array(deals))
        for _ in range(plies):
            if len(live := np.flatnonzero(batch.counters[:, COUNT])):
                turns = Turns(game, batch, live, np.zeros_like(live), context.evaluator)
                openings.make(live, self._valuer().choose(turns))
        book = map(Opening, map(tuple, log.starts.tolist()), map(tuple, openings.moves))
        return replace(schedule, openings=[*book]), rows


@dataclass(frozen=True)
class _Openings:
    """A batch in which opening moves are tried out, and each game's moves so far."""

    game: Game
    batch: Batch
    moves: list[list[int]]

    def make(self, games: Array, chosen: Array) -> None:
        advance(self.game.rules, self.batch, games, chosen)
        for row, move in zip(games.tolist(), chosen.tolist(), strict=True):
            self.moves[row].append(move)

    def make_first_choices(self, numbers: Array) -> Rows:
        """Play each game up to its first choice, and there make the move that its number picks."""
        states, _, legal, counters = self.batch
        names, movers = [""] * len(numbers), np.zeros(len(numbers), np.int64)
        waiting = np.arange(len(numbers))
        while len(waiting := waiting[counters[waiting, COUNT] > 0]):
            counts = counters[waiting, COUNT]
            chosen = legal[waiting, numbers[waiting] % counts]
            for row, move in zip(waiting[counts > 1], chosen[counts > 1].tolist(), strict=True):
                names[row] = self.game.format_move(states[row], move)
                movers[row] = counters[row, SEAT]
            self.make(waiting, chosen)
            waiting = waiting[counts == 1]
        return {"first_moves": names, "movers": movers}


def _results(outcomes: Outcomes) -> Rows:
    games, seats = outcomes.places.shape
    is_won = (outcomes.places == 0).sum(axis=1) == 1
    scores = outcomes.points() / (2 * (seats - 1)) if seats > 1 else np.full((games, 1), 0.5)
    rows = {
        "scores": scores,
        "winners": np.where(is_won, outcomes.places.argmin(axis=1), NOBODY),
        "plies": outcomes.plies.copy(),
        "hashes": outcomes.game_hashes.copy(),
        "cut_off": np.zeros(games, np.bool_) if outcomes.cut_off is None else outcomes.cut_off,
        "forfeited": np.isin(np.arange(games), list(outcomes.faults)),
    }
    return rows if outcomes.payoffs is None else rows | {"payoffs": outcomes.payoffs}


def _margins(game: Game, batch: Batch, outcomes: Outcomes, winners: Array) -> Array:
    """Return by how much each winner beat the next seat, or NaN where nothing measures that."""
    margins = np.full(len(winners), np.nan)
    for row in np.flatnonzero(winners != NOBODY) if game.seats > 1 else ():
        if outcomes.payoffs is not None:
            scores = outcomes.payoffs[row].tolist()
        elif isinstance(game, PlainGame) and row not in outcomes.faults:
            scores = game.host.source.scores(game.host.positions.of(batch.states[row]))
        else:
            continue
        *_, second, first = sorted(scores)
        # A class that only names its winner has scores of true and false.
        margins[row] = np.nan if isinstance(first, bool | np.bool_) else first - second
    return margins
