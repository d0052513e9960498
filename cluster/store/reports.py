"""What a run tells about itself. These classes are public, through `ludogen.cluster.api`."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class GenerationReport:
    generation: int
    games: int
    """Played by the run so far."""

    best: float
    """The best network's score, from 0 to 1. Being the best of many, it flatters."""

    median: float
    stability: float
    """The rank correlation between two halves of the generation's games."""

    champion: int
    """The champion's id."""

    seconds: float
    """Spent on generations so far."""

    digest: str
    new_champion: bool
    """Whether the generation before had another."""

    strength: float | None = None
    """The champion's held-out score, if it was measured at this generation."""

    strength_error: float | None = None
    strength_games: int | None = None
    strength_opponent: str | None = None


@dataclass(frozen=True)
class IndividualReport:
    rank: int
    id: int
    score: float
    kept: bool
    age: int
    """In generations; 0 for a newcomer."""

    origin: str
    parents: tuple[int, ...]
    founder: int
    mutated_generations: int
    player: str | None
    """A benchmark's spec."""


@dataclass(frozen=True)
class Strength:
    """A champion's score on games that selection never saw."""

    generation: int
    opponent: str
    games: int
    score: float
    score_error: float
    """The half-width of the score's 95% interval."""


@dataclass(frozen=True)
class RunStatus:
    kind: str = field(default="evolution", init=False)
    folder: str
    game: str
    seats: int
    recipe: str
    state: str
    """running, finished, stopped, interrupted or failed."""

    generation: int
    """The number completed."""

    generation_limit: int | None
    minute_limit: float | None
    patience: int | None
    stalled: int
    """The generations since the last progress, which `patience` limits."""

    games: int
    seconds: float
    digest: str | None
    champion: str | None
    """The champion file's path."""

    strength: Strength | None
    error: str | None
    """Why the run failed."""

    game_limit: int | None = None


@dataclass(frozen=True)
class BrainReport:
    game: str
    boards: int
    max_boards: int
    bytes: int
    """Of one copy."""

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
    kind: str = field(default="brain", init=False)
    folder: str
    state: str
    game_limit: int
    """The number of games at which the training ends."""

    error: str | None
