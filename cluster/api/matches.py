"""Playing a match."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from ludogen.agents.engines.idle import stop_engines
from ludogen.agents.match import Match, default_opening_plies
from ludogen.agents.openings import Opening
from ludogen.agents.players.registry import game_for, resolve_player
from ludogen.agents.stats.elo import estimate_elo, estimate_score
from ludogen.agents.stats.tally import Tally
from ludogen.agents.workers import LocalWorkers
from ludogen.cluster.experiments.match import MatchExperiment
from ludogen.cluster.runtime.launch import Notify, launch, log_note, prepare
from ludogen.cluster.runtime.placement import Placement
from ludogen.cluster.runtime.session import ray_session
from ludogen.games.errors import InputError
from ludogen.games.interface import Game
from ludogen.games.options import Options
from ludogen.games.records import check_record_path, read_openings
from ludogen.games.rng import key_for

# A match that one core plays in less time than Ray takes to start is played without it.
_RAY_START_SECONDS = 8


@dataclass(frozen=True)
class ForfeitReport:
    """The games that an outside engine forfeited for one cause."""

    cause: str
    games: int
    first_game: int
    """Counted from 1."""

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

    forfeits: tuple[ForfeitReport, ...] = ()


@dataclass(frozen=True)
class MatchResult:
    game: str
    games: int
    players: tuple[PlayerResult, ...]
    seconds: float
    """Of play alone."""

    digest: str
    distinct_games: int
    distinct_is_exact: bool
    pairs: tuple[int, ...] | None
    """With two seats: the pairs in which the first player took 0, ½, 1, 1½ and 2 points."""

    elo: float | None
    """With two seats: the first player's lead."""

    elo_error: float | None


class _Numbers(Options):
    games: int = Field(ge=1, le=10**12)
    seed: int = Field(ge=0, lt=1 << 63)
    opening_plies: int | None = Field(ge=0, le=1000)


def match(
    players: Sequence[str],
    *,
    game: str | None = None,
    games: int = 1000,
    seed: int = 0,
    openings: str | Path | None = None,
    opening_plies: int | None = None,
    record: str | Path | None = None,
    address: str | None = None,
    workers: int | None = None,
    device: str | None = None,
    on_progress: Callable[[int, int], None] | None = None,
    on_note: Notify = log_note,
) -> MatchResult:
    """Play one table of players in every seating equally often, so `games` rounds up.

    Without `game`, it is the one that the players imply, or else EWN.

    Each deal starts from the next of the `openings` in a file, cut to `opening_plies` moves if that
    is given; or else after so many random moves. `on_progress` gets the games played and in all.
    """
    numbers = {"games": games, "seed": seed, "opening_plies": opening_plies}
    _Numbers.checked(numbers, "Bad option")
    placement = Placement.given(address, workers, device)
    table = _table(
        game_for([] if isinstance(players, str) else [*map(str, players)], game),
        players,
        seed,
        openings,
        opening_plies,
    )
    path = None if record is None else _record_path(Path(record), table.game)
    experiment = MatchExperiment.of(table, games, path)
    is_unplaced = placement == Placement() and not placement.cluster_address()
    placement = prepare(experiment, placement, on_note)
    if path:
        _create(path)

    def show(played: int) -> None:
        if on_progress:
            on_progress(played, experiment.games)

    if is_unplaced:
        try:
            experiment = experiment.run(LocalWorkers(), show, patience=_RAY_START_SECONDS)
        finally:
            stop_engines()
    if experiment.tally.games < experiment.games:
        experiment = launch(experiment, placement, on_note, show)
    return _result(experiment)


def connect(address: str | None = None, workers: int | None = None) -> AbstractContextManager[None]:
    """Keep one Ray for all the calls inside a `with` block, rather than start one for each."""
    return ray_session(Placement.given(address, workers, None))


def _table(
    game: Game, players: Sequence[str], seed: int, openings: str | Path | None, plies: int | None
) -> Match:
    if isinstance(players, str) or len(players) != game.seats:
        count = 1 if isinstance(players, str) else len(players)
        hint = _seats_hint(game, count)
        raise InputError(f"{game.spec} has {game.seats} seats: name that many players.{hint}")
    entrants = tuple(resolve_player(str(player), game) for player in players)
    key = key_for(seed, "match")
    if openings is None:
        return Match(game, entrants, key, default_opening_plies(game) if plies is None else plies)
    records = read_openings(Path(openings), game, plies)
    book = tuple(Opening(tuple(one.start.state.tolist()), one.moves) for one in records)
    return Match(game, entrants, key, 0, book)


def _seats_hint(game: Game, count: int) -> str:
    try:
        fitting = game.checked({**game.changed_options(), "players": count}, game.name)
    except InputError:
        return ""
    return f" Or use --game {fitting.spec}."


def _record_path(path: Path, game: Game) -> Path:
    check_record_path(path, game)
    if path.exists():
        raise InputError(f"{path} exists already. Choose another file for --record.")
    return path.absolute()


def _create(path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(exist_ok=False)
    except OSError as error:
        raise InputError(f"Cannot make {path}: {error.strerror}.") from None


def _forfeits(tally: Tally, player: int) -> tuple[ForfeitReport, ...]:
    own = (row for row in tally.forfeits if row.player == player)
    return tuple(ForfeitReport(row.cause, row.games, row.first_game + 1, row.reason) for row in own)


def _result(played: MatchExperiment) -> MatchResult:
    tally, table = played.tally, played.match
    counts = tally.deal_points.tolist()
    players = tuple(
        PlayerResult(
            entrant.name,
            wins,
            draws,
            losses,
            *estimate_score(counts[index]),
            _forfeits(tally, index),
        )
        for index, (entrant, (wins, draws, losses)) in enumerate(
            zip(table.entrants, tally.results.tolist(), strict=True)
        )
    )
    pairs = tuple(counts[0]) if table.game.seats == 2 else None
    elo, elo_error = estimate_elo(pairs) if pairs else (None, None)
    return MatchResult(
        game=table.game.spec,
        games=tally.games,
        players=players,
        seconds=played.seconds,
        digest=tally.digest,
        distinct_games=tally.distinct_games,
        distinct_is_exact=tally.distinct_is_exact,
        pairs=pairs,
        elo=elo,
        elo_error=elo_error,
    )
