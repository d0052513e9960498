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
    """The number of the first such game, from 1, at the first table where it happened."""

    reason: str
    """What the engine did in that game."""


@dataclass(frozen=True)
class PlayerResult:
    """How one player did in a match or a tournament.

    Where all seats share one payoff, the players play each deal apart. Wins, draws, losses and the
    score then count the deals, in which the higher payoff comes ahead.
    """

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
    """The mean over the moves in which it had a choice. This is no part of the digest."""
    nodes_per_move: float | None = None
    """The mean, if the player counts its nodes. Those of `mcts` are its simulations."""
    adjusted_score: float | None = None
    """The score with the luck taken out. Over a few games, it can be below 0 or above 1."""
    adjusted_error: float | None = None
    payoff: float | None = None
    """Its mean payoff in a game, if the game has payoffs."""
    payoff_error: float | None = None
    """The half-width of that mean's 95% interval, which takes two deals at each table."""
    adjusted_payoff: float | None = None
    """The mean payoff with the luck taken out. With payoffs, a judge gives this and no score."""
    adjusted_payoff_error: float | None = None
    payoff_lead: float | None = None
    """Its mean payoff less the next player's, without the luck if there is a judge."""
    payoff_lead_error: float | None = None

    @property
    def has_played(self) -> bool:
        """Whether it has played a game. Until then its score and its rating mean nothing."""
        return any((self.wins, self.draws, self.losses))


@dataclass(frozen=True)
class RatedPlayer(PlayerResult):
    """How one player did in a tournament, with its rating."""

    spec: str
    elo: float | None
    """The rating, on a scale where the players' mean is 0. Only opponents have one."""

    elo_error: float | None
    lead_error: float | None
    """The half-width of the interval of its lead over the next in the standings."""

    unbounded: str | None
    """The ends of its interval that are open, if any: above, below or both. That happens when
    some group of the players took every point from the rest."""

    _: KW_ONLY
    lead_unbounded: str | None = None
    """The open ends of the interval of its lead over the next."""


@dataclass(frozen=True)
class GauntletResult:
    """How a challenger did against one opponent. The fields are as in a match."""

    challenger: str
    opponent: str
    games: int
    score: float
    score_error: float
    adjusted_score: float | None
    """The score with the luck taken out, which is given only for two seats."""

    adjusted_error: float | None
    elo: float | None
    elo_error: float | None
    unbounded: str | None
    payoff: float | None = None
    """The challenger's mean payoff at the tables where they met."""

    payoff_error: float | None = None


@dataclass(frozen=True)
class SprtReport:
    """The hypotheses, error rates and bounds of a sequential probability ratio test."""

    elo0: float
    elo1: float
    alpha: float
    beta: float
    lower: float
    """The LLR at which H0 is accepted."""

    upper: float

    @classmethod
    def of(cls, test: "Sprt") -> Self:
        """Return the report of a test."""
        return cls(test.elo0, test.elo1, test.alpha, test.beta, *test.bounds)


@dataclass(frozen=True)
class SprtPoint:
    """The log-likelihood ratio (LLR) of a sequential test after so many pairs of games."""

    pairs: int
    llr: float


@dataclass(frozen=True)
class SprtResult:
    """What a sequential test makes of some counts of pairs of games."""

    llr: float
    verdict: str
    """One of H0, H1 and undecided."""

    elo: float
    elo_error: float
    sprt: SprtReport
    _: KW_ONLY
    unbounded: str | None = None
    """The open ends of the Elo's interval, as in `MatchResult`."""


@dataclass(frozen=True)
class ContestStatus:
    """What matches and tournaments have in common."""

    kind: str
    folder: str | None
    """The run's folder, or `None` for a match that is not stored."""

    game: str
    seats: int
    state: str
    """One of running, finished, stopped, interrupted and failed."""

    games: int
    game_limit: int
    """The games that are planned, at all tables together."""

    seconds: float
    """The time spent playing, without start-up."""

    digest: str
    distinct_games: int
    distinct_is_exact: bool
    is_recorded: bool
    error: str | None
    _: KW_ONLY
    is_reproducible: bool = True
    """False if a player thinks for a set time, so that the same seed gives other games."""
    judge: str | None = None
    """The player that takes out the luck, if any. Elo and tests then use the adjusted scores."""
    repeated_games: int = 0
    """The games that only repeat earlier ones, if there is a warning of that."""
    cut_off_games: int = 0
    """The games that the game's `max_length` ended before its rules did."""
    interests: str | None = None
    """How the seats' payoffs relate: opposed, shared or mixed. `None` if there are no payoffs."""
    decided_by_forfeits: bool = False
    warnings: tuple[str, ...] = ()
    """What to know before reading the figures."""

    def as_data(self) -> dict[str, Any]:
        """Return the fields for JSON, without those that do not apply. `error` is always there."""
        found = {key: value for key, value in asdict(self).items() if value is not None}
        return {**found, "error": self.error}


@dataclass(frozen=True)
class SeatResult:
    """How one player of a match did in one seat, which counts from 0."""

    player: str
    seat: int
    wins: int
    draws: int
    losses: int
    score: float


@dataclass(frozen=True)
class MatchResult(ContestStatus):
    """Where a match stands."""

    players: tuple[PlayerResult, ...]
    """The players, in the order in which they were named."""

    pairs: tuple[int, ...] | None = None
    """With two seats: the pairs in which the first player took 0, ½, 1, 1½ and 2 points."""

    elo: float | None = None
    """Between two opponents: the first player's lead."""

    elo_error: float | None = None
    sprt: SprtReport | None = None
    llr: float | None = None
    verdict: str | None = None
    _: KW_ONLY
    unbounded: str | None = None
    """The end of the Elo's interval that is open: above if the first player took every point,
    below if it took none, and both before any game."""
    seat_scores: tuple[float, ...] | None = None
    """Each seat's score, whoever sat there. There is none where all share one payoff."""
    seat_errors: tuple[float, ...] | None = None
    by_seat: tuple[SeatResult, ...] | None = None
    mean_length: float | None = None
    """The mean number of the seats' moves in a game, with those of its opening."""


@dataclass(frozen=True)
class TournamentResult(ContestStatus):
    """Where a tournament stands."""

    players: tuple[RatedPlayer, ...]
    """The players, best first: by mean payoff if the game has payoffs, and otherwise by Elo."""

    tables: int
    cross_table: tuple[tuple[float | None, ...], ...]
    """In the order of `players`: the row's score against the column, if they have met."""

    _: KW_ONLY
    gauntlet: tuple[GauntletResult, ...] | None = None
    """A result for each challenger and opponent who have met, in the order of `players`."""
