"""What the positions of self-play should be worth: their TD(lambda) returns.

The trace is cut at an exploring move, so a network learns the value of playing its best.
"""

from typing import NamedTuple, Self

import numpy as np

from ludogen.agents.arena.outcomes import Log, Outcomes
from ludogen.agents.learning.explorer import AFTER, BEST, EXPLORED, MOVER, UNVALUED, WHOLE
from ludogen.agents.networks.architecture import Architecture
from ludogen.agents.search.leaves import FINE, WIN
from ludogen.games import Array, Game, kernel


def is_duel(game: Game) -> bool:
    """With hidden cards or more seats, one seat's view says too little about another's chances."""
    return game.seats == 2 and not game.has_secrets


class NotedMoves(NamedTuple):
    """An `Explorer`'s moves in a batch. Each game's are in their order."""

    games: Array  # [move]
    notes: Array  # [move, column]
    results: Array  # [game, seat]
    luck: Array  # [move, seat]: what the rolls after it gave; or no rows

    @classmethod
    def of(cls, log: Log, outcomes: Outcomes, columns: int) -> Self:
        seats, (games, _, notes) = outcomes.places.shape[1], log.noted(columns)
        assert notes is not None
        results = (outcomes.points() - (seats - 1)) * (WIN // (seats - 1))
        return cls(games, notes, results, np.zeros((0, seats), np.int64))

    def targets(self, game: Game, trace: float, discount: float) -> Array:
        """[move]: for the position after it, as its mover sees that."""
        targets = np.empty(len(self.games), np.int64)
        shares = round(trace * WHOLE), round(discount * WHOLE)
        _look_back(self._replace(results=self.results.copy()), is_duel(game), *shares, targets)
        return targets

    def features(self, architecture: Architecture, rows: Array | slice) -> Array:
        states = self.notes[rows, AFTER : AFTER + architecture.game.state_size]
        return architecture.features(states.copy(), self.notes[rows, MOVER].copy())


@kernel
def _look_back(moves: NotedMoves, is_duel: bool, trace: int, discount: int, targets: Array) -> None:
    """From the last move to the first. The results turn into the returns from there on."""
    games, notes, returns, luck = moves
    for index in range(len(games) - 1, -1, -1):
        game, seat, best = games[index], notes[index, MOVER], notes[index, BEST]
        for lucky in range(luck.shape[1] if len(luck) else 0):
            returns[game, lucky] -= luck[index, lucky]
        target = returns[game, seat]
        targets[index] = (target + FINE // 2) // FINE
        best = target if best == UNVALUED else best
        blend = best if notes[index, EXPLORED] else best + (target - best) * trace // WHOLE
        returns[game, seat] = blend * discount // WHOLE
        if is_duel:
            returns[game, 1 - seat] = -returns[game, seat]
