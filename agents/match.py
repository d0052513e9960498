"""A match: one table of players, who meet the same luck in every seating."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, permutations

import numpy as np

from ludogen.agents.arena import Log, Outcomes, Schedule, batch_size, play_games
from ludogen.agents.networks.evaluator import Evaluator
from ludogen.agents.openings import Opening
from ludogen.agents.player import Player
from ludogen.agents.players.registry import Entrant
from ludogen.agents.stats.tally import Tally
from ludogen.games.interface import CHANCE, Game
from ludogen.games.jit import Array
from ludogen.games.position import Position
from ludogen.games.record import Record
from ludogen.games.rng import below, draw_many, key_for

# A referee keeps each game's positions, and an engine gains nothing from a wide batch.
_MOST_REFEREED_GAMES = 48


@dataclass(frozen=True)
class Match:
    """A deal is one game in each seating; with two seats, a pair. Deals are numbered from 0."""

    game: Game
    entrants: tuple[Entrant, ...]
    key: int
    opening_plies: int
    openings: tuple[Opening, ...] = ()
    """If there are any, the deals take them in turn."""

    deputies: tuple[Player, ...] = ()
    """If there are any, they play for the entrants, whose very moves they must choose."""

    @cached_property
    def seatings(self) -> Array:
        """[seating, seat]: every order of the entrants."""
        return np.array(list(permutations(range(self.game.seats))))

    def players(self) -> list[Player]:
        return [*self.deputies] or [entrant.player(self.game) for entrant in self.entrants]

    def play(
        self, deals: range, evaluator: Evaluator, records: list[Record] | None = None
    ) -> Tally:
        """Play some deals, adding each game to `records` if that is given."""
        return self.play_apart([deals], evaluator, records)[0]

    def play_apart(
        self,
        parts: Sequence[range],
        evaluator: Evaluator,
        records: list[Record] | None = None,
        most_records: int | None = None,
    ) -> list[Tally]:
        """Like `play`, with a tally for each of some adjoining parts, which share their batches.

        A record costs far more than a cheap player's game, so `most_records` can limit them.
        """
        players, seatings = self.players(), len(self.seatings)
        tallies = [[Tally.empty(self.game.seats)] for _ in parts]
        is_refereed = any(player.needs_referee for player in players)
        size = max(1, (_MOST_REFEREED_GAMES if is_refereed else batch_size(self.game)) // seatings)
        for start in range(parts[0].start, parts[-1].stop, size):
            stop, log = min(start + size, parts[-1].stop), None if records is None else Log()
            schedule = self.schedule(range(start, stop))
            outcomes = play_games(self.game, players, schedule, evaluator, log)
            for own, part in zip(tallies, parts, strict=True):
                if deals := range(max(start, part.start), min(stop, part.stop)):
                    games = slice((deals.start - start) * seatings, (deals.stop - start) * seatings)
                    own.append(Tally.of(deals.start * seatings, self.seatings, outcomes[games]))
            if records is not None and log is not None:
                room = None if most_records is None else most_records - len(records)
                records.extend(islice(self._records(schedule, outcomes, log), room))
        return [Tally.total(own) for own in tallies]

    def schedule(self, deals: range) -> Schedule:
        size = len(self.seatings)
        games = np.arange(deals.start * size, deals.stop * size)
        seating = np.tile(self.seatings, (len(deals), 1))
        luck = draw_many(key_for(self.key, "luck"), np.arange(deals.start, deals.stop))
        luck = np.repeat(luck, size)
        choice = draw_many(key_for(self.key, "choice"), games)
        book = self.openings
        openings = [book[deal % len(book)] for deal in games // size] if book else []
        return Schedule(seating, np.zeros_like(seating), luck, choice, self.opening_plies, openings)

    def _records(self, schedule: Schedule, outcomes: Outcomes, log: Log) -> Iterator[Record]:
        assert log.starts is not None
        chosen: list[list[int]] = [[] for _ in log.starts]
        for games, moves in log.steps:
            for game, move in zip(games.tolist(), moves.tolist(), strict=True):
                chosen[game].append(move)
        for game, state in enumerate(log.starts):
            start = Position(self.game, state)
            played = _with_chance(start.copy(), chosen[game], int(schedule.luck[game]))
            names = tuple(self.entrants[index].name for index in schedule.seating[game])
            places = tuple(outcomes.places[game].tolist())
            forfeits = tuple(forfeit for _, forfeit in outcomes.faults.get(game, ()))
            yield Record(start, tuple(played), names, places, forfeits)


def _with_chance(position: Position, chosen: list[int], luck: int) -> Iterator[int]:
    """The seats' moves with the outcomes of chance between them, drawn as `settle` drew them."""
    if not position.game.has_chance:
        yield from chosen
        return
    remaining, rolls = iter(chosen), 0
    while legal := position.legal():
        by_chance = position.turn == CHANCE
        move = legal[below(luck, rolls, len(legal))] if by_chance else next(remaining, None)
        if move is None:
            return  # it was forfeited
        rolls += by_chance
        position.play(move)
        yield move


def default_opening_plies(game: Game) -> int:
    return 0 if game.has_chance else game.opening_plies
