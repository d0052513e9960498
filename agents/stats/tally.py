"""What a match keeps of its games. Tallies add up, so it does not matter how games were cut up."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from ludogen.agents.arena.outcomes import CHOICES, NANOSECONDS, Outcomes
from ludogen.agents.stats.payoffs import PayoffSums, TablePayoffs
from ludogen.agents.stats.seatings import games_in_deal
from ludogen.games import Array, draw, kernel
from ludogen.games.rng import draw_many

EXACT_DISTINCT = 1 << 18
"""Up to this many distinct games are counted. More are estimated, to about 0.2%."""

_WORD = 1 << 64
_WINS, _DRAWS, _LOSSES, _POINTS = range(4)
_OPENING, _HASH, _DEALS = range(3)
_VARIED = 0
# A test gives up after this many repeats, once varied deals hold 1/16 of the weight or less.
_FEWEST_TO_GIVE_UP, _NEGLIGIBLE = 32, 16


@dataclass(frozen=True, order=True)
class Forfeits:
    """The games that one player forfeited for one cause, such as an illegal move."""

    player: int
    cause: str
    first_game: int
    """The number of the first such game, counted from 0."""

    games: int
    reason: str
    """What happened in that first game."""


@dataclass(frozen=True)
class Adjusted:
    """Sums over deals of the players' points without their luck, and of the points' products.

    A whole point is `PARTS_PER_POINT` here.
    """

    points: Array  # [player]
    products: Array  # [player, player]

    @classmethod
    def of(cls, seatings: Array, outcomes: Outcomes) -> "Adjusted":
        """Sum up judged `outcomes`, whose games go through the `seatings` deal by deal."""
        points = _by_player(seatings, outcomes.adjusted_points()).sum(axis=1)
        return cls(points.sum(axis=0), points.T @ points)

    @classmethod
    def total(cls, parts: Sequence["Adjusted"]) -> "Adjusted":
        """Add up the sums of several parts of one match."""
        points, products = [part.points for part in parts], [part.products for part in parts]
        return cls(np.sum(points, axis=0), np.sum(products, axis=0))


@dataclass(frozen=True)
class Repeats:
    """Finds deals that repeat each other because nothing in them is random.

    No player says whether it is random, so this goes by the games. If all the deals from one fixed
    opening went the same way, they are one observation, with the weight of them all.
    """

    rows: Array = field(default_factory=lambda: np.zeros((0, 3), np.int64))
    """A row for each opening: its key, its deals' common hash or `_VARIED`, and their number."""

    @classmethod
    def of(cls, openings: Array, outcomes: Outcomes) -> Self:
        """Summarise the deals in `outcomes`. `openings` has the key of each deal's opening."""
        deals = outcomes.summary().reshape(len(openings), -1)
        hashes = draw_many(deals, np.arange(deals.shape[1])).sum(axis=1)
        return cls.total([cls(np.column_stack([openings, hashes, np.ones_like(hashes)]))])

    @classmethod
    def total(cls, parts: Sequence["Repeats"]) -> Self:
        """Add up the repeats of several parts of one match."""
        rows = np.concatenate([part.rows for part in parts])
        if not len(rows):
            return cls(rows)
        rows = rows[rows[:, _OPENING].argsort(kind="stable")]
        keys, firsts = np.unique(rows[:, _OPENING], return_index=True)
        low, high = (end.reduceat(rows[:, _HASH], firsts) for end in (np.minimum, np.maximum))
        deals = np.add.reduceat(rows[:, _DEALS], firsts)
        return cls(np.column_stack([keys, np.where(low == high, low, _VARIED), deals]))

    @property
    def deals(self) -> int:
        """The number of deals that only repeat an earlier one."""
        return sum(count - 1 for count in self._counts())

    def squared_weights(self, deals: int) -> int:
        """Return the sum of the observations' squared weights, in a match of so many `deals`."""
        return deals + sum(count * (count - 1) for count in self._counts())

    def leave_nothing_to_learn(self, deals: int) -> bool:
        """Return whether more deals from the same openings could hardly narrow an interval."""
        varied = deals - sum(self._counts())
        is_negligible = _NEGLIGIBLE * varied <= self.squared_weights(deals)
        return self.deals >= _FEWEST_TO_GIVE_UP and is_negligible

    def _counts(self) -> list[int]:
        """Return the number of deals from each opening whose deals all went the same way."""
        if not len(self.rows):
            return []
        is_repeated = (self.rows[:, _HASH] != _VARIED) & (self.rows[:, _DEALS] > 1)
        return self.rows[is_repeated, _DEALS].tolist()


