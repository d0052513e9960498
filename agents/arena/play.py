"""Playing a schedule of games. They move in lockstep, so that a player gets many turns at once.

`play_games` is the way in. It deals and opens the games as `OpenGames`, which asks each player in
turn for a move in every game that waits for it.
"""

import contextlib
import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Protocol, Self

import numpy as np

from ludogen.agents.arena import batch as batches
from ludogen.agents.arena.batch import CHOICE, COUNT, GAME_HASH, LUCK, PLIES, SEAT, Batch
from ludogen.agents.arena.outcomes import CHOICES, NANOSECONDS, NODES, Log, Moves, Outcomes
from ludogen.agents.arena.player import Player, PolicyPlayer, Thoughts, Turns
from ludogen.agents.arena.policy import play_out_all
from ludogen.agents.arena.referee import BatchReferee, Faults, Referee, ends_game, payoffs_after
from ludogen.agents.arena.schedule import Schedule, book_moves, play_random_moves
from ludogen.agents.networks.evaluator import CpuEvaluator, Evaluator
from ludogen.games.core.errors import InputError, LudogenError
from ludogen.games.core.jit import Array, kernel
from ludogen.games.interface import MAX_PLIES, Game, estimate, is_cut_off
from ludogen.games.records.record import Forfeit
from ludogen.games.registry import BUILT_IN

Observer = Callable[[Game, Schedule, Log, Outcomes], None]
"""Is called after each batch has ended, with its game, schedule, log of moves and outcomes."""


PlayRows = Callable[[Array], None]
"""Plays the games in some rows of a batch to their ends."""

_OPENING_STEP = -1


class Accelerator(Evaluator, Protocol):
    """An evaluator with a device behind it, which can play some whole games there."""

    def finish(self, games: "OpenGames") -> Outcomes:
        """Finish the games, with the same moves and outcomes as `games.finish(self)`."""


@dataclass(frozen=True)
class Context:
    """What a worker lends to a job for playing its games. It is the job's only argument.

    A job passes it on to `play_games`, and need not look inside. Nothing here changes a result.
    `Context()` plays on the calling core.
    """

    evaluator: Evaluator = field(default_factory=CpuEvaluator)
    """Runs networks for the players: on the CPU, in OpenCL, or through the node's GPU actor."""

    accelerator: Accelerator | None = None
    """If there is one, `play_games` hands it each batch to finish."""

    observer: Observer | None = None
    """If there is one, `play_games` tells it of each batch that has ended. A brain learns so."""

    cores: int = 1
    """How many threads the job may keep busy. It is 1 unless the job's `Work` asked for more."""

    @classmethod
    def on(cls, device: Accelerator) -> Self:
        """Return a context in which `device` runs the networks, and whole games where it can."""
        return cls(device, device)


def play_games(
    game: Game,
    players: Sequence[Player],
    schedule: Schedule,
    context: Context,
    log: Log | None = None,
) -> Outcomes:
    """Play every game of the schedule to its end, and return the outcomes in the same order.

    `schedule.seating` indexes `players`. The moves are added to `log`, if there is one. Raises
    `LudogenError` if a game does not end within `MAX_PLIES` moves.
    """
    log = log or (Log() if context.observer else None)
    games, device = OpenGames.of(game, players, schedule, log), context.accelerator
    outcomes = device.finish(games) if device else games.finish(context.evaluator)
    if log and context.observer:
        context.observer(game, schedule, log, outcomes)
    return outcomes


