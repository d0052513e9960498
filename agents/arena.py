"""Plays a batch of games in lockstep, so that each player is asked for many moves at once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ludogen.agents import batch as batches
from ludogen.agents.accelerator import Accelerator, overlapping
from ludogen.agents.batch import CHOICE, COUNT, LUCK, PLIES, SEAT, TRACE, Batch
from ludogen.agents.networks.evaluator import Bank, Evaluator
from ludogen.agents.networks.simd import CpuEvaluator
from ludogen.agents.openings import Opening, book_moves, random_moves
from ludogen.agents.player import Player, PolicyPlayer, Turns
from ludogen.agents.policy import play_out_all
from ludogen.agents.referee import BatchReferee, Faults, Referee
from ludogen.agents.whole_games.order import Notes
from ludogen.agents.whole_games.packing import pack, whole_game_work
from ludogen.games.errors import LudogenError
from ludogen.games.history import history_size
from ludogen.games.interface import MAX_PLIES, Game
from ludogen.games.jit import Array, kernel

_MOST_GAMES = 8192
_MOST_BYTES = 64 << 20


@dataclass(frozen=True)
class Schedule:
    """The games to play. Each one's result depends on its own entries alone."""

    seating: Array  # [game, seat]: indices into the players
    members: Array  # [game, seat]: which of that player's networks
    luck: Array  # [game]: keys of the deal, the dice and a random opening
    choice: Array  # [game]: keys of the players' own random choices
    opening_plies: int = 0
    openings: Sequence[Opening] = ()  # one for each game, or none


@dataclass
class Log:
    """Where the games started, and each time that some of them moved, which and how."""

    starts: Array | None = None
    steps: list[tuple[Array, Array]] = field(default_factory=list)


@dataclass(frozen=True)
class Outcomes:
    places: Array  # [game, seat]: how many seats came ahead
    plies: Array  # [game]
    traces: Array  # [game]: equal for games that went the same way
    faults: Faults = field(default_factory=dict)
    notes: Notes | None = None
    """From a device that played in the place of a learner, or for a log."""

    def __getitem__(self, games: slice) -> "Outcomes":
        kept = range(len(self.places))[games]
        faults = {kept.index(game): self.faults[game] for game in self.faults if game in kept}
        return Outcomes(self.places[games], self.plies[games], self.traces[games], faults)

    def points(self) -> Array:
        """[game, seat]: 2 for each seat that came behind, and 1 for each that tied."""
        seats = self.places.shape[1]
        behind = sum(self.places[:, [other]] > self.places for other in range(seats))
        return seats - 1 + behind - self.places

    def summary(self) -> Array:
        """A row for each game, which differs if any of its moves does."""
        return np.column_stack([self.places, self.plies, self.traces])


@dataclass(frozen=True)
class Witness:
    """An evaluator that is told of all the games for which the arena is given it."""

    evaluator: Evaluator
    tell: Callable[[Game, Schedule, Log, Outcomes], None]

    def evaluate(self, bank: Bank, networks: Array, features: Array) -> Array:
        return self.evaluator.evaluate(bank, networks, features)


def batch_size(game: Game) -> int:
    """How many games to play at once: enough for wide batches, within a bound on memory."""
    row_bytes = 8 * (game.state_size + game.max_moves + history_size(game))
    return max(1, min(_MOST_GAMES, _MOST_BYTES // row_bytes))


def play_games(
    game: Game,
    players: Sequence[Player],
    schedule: Schedule,
    evaluator: Evaluator,
    log: Log | None = None,
) -> Outcomes:
    """Play every game of the schedule to its end, noting the moves in `log` if there is one."""
    if isinstance(evaluator, Witness):
        log = log or Log()
        outcomes = play_games(game, players, schedule, evaluator.evaluator, log)
        evaluator.tell(game, schedule, log, outcomes)
        return outcomes
    is_refereed = any(player.needs_referee for player in players)
    referee = BatchReferee(game) if is_refereed else Referee()
    batch = open_games(game, schedule, referee, log)
    finish = partial(_finish, game, players, schedule, batch, referee, log)
    if not (isinstance(evaluator, Accelerator) and (work := whole_game_work(game, players))):
        return finish(evaluator)
    order = partial(pack, game, players, schedule.seating, schedule.members, batch, log is not None)
    outcomes = evaluator.play(work, order, on_cpu=partial(finish, CpuEvaluator()))
    if log is not None and outcomes.notes is not None:
        log.steps += outcomes.notes.steps()
    return outcomes


def _finish(
    game: Game,
    players: Sequence[Player],
    schedule: Schedule,
    batch: Batch,
    referee: Referee,
    log: Log | None,
    evaluator: Evaluator,
) -> Outcomes:
    lockstep = partial(_play_in_lockstep, game, players, schedule, batch, referee, log)
    policies = tuple(player.policy for player in players if isinstance(player, PolicyPlayer))
    if log is None and len(policies) == len(players):
        play_out_all(game.rules, policies, schedule.seating, batch)
    elif any(player.uses_evaluator for player in players):
        overlapping(lockstep, np.arange(len(batch.states)), evaluator)
    else:
        lockstep(np.arange(len(batch.states)), evaluator)
    if batch.counters[:, COUNT].any():
        raise LudogenError(f"A game of {game.name} was not over after {MAX_PLIES:,} moves.")
    places = np.empty(schedule.seating.shape, np.int64)
    batches.write_places(game.rules, batch, places)
    faults = referee.penalise(places)
    return Outcomes(places, batch.counters[:, PLIES], batch.counters[:, TRACE], faults)


def open_games(game: Game, schedule: Schedule, referee: Referee, log: Log | None = None) -> Batch:
    """The games as they stand when the players take over."""
    batch = batches.empty_batch(game, len(schedule.luck))
    batch.counters[:, LUCK], batch.counters[:, CHOICE] = schedule.luck, schedule.choice
    if schedule.openings:
        batch.states[:] = [opening.state for opening in schedule.openings]
        opening_moves = book_moves(schedule.openings)
    else:
        batches.deal(game.rules, batch)
        opening_moves = random_moves(game, batch, schedule.opening_plies)
    if log is not None:
        log.starts = batch.states.copy()
    batches.begin(game.rules, batch)
    for games, chosen in opening_moves:
        _advance(game, batch, games, chosen, referee, log)
    return batch


def _play_in_lockstep(
    game: Game,
    players: Sequence[Player],
    schedule: Schedule,
    batch: Batch,
    referee: Referee,
    log: Log | None,
    live: Array,
    evaluator: Evaluator,
) -> None:
    while len(live):
        for index, player in enumerate(players):
            games, members = np.empty_like(live), np.empty_like(live)
            alive, waiting = _find_turns(
                batch.counters, schedule.seating, schedule.members, index, live, games, members
            )
            live = live[:alive]
            if waiting:
                turns = Turns(game, batch, games[:waiting], members[:waiting], evaluator, referee)
                _advance(game, batch, turns.games, player.choose(turns), referee, log)


def _advance(
    game: Game, batch: Batch, games: Array, chosen: Array, referee: Referee, log: Log | None
) -> None:
    games, chosen = referee.admit(batch, games, chosen)
    batches.advance(game.rules, batch, games, chosen)
    if log is not None:
        log.steps.append((games.copy(), chosen))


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
