"""Scoring candidates against opponents. Every candidate meets the same deals and dice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ludogen.agents.arena import Schedule, batch_size, play_games
from ludogen.agents.brain.sharded import Advisor
from ludogen.agents.networks.encoding import Encoding
from ludogen.agents.networks.evaluator import Evaluator
from ludogen.agents.player import Player
from ludogen.agents.players.net import NetworkPlayer
from ludogen.agents.players.registry import Entrant
from ludogen.agents.workers import Job, Work, Workers
from ludogen.games.jit import Array
from ludogen.games.rng import draw_many, key_for

Contender = Array | Entrant
"""A genome, or a fixed player."""


@dataclass(frozen=True)
class Contest:
    """In a deal, the candidate takes each seat in turn, and one opponent takes all the others."""

    encoding: Encoding
    depth: int
    opening_plies: int
    opponents: tuple[Contender, ...]
    key: int
    advisor: Advisor | None = None
    """For the networks, in a run with a brain. Fixed players stay as they are."""

    @property
    def most_points(self) -> int:
        """In one deal."""
        seats = self.encoding.game.seats
        return 2 * (seats - 1) * seats

    def deals_for(self, games: int) -> int:
        return -(-games // self.encoding.game.seats)

    def play(self, candidates: Sequence[Contender], deals: range, workers: Workers) -> Array:
        """[candidate, opponent, deal]: the candidate's points."""

        def some_candidates(part: range) -> Job[Array]:
            return partial(self._play_part, candidates[part.start : part.stop], deals)

        kind = f"a contest with {len(self.opponents)} opponents"
        # A network runs best on wide batches, so only a lone candidate's deals are cut up.
        if len(candidates) == 1:
            work = Work(
                f"deal of {kind}", deals, lambda part: partial(self._play_part, candidates, part)
            )
            return np.concatenate(list(workers.map(work)), axis=2)
        work = Work(f"candidate in {kind}", range(len(candidates)), some_candidates)
        return np.concatenate(list(workers.map(work)))

    def against(self, opponents: Sequence[Contender], *purpose: int | str) -> "Contest":
        """The same kind of contest with other opponents, and luck of its own."""
        return replace(self, opponents=tuple(opponents), key=key_for(self.key, *purpose))

    def _play_part(
        self, candidates: Sequence[Contender], deals: range, evaluator: Evaluator
    ) -> Array:
        game = self.encoding.game
        players, slots = self._field([*candidates, *self.opponents])
        points = np.empty((len(candidates), len(self.opponents), len(deals), game.seats), np.int8)
        for start in range(0, points.size, batch_size(game)):
            games = np.arange(start, min(start + batch_size(game), points.size))
            candidate, opponent, deal, seat = np.unravel_index(games, points.shape)
            is_own = seat[:, None] == np.arange(game.seats)
            seated = np.where(is_own, candidate[:, None], len(candidates) + opponent[:, None])
            number = (opponent << 32) + deals.start + deal
            schedule = Schedule(
                slots[0][seated],
                slots[1][seated],
                luck=draw_many(key_for(self.key, "luck"), number),
                choice=draw_many(key_for(self.key, "choice"), number * game.seats + seat),
                opening_plies=self.opening_plies,
            )
            outcomes = play_games(game, players, schedule, evaluator)
            points.reshape(-1)[games] = outcomes.points()[is_own]
        return points.sum(axis=3, dtype=np.int16)

    def _field(self, contenders: Sequence[Contender]) -> tuple[list[Player], Array]:
        """The players, all networks in one team, and [2, contender]: its player and member."""
        entrants = list(dict.fromkeys(one for one in contenders if isinstance(one, Entrant)))
        genomes: list[Array] = []
        slots = []
        for contender in contenders:
            if isinstance(contender, Entrant):
                slots.append((entrants.index(contender), 0))
            else:
                slots.append((len(entrants), len(genomes)))
                genomes.append(contender)
        players = [entrant.player(self.encoding.game) for entrant in entrants]
        if genomes:
            team = NetworkPlayer.of(self.encoding, genomes, self.depth)
            players.append(self.advisor.advise(team) if self.advisor else team)
        return players, np.array(slots).T
