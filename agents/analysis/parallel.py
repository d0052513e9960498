"""One slow decision on many cores. Each takes some of its samples, or some of its root moves."""

import math
import operator
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import pairwise
from typing import Any, NamedTuple, TypeGuard

import numpy as np

from ludogen.agents.arena.play import Context
from ludogen.agents.arena.player import Player, SamplingPlayer, Turns, ValuingPlayer
from ludogen.agents.arena.stakes import MOST_VALUE
from ludogen.agents.networks.evaluator import CpuEvaluator
from ludogen.agents.players.entrant import Entrant
from ludogen.agents.workers import JOB_SECONDS, Handle, Job, Work, Workers
from ludogen.games import Array, Game

BRIEF_SECONDS = 0.1
"""Thinking that takes less is not worth handing out, even to workers that stand ready."""

# Trials go on until one takes this share of the time that is in question.
_TRIAL_SHARE = 1 / 30
_USUAL_GROWTH = 4
_SHORTEST_JOB_SECONDS = 0.02


class Forecast(NamedTuple):
    """How long a decision would take on one core, and what it might find."""

    seconds: float
    guesses: Array
    """[turn, move]: the values that a lighter player gave."""


def forecast(player: ValuingPlayer, turns: Turns, margin: int, patience: float) -> Forecast:
    """Estimate how long `player.values` would take, by timing lighter versions of the player.

    The estimate is only as accurate as a comparison with `patience` seconds needs. It assumes that
    each step from a lighter player to the next multiplies the time by about as much.
    """
    trials = list(_lighter_ones(player))
    if not trials:
        return Forecast(player.usual_seconds * len(turns.games), turns.empty_values())
    # This one is not timed, as it may have to load kernels.
    trials[-1].values(turns, margin)
    times: list[float] = []
    while trials and not (times and times[-1] > patience * _TRIAL_SHARE):
        started = time.thread_time()
        guesses = trials.pop().values(turns, margin)
        times.append(max(time.thread_time() - started, 1e-6))
    # Over two steps, since alpha-beta grows unevenly at odd and even depths.
    growth = (times[-1] / times[-3]) ** 0.5 if len(times) > 2 else _USUAL_GROWTH
    return Forecast(times[-1] * growth ** (len(trials) + 1), guesses)


def _lighter_ones(player: Player) -> Iterator[ValuingPlayer]:
    while isinstance(lighter := player.lighter(), ValuingPlayer):
        yield lighter
        player = lighter


