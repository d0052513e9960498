"""What outside engines need beyond the rules: each game's past, and a ruling when they fail."""

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from ludogen.agents.arena.batch import COUNT, Batch
from ludogen.agents.arena.stakes import OPPOSITE, SAME, is_shared, stakes_of
from ludogen.games import Array, Game
from ludogen.games.core.errors import LudogenError
from ludogen.games.records.record import Forfeit, places_after

HISTORY_LENGTH = 1000
"""An engine is told this many of the latest positions, or more if the rules look further back."""

Cause = Literal["crash", "timeout", "flood", "bad answer", "illegal move"]
Faults = Mapping[int, Sequence[tuple[Cause, Forfeit]]]
"""For each game that had any, its forfeits in order."""


class EngineFault(LudogenError):
    """An engine failed to give a legal move. `reason` completes a sentence about the engine."""

    def __init__(self, cause: Cause, reason: str) -> None:
        super().__init__(cause, reason)
        self.kind, self.reason = cause, reason

    def __str__(self) -> str:
        return f"The engine {self.reason}."


def ends_game(game: Game, forfeits: int) -> bool:
    """Return whether so many forfeits leave nothing to play for."""
    return forfeits >= (1 if is_shared(game) else game.seats - 1)


def payoffs_after(
    game: Game, forfeits: Sequence[Forfeit], payoffs: Sequence[float] | None
) -> list[float]:
    """Return the payoffs of a game with these forfeits. `payoffs` is `None` if they ended it.

    A seat that forfeits gets no more than the low end of the game's range, and so do its partners.
    If the game ended early, a lone opponent gets the high end, and any other seat the middle.
    """
    assert game.payoff_range is not None
    (low, high), link = game.payoff_range, stakes_of(game).link
    if payoffs is None:
        payoffs = [high if link == OPPOSITE else (low + high) / 2] * game.seats
    lapsed = {forfeit.seat for forfeit in forfeits}
    losers = range(game.seats) if lapsed and link == SAME else lapsed
    return [float(min(own, low) if seat in losers else own) for seat, own in enumerate(payoffs)]


class Past(NamedTuple):
    """A game so far, oldest first, as one seat could know it."""

    positions: Sequence[str] = ()
    """The position before each of the seats' moves."""

    moves: Sequence[str] = ()


NO_PAST = Past()


class Referee:
    """The referee of a lone position, or of games without engines. It rules on nothing."""

    def __init__(self, past: Past = NO_PAST) -> None:
        self._past = past

    def past(self, game: int, seat: int) -> Past:
        """Return the past of the game in a row of the batch, as `seat` could know it."""
        return self._past

    def forfeit(self, game: int, seat: int, fault: EngineFault) -> None:
        """Take note that a seat's engine has failed. This referee raises the fault instead."""
        raise fault

    def has_forfeited(self, game: int, seat: int) -> bool:
        """Return whether the seat has forfeited the game in that row."""
        return False

    def admit(self, batch: Batch, games: Array, chosen: Array) -> tuple[Array, Array]:
        """See the moves before they are made. Return the games and moves that are to be played."""
        return games, chosen

    def penalise(self, places: Array) -> Faults:
        """Put the seats that forfeited last in `places[game, seat]`, and return all the faults."""
        return {}


class BatchReferee(Referee):
    """Keeps the past of every game in a batch, and rules on forfeits.

    A game goes on after a forfeit while two other seats still have places to settle.
    """

    def __init__(self, game: Game) -> None:
        self._game = game
        length = max(HISTORY_LENGTH, game.lookback)
        self._pasts: defaultdict[int, deque[tuple[Array, int, dict[int, tuple[str, str]]]]]
        self._pasts = defaultdict(lambda: deque(maxlen=length))
        self._faults: dict[int, list[tuple[Cause, Forfeit]]] = {}

    def past(self, game: int, seat: int) -> Past:
        steps = self._pasts[game]
        for state, move, texts in reversed(steps):
            if seat in texts:
                break
            seen = self._game.format_seen_move(state, move, seat)
            texts[seat] = self._game.format_position(state, seat), seen
        told = [texts[seat] for *_, texts in steps]
        return Past([position for position, _ in told], [move for _, move in told])

    def forfeit(self, game: int, seat: int, fault: EngineFault) -> None:
        self._faults.setdefault(game, []).append((fault.kind, Forfeit(seat, fault.reason)))

    def has_forfeited(self, game: int, seat: int) -> bool:
        return any(forfeit.seat == seat for _, forfeit in self._faults.get(game, ()))

    def admit(self, batch: Batch, games: Array, chosen: Array) -> tuple[Array, Array]:
        goes_on = [not ends_game(self._game, len(self._faults.get(game, ()))) for game in games]
        mask = np.array(goes_on, np.bool_)
        batch.counters[games[~mask], COUNT] = 0
        for game, move in zip(games[mask].tolist(), chosen[mask].tolist(), strict=True):
            self._pasts[game].append((batch.states[game].copy(), move, {}))
        return games[mask], chosen[mask]

    def penalise(self, places: Array) -> Faults:
        for game, faults in self._faults.items():
            places[game] = places_after([forfeit for _, forfeit in faults], places[game].tolist())
        return self._faults
