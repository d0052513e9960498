"""A tournament: a match at each of its tables."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Self

from ludogen.agents.arena.openings import Opening
from ludogen.agents.arena.player import Player
from ludogen.agents.players.entrant import Entrant
from ludogen.agents.stats.sprt import Sprt
from ludogen.agents.tournaments.match import Match
from ludogen.games.interface import Game
from ludogen.games.rng import key_for

MOST_PLAYERS = 256
MOST_TABLES = 50_000

Table = tuple[int, ...]
"""The numbers of the players who meet at it."""


@dataclass(frozen=True)
class Tournament:
    game: Game
    entrants: tuple[Entrant, ...]
    seed: int
    deals: int
    """At each table."""

    opening_plies: int
    openings: tuple[Opening, ...] = ()
    challengers: int = 0
    """In a gauntlet, so many of the first entrants each meet all the rest, and never each other."""

    sprt: Sprt | None = None
    """Ends a match of two as soon as it decides."""

    substitutes: tuple[Player, ...] = ()
    """For a lone table: see `Match.substitutes`."""
    draw_after: int = 0
    judge: Entrant | None = None
    """Of the luck that is to be taken out."""

    @cached_property
    def tables(self) -> list[Table]:
        return list_tables(len(self.entrants), self.game.seats, self.challengers)

    @property
    def games(self) -> int:
        return len(self.tables) * self.deals * math.factorial(self.game.seats)

    def match(self, table: int) -> Match:
        """Each table has luck of its own, since the ratings' intervals take them as independent."""
        key = key_for(self.seed, "match", table) if table else key_for(self.seed, "match")
        entrants = tuple(self.entrants[player] for player in self.tables[table])
        start = self.opening_plies, self.openings
        return Match(
            self.game, entrants, key, *start, self.substitutes, self.draw_after, self.judge
        )

    def with_entrants(self, change: Callable[[Entrant], Entrant]) -> Self:
        """The judge is changed too."""
        entrants = tuple(map(change, self.entrants))
        return replace(self, entrants=entrants, judge=self.judge and change(self.judge))


def list_tables(players: int, seats: int, challengers: int) -> list[Table]:
    if not challengers:
        return list(combinations(range(players), seats))
    rivals = combinations(range(challengers, players), seats - 1)
    return [(challenger, *others) for others in rivals for challenger in range(challengers)]


def count_tables(players: int, seats: int, challengers: int) -> int:
    if not challengers:
        return math.comb(players, seats)
    return challengers * math.comb(players - challengers, seats - 1)


def deals_for(games: int, seats: int) -> int:
    """Rounded up, so that every seating is played equally often."""
    return -(-games // math.factorial(seats))