@dataclass(frozen=True)
class OpenGames:
    """A batch of games whose openings have been played, with all that is needed to finish them."""

    game: Game
    players: Sequence[Player]
    schedule: Schedule
    batch: Batch
    referee: Referee
    log: Log | None
    stopwatch: "EffortMeter | None"
    adjudicator: "Adjudicator | None"

    @classmethod
    def of(
        cls, game: Game, players: Sequence[Player], schedule: Schedule, log: Log | None = None
    ) -> Self:
        """Deal the schedule's games, and play their openings."""
        is_refereed = any(player.needs_referee for player in players)
        referee = BatchReferee(game, schedule.score_rules) if is_refereed else Referee()
        batch = batches.empty_batch(game, len(schedule.luck))
        stopwatch = EffortMeter(batch, game.seats) if schedule.is_measured else None
        adjudicator = Adjudicator(game, batch, schedule.draw_after) if schedule.draw_after else None
        opened = cls(game, players, schedule, batch, referee, log, stopwatch, adjudicator)
        opened._play_openings()
        return opened

    def finish(
        self, evaluator: Evaluator, in_parts: Callable[[PlayRows, Array], None] | None = None
    ) -> Outcomes:
        """Play the games to their ends, and return their outcomes.

        If all the players are policies, one kernel plays whole games. If some use `evaluator`, then
        `in_parts` is given a `PlayRows` and all the rows. It may play them in parts, so that one
        part runs while another waits for a device.
        """
        game, batch, players = self.game, self.batch, self.players
        rows, play_rows = np.arange(len(batch.states)), partial(self._play_rows, evaluator)
        policies = tuple(player.policy for player in players if isinstance(player, PolicyPlayer))
        in_one_kernel = not (self.log or self.adjudicator) and len(policies) == len(players)
        if in_one_kernel:
            play_out_all(game.rules, policies, self.schedule.seating, batch)
        elif isinstance(self.referee, BatchReferee):
            for row in rows.tolist():
                play_rows(np.array([row]))
                self.referee.conclude(row, batch.states[row])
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
        effort = self.stopwatch.effort if self.stopwatch and not in_one_kernel else None
        # In the built-in games the moves show the dice, and a device must give the same hashes.
        if game.has_chance and game.name not in BUILT_IN:
            batches.hash_endings(game.rules, batch)
        plies, hashes = batch.counters[:, PLIES], batch.counters[:, GAME_HASH]
        outcomes = Outcomes(
            places, plies, hashes, faults, effort=effort, sheets=self.referee.sheets
        )
        return replace(outcomes, payoffs=self._payoffs(faults), cut_off=self._cut_off(faults))

    def _played_out(self, faults: Faults) -> Array:
        """Return the rows of the games that no forfeit or ruling has ended."""
        ended = [row for row, found in faults.items() if ends_game(self.game, len(found))]
        ruled = [row for row, sheet in self.referee.sheets.items() if sheet.ruling]
        return np.delete(np.arange(len(self.batch.states)), ended + ruled)

    def _payoffs(self, faults: Faults) -> Array | None:
        game = self.game
        if not game.has_payoffs:
            return None
        payoffs = np.zeros(self.schedule.seating.shape)
        batches.write_payoffs(game.rules, self.batch, self._played_out(faults), payoffs)
        if not np.isfinite(payoffs).all():
            raise InputError(f"A payoff of {game.name} is not a finite number. Mend its payoffs.")
        for row, found in faults.items():
            earned = None if ends_game(game, len(found)) else payoffs[row].tolist()
            payoffs[row] = payoffs_after(game, [forfeit for _, forfeit in found], earned)
        for row, sheet in self.referee.sheets.items():
            if sheet.ruling:
                # Only a resignation can end a game with payoffs, and it counts as a forfeit would.
                loser = Forfeit(sheet.ruling.places.index(1), sheet.ruling.reason)
                payoffs[row] = payoffs_after(game, [loser], None)
        return payoffs

    def _cut_off(self, faults: Faults) -> Array | None:
        if not is_cut_off.is_registered(type(self.game.rules)):
            return None
        rows, cut_off = self._played_out(faults), np.zeros(len(self.batch.states), np.bool_)
        if self.adjudicator:
            rows = rows[~self.adjudicator.drawn[rows]]
        batches.mark_cut_off(self.game.rules, self.batch, rows, cut_off)
        return cut_off

    def _play_openings(self) -> None:
        game, batch, schedule = self.game, self.batch, self.schedule
        batch.counters[:, LUCK], batch.counters[:, CHOICE] = schedule.luck, schedule.choice
        if schedule.openings:
            batch.states[:] = [opening.state for opening in schedule.openings]
        else:
            batches.deal(game.rules, batch)
        if self.log is not None:
            self.log.starts = batch.states.copy()
        if isinstance(self.referee, BatchReferee):
            self.referee.begin(batch, self.players, schedule.seating)
        batches.begin(game.rules, batch)
        if schedule.openings:
            opening_moves = book_moves(schedule.openings)
        elif isinstance(self.referee, BatchReferee):
            # A referee must see each move before it is made, so they are drawn in a copy.
            trial = Batch(*(rows.copy() for rows in batch))
            opening_moves = play_random_moves(game, trial, schedule.opening_plies)
        else:
            made = play_random_moves(game, batch, schedule.opening_plies)
            if self.log is not None:
                for games, chosen in made:
                    self.log.add(_OPENING_STEP, Moves(games, chosen))
            return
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
        with self.stopwatch.timing(turns.games, self.referee):
            return player.choose_and_note(replace(turns, on_thoughts=self.stopwatch.count_nodes))

    def _advance(self, step: int, games: Array, chosen: Array, notes: Array | None = None) -> None:
        games, chosen = self.referee.admit(self.batch, games, chosen)
        batches.advance(self.game.rules, self.batch, games, chosen)
        self.referee.adjudicate(self.batch, games)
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
    """Drop ended games from `live`, and list those that wait for `player`. Return both counts."""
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


