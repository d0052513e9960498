"""Scoring candidates against opponents. Every candidate meets the same deals and dice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

import numpy as np

from ludogen.agents.arena.outcomes import POINT
from ludogen.agents.arena.play import Context
from ludogen.agents.arena.player import Adapter, Player
from ludogen.agents.arena.schedule import Keys, Schedule, batch_size
from ludogen.agents.luck import Judge, has_rolls, play_judged
from ludogen.agents.networks.architecture import Architecture
from ludogen.agents.search.network_player import NetworkPlayer
from ludogen.agents.workers import Job, Work, Workers
from ludogen.games.core.jit import Array
from ludogen.games.interface import Game
from ludogen.games.rng import key_for


class Fixed(Protocol):
    """Such as an `Entrant`. It can be hashed."""

    def player(self, game: Game) -> Player: ...


Contender = Array | Fixed
"""A genome, or a fixed player."""


@dataclass(frozen=True)
class Scoring:
    """In a deal, the candidate takes each seat in turn, and one opponent takes all the others."""

    architecture: Architecture
    depth: int
    opening_plies: int
    opponents: tuple[Contender, ...]
    key: int
    adapter: Adapter | None = None
    """For the networks. Fixed players stay as they are."""
    judge: Contender | None = None
    """See `without_luck`."""

    @property
    def most_points(self) -> int:
        """In one deal."""
        seats = self.architecture.game.seats
        return 2 * (seats - 1) * seats * (1 if self.judge is None else POINT)

    def deals_for(self, games: int) -> int:
        return -(-games // self.architecture.game.seats)

    def play(self, candidates: Sequence[Contender], deals: range, workers: Workers) -> Array:
        """[candidate, opponent, deal]: the candidate's points."""

        def some_candidates(part: range) -> Job[Array]:
            return partial(self.play_here, candidates[part.start : part.stop], deals)

        kind = f"a scoring with {len(self.opponents)} opponents"
        # A network runs best on wide batches, so only a lone candidate's deals are cut up.
        if len(candidates) == 1:
            work = Work(
                f"deal of {kind}", deals, lambda part: partial(self.play_here, candidates, part)
            )
            return np.concatenate(list(workers.map(work)), axis=2)
        work = Work(f"candidate in {kind}", range(len(candidates)), some_candidates)
        return np.concatenate(list(workers.map(work)))

    def against(self, opponents: Sequence[Contender], *purpose: int | str) -> "Scoring":
        """The same kind of scoring with other opponents, and luck of its own."""
        return replace(self, opponents=tuple(opponents), key=key_for(self.key, *purpose))

    def without_luck(self, judge: Contender) -> "Scoring":
        """The same games, scored with what each roll was worth to the judge taken off.

        Points are then finer, as `most_points` tells, and a deal's may be below 0 or above the
        most. They stay plain if no roll has other outcomes, or if the genome gives only a policy.
        """
        values_positions = not isinstance(judge, np.ndarray) or not self.architecture.is_policy
        is_possible = values_positions and has_rolls(self.architecture.game)
        return replace(self, judge=judge) if is_possible else self

    def play_here(self, candidates: Sequence[Contender], deals: range, context: Context) -> Array:
        game = self.architecture.game
        players, slots = self._field([*candidates, *self.opponents])
        judge, shape = self._judge(), (len(candidates), len(self.opponents), len(deals), game.seats)
        points = np.empty(shape, np.int64 if judge else np.int8)
        for start in range(0, points.size, batch_size(game)):
            games = np.arange(start, min(start + batch_size(game), points.size))
            candidate, opponent, deal, seat = np.unravel_index(games, points.shape)
            is_own = seat[:, None] == np.arange(game.seats)
            seated = np.where(is_own, candidate[:, None], len(candidates) + opponent[:, None])
            number = (opponent << 32) + deals.start + deal
            numbers = number, number * game.seats + seat
            schedule = Schedule.of(
                Keys.of(self.key), *numbers, slots[0][seated], slots[1][seated], self.opening_plies
            )
            outcomes = play_judged(game, players, schedule, context, judge)
            by_seat = outcomes.adjusted_points() if judge else outcomes.points()
            points.reshape(-1)[games] = by_seat[is_own]
        return points.sum(axis=3, dtype=np.int64 if judge else np.int16)

    def _judge(self) -> Judge | None:
        game = self.architecture.game
        if self.judge is None:
            return None
        if not isinstance(self.judge, np.ndarray):
            return Judge.of(game, self.judge.player(game))
        return Judge.of(game, NetworkPlayer.of(self.architecture, [self.judge], 1))

    def _field(self, contenders: Sequence[Contender]) -> tuple[list[Player], Array]:
        """The players, all networks in one team, and [2, contender]: its player and member."""
        entrants = list(dict.fromkeys(one for one in contenders if not isinstance(one, np.ndarray)))
        genomes: list[Array] = []
        slots = []
        for contender in contenders:
            if not isinstance(contender, np.ndarray):
                slots.append((entrants.index(contender), 0))
            else:
                slots.append((len(entrants), len(genomes)))
                genomes.append(contender)
        players = [entrant.player(self.architecture.game) for entrant in entrants]
        if genomes:
            team = NetworkPlayer.of(self.architecture, genomes, self.depth)
            players.append(self.adapter(team) if self.adapter else team)
        return players, np.array(slots).T
