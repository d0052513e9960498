"""Scoring candidates against opponents. Every candidate meets the same deals and dice."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

import numpy as np

from ludogen.agents.arena.outcomes import PARTS_PER_POINT, Outcomes
from ludogen.agents.arena.play import Context
from ludogen.agents.arena.player import Adapter, Player
from ludogen.agents.arena.schedule import Keys, Schedule, batch_size
from ludogen.agents.arena.stakes import is_shared, points_per_payoff
from ludogen.agents.luck import Judge, has_rolls, play_judged
from ludogen.agents.networks.architecture import Architecture
from ludogen.agents.search.network_player import NetworkPlayer
from ludogen.agents.workers import Job, Work, Workers
from ludogen.games.core.jit import Array
from ludogen.games.interface import Game
from ludogen.games.rng import key_for


class Fixed(Protocol):
    """A player that does not evolve, such as an `Entrant`. It must be hashable."""

    def player(self, game: Game) -> Player:
        """Return the player for `game`."""


class Seeded(ABC):
    """Stands in for a genome that is cheaper to make where it plays than to send there."""

    @abstractmethod
    def genome(self) -> Array:
        """Make the genome. Every call gives the same one."""


Contender = Array | Fixed
"""A genome, or a fixed player."""


@dataclass(frozen=True)
class Scoring:
    """Plays candidates against `opponents`, on deals that `key` fixes.

    In a deal, the candidate takes each seat in turn, and one opponent takes all the others.
    Where all seats share one payoff, a deal is one game, in which the candidate takes them all.
    Networks have this `architecture` and look `depth` moves ahead.
    """

    architecture: Architecture
    depth: int
    opening_plies: int
    opponents: tuple[Contender, ...]
    key: int
    adapter: Adapter | None = None
    """Wraps the networks' player, for example to consult a brain. Fixed players are left alone."""
    judge: Contender | None = None
    """Measures the luck of each roll: see `without_luck`."""

    @property
    def most_points(self) -> int:
        """The points that a candidate gets for winning every game of one deal.

        With payoffs, it is those for a mean payoff of 1. So points over these are always a score.
        """
        game = self.architecture.game
        if game.has_payoffs:
            return points_per_payoff(game) * self.games_a_deal
        return 2 * (game.seats - 1) * game.seats * (1 if self.judge is None else PARTS_PER_POINT)

    @property
    def games_a_deal(self) -> int:
        """The games that a candidate plays in one deal, against one opponent."""
        return 1 if is_shared(self.architecture.game) else self.architecture.game.seats

    @property
    def rivals(self) -> int:
        """The length of the opponents' axis in its points. It is 1 if a candidate plays alone."""
        return len(self.opponents) or 1

    def deals_for(self, games: int) -> int:
        """Return the number of deals that hold so many games, rounded up."""
        return -(-games // self.games_a_deal)

    def play(
        self, candidates: Sequence[Contender | Seeded], deals: range, workers: Workers
    ) -> Array:
        """Play these deals on `workers`. Returns the points, as [candidate, opponent, deal]."""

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
        """Return a scoring with other opponents, and with deals of its own for each `purpose`."""
        opponents = () if is_shared(self.architecture.game) else opponents
        return replace(self, opponents=tuple(opponents), key=key_for(self.key, *purpose))

    def without_luck(self, judge: Contender) -> "Scoring":
        """Return a scoring of the same games that takes off what each roll was worth to `judge`.

        Points are then finer, as `most_points` tells, and a deal's may be below 0 or above the
        most. Nothing changes in a game without rolls, or if the judge is a policy network.
        """
        values_positions = not isinstance(judge, np.ndarray) or not self.architecture.is_policy
        is_possible = values_positions and has_rolls(self.architecture.game)
        return replace(self, judge=judge) if is_possible else self

    def play_here(
        self, candidates: Sequence[Contender | Seeded], deals: range, context: Context
    ) -> Array:
        """Like `play`, but in this process, as one job does."""
        game = self.architecture.game
        made = (entry.genome() if isinstance(entry, Seeded) else entry for entry in candidates)
        players, (player_of, member_of) = self._field([*made, *self.opponents])
        judge, shape = self._judge(), (len(candidates), self.rivals, len(deals), self.games_a_deal)
        are_fine = judge is not None or game.has_payoffs
        points = np.empty(shape, np.int64 if are_fine else np.int8)
        for start in range(0, points.size, batch_size(game)):
            games = np.arange(start, min(start + batch_size(game), points.size))
            candidate, opponent, deal, seat = np.unravel_index(games, points.shape)
            is_own = (seat[:, None] == np.arange(game.seats)) | is_shared(game)
            seated = np.where(is_own, candidate[:, None], len(candidates) + opponent[:, None])
            # The luck depends on the opponent and the deal, but never on the candidate.
            number = (opponent << 32) + deals.start + deal
            numbers = number, number * game.seats + seat
            schedule = Schedule.of(
                Keys.of(self.key),
                *numbers,
                player_of[seated],
                member_of[seated],
                self.opening_plies,
            )
            outcomes = play_judged(game, players, schedule, context, judge)
            points.reshape(-1)[games] = self._points(outcomes)[np.arange(len(games)), seat]
        return points.sum(axis=3, dtype=np.int64 if are_fine else np.int16)

    def _points(self, outcomes: Outcomes) -> Array:
        if outcomes.payoffs is not None:
            return np.rint(outcomes.adjusted_payoffs() * points_per_payoff(self.architecture.game))
        return outcomes.points() if self.judge is None else outcomes.adjusted_points()

    def _judge(self) -> Judge | None:
        game = self.architecture.game
        if self.judge is None:
            return None
        if not isinstance(self.judge, np.ndarray):
            return Judge.of(game, self.judge.player(game))
        return Judge.of(game, NetworkPlayer.of(self.architecture, [self.judge], 1))

    def _field(self, contenders: Sequence[Contender]) -> tuple[list[Player], Array]:
        """Return the players, and each contender's player and member number as [2, contender].

        All the networks are members of one player, so that they are evaluated together.
        """
        fixed = (contender for contender in contenders if not isinstance(contender, np.ndarray))
        entrants = list(dict.fromkeys(fixed))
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
