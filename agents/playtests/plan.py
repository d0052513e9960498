"""A playtest: its variants, the series that each of them plays, and getting those played."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple, Self

from ludogen.agents.arena.play import Context
from ludogen.agents.arena.schedule import batch_size
from ludogen.agents.players.cost import STEPS_A_SECOND
from ludogen.agents.players.entrant import Entrant
from ludogen.agents.playtests.balance import Balancer, Trial
from ludogen.agents.playtests.series import Purpose, Rows, Series, results_in
from ludogen.agents.playtests.solver import solve
from ludogen.agents.tuning.ranges import Range, Values
from ludogen.agents.workers import JOB_SECONDS, Work, Workers
from ludogen.games import Array, Game
from ludogen.games.rng import key_for

RANDOM = Entrant("random", "random")
_SOLVER_MOVES = 40_000
_MOST_DEALS_A_JOB = 500


@dataclass(frozen=True)
class Variant:
    """One game of a playtest, with the players for it."""

    name: str
    game: Game
    """The game, with each option that has a range set to the middle of that range."""
    ranges: tuple[Range, ...]
    players: tuple[Entrant, ...]
    """The strongest is first, and each of the others thinks half as much as the one before."""
    valuer: Entrant
    """A player that values positions, at a fraction of the strongest one's cost."""
    steps: float
    """The nominal cost of one game of the strongest player, in the steps of `players/cost.py`."""
    judged_share: float
    """How many games are judged for their luck, for each main game."""

    def with_values(self, values: Values) -> Game:
        """Return the game with these values for its ranges."""
        return with_options(self.game, values)


def with_options(game: Game, options: dict[str, int | float] | dict[str, str]) -> Game:
    """Return the game with some options changed. Raises `InputError` for a bad one."""
    texts = {key: str(value) for key, value in options.items()}
    return type(game).checked(game.changed_options() | texts, f"Game {game.name}")


def strength_levels(players: int) -> list[int]:
    """Return which of so many players show the seats' scores at lower strengths, weakest first."""
    return sorted({min(level, players - 1) for level in (2, 4)} - {0}, reverse=True)


class Order(NamedTuple):
    """A request for the first `deals` of a series. A longer series begins with the same deals."""

    name: str
    play: Callable[[range, Context], Rows]
    deals: int
    games_a_deal: int
    deals_a_job: int
    cores: int = 1


Fill = Callable[[Sequence[Order]], list[Rows]]
"""Plays and stores any deals that the orders still lack, and returns all the rows of each."""


