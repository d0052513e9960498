"""What a match or a tournament tells about itself. Public, through `ludogen.cluster.api`."""

from dataclasses import KW_ONLY, asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Self

if TYPE_CHECKING:
    from ludogen.agents.stats.sprt import Sprt


@dataclass(frozen=True)
class ForfeitReport:
    """The games that an outside engine forfeited for one cause."""

    cause: str
    games: int
    first_game: int
    """Counted from 1, at the first table where it happened."""

    reason: str
    """What it did in that one."""


@dataclass(frozen=True)
class PlayerResult:
    name: str
    wins: int
    """Games in which it came first alone."""

    draws: int
    """Games in which it shared first place."""

    losses: int
    score: float
    """The share of its rivals that it beat, a tie counting half."""

    score_error: float
    """The half-width of the score's 95% interval."""

    forfeits: tuple[ForfeitReport, ...]
    _: KW_ONLY
    seconds_per_move: float | None = field(default=None, compare=False)
    """Over the moves in which it had a choice. It is no part of the digest."""
    nodes_per_move: float | None = None
    """For a player that counts them. Those of `mcts` are its simulations."""
    adjusted_score: float | None = None
    """With the luck taken out. Over a few games, it can be below 0 or above 1."""
    adjusted_error: float | None = None

    @property
    def has_played(self) -> bool:
        """If not, its score and its rating mean nothing."""
        return any((self.wins, self.draws, self.losses))


@dataclass(frozen=True)
class RatedPlayer(PlayerResult):
    spec: str
    elo: float
    """The players' mean is 0."""

    elo_error: float
    lead_error: float | None
    """The half-width of the interval of its lead over the next in the standings."""

    unbounded: str | None
    """above, below or both: the ends of its interval that are open, since some group of the
    players took every point from the rest."""

    _: KW_ONLY
    lead_unbounded: str | None = None
    """The same for its lead over the next."""


@dataclass(frozen=True)
class GauntletResult:
    """How a challenger did against one opponent. The fields are as in a match."""

    challenger: str
    opponent: str
    games: int
    score: float
    score_error: float
    adjusted_score: float | None
    """Only with two seats."""

    adjusted_error: float | None
    elo: float
    elo_error: float
    unbounded: str | None


@dataclass(frozen=True)
class SprtReport:
    elo0: float
    elo1: float
    alpha: float
    beta: float
    lower: float
    """The LLR at which H0 is accepted."""

    upper: float

    @classmethod
    def of(cls, test: "Sprt") -> Self:
        return cls(test.elo0, test.elo1, test.alpha, test.beta, *test.bounds)


@dataclass(frozen=True)
class SprtPoint:
    pairs: int
    llr: float


@dataclass(frozen=True)
class SprtResult:
    """The statistics of some counts of pairs."""

    llr: float
    verdict: str
    """H0, H1 or undecided."""

    elo: float
    elo_error: float
    sprt: SprtReport
    _: KW_ONLY
    unbounded: str | None = None
    """As in a match."""


@dataclass(frozen=True)
class ContestStatus:
    """What matches and tournaments have in common."""

    kind: str
    folder: str | None
    """A match need not be stored."""

    game: str
    seats: int
    state: str
    """running, finished, stopped, interrupted or failed."""

    games: int
    game_limit: int
    """Of all tables together."""

    seconds: float
    """Of play alone."""

    digest: str
    distinct_games: int
    distinct_is_exact: bool
    is_recorded: bool
    error: str | None
    _: KW_ONLY
    is_reproducible: bool = True
    """False if a player thinks for a set time, so that the same seed gives other games."""
    judge: str | None = None
    """If the luck is taken out, by whom. Elo and any test then rest on the adjusted scores."""
    repeated_games: int = 0
    """Those of deals that only repeat an earlier one, and so count for nothing in intervals."""
    decided_by_forfeits: bool = False
    warnings: tuple[str, ...] = ()
    """What to know before reading the figures."""

    def as_data(self) -> dict[str, Any]:
        """For JSON. What does not apply to it is left out, but every status has an `error`."""
        found = {key: value for key, value in asdict(self).items() if value is not None}
        return {**found, "error": self.error}


@dataclass(frozen=True)
class MatchResult(ContestStatus):
    players: tuple[PlayerResult, ...]
    """In the order given."""

    pairs: tuple[int, ...] | None = None
    """With two seats: the pairs in which the first player took 0, ½, 1, 1½ and 2 points."""

    elo: float | None = None
    """With two seats: the first player's lead."""

    elo_error: float | None = None
    sprt: SprtReport | None = None
    llr: float | None = None
    verdict: str | None = None
    _: KW_ONLY
    unbounded: str | None = None
    """The end of the Elo's interval that is open: above if the first player took every point,
    below if it took none, and both before any game."""


@dataclass(frozen=True)
class TournamentResult(ContestStatus):
    players: tuple[RatedPlayer, ...]
    """Best first."""

    tables: int
    cross_table: tuple[tuple[float | None, ...], ...]
    """In the order of `players`: the row's score against the column, if they have met."""

    _: KW_ONLY
    gauntlet: tuple[GauntletResult, ...] | None = None
    """For each challenger and opponent who have met, in the order of `players`."""
