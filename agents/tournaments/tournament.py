"""A tournament: who enters, and who meets whom. Each of its tables plays a match."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, islice, product
from typing import Self

from ludogen.agents.arena.player import Player
from ludogen.agents.arena.schedule import Opening
from ludogen.agents.arena.score_rules import ScoreRules
from ludogen.agents.arena.stakes import interests_of, is_shared
from ludogen.agents.players.entrant import Entrant
from ludogen.agents.stats.seatings import games_in_deal
from ludogen.agents.stats.sprt import Sprt
from ludogen.agents.tournaments.match import Match
from ludogen.games.core.errors import InputError, shown
from ludogen.games.core.options import normal_key
from ludogen.games.core.spec import format_spec, parse_spec, split_items
from ludogen.games.interface import Game
from ludogen.games.rng import key_for

MOST_PLAYERS = 256
MOST_TABLES = 50_000
KEYS_OF_PLAYERS = ("policy", "net")
"""The options of a player whose value is the spec of an inner player."""

Table = tuple[int, ...]
"""The numbers of the players who meet in one match."""


@dataclass(frozen=True)
class Tournament:
    """A round robin or a gauntlet. A lone match is a tournament of one table."""

    game: Game
    entrants: tuple[Entrant, ...]
    seed: int
    deals: int
    """The number of deals at each table."""

    opening_plies: int
    openings: tuple[Opening, ...] = ()
    challengers: int = 0
    """In a gauntlet, this many of the first entrants meet all the rest, and never each other."""

    sprt: Sprt | None = None
    """A sequential test, which ends a match of two players as soon as it decides."""

    substitutes: tuple[Player, ...] = ()
    """Only for a tournament of one table: see `Match.substitutes`."""
    draw_after: int = 0
    judge: Entrant | None = None
    """The player that measures the luck, if that is to be taken out."""

    score_rules: ScoreRules | None = None

    @cached_property
    def tables(self) -> list[Table]:
        """Every table, in the order in which they are numbered."""
        return list_tables(len(self.entrants), self.table_size, self.challengers)

    @property
    def table_size(self) -> int:
        """The players at a table. Those who play apart are all at one, to get the same deals."""
        return len(self.entrants) if is_shared(self.game) else self.game.seats

    @property
    def games_a_deal(self) -> int:
        """The number of games in one deal."""
        return games_in_deal(self.table_size, is_shared(self.game))

    @property
    def games(self) -> int:
        """The number of games at all the tables together."""
        return len(self.tables) * self.deals * self.games_a_deal

    def with_games(self, games: int) -> Self:
        """Return a copy with so many games at each table, rounded up to whole deals."""
        return replace(self, deals=-(-games // self.games_a_deal))

    def match(self, table: int) -> Match:
        """Return a table's match. Each has its own luck, as the ratings' intervals assume."""
        key = key_for(self.seed, "match", table) if table else key_for(self.seed, "match")
        entrants = tuple(self.entrants[player] for player in self.tables[table])
        start, judging = (self.opening_plies, self.openings), (self.draw_after, self.judge)
        return Match(self.game, entrants, key, *start, self.substitutes, *judging, self.score_rules)

    @property
    def cores(self) -> int:
        """The cores that any one of its games may keep busy."""
        return max(entrant.cores(self.game) for entrant in self.entrants)

    def with_entrants(self, change: Callable[[Entrant], Entrant]) -> Self:
        """Return a copy in which `change` has been applied to every entrant, and to the judge."""
        entrants = tuple(map(change, self.entrants))
        return replace(self, entrants=entrants, judge=self.judge and change(self.judge))


def list_tables(players: int, seats: int, challengers: int) -> list[Table]:
    """Return the tables of a gauntlet, or of a round robin if there are no `challengers`."""
    if not challengers:
        return list(combinations(range(players), seats))
    rivals = combinations(range(challengers, players), seats - 1)
    return [(challenger, *others) for others in rivals for challenger in range(challengers)]


def count_tables(players: int, seats: int, challengers: int) -> int:
    """Return how many tables `list_tables` would give, without making them."""
    if not challengers:
        return math.comb(players, seats)
    return challengers * math.comb(players - challengers, seats - 1)


def check_has_elo(game: Game, asked: str) -> None:
    """Raise `InputError` unless the game's players compete. `asked` names what needs that."""
    if interests_of(game) in ("shared", "mixed"):
        kind = (
            "all seats share one payoff"
            if is_shared(game)
            else "one's gain need not be another's loss"
        )
        raise InputError(
            f"{asked} rests on Elo, which compares opponents, and in {game.spec} {kind}. "
            "Compare the players' mean payoffs in a plain match or tournament."
        )


def expand_grid(text: str) -> list[str]:
    """Return a player's spec for each combination of the values that `text` sweeps with `|`.

    So `simple:keep=1|2,danger=2|3` gives four specs. Brackets make a `|` plain text, unless they
    hold an inner player's spec.
    """
    if "|" not in text or "=" not in text.partition(":")[2]:
        return [text]
    name = parse_spec(text)[1].get("name")
    head, _, rest = text.partition(":")
    items = [item.partition("=") for item in split_items(rest)]
    options = [(key.strip(), values) for key, _, values in items if normal_key(key) != "name"]
    axes = [_swept_settings(key, values) for key, values in options]
    points = list(islice(product(*axes), MOST_PLAYERS + 1))
    if len(points) > MOST_PLAYERS:
        raise InputError(f"{shown(text)} makes over {MOST_PLAYERS} players. Sweep fewer values.")
    specs = []
    for point in points:
        swept = [setting for setting, axis in zip(point, axes, strict=True) if len(axis) > 1]
        named = [format_spec("", {"name": " ".join([name, *swept])})[1:]] if name else []
        specs.append(f"{head}:{','.join([*point, *named])}")
    return specs


def _swept_settings(key: str, values: str) -> list[str]:
    """Return `key=value` for each of the values that one option sweeps."""
    settings = []
    for value in [choice.strip() for choice in split_items(values, "|")] or [values]:
        is_bracketed = value.startswith("[") and value.endswith("]")
        holds_spec = normal_key(key) in KEYS_OF_PLAYERS and is_bracketed
        choices = [f"[{spec}]" for spec in expand_grid(value[1:-1])] if holds_spec else [value]
        settings += [f"{key}={choice}" for choice in choices]
    return settings
