"""The luck of a roll: what the outcome that fell is worth to a judge, less the mean of all.

A roll's luck adds up to exactly 0 over its outcomes, whatever the judge thinks of them. So taking
it off a result leaves the expected result as it was, and a good judge leaves little of the noise.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Self

import numpy as np

from ludogen.agents.arena.batch import (
    COUNT,
    LENGTH,
    LUCK,
    SEAT,
    Batch,
    batch_of,
    choice_key,
    empty_batch,
    settle,
)
from ludogen.agents.arena.outcomes import PARTS_PER_POINT, Log, Outcomes
from ludogen.agents.arena.play import Context, play_games
from ludogen.agents.arena.player import Player, PolicyPlayer, Turns, ValuingPlayer
from ludogen.agents.arena.replay import Rolls, rolls_of
from ludogen.agents.arena.schedule import Schedule, batch_size
from ludogen.agents.arena.stakes import WIN, TableStakes, stakes_of, worth
from ludogen.agents.networks.evaluator import CpuEvaluator, Evaluator
from ludogen.agents.search.network_player import NetworkPlayer
from ludogen.agents.search.rollouts import RolloutPlayer, scale_of
from ludogen.games.core.arrays import copy_row, head
from ludogen.games.core.errors import InputError
from ludogen.games.core.jit import Array, kernel
from ludogen.games.interface import CHANCE, Game, list_moves, play, turn
from ludogen.games.position import Position
from ludogen.games.rng import dice, draw

_POLICY_ROLLOUTS = 16
_TRIAL_MOVES = 5000
# Where one roll follows another, the judge averages over at most so many sequences of outcomes.
_MOST_SEQUENCES = 256


@dataclass(frozen=True)
class Judge:
    """Measures luck by a player's values.

    A position is worth the mover's best move to the mover, and the other seats share the opposite.
    With payoffs, partners get the same, and seats whose payoffs are unrelated get nothing.
    """

    game: Game
    player: ValuingPlayer

    @classmethod
    def of(cls, game: Game, player: Player) -> Self:
        """Make a judge of a player. A rollout policy has no values, so it plays each move out.

        Raises `InputError` for any other player that only chooses moves.
        """
        if isinstance(player, PolicyPlayer):
            player = RolloutPlayer(player.policy, _POLICY_ROLLOUTS)
        is_policy = isinstance(player, NetworkPlayer) and player.architecture.is_policy
        if is_policy or not isinstance(player, ValuingPlayer):
            raise InputError(
                "A judge must value positions, and this player only chooses moves. "
                "Name a value network, a search or mc."
            )
        return cls(game, player)

    @property
    def unit(self) -> int:
        """What `luck_of` counts for a value of 1."""
        return WIN if self.game.has_payoffs else PARTS_PER_POINT * (self.game.seats - 1)

    def luck_of_roll(self, position: Position, outcome: int, key: int = 0) -> list[float]:
        """Return what an outcome of chance gave each seat: in payoffs, or with 1 for a win."""
        first, fallen = np.zeros(1, np.int64), np.array([position.legal().index(outcome)])
        luck = self.luck_of(Rolls(batch_of(position, key), first, fallen), CpuEvaluator())
        return (luck[0] / self.unit * (WIN / stakes_of(self.game).per_unit)).tolist()

    def luck_of(self, rolls: Rolls, evaluator: Evaluator) -> Array:
        """Return [roll, seat]: what each roll gave each seat, on the scale of `unit`."""
        worths, firsts, counts = self._outcomes(rolls.batch, rolls.games, 1, evaluator)
        # Rounded this way, the outcomes' means add up to exactly their total.
        means = (np.add.reduceat(worths, firsts) + rolls.fallen[:, None]) // counts[:, None]
        luck = worths[firsts + rolls.fallen] - means
        if not self.game.has_payoffs:
            luck[:, -1] -= luck.sum(axis=1)
        return luck

    def with_luck(
        self, outcomes: Outcomes, schedule: Schedule, log: Log, evaluator: Evaluator
    ) -> Outcomes:
        """Replay a batch from its log, and return its outcomes with each game's total luck."""
        luck = np.zeros_like(outcomes.places, np.int64)
        for rolls in rolls_of(self.game, schedule, log):
            luck[rolls.games] += self.luck_of(rolls, evaluator)
        if self.game.has_payoffs:
            return replace(outcomes, payoff_luck=luck / stakes_of(self.game).per_unit)
        return replace(outcomes, luck=luck)

    def _outcomes(
        self, batch: Batch, games: Array, sequences: Array | int, evaluator: Evaluator
    ) -> tuple[Array, Array, Array]:
        """Value every outcome of the roll in each of `games`, which one of `sequences` has led to.

        Returns the worths [outcome, seat], game after game, each game's first index among them, and
        each game's number of outcomes.
        """
        counts, worths = batch.counters[games, COUNT], []
        size, sequences = max(1, batch_size(self.game) // counts.max()), sequences * counts
        for start in range(0, len(games), size):
            part = slice(start, start + size)
            after = empty_batch(self.game, counts[part].sum())
            _play_every_outcome(self.game.rules, batch, games[part], after)
            worths.append(self._worths(after, sequences[part].repeat(counts[part]), evaluator))
        return np.concatenate(worths), counts.cumsum() - counts, counts

    def _worths(self, batch: Batch, sequences: Array, evaluator: Evaluator) -> Array:
        """Return [game, seat]: what each seat can expect, on the scale of `unit`."""
        _sample_long_runs(self.game.rules, batch, sequences)
        game, is_open = self.game, batch.counters[:, COUNT] > 0
        is_rolling = batch.counters[:, SEAT] == CHANCE
        worths = np.empty((len(is_open), game.seats), np.int64)
        stakes = stakes_of(game)
        _write_results(game.rules, stakes, self.unit // stakes.top, batch, worths)
        if len(moving := np.flatnonzero(is_open & ~is_rolling)):
            turns = Turns(game, batch, moving, np.zeros_like(moving), evaluator)
            values, scale = self.player.values(turns, 0), scale_of(self.player, game)
            _write_best_values(stakes, batch, moving, values, scale, worths)
        if len(rolling := np.flatnonzero(is_open & is_rolling)):
            further, firsts, counts = self._outcomes(batch, rolling, sequences[rolling], evaluator)
            worths[rolling] = np.add.reduceat(further, firsts) // counts[:, None]
        return worths


def play_judged(
    game: Game,
    players: list[Player],
    schedule: Schedule,
    context: Context,
    judge: Judge | None,
    log: Log | None = None,
) -> Outcomes:
    """Like `play_games`, and add each game's luck if there is a judge. That changes no move."""
    if judge is None:
        return play_games(game, players, schedule, context, log)
    log = log or Log()
    outcomes = play_games(game, players, schedule, context, log)
    return judge.with_luck(outcomes, schedule, log, context.evaluator)


def check_can_remove_luck(game: Game) -> None:
    """Raise `InputError` unless the game has rolls whose luck can be measured."""
    if not game.has_chance:
        raise InputError(f"{game.name} has no chance moves, so there is no luck to take out.")
    if not has_rolls(game):
        raise InputError(
            f"The luck of {game.name} cannot be taken out without bias: it is all in the shuffle "
            "at the start, and no chance move has other outcomes to compare. Each deal is still "
            "played in every seating."
        )


def check_can_judge(game: Game, player: Player) -> None:
    """Raise `InputError` unless the player values positions, and does so without a clock."""
    if Judge.of(game, player).player.is_timed:
        raise InputError("A judge must value the same on every machine. Give it nodes, not time.")


@lru_cache(maxsize=64)
def has_rolls(game: Game) -> bool:
    """Return whether chance ever has a choice of outcomes, as far as some random games show."""
    if not game.has_chance:
        return False
    roll, position = dice(0), Position.start(game)
    for number in range(_TRIAL_MOVES):
        if not (legal := position.legal()):
            position = Position.start(game, draw(0, number))
        elif position.turn == CHANCE and len(set(legal)) > 1:
            return True
        else:
            position.play(legal[roll(len(legal))])
    return False


@kernel
def _play_every_outcome(rules: Any, batch: Batch, games: Array, after: Batch) -> None:
    row = 0
    for game in games:
        for outcome in head(batch.moves[game], batch.counters[game, COUNT]):
            state, counters = after.states[row], after.counters[row]
            copy_row(batch.states[game], state)
            copy_row(batch.counters[game], counters)
            history = head(after.histories[row], counters[LENGTH])
            copy_row(head(batch.histories[game], counters[LENGTH]), history)
            play(rules, state, outcome)
            counters[COUNT] = list_moves(rules, state, history, after.moves[row])
            counters[SEAT] = turn(rules, state)
            row += 1


@kernel
def _sample_long_runs(rules: Any, batch: Batch, sequences: Array) -> None:
    """Where chance would have too many sequences of outcomes, play one until a seat is to move.

    In some games, such as Pig, rolls can follow each other without end. The sample has a key apart
    from the game's real dice, so it adds a little noise but no bias.
    """
    for game, counters in enumerate(batch.counters):
        if counters[SEAT] == CHANCE and sequences[game] * counters[COUNT] > _MOST_SEQUENCES:
            counters[LUCK] = draw(choice_key(counters), -1)
            settle(rules, batch.states[game], batch.histories[game], batch.moves[game], counters)


@kernel
def _write_results(
    rules: Any, stakes: TableStakes, factor: int, batch: Batch, worths: Array
) -> None:
    """Write the worths of the games that are over."""
    seats = worths.shape[1]
    for game, counters in enumerate(batch.counters):
        history = head(batch.histories[game], counters[LENGTH])
        for seat in range(0 if counters[COUNT] else seats):
            worths[game, seat] = factor * worth(rules, stakes, batch.states[game], history, seat)


@kernel
def _write_best_values(
    stakes: TableStakes, batch: Batch, games: Array, values: Array, scale: int, worths: Array
) -> None:
    seats = worths.shape[1]
    for index, game in enumerate(games):
        best = values[index, 0]
        for value in head(values[index], batch.counters[game, COUNT]):
            best = max(best, value)
        if stakes.has_payoffs:
            own = best // (scale // WIN)
            others = stakes.link * own
        else:
            share = PARTS_PER_POINT * max(-scale, min(best, scale)) // scale
            own, others = share * (seats - 1), -share
        for seat in range(seats):
            worths[game, seat] = own if seat == batch.counters[game, SEAT] else others