@dataclass(frozen=True)
class Playtest:
    """All that a playtest plays. Its sizes are counts, so its results follow from its seed."""

    variants: tuple[Variant, ...]
    games: int
    """The main games of each variant. Its other series are in proportion."""
    trial_games: int
    """The games of each candidate in the search for fair values."""
    seed: int

    @property
    def total_games(self) -> int:
        """The games of all the series, and of any search."""
        orders = (self.orders(index, own.game) for index, own in enumerate(self.variants))
        searched = sum(self._balancer(own).total_games for own in self.variants if own.ranges)
        return searched + sum(order.deals * order.games_a_deal for own in orders for order in own)

    def with_entrants(self, change: Callable[[Entrant], Entrant]) -> Self:
        """Return a copy in which `change` has been applied to every player."""
        variants = (
            replace(own, players=tuple(map(change, own.players)), valuer=change(own.valuer))
            for own in self.variants
        )
        return replace(self, variants=tuple(variants))

    def warm_up(self) -> None:
        """Compile or load the kernels, by playing a deal of each series with cheapened players."""
        light = self.with_entrants(Entrant.lightened)
        for order in light.orders(0, self.variants[0].game):
            if order.games_a_deal:
                order.play(range(1), Context())

    def balance(self, index: int, fill: Fill) -> tuple[Values, list[Trial]]:
        """Search a variant's ranges. Return the fairest values, and all that were tried."""
        variant = self.variants[index]
        game_for = cache(lambda *items: variant.with_values(dict(items)))

        def play(number: int, candidates: Sequence[Values], games: int) -> list[Array]:
            orders = [
                self._order(index, game_for(*values.items()), f"trial {number}.{at}", games, [0])
                for at, values in enumerate(candidates)
            ]
            return [*map(results_in, fill(orders))]

        return self._balancer(variant).search(play)

    def orders(self, index: int, game: Game) -> list[Order]:
        """Return the series of a variant, whose `game` has the values that were found for it."""
        variant, games, order = self.variants[index], self.games, partial(self._order, index, game)
        levels = range(len(variant.players))
        quick = min(2, levels[-1])  # The player that thinks a quarter as much, if there is one.
        moves = round(_SOLVER_MOVES / math.sqrt(len(self.variants)))
        orders = [
            order("main", games, [0], "course"),
            Order(f"{index}/solution", partial(_solve, game, moves), 1, 0, 1),
            order("first moves", games * (2 if quick else 1), [quick], "first moves"),
            order("strength random", games, []),
            *(order(f"strength {level}", games, [level]) for level in strength_levels(len(levels))),
            *(
                order(f"doubling {upper}", games // 2 if upper == 0 else games, [upper, lower])
                for upper, lower in pairwise(levels)
            ),
        ]
        if variant.game.has_chance:
            orders.append(order("twins", games, [quick], "twins"))
        if variant.judged_share:
            orders.append(order("luck", round(games * variant.judged_share), [quick], judged=True))
        return orders

    def _balancer(self, variant: Variant) -> Balancer:
        return Balancer(variant.ranges, self.trial_games, self.seed)

    def _order(
        self,
        index: int,
        game: Game,
        name: str,
        games: int,
        levels: Sequence[int],
        purpose: Purpose = "results",
        judged: bool = False,
    ) -> Order:
        """Order a series between the players at these `levels`. With none, it is random play."""
        variant = self.variants[index]
        entrants = tuple(variant.players[level] for level in levels) or (RANDOM,)
        key, judge = key_for(self.seed, "playtest", name), variant.valuer if judged else None
        series = Series(game, entrants, key, 0, judge=judge, valuer=variant.valuer, purpose=purpose)
        # Every candidate has the same seats, and asking one would load its game.
        size = len(replace(series, game=variant.game).seatings)
        # Each level costs half as much as the one above. Random play is taken to be level 6.
        steps = variant.steps / (variant.judged_share if judged else 2 ** min(levels, default=6))
        fitting = min(JOB_SECONDS * STEPS_A_SECOND / steps, batch_size(variant.game)) // size
        deals_a_job = max(1, min(int(fitting), _MOST_DEALS_A_JOB))
        deals, cores = max(2, -(-games // size)), entrants[0].cores(variant.game)
        return Order(f"{index}/{name}", series.rows, deals, size, deals_a_job, cores)


def play_orders(
    orders: Sequence[Order], done: Sequence[int], workers: Workers
) -> Iterator[tuple[Order, range, Rows]]:
    """Play the deals after those that are `done`, and yield each job's deals and rows, in order."""
    jobs = [
        (order, range(start, min(start + order.deals_a_job, order.deals)))
        for order, played in zip(orders, done, strict=True)
        for start in range(played, order.deals, order.deals_a_job)
    ]
    if not jobs:
        return
    units = range(len(jobs))
    work = Work(
        "playtest",
        units,
        lambda part: partial(jobs[part.start][0].play, jobs[part.start][1]),
        (units[unit : unit + 1] for unit in units),
        cores=max(order.cores for order, _ in jobs),
        needs_cores=True,
    )
    for (order, deals), rows in zip(jobs, workers.map(work), strict=True):
        yield order, deals, rows


def _solve(game: Game, most_moves: int, deals: range, context: Context) -> Rows:
    return solve(game, most_moves)
