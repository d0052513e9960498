"""A match: one table of players, who meet the same luck in every seating."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice

import numpy as np

from ludogen.agents.arena.outcomes import Log, Outcomes
from ludogen.agents.arena.play import Context, play_games
from ludogen.agents.arena.player import Player
from ludogen.agents.arena.schedule import BookPart, Keys, Opening, Schedule, batch_size
from ludogen.agents.arena.score_rules import ScoreRules
from ludogen.agents.arena.stakes import is_shared
from ludogen.agents.luck import Judge, has_rolls
from ludogen.agents.players.entrant import Entrant
from ludogen.agents.stats.seatings import seatings_for
from ludogen.agents.stats.tally import Tally
from ludogen.agents.workers import Work, Workers
from ludogen.games import Array, Game
from ludogen.games.position import Position
from ludogen.games.records.record import Record
from ludogen.games.records.walking import with_chance
from ludogen.games.rng import key_for

# A referee keeps each game's positions, and an engine gains nothing from a wide batch.
_MOST_REFEREED_GAMES = 48


@dataclass(frozen=True)
class Match:
    """The games between one table's players, fixed by a random `key`.

    A deal is one game in each seating, so with two seats it is a pair. Deals are numbered from 0.
    Where all seats share one payoff, the players play apart: each takes every seat of one game.
    """

    game: Game
    entrants: tuple[Entrant, ...]
    key: int
    opening_plies: int
    openings: Sequence[Opening] = ()
    """A book of openings, which the deals take in turn."""

    substitutes: tuple[Player, ...] = ()
    """Players that stand in for the entrants. They must choose exactly the same moves."""
    draw_after: int = 0
    """See `Schedule`."""
    judge: Entrant | None = None
    """With a judge, the tallies also hold the points without their luck."""

    score_rules: ScoreRules | None = None

    @cached_property
    def seatings(self) -> Array:
        """[seating, seat]: the entrant in each seat, for each game of a deal."""
        if is_shared(self.game):
            return np.arange(len(self.entrants))[:, None].repeat(self.game.seats, axis=1)
        return np.array(seatings_for(self.game.seats))

    @property
    def no_games(self) -> Tally:
        """The tally before any game."""
        return Tally.empty(len(self.entrants), is_shared(self.game))

    def players(self) -> list[Player]:
        """Return the player of each entrant, or its substitute."""
        return [*self.substitutes] or [entrant.player(self.game) for entrant in self.entrants]

    def for_deals(self, deals: range) -> "Match":
        """Return a copy that can play only these deals, so that a job need not carry a book."""
        is_long = len(self.openings) > len(deals)
        return replace(self, openings=BookPart.of(self.openings, deals)) if is_long else self

    @property
    def cores(self) -> int:
        """The cores that one game keeps busy. Its players think in turn."""
        return max(entrant.cores(self.game) for entrant in self.entrants)

    def play(self, deals: range, context: Context, records: list[Record] | None = None) -> Tally:
        """Play some deals in this process and tally them, adding each game to any `records`."""
        return self.play_apart([deals], context, records)[0]

    def play_on(self, workers: Workers, deals: range) -> Tally:
        """Play some deals on `workers`, and return their tally."""
        parts = workers.map(Work("match", deals, lambda part: partial(self.play, part)))
        return sum(parts, self.no_games)

    def play_apart(
        self,
        parts: Sequence[range],
        context: Context,
        records: list[Record] | None = None,
        most_records: int | None = None,
    ) -> list[Tally]:
        """Play adjoining ranges of deals in shared batches, and return a tally for each range.

        A record costs far more than a cheap player's game, so `most_records` can limit them.
        """
        players, seatings = self.players(), len(self.seatings)
        tallies = [[self.no_games] for _ in parts]
        judge = self.judge and Judge.of(self.game, self.judge.player(self.game))
        is_refereed = any(player.needs_referee for player in players)
        size = max(1, (_MOST_REFEREED_GAMES if is_refereed else batch_size(self.game)) // seatings)
        for start in range(parts[0].start, parts[-1].stop, size):
            stop = min(start + size, parts[-1].stop)
            log = Log() if judge or records is not None else None
            schedule = self.schedule(range(start, stop))
            started = time.perf_counter_ns()
            outcomes = play_games(self.game, players, schedule, context, log)
            ply_time = (time.perf_counter_ns() - started) / max(1, outcomes.plies.sum())
            if judge and log:
                outcomes = judge.with_luck(outcomes, schedule, log, context.evaluator)
            for pieces, part in zip(tallies, parts, strict=True):
                if deals := range(max(start, part.start), min(stop, part.stop)):
                    games = slice((deals.start - start) * seatings, (deals.stop - start) * seatings)
                    first, openings = deals.start * seatings, self._fixed_openings(deals)
                    pieces.append(
                        Tally.of(first, self.seatings, outcomes[games], ply_time, openings)
                    )
            if records is not None and log is not None:
                room = None if most_records is None else most_records - len(records)
                records.extend(islice(self._records(schedule, outcomes, log), room))
        return [Tally.total(pieces) for pieces in tallies]

    def schedule(self, deals: range) -> Schedule:
        """Return the seatings, openings and luck of these deals' games."""
        size, plies = len(self.seatings), self.opening_plies
        games = np.arange(deals.start * size, deals.stop * size)
        seating, keys = np.tile(self.seatings, (len(deals), 1)), Keys.of(self.key)
        schedule = Schedule.of(keys, games // size, games, seating, None, plies, self.openings)
        rules = self.score_rules
        return replace(schedule, draw_after=self.draw_after, is_measured=True, score_rules=rules)

    def warm_up(self) -> None:
        """Compile or load the match's kernels, by playing one deal with cheapened players."""
        light = replace(self, entrants=tuple(entrant.lightened() for entrant in self.entrants))
        replace(light, judge=self.judge and self.judge.lightened()).play(range(1), Context())

    def _fixed_openings(self, deals: range) -> Array | None:
        """Return a key for each deal's opening, or None if anything random varies the deals."""
        book = self.openings
        if not book:
            is_random = self.game.has_chance or self.opening_plies
            return None if is_random else np.zeros(len(deals), np.int64)
        if has_rolls(self.game):
            return None
        used = (book[deal % len(book)] for deal in deals[: len(book)])
        keys = [key_for(*opening.state, *opening.moves) for opening in used]
        return np.resize(np.array(keys, np.int64), len(deals))

    def _records(self, schedule: Schedule, outcomes: Outcomes, log: Log) -> Iterator[Record]:
        chosen: list[list[int]] = [[] for _ in log.starts]
        games, moves, _ = log.moves()
        for game, move in zip(games.tolist(), moves.tolist(), strict=True):
            chosen[game].append(move)
        for game, state in enumerate(log.starts):
            start = Position(self.game, state)
            played = with_chance(start, chosen[game], int(schedule.luck[game]))
            names = tuple(self.entrants[index].name for index in schedule.seating[game])
            places = tuple(outcomes.places[game].tolist())
            forfeits = tuple(forfeit for _, forfeit in outcomes.faults.get(game, ()))
            record = Record(start, tuple(played), names, places, forfeits)
            yield outcomes.sheets[game].added_to(record) if outcomes.sheets else record


def facing(game: Game, entrant: Entrant, opponent: Entrant) -> tuple[Entrant, ...]:
    """Return the table at which `opponent` has all other seats, or plays the same deals apart."""
    return (entrant, *[opponent] * (1 if is_shared(game) else game.seats - 1))