@dataclass(frozen=True)
class Tally:
    """The sums of some deals at one table.

    In each game, a player gets 2 points for every rival that it beats, and 1 for every tie.
    Players who play apart each have a game of their own in a deal, and their payoffs place them.
    """

    results: Array  # [player, 3]: first place alone, first place shared, neither
    deal_points: Array  # [player, points]: in how many deals it took so many points
    duels: Array  # [player, rival]: the points that the player took from that rival
    products: Array  # [player, player]: the sum over deals of the product of their points
    plies: int
    checks: Array  # [2]: sums of a hash of each game's number, moves and result
    game_hashes: Array  # the lowest `EXACT_DISTINCT` different hashes of games, in order
    effort: Array  # [player, 3]: the arena's counts of effort, which the digest leaves out
    duel_squares: Array  # [player, rival]: the sum over deals of the square of `duels`
    forfeits: tuple[Forfeits, ...] = ()
    adjusted: Adjusted | None = None
    repeats: Repeats = field(default_factory=Repeats)
    cut_off: int = 0
    """The games that the game's length limit ended."""

    is_apart: bool = False
    """Whether each player takes all the seats of its games, as in solitaire."""

    payoffs: PayoffSums | None = None
    adjusted_payoffs: PayoffSums | None = None
    """The payoffs without their luck, if there was a judge."""

    by_seat: Array | None = None  # [player, seat, 4]: as `results`, and then the points
    seat_squares: Array | None = None  # [seat]: the sum over deals of the square of its points

    @classmethod
    def empty(cls, players: int, is_apart: bool = False) -> "Tally":
        """Return the tally of no games at a table of so many players."""
        most_points = 2 * (players - 1) * (1 if is_apart else games_in_deal(players, False))
        results, deal_points, duels, products, effort = (
            np.zeros((players, size), np.int64)
            for size in (3, most_points + 1, players, players, 3)
        )
        checks, game_hashes = np.zeros(2, np.uint64), np.zeros(0, np.int64)
        counts = results, deal_points, duels, products, 0, checks, game_hashes, effort, duels.copy()
        return cls(*counts, is_apart=is_apart)

    @classmethod
    def of(
        cls,
        first_game: int,
        seatings: Array,
        outcomes: Outcomes,
        ply_time: float = 0,
        openings: Array | None = None,
    ) -> "Tally":
        """Tally whole deals, whose games are numbered from `first_game`.

        `seatings` is [seating, seat]: the player in each seat, for each game of a deal.
        If one kernel played the games whole, every move is taken to last `ply_time` nanoseconds.
        `openings` has a key for each deal's start, where only the players can make deals differ.
        """
        tally = cls.empty(int(seatings.max()) + 1, _are_apart(seatings))
        places, game_hashes = outcomes.places, np.ascontiguousarray(outcomes.game_hashes)
        points = np.zeros((len(tally.results), len(places) // len(seatings)), np.int64)
        duels = np.zeros((points.shape[1], *tally.duels.shape), np.int64)
        _count(*_meetings(seatings, outcomes), tally.results, duels, points)
        _sum_duels(duels, tally.duels, tally.duel_squares)
        _sum_deals(points, tally.deal_points, tally.products)
        _add_checks(first_game, game_hashes, places, tally.checks)
        plies, forfeits = int(outcomes.plies.sum()), _forfeits(first_game, seatings, outcomes)
        if outcomes.effort is None:
            per_player = np.array([plies, plies * ply_time]) // len(points)
            tally.effort[:, [CHOICES, NANOSECONDS]] = per_player
        else:
            by_seating = outcomes.effort.reshape(-1, *seatings.shape, 3).sum(axis=0)
            np.add.at(tally.effort, seatings, by_seating)
        if not tally.is_apart:
            by_seat = np.zeros((*seatings.shape[1:] * 2, 4), np.int64)
            squares = np.zeros(seatings.shape[1], np.int64)
            _count_seats(seatings, places, by_seat, squares)
            tally = replace(tally, by_seat=by_seat, seat_squares=squares)
        if outcomes.payoffs is not None:
            tally = replace(tally, payoffs=_payoff_sums(seatings, outcomes.payoffs))
        if outcomes.payoff_luck is not None:
            without_luck = _payoff_sums(seatings, outcomes.adjusted_payoffs())
            tally = replace(tally, adjusted_payoffs=without_luck)
        return replace(
            tally,
            cut_off=0 if outcomes.cut_off is None else int(outcomes.cut_off.sum()),
            plies=plies,
            game_hashes=lowest_hashes(game_hashes),
            forfeits=_merged(forfeits),
            adjusted=None if outcomes.luck is None else Adjusted.of(seatings, outcomes),
            repeats=Repeats() if openings is None else Repeats.of(openings, outcomes),
        )

    @classmethod
    def total(cls, parts: Sequence["Tally"]) -> "Tally":
        """Add up one or more tallies."""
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
            sum(part.cut_off for part in parts),
            parts[0].is_apart,
            PayoffSums.total([part.payoffs for part in parts]),
            PayoffSums.total([part.adjusted_payoffs for part in parts]),
            _total_of_given([part.by_seat for part in parts]),
            _total_of_given([part.seat_squares for part in parts]),
        )

    def __add__(self, other: "Tally") -> "Tally":
        return Tally.total([self, other])

    def up_to(self, hash_limit: int) -> "Tally":
        """Return a copy without the game hashes above `hash_limit`."""
        return replace(self, game_hashes=self._hashes_up_to(hash_limit).copy())

    def _hashes_up_to(self, limit: int) -> Array:
        return self.game_hashes[: self.game_hashes.searchsorted(limit, "right")]

    @property
    def hash_limit(self) -> int:
        """The highest game hash that could still join `game_hashes`."""
        return _WORD // 2 - 1 if self.distinct_is_exact else int(self.game_hashes[-1])

    @property
    def games(self) -> int:
        """The number of games."""
        return self.deals * self.games_a_deal

    @property
    def games_a_deal(self) -> int:
        """The number of games in one deal."""
        return games_in_deal(len(self.results), self.is_apart)

    @property
    def deals(self) -> int:
        """The number of deals. A deal is one game in each seating."""
        return int(self.deal_points[0].sum())

    @property
    def squared_weights(self) -> int:
        """The sum of the observations' squared weights, which is `deals` if none repeats."""
        return self.repeats.squared_weights(self.deals)

    @property
    def distinct_is_exact(self) -> bool:
        """Whether `distinct_games` is a count rather than an estimate."""
        return len(self.game_hashes) < EXACT_DISTINCT

    @property
    def distinct_games(self) -> int:
        """How many of the games differ from each other."""
        return count_distinct(self.game_hashes, self.games)

    @property
    def digest(self) -> str:
        """A hash of every game's number, moves and result."""
        numbers = [self.results.tolist(), self.plies, self.checks.tolist()]
        numbers += [self.payoffs.totals.tolist()] if self.payoffs else []
        return hashlib.sha256(repr(numbers).encode()).hexdigest()


def table_payoffs(
    tables: Sequence[Sequence[int]], tallies: Sequence[Tally], without_luck: bool = False
) -> list[TablePayoffs]:
    """Return the payoffs of those tables that have any, given a tally for each table."""
    return [
        TablePayoffs(players, sums, tally.deals, tally.squared_weights)
        for players, tally in zip(tables, tallies, strict=True)
        if (sums := tally.adjusted_payoffs if without_luck else tally.payoffs)
    ]


def _total_of_given(parts: Sequence[Array | None]) -> Array | None:
    given = [part for part in parts if part is not None]
    return np.sum(given, axis=0) if given else None


def _are_apart(seatings: Array) -> bool:
    return bool((seatings == seatings[:, :1]).all())


def _by_player(seatings: Array, by_seat: Array) -> Array:
    """Turn [game, seat] into [deal, meeting, player]. Those who play apart meet once in a deal."""
    by_seat = by_seat.reshape(-1, *seatings.shape)
    if _are_apart(seatings):
        return by_seat[:, None, :, 0]
    return np.take_along_axis(by_seat, seatings.argsort(axis=1)[None], axis=2)


def _meetings(seatings: Array, outcomes: Outcomes) -> tuple[Array, Array]:
    """Return the seatings and the places in which the players are compared."""
    if not _are_apart(seatings):
        return seatings, outcomes.places
    assert outcomes.payoffs is not None
    payoffs = _by_player(seatings, outcomes.payoffs)
    return np.arange(len(seatings))[None], (payoffs > payoffs.swapaxes(1, 2)).sum(axis=2)


def _payoff_sums(seatings: Array, payoffs: Array) -> PayoffSums:
    by_player = _by_player(seatings, payoffs)
    # `cumsum` adds in order, where `sum` would choose an order by the array's shape.
    return PayoffSums.of(by_player.cumsum(axis=1)[:, -1] / by_player.shape[1])


def count_distinct(lowest: Array, games: int) -> int:
    """Return how many of so many `games` differ, given their `lowest_hashes`."""
    if len(lowest) < EXACT_DISTINCT:
        return len(lowest)
    # Hashes are spread evenly, so the lowest ones' span tells how many fill the whole range.
    span = int(lowest[-1]) + _WORD // 2 + 1
    return min(games, (EXACT_DISTINCT - 1) * _WORD // span)


def lowest_hashes(game_hashes: Array) -> Array:
    """Return the lowest `EXACT_DISTINCT` different hashes, in order."""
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
    """Add each game to `results`, to duels[deal, player, rival] and to points[player, deal]."""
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
def _count_seats(seatings: Array, places: Array, by_seat: Array, squares: Array) -> None:
    size, seats = seatings.shape
    for deal in range(len(places) // size):
        for seat in range(seats):
            in_deal = 0
            for index in range(size):
                game, row = places[deal * size + index], by_seat[seatings[index, seat], seat]
                own, points = game[seat], -1
                for other in game:
                    points += (own < other) + (own <= other)
                row[_LOSSES if own else _WINS + (points < 2 * (seats - 1))] += 1
                row[_POINTS] += points
                in_deal += points
            squares[seat] += in_deal * in_deal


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
