"""Steps a batch of games together, so that each player is asked for many moves at once."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from ludogen.agents.arena import batch as batches
from ludogen.agents.arena.adjudication import Adjudicator
from ludogen.agents.arena.batch import CHOICE, COUNT, GAME_HASH, LUCK, PLIES, SEAT, Batch
from ludogen.agents.arena.effort import Stopwatch
from ludogen.agents.arena.openings import book_moves, random_moves
from ludogen.agents.arena.outcomes import Log, Moves, Outcomes
from ludogen.agents.arena.player import Player, PolicyPlayer, Turns
from ludogen.agents.arena.policy import play_out_all
from ludogen.agents.arena.referee import BatchReferee, Referee
from ludogen.agents.arena.schedule import Schedule
from ludogen.agents.networks.evaluator import Evaluator
from ludogen.games.core.errors import LudogenError
from ludogen.games.core.jit import Array, kernel
from ludogen.games.interface import MAX_PLIES, Game

PlayRows = Callable[[Array], None]
_OPENING_STEP = -1


@dataclass(frozen=True)
class OpenGames:
    """A batch as it stands when the players take over."""

    game: Game
    players: Sequence[Player]
    schedule: Schedule
    batch: Batch
    referee: Referee
    log: Log | None
    stopwatch: Stopwatch | None
    adjudicator: Adjudicator | None

    @classmethod
    def of(
        cls, game: Game, players: Sequence[Player], schedule: Schedule, log: Log | None = None
    ) -> Self:
        is_refereed = any(player.needs_referee for player in players)
        referee = BatchReferee(game) if is_refereed else Referee()
        batch = batches.empty_batch(game, len(schedule.luck))
        stopwatch = Stopwatch(batch, game.seats) if schedule.is_measured else None
        adjudicator = Adjudicator(game, batch, schedule.draw_after) if schedule.draw_after else None
        opened = cls(game, players, schedule, batch, referee, log, stopwatch, adjudicator)
        opened._play_openings()
        return opened

    def finish(
        self, evaluator: Evaluator, in_parts: Callable[[PlayRows, Array], None] | None = None
    ) -> Outcomes:
        """Play to the end. `in_parts` may cut up the rows of players that wait for `evaluator`."""
        game, batch, players = self.game, self.batch, self.players
        rows, play_rows = np.arange(len(batch.states)), partial(self._play_rows, evaluator)
        policies = tuple(player.policy for player in players if isinstance(player, PolicyPlayer))
        is_fused = not (self.log or self.adjudicator) and len(policies) == len(players)
        if is_fused:
            play_out_all(game.rules, policies, self.schedule.seating, batch)
        elif in_parts and any(player.uses_evaluator for player in players):
            in_parts(play_rows, rows)
        else:
            play_rows(rows)
        if batch.counters[:, COUNT].any():
            raise LudogenError(f"A game of {game.name} was not over after {MAX_PLIES:,} moves.")
        places = np.empty(self.schedule.seating.shape, np.int64)
        batches.write_places(game.rules, batch, places)
        if self.adjudicator:
            places[self.adjudicator.drawn] = 0
        faults = self.referee.penalise(places)
        effort = self.stopwatch.effort if self.stopwatch and not is_fused else None
        plies, hashes = batch.counters[:, PLIES], batch.counters[:, GAME_HASH]
        return Outcomes(places, plies, hashes, faults, effort=effort)

    def _play_openings(self) -> None:
        game, batch, schedule = self.game, self.batch, self.schedule
        batch.counters[:, LUCK], batch.counters[:, CHOICE] = schedule.luck, schedule.choice
        if schedule.openings:
            batch.states[:] = [opening.state for opening in schedule.openings]
            opening_moves = book_moves(schedule.openings)
        else:
            batches.deal(game.rules, batch)
            opening_moves = random_moves(game, batch, schedule.opening_plies)
        if self.log is not None:
            self.log.starts = batch.states.copy()
        batches.begin(game.rules, batch)
        for games, chosen in opening_moves:
            self._advance(_OPENING_STEP, games, chosen)

    def _play_rows(self, evaluator: Evaluator, live: Array) -> None:
        batch, seating, all_members = self.batch, self.schedule.seating, self.schedule.members
        for step, (index, player) in enumerate(itertools.cycle(enumerate(self.players))):
            games, members = np.empty_like(live), np.empty_like(live)
            alive, waiting = _find_turns(
                batch.counters, seating, all_members, index, live, games, members
            )
            if not alive:
                return
            live, games, members = live[:alive], games[:waiting], members[:waiting]
            if waiting:
                turns = Turns(self.game, batch, games, members, evaluator, self.referee)
                self._advance(step, games, *self._ask(player, turns))

    def _ask(self, player: Player, turns: Turns) -> tuple[Array, Array | None]:
        if self.stopwatch is None:
            return player.choose_and_note(turns)
        with self.stopwatch.timing(turns.games):
            return player.choose_and_note(replace(turns, on_thoughts=self.stopwatch.count_nodes))

    def _advance(self, step: int, games: Array, chosen: Array, notes: Array | None = None) -> None:
        games, chosen = self.referee.admit(self.batch, games, chosen)
        batches.advance(self.game.rules, self.batch, games, chosen)
        if self.adjudicator and step != _OPENING_STEP:
            self.adjudicator.after_moves(games)
        if self.log is not None:
            self.log.add(step, Moves(games.copy(), chosen, notes))


@kernel
def _find_turns(
    counters: Array,
    seating: Array,
    all_members: Array,
    player: int,
    live: Array,
    games: Array,
    members: Array,
) -> tuple[int, int]:
    """Drop ended games from `live`, and list those that wait for `player`. Returns both counts."""
    alive = waiting = 0
    for index in range(len(live)):
        game = live[index]
        if counters[game, COUNT] and counters[game, PLIES] < MAX_PLIES:
            seat = counters[game, SEAT]
            live[alive] = games[waiting] = game
            members[waiting] = all_members[game, seat]
            alive += 1
            waiting += seating[game, seat] == player
    return alive, waiting
