"""Playing matches and tournaments."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from ludogen.agents.stats.sprt import Sprt
from ludogen.cluster.api.contests import Attendance, start
from ludogen.cluster.api.result_files import ResultFiles
from ludogen.cluster.lineup import Terms, new_match, new_tournament
from ludogen.cluster.runtime.host import open_host
from ludogen.cluster.runtime.launch import Notify, log_note
from ludogen.cluster.runtime.placement import Placement
from ludogen.cluster.runtime.session import ray_session
from ludogen.cluster.store.results import ContestStatus, MatchResult, SprtPoint, TournamentResult
from ludogen.games.errors import InputError

_GAMES, _GAMES_UNDER_TEST = 1000, 10_000_000


def match(
    players: Sequence[str],
    *,
    game: str | None = None,
    games: int | None = None,
    seed: int = 0,
    sprt: Sequence[float] | None = None,
    alpha: float | None = None,
    beta: float | None = None,
    openings: str | Path | None = None,
    opening_plies: int | None = None,
    record: str | Path | None = None,
    results: Sequence[str | Path] = (),
    out: str | Path | None = None,
    address: str | None = None,
    workers: int | None = None,
    device: str | None = None,
    detach: bool = False,
    on_start: Callable[[ContestStatus], None] | None = None,
    on_progress: Callable[[int, int], None] | None = None,
    on_check: Callable[[SprtPoint], None] | None = None,
    on_note: Notify = log_note,
) -> MatchResult:
    """Play one table of players in every seating equally often, so `games` rounds up.

    Without `game`, it is the one that the players imply, or else EWN. Each deal starts from the
    next of the `openings` in a file, cut to `opening_plies` moves if that is given; or else after
    so many random moves.

    With `sprt`, a pair of normalised Elos, it ends as soon as the sequential test decides between
    them, and `games` is only a limit. With `out` or `detach` it is stored, as a tournament is.
    `on_progress` gets the games played and their limit, and `on_check` each LLR of the test.
    """
    test = _test(sprt, alpha, beta)
    games = (_GAMES_UNDER_TEST if test else _GAMES) if games is None else games
    terms, files = _terms(games, seed, openings, opening_plies), ResultFiles.of(record, results)
    placement = Placement.given(address, workers, device)
    caller = Attendance(placement, detach, files, on_start, on_progress, on_check, on_note)
    with open_host(address) as host:
        return start(host, "match", new_match(players, game, terms, test), out, caller)


def tournament(
    players: Sequence[str],
    *,
    game: str | None = None,
    games: int = _GAMES,
    seed: int = 0,
    gauntlet: bool = False,
    openings: str | Path | None = None,
    opening_plies: int | None = None,
    record: str | Path | None = None,
    results: Sequence[str | Path] = (),
    out: str | Path | None = None,
    address: str | None = None,
    workers: int | None = None,
    device: str | None = None,
    detach: bool = False,
    on_start: Callable[[ContestStatus], None] | None = None,
    on_progress: Callable[[int, int], None] | None = None,
    on_note: Notify = log_note,
) -> TournamentResult:
    """Play a `match` of `games` at every table that the players can make, and rate them.

    A spec may stand for several players: a grid, or `hall:path=DIR`. In a `gauntlet`, only tables
    with one player of the first spec are played. It is stored in `out`, or else under `runs/`.
    `results` are new CSV or JSON files.
    """
    terms, files = _terms(games, seed, openings, opening_plies), ResultFiles.of(record, results)
    placement = Placement.given(address, workers, device)
    caller = Attendance(placement, detach, files, on_start, on_progress, None, on_note)
    with open_host(address) as host:
        planned = new_tournament(players, game, terms, gauntlet, host)
        return start(host, "tournament", planned, out, caller)


def connect(address: str | None = None, workers: int | None = None) -> AbstractContextManager[None]:
    """Keep one Ray for all the calls inside a `with` block, rather than start one for each."""
    return ray_session(Placement.given(address, workers, None))


def _terms(games: int, seed: int, openings: str | Path | None, plies: int | None) -> Terms:
    values = {"games": games, "seed": seed, "openings": openings, "opening_plies": plies}
    return Terms.checked(values, "Bad option")


def _test(elos: Sequence[float] | None, alpha: float | None, beta: float | None) -> Sprt | None:
    if elos is None:
        if (alpha, beta) != (None, None):
            raise InputError("--alpha and --beta belong to a test. Give --sprt ELO0,ELO1 too.")
        return None
    if isinstance(elos, str) or len(elos) != 2:
        raise InputError("--sprt takes two normalised Elos, such as 0,5.")
    return Sprt.given(elos[0], elos[1], alpha, beta)
