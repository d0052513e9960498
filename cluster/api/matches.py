"""Playing matches and tournaments."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Unpack

from ludogen.agents.stats.sprt import Sprt
from ludogen.cluster.api.contests import Caller, start
from ludogen.cluster.api.keywords import ContestKeywords, spelled_out
from ludogen.cluster.api.objects import Spec
from ludogen.cluster.session.host import open_host
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.session.start import ray_session
from ludogen.cluster.settings.tournament import TableOptions, new_match, new_tournament, with_judge
from ludogen.cluster.store.results import MatchResult, SprtPoint, TournamentResult
from ludogen.games.core.errors import InputError

_GAMES, _GAMES_UNDER_TEST = 1000, 10_000_000


@spelled_out
def match(
    players: Sequence[Spec],
    *,
    game: Spec | None = None,
    games: int | None = None,
    seed: int = 0,
    sprt: Sequence[float] | None = None,
    alpha: float | None = None,
    beta: float | None = None,
    openings: str | Path | None = None,
    opening_plies: int | None = None,
    skip_bad: bool = False,
    adjudicate: int | None = None,
    out: str | Path | None = None,
    remove_luck: bool = False,
    judge: Spec | None = None,
    on_check: Callable[[SprtPoint], None] | None = None,
    **keywords: Unpack[ContestKeywords],
) -> MatchResult:
    """Play one table of players in every seating equally often, so `games` rounds up.

    Without `game`, it is the one that the players imply, or else EWN. Each deal starts from the
    next of the `openings` in a file, cut to `opening_plies` moves if that is given; or else after
    so many random moves. With `adjudicate`, a game is drawn after so many plies with no lead.
    With `skip_bad`, an opening that cannot be read is noted and left out, rather than refused.

    With `sprt`, a pair of normalised Elos, it ends as soon as the sequential test decides between
    them, and `games` is only a limit. With `out` or `detach` it is stored, as a tournament is.
    `on_progress` gets the games played and their limit, and `on_check` each LLR of the test.

    With `remove_luck`, what each roll was worth to a `judge`, by default the game's champion, is
    taken off each player's `adjusted_score`. Elo and the test then rest on those.
    """
    test = _test(sprt, alpha, beta)
    games = (_GAMES_UNDER_TEST if test else _GAMES) if games is None else games
    terms = _terms(games, seed, openings, opening_plies, skip_bad, adjudicate)
    caller = Caller(keywords, on_check)
    with open_host(caller.placement.host_address) as host:
        planned = with_judge(new_match(players, game, terms, test), remove_luck, judge)
        return start(host, "match", planned, terms.book(), out, caller)


@spelled_out
def tournament(
    players: Sequence[Spec],
    *,
    game: Spec | None = None,
    games: int = _GAMES,
    seed: int = 0,
    gauntlet: bool = False,
    openings: str | Path | None = None,
    opening_plies: int | None = None,
    skip_bad: bool = False,
    adjudicate: int | None = None,
    out: str | Path | None = None,
    remove_luck: bool = False,
    judge: Spec | None = None,
    **keywords: Unpack[ContestKeywords],
) -> TournamentResult:
    """Play a `match` of `games` at every table that the players can make, and rate them.

    A spec may stand for several players: a grid, or `hall:path=DIR`. In a `gauntlet`, only tables
    with one player of the first spec are played. It is stored in `out`, or else under `runs/`.
    `results` are new CSV or JSON files.
    """
    terms = _terms(games, seed, openings, opening_plies, skip_bad, adjudicate)
    caller = Caller(keywords)
    with open_host(caller.placement.host_address) as host:
        planned = with_judge(new_tournament(players, game, terms, gauntlet), remove_luck, judge)
        return start(host, "tournament", planned, terms.book(), out, caller)


def connect(address: str | None = None, workers: int | None = None) -> AbstractContextManager[None]:
    """Keep one Ray for all the calls inside a `with` block, rather than start one for each."""
    placement = Placement.given(address, workers, None)
    if workers == 0:
        raise InputError("workers=0 needs no Ray to connect to. Give it to each call instead.")
    return ray_session(placement)


def _terms(
    games: int,
    seed: int,
    openings: str | Path | None,
    plies: int | None,
    skip_bad: bool,
    adjudicate: int | None,
) -> TableOptions:
    values = {"games": games, "seed": seed, "openings": openings, "opening_plies": plies}
    values |= {"skip_bad": skip_bad, "adjudicate": adjudicate}
    return TableOptions.checked(values, "Bad option")


def _test(elos: Sequence[float] | None, alpha: float | None, beta: float | None) -> Sprt | None:
    if elos is None:
        if (alpha, beta) != (None, None):
            raise InputError("--alpha and --beta belong to a test. Give --sprt ELO0,ELO1 too.")
        return None
    if isinstance(elos, str) or len(elos) != 2:
        raise InputError("--sprt takes two normalised Elos, such as 0,5.")
    return Sprt.given(elos[0], elos[1], alpha, beta)