def check_can_adjudicate(game: Game) -> None:
    """Raise `InputError` unless the game has draws, and an `estimate` by which to find them."""
    if game.has_payoffs:
        raise InputError(
            f"--adjudicate ends a game as a draw, and {game.name} is played for payoffs, which "
            "only its end can tell. Leave the flag out."
        )
    if game.has_secrets and not game.has_estimate:
        raise InputError(
            f"--adjudicate needs an estimate of who leads, and {game.name} has hidden information, "
            "which rules one out. Leave the flag out."
        )
    if not game.has_estimate:
        raise InputError(
            f"--adjudicate needs a game's own estimate of who leads, and {game.name} has none. "
            "Give it an estimate, or leave the flag out."
        )


class Adjudicator:
    """Ends a game as a draw once no seat has led for `plies` moves in a row.

    It goes by the game's `estimate`, and so treats all players alike, outside engines too.
    """

    def __init__(self, game: Game, batch: Batch, plies: int) -> None:
        self._game, self._batch, self._plies = game, batch, plies
        self._level_for = np.zeros(len(batch.states), np.int64)

    @property
    def drawn(self) -> Array:
        """For each game, whether it was adjudicated."""
        return self._level_for >= self._plies

    def after_moves(self, games: Array) -> None:
        """Look at the games in which a move has just been made, and end those that are drawn."""
        game = self._game
        _count_level_plies(game.rules, game.seats, self._batch, games, self._plies, self._level_for)


@kernel
def _count_level_plies(
    rules: Any, seats: int, batch: Batch, games: Array, plies: int, level_for: Array
) -> None:
    for game in games:
        is_level = batch.counters[game, COUNT] > 0
        for seat in range(1, seats):
            state = batch.states[game]
            is_level &= estimate(rules, state, seat) == estimate(rules, state, 0)
        level_for[game] = (level_for[game] + 1) * is_level
        batch.counters[game, COUNT] *= level_for[game] < plies


class EffortMeter:
    """Adds up what each seat of each game spends on its moves, as `Outcomes.effort`."""

    def __init__(self, batch: Batch, seats: int) -> None:
        self._batch = batch
        self.effort = np.zeros((len(batch.states), seats, 3), np.int64)

    @contextlib.contextmanager
    def timing(self, games: Array, referee: Referee) -> Iterator[None]:
        """Time one call of a player. The games in which it had a choice share the time equally.

        A move that the referee has timed counts as that, without the start of an engine.
        """
        started = time.perf_counter_ns()
        yield
        spent, sheet = time.perf_counter_ns() - started, referee.sheets.get(games[0])
        timed = round(1e9 * sheet.pending.seconds) if sheet and sheet.pending else spent
        _share_time(self._batch, games, timed, self.effort)

    def count_nodes(self, games: Array, thoughts: Thoughts) -> None:
        """Add the nodes that a search reports for its turns in these games."""
        self.effort[games, self._batch.counters[games, SEAT], NODES] += thoughts.nodes


@kernel
def _share_time(batch: Batch, games: Array, nanoseconds: int, effort: Array) -> None:
    choices = 0
    for game in games:
        choices += batch.counters[game, COUNT] > 1
    for game in games:
        if batch.counters[game, COUNT] > 1:
            effort[game, batch.counters[game, SEAT], CHOICES] += 1
            effort[game, batch.counters[game, SEAT], NANOSECONDS] += nanoseconds // choices
