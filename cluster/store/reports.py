"""What an evolution, a brain or a tuning tells about itself. These classes are public."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class GenerationReport:
    """The scores of one generation, and what the run had spent by its end.

    In a game with payoffs, every score of a run is a mean payoff.
    """

    generation: int
    games: int
    """The games that the run has played so far."""

    best: float
    """The best network's score, from 0 to 1. Being the best of many, it flatters."""

    median: float
    stability: float
    """The rank correlation between two halves of the generation's games."""

    champion: int
    """The champion's id."""

    seconds: float
    """The time that the run has spent on generations so far."""

    digest: str
    new_champion: bool
    """Whether the generation before had another champion."""

    strength: float | None = None
    """The champion's held-out score, if it was measured at this generation."""

    strength_error: float | None = None
    strength_games: int | None = None
    strength_opponent: str | None = None
    elo: float | None = None
    """The champion's lead over the run's first, if `learn` or `selfplay` rated it in Elo."""

    elo_error: float | None = None
    """The half-width of the 95% interval of its lead over the earlier champion that it played."""


@dataclass(frozen=True)
class IndividualReport:
    """An individual's place in one generation, and its pedigree."""

    rank: int
    id: int
    score: float
    kept: bool
    age: int
    """The generations since its first, so 0 for a newcomer."""

    origin: str
    parents: tuple[int, ...]
    founder: int
    mutated_generations: int
    player: str | None
    """The spec of a benchmark player, or `None` for a network."""


@dataclass(frozen=True)
class Strength:
    """A champion's score on games that selection never saw."""

    generation: int
    opponent: str
    games: int
    score: float
    """Its share of the points, or its mean payoff in a game that has payoffs."""

    score_error: float
    """The half-width of the score's 95% interval."""

    opponent_payoff: float | None = None
    """Where all seats share one payoff: the opponent's mean, when it plays those deals instead."""


@dataclass(frozen=True)
class RunStatus:
    """Where an evolution run stands."""

    kind: str = field(default="evolution", init=False)
    folder: str
    game: str
    seats: int
    recipe: str
    state: str
    """One of running, finished, stopped, interrupted and failed."""

    generation: int
    """The number of generations that are complete."""

    generation_limit: int | None
    minute_limit: float | None
    patience: int | None
    stalled: int
    """The generations since the last new champion, which `patience` limits."""

    games: int
    seconds: float
    digest: str | None
    champion: str | None
    """The champion file's path."""

    strength: Strength | None
    error: str | None
    """Why the run failed."""

    game_limit: int | None = None
    interests: str | None = None
    """How the seats' payoffs relate: opposed, shared or mixed. `None` if there are no payoffs."""

    conclusions: tuple[str, ...] = ()
    """Sentences that say whether the run still gains, and which design won."""


@dataclass(frozen=True)
class BrainReport:
    """The size of a brain, and the games that it has learned from."""

    game: str
    boards: int
    max_boards: int
    bytes: int
    """The memory that one copy of the brain takes."""

    games: int
    rounds: int
    distinct_games: int
    distinct_is_exact: bool
    first_wins: int
    """Games that the first mover won."""

    draws: int
    second_wins: int
    digest: str


@dataclass(frozen=True)
class BrainStatus(BrainReport):
    """Where the training of a brain stands."""

    kind: str = field(default="brain", init=False)
    folder: str
    state: str
    game_limit: int
    """The number of games at which the training ends."""

    error: str | None


@dataclass(frozen=True)
class TuningPoint:
    """The best estimate of the options' values after one round of a tuning."""

    games: int
    values: dict[str, int | float]
    lows: dict[str, int | float]
    """With `highs`, the values one standard deviation either side, among the best candidates."""

    highs: dict[str, int | float]


@dataclass(frozen=True)
class TuningResult:
    """Where a tuning stands: its best values, and how much they gain."""

    kind: str = field(default="tuning", init=False)
    folder: str
    game: str
    state: str
    spec: str
    """The player's spec, with its ranges."""

    against: tuple[str, ...]
    ranges: dict[str, tuple[int | float, int | float]]
    middle: str
    best: str
    """The player's spec, with the best `values` in place of the ranges."""

    values: dict[str, int | float]
    gain: float | None
    """`best_score` less `middle_score`, once the test has ended."""

    gain_error: float | None
    """The half-width of its 95% interval."""

    best_score: float | None
    middle_score: float | None
    test_games: int
    """The fresh games of the test: half with the best values, and half with the middle ones."""

    games: int
    game_limit: int
    seconds: float
    digest: str
    judge: str | None
    """The player that took the luck out of the games, if any did."""

    is_reproducible: bool
    course: tuple[TuningPoint, ...]
    warnings: tuple[str, ...]
    error: str | None
    interests: str | None = None
    """As in `RunStatus`. With payoffs, the scores and the gain are mean payoffs."""

    def as_table(self) -> list[dict[str, Any]]:
        """Return a row for each option after each round."""
        return [
            {"round": number, "games": point.games, "option": name, "value": value}
            | {"low": point.lows[name], "high": point.highs[name]}
            for number, point in enumerate(self.course, 1)
            for name, value in point.values.items()
        ]