@dataclass(frozen=True)
class Question:
    """A call of `ValuingPlayer.values`, in a form that can go to another machine."""

    entrant: Entrant
    turns: Turns
    margin: int
    forecast: Forecast

    def answer(self, workers: Workers) -> Any:
        """Share the decision among the workers, and return the result.

        That is the totals of a `SamplingPlayer`. For any other player it is the values, which are
        exact wherever the player's own would be.
        """
        player = self.entrant.player(self.turns.game)
        shared = workers.share(self.entrant.sharing_files(workers.share, {}))
        if isinstance(player, SamplingPlayer):
            return self._by_sample(range(player.samples), shared, workers)
        return self._by_root_move(shared, workers)

    def _by_sample(self, samples: range, entrant: Handle[Entrant], workers: Workers) -> Any:
        def job_for(units: range) -> Job[Any]:
            return partial(_take_samples, entrant, self.turns, units)

        # A whole number of jobs for each worker, so that all finish together.
        jobs = workers.size * math.ceil(self.forecast.seconds / workers.size / JOB_SECONDS)
        work = Work("samples", samples, job_for, self._cuts(samples, jobs))
        return reduce(operator.add, workers.fan_out(work))

    def _by_root_move(self, entrant: Handle[Entrant], workers: Workers) -> Array:
        """Search the likeliest moves first, so that their values can cut the others short."""
        turns, order = self.turns, self._likeliest_first()
        values, units = np.full_like(turns.empty_values(), -MOST_VALUE), range(len(order))

        def job_for(part: range) -> Job[list[tuple[int, list[int], Array]]]:
            moves: dict[int, list[int]] = {}
            for turn, index in order[part.start : part.stop]:
                moves.setdefault(turn, []).append(index)
            floors = (values.max(axis=1) - self.margin).tolist()
            return partial(_search_root_moves, entrant, turns, self.margin, moves, floors)

        work = Work("root moves", units, job_for, self._cuts(units, len(units)))
        for parts in workers.fan_out(work):
            for turn, indices, found in parts:
                values[turn, indices] = found
        return values

    def _cuts(self, units: range, jobs: int) -> Iterator[range]:
        """Cut the units into `jobs` equal parts, or fewer if those would be too short."""
        count = min(jobs, len(units), math.ceil(self.forecast.seconds / _SHORTEST_JOB_SECONDS))
        ends = (len(units) * index // count for index in range(count + 1))
        return (units[start:stop] for start, stop in pairwise(ends))

    def _likeliest_first(self) -> list[tuple[int, int]]:
        """List every move as its turn and its index, in the order of the forecast's guesses."""
        ranked = [
            (rank, turn, int(index))
            for turn, guesses in enumerate(self.forecast.guesses)
            for rank, index in enumerate(np.argsort(-guesses[: len(self.turns.legal(turn))]))
        ]
        return [(turn, index) for _, turn, index in sorted(ranked)]


def _take_samples(entrant: Handle[Entrant], turns: Turns, samples: range, _: Context) -> Any:
    player = entrant.get().player(turns.game)
    assert isinstance(player, SamplingPlayer)
    return player.totals(_writable(turns), samples)


def _search_root_moves(
    entrant: Handle[Entrant],
    turns: Turns,
    margin: int,
    moves: dict[int, list[int]],
    floors: list[int],
    _: Context,
) -> list[tuple[int, list[int], Array]]:
    player, parts = entrant.get().player(turns.game), []
    assert isinstance(player, ValuingPlayer)
    for turn, indices in moves.items():
        narrowed = replace(turns.narrowed(turn, turns.legal(turn)[indices]), floor=floors[turn])
        parts.append((turn, indices, player.values(narrowed, margin)[0, : len(indices)]))
    return parts


def _writable(turns: Turns) -> Turns:
    """Copy the batch. Ray delivers read-only arrays, for which every kernel would compile again."""
    batch = type(turns.batch)(*map(np.array, turns.batch))
    return replace(turns, batch=batch)


@dataclass(frozen=True)
class _SpreadPlayer(ValuingPlayer):
    player: ValuingPlayer
    entrant: Entrant
    hand_out: Callable[[Question], Any]
    patience: float

    @property
    def margin(self) -> int:
        return self.player.margin

    def pick(self, turns: Turns, values: Array) -> Array:
        return self.player.pick(turns, values)

    def values(self, turns: Turns, margin: int) -> Array:
        portable = Turns(turns.game, turns.batch, turns.games, turns.members, CpuEvaluator())
        expected = forecast(self.player, portable, margin, self.patience)
        if expected.seconds <= self.patience:
            return self.player.values(turns, margin)
        answer = self.hand_out(Question(self.entrant, portable, margin, expected))
        if isinstance(self.player, SamplingPlayer):
            return self.player.values_from(turns, answer)
        return answer


def spread(
    entrant: Entrant, game: Game, hand_out: Callable[[Question], Any], patience: float
) -> Player:
    """Return the entrant's player, changed to hand out its slow decisions if it can.

    A decision that looks like taking over `patience` seconds goes to `hand_out`, which must return
    what `Question.answer` does.
    """
    player = entrant.player(game)
    return _SpreadPlayer(player, entrant, hand_out, patience) if can_spread(player) else player


def can_spread(player: Player) -> TypeGuard[ValuingPlayer]:
    """Return whether a player's decisions can be split among cores."""
    is_whole = isinstance(player, SamplingPlayer) and player.samples == 1
    return isinstance(player, ValuingPlayer) and not is_whole and player.lighter() is not None
