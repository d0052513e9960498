"""What outside engines need beyond the rules: each game's past, and a ruling when they fail."""

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from ludogen.agents.arena.batch import COUNT, Batch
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
        self._pasts: defaultdict[int, deque[tuple[Array, str, dict[int, str]]]]
        self._pasts = defaultdict(lambda: deque(maxlen=length))
        self._faults: dict[int, list[tuple[Cause, Forfeit]]] = {}

    def past(self, game: int, seat: int) -> Past:
        steps = self._pasts[game]
        for state, _, texts in reversed(steps):
            if seat in texts:
                break
            texts[seat] = self._game.format_position(state, seat)
        return Past([texts[seat] for *_, texts in steps], [move for _, move, _ in steps])

    def forfeit(self, game: int, seat: int, fault: EngineFault) -> None:
        self._faults.setdefault(game, []).append((fault.kind, Forfeit(seat, fault.reason)))

    def has_forfeited(self, game: int, seat: int) -> bool:
        return any(forfeit.seat == seat for _, forfeit in self._faults.get(game, ()))

    def admit(self, batch: Batch, games: Array, chosen: Array) -> tuple[Array, Array]:
        goes_on = [len(self._faults.get(game, ())) < self._game.seats - 1 for game in games]
        mask = np.array(goes_on, np.bool_)
        batch.counters[games[~mask], COUNT] = 0
        for game, move in zip(games[mask].tolist(), chosen[mask].tolist(), strict=True):
            state = batch.states[game].copy()
            self._pasts[game].append((state, self._game.format_move(state, move), {}))
        return games[mask], chosen[mask]

    def penalise(self, places: Array) -> Faults:
        for game, faults in self._faults.items():
            places[game] = places_after([forfeit for _, forfeit in faults], places[game].tolist())
        return self._faults
