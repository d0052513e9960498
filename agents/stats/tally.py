"""What a match keeps of its games. Tallies add up, so it does not matter how games were cut up."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ludogen.agents.arena.effort import CHOICES, NANOSECONDS
from ludogen.agents.arena.outcomes import Outcomes
from ludogen.agents.stats.repeats import Repeats
from ludogen.games import Array, draw, kernel

EXACT_DISTINCT = 1 << 18
"""Up to this many distinct games are counted. More are estimated, to about 0.2%."""

_WORD = 1 << 64
_WINS, _DRAWS, _LOSSES = range(3)


@dataclass(frozen=True, order=True)
class Forfeits:
    """The games that one player forfeited for one of the few causes."""

    player: int
    cause: str
    first_game: int
    """Numbered from 0."""

    games: int
    reason: str
    """What happened in the first."""


@dataclass(frozen=True)
class Adjusted:
    """Sums over deals of the points without their luck, in `POINT`s."""

    points: Array  # [player]
    products: Array  # [player, player]

    @classmethod
    def of(cls, seatings: Array, outcomes: Outcomes) -> "Adjusted":
        by_seat = outcomes.adjusted_points().reshape(-1, *seatings.shape)
        points = np.take_along_axis(by_seat, seatings.argsort(axis=1)[None], axis=2).sum(axis=1)
        return cls(points.sum(axis=0), points.T @ points)

    @classmethod
    def total(cls, parts: Sequence["Adjusted"]) -> "Adjusted":
        points, products = [part.points for part in parts], [part.products for part in parts]
        return cls(np.sum(points, axis=0), np.sum(products, axis=0))


@dataclass(frozen=True)
class Tally:
    results: Array  # [player, 3]: first place alone, first place shared, neither
    deal_points: Array  # [player, points]: in how many deals it took so many points
    duels: Array  # [player, rival]: 2 for each game in which it came ahead, and 1 for each tie
    products: Array  # [player, player]: the sum over deals of their points multiplied
    plies: int
    checks: Array  # [2]: sums of a hash of each game's number, moves and result
    game_hashes: Array  # the lowest `EXACT_DISTINCT` different hashes of games, in order
    effort: Array  # [player, column of `arena/effort.py`]: it is no part of the digest
    duel_squares: Array  # [player, rival]: the sum over deals of the square of `duels`
    forfeits: tuple[Forfeits, ...] = ()
    adjusted: Adjusted | None = None
    repeats: Repeats = field(default_factory=Repeats)

    @classmethod
    def empty(cls, seats: int) -> "Tally":
        most_points = 2 * (seats - 1) * int(np.prod(range(1, seats + 1)))
        results, deal_points, duels, products, effort = (
            np.zeros((seats, size), np.int64) for size in (3, most_points + 1, seats, seats, 3)
        )
        checks, game_hashes = np.zeros(2, np.uint64), np.zeros(0, np.int64)
        return cls(
            results, deal_points, duels, products, 0, checks, game_hashes, effort, duels.copy()
        )

    @classmethod
    def of(
        cls,
        first_game: int,
        seatings: Array,
        outcomes: Outcomes,
        ply_time: float = 0,
        openings: Array | None = None,
    ) -> "Tally":
        """The tally of whole deals, whose games are numbered from `first_game`.

        If one kernel played them whole, every move counts as a choice of `ply_time` nanoseconds.
        `openings` has a key for each deal's start, if only the players can make deals differ.
        """
        blank = cls.empty(seatings.shape[1])
        places, game_hashes = outcomes.places, np.ascontiguousarray(outcomes.game_hashes)
        points = np.zeros((seatings.shape[1], len(places) // len(seatings)), np.int64)
        duels = np.zeros((points.shape[1], *blank.duels.shape), np.int64)
        _count(seatings, places, blank.results, duels, points)
        _sum_duels(duels, blank.duels, blank.duel_squares)
        _sum_deals(points, blank.deal_points, blank.products)
        _add_checks(first_game, game_hashes, places, blank.checks)
        plies, forfeits = int(outcomes.plies.sum()), _forfeits(first_game, seatings, outcomes)
        if outcomes.effort is None:
            blank.effort[:, [CHOICES, NANOSECONDS]] = np.array([plies, plies * ply_time]) // len(
                points
            )
        else:
            by_seating = outcomes.effort.reshape(-1, *seatings.shape, 3).sum(axis=0)
            np.add.at(blank.effort, seatings, by_seating)
        return replace(
            blank,
            plies=plies,
            game_hashes=lowest_hashes(game_hashes),
            forfeits=_merged(forfeits),
            adjusted=None if outcomes.luck is None else Adjusted.of(seatings, outcomes),
            repeats=Repeats() if openings is None else Repeats.of(openings, outcomes),
        )

    @classmethod
    def total(cls, parts: Sequence["Tally"]) -> "Tally":
        limit = min(part.hash_limit for part in parts)
        game_hashes = [part._hashes_up_to(limit) for part in parts]
        adjusted = [part.adjusted for part in parts if part.adjusted]
        return cls(
            np.sum([part.results for part in parts], axis=0),
            np.sum([part.deal_points for part in parts], axis=0),
            np.sum([part.duels for part in parts], axis=0),
            np.sum([part.products for part in parts], axis=0),
            sum(part.plies for part in parts),
            np.sum([part.checks for part in parts], axis=0),
            lowest_hashes(np.concatenate(game_hashes)),
            np.sum([part.effort for part in parts], axis=0),
            np.sum([part.duel_squares for part in parts], axis=0),
            _merged(row for part in parts for row in part.forfeits),
            Adjusted.total(adjusted) if adjusted else None,
            Repeats.total([part.repeats for part in parts]),
        )

    def __add__(self, other: "Tally") -> "Tally":
        return Tally.total([self, other])

    def up_to(self, hash_limit: int) -> "Tally":
        """All that matters of it to a tally with this `hash_limit`."""
        return replace(self, game_hashes=self._hashes_up_to(hash_limit).copy())

    def _hashes_up_to(self, limit: int) -> Array:
        return self.game_hashes[: self.game_hashes.searchsorted(limit, "right")]

    @property
    def hash_limit(self) -> int:
        """A tally that is full has ruled out every hash above its last."""
        return _WORD // 2 - 1 if self.distinct_is_exact else int(self.game_hashes[-1])

    @property
    def games(self) -> int:
        return int(self.results[0].sum())

    @property
    def deals(self) -> int:
        return int(self.deal_points[0].sum())

    @property
    def squared_weights(self) -> int:
        return self.repeats.squared_weights(self.deals)

    @property
    def distinct_is_exact(self) -> bool:
        return len(self.game_hashes) < EXACT_DISTINCT

    @property
    def distinct_games(self) -> int:
        return count_distinct(self.game_hashes, self.games)

    @property
    def digest(self) -> str:
        numbers = [self.results.tolist(), self.plies, self.checks.tolist()]
        return hashlib.sha256(repr(numbers).encode()).hexdigest()


def count_distinct(lowest: Array, games: int) -> int:
    """How many of some games differ, given their `lowest_hashes`."""
    if len(lowest) < EXACT_DISTINCT:
        return len(lowest)
    # Hashes are spread evenly, so the lowest ones' span tells how many fill the whole range.
    span = int(lowest[-1]) + _WORD // 2 + 1
    return min(games, (EXACT_DISTINCT - 1) * _WORD // span)


def lowest_hashes(game_hashes: Array) -> Array:
    ordered = np.sort(game_hashes)
    is_new = np.ones(len(ordered), np.bool_)
    is_new[1:] = ordered[1:] != ordered[:-1]
    if is_new[:EXACT_DISTINCT].all():
        return ordered[:EXACT_DISTINCT].copy()
    return ordered[is_new][:EXACT_DISTINCT]


def _forfeits(first_game: int, seatings: Array, outcomes: Outcomes) -> Iterable[Forfeits]:
    for game, faults in outcomes.faults.items():
        for cause, forfeit in faults:
            player = int(seatings[game % len(seatings), forfeit.seat])
            yield Forfeits(player, cause, first_game + game, 1, forfeit.reason)


def _merged(rows: Iterable[Forfeits]) -> tuple[Forfeits, ...]:
    merged: dict[tuple[int, str], Forfeits] = {}
    for row in sorted(rows):
        first = merged.get((row.player, row.cause), replace(row, games=0))
        merged[row.player, row.cause] = replace(first, games=first.games + row.games)
    return tuple(merged.values())


@kernel
def _count(seatings: Array, places: Array, results: Array, duels: Array, points: Array) -> None:
    """`duels` is [deal, player, rival], and `points` is [player, deal]."""
    size, seats = seatings.shape
    for deal in range(points.shape[1]):
        for index in range(size):
            game = deal * size + index
            for seat in range(seats):
                player, own, total = seatings[index, seat], places[game, seat], 0
                for other in range(seats):
                    won = (own < places[game, other]) + (own <= places[game, other])
                    duels[deal, player, seatings[index, other]] += won * (other != seat)
                    total += won * (other != seat)
                results[player, _LOSSES if own else _WINS + (total < 2 * (seats - 1))] += 1
                points[player, deal] += total


@kernel
def _sum_duels(duels: Array, totals: Array, squares: Array) -> None:
    for deal in range(len(duels)):
        for player in range(len(totals)):
            for rival in range(len(totals)):
                won = duels[deal, player, rival]
                totals[player, rival] += won
                squares[player, rival] += won * won


@kernel
def _sum_deals(points: Array, deal_points: Array, products: Array) -> None:
    for player in range(len(points)):
        for deal in range(points.shape[1]):
            deal_points[player, points[player, deal]] += 1
        for other in range(len(points)):
            total = 0
            for deal in range(points.shape[1]):
                total += points[player, deal] * points[other, deal]
            products[player, other] = total


@kernel
def _add_checks(first_game: int, game_hashes: Array, places: Array, checks: Array) -> None:
    for game in range(len(game_hashes)):
        check = draw(game_hashes[game], first_game + game)
        for seat in range(places.shape[1]):
            check = draw(check, places[game, seat])
        checks[0] += np.uint64(check)
        checks[1] += np.uint64(draw(check, game_hashes[game]))
