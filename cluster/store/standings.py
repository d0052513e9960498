"""From the tallies of a match or a tournament to its results, with warnings about them."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from ludogen.agents.stats.evidence import Evidence, evidence_of_first
from ludogen.agents.stats.ratings import Ratings, fit_ratings, sum_by_pair
from ludogen.agents.stats.sprt import Sprt
from ludogen.agents.stats.tally import Tally
from ludogen.agents.tournaments.tournament import Table
from ludogen.cluster.store.results import (
    ForfeitReport,
    GauntletResult,
    MatchResult,
    PlayerResult,
    RatedPlayer,
    SprtReport,
    TournamentResult,
)
from ludogen.games.core.jit import Array


def match_result(
    common: dict[str, Any],
    names: Sequence[str],
    tally: Tally,
    test: Sprt | None,
    verdict: str,
    is_exhausted: bool,
) -> MatchResult:
    """Return a match's result. `common` has the `ContestStatus` fields that a tally lacks."""
    players = tuple(_player_results(names, [tuple(range(len(names)))], [tally]))
    extras = _caveats(players, [tally], is_exhausted)
    if len(names) == 2:
        evidence = evidence_of_first(tally)
        *_, elo, elo_error, unbounded = evidence.estimate()
        pairs = tuple(tally.deal_points[0].tolist())
        extras |= {"pairs": pairs, "elo": elo, "elo_error": elo_error, "unbounded": unbounded}
        if test:
            extras |= {"sprt": SprtReport.of(test), "llr": evidence.llr(test), "verdict": verdict}
    return MatchResult(**common, digest=tally.digest, players=players, **extras)


def tournament_result(
    common: dict[str, Any],
    names: Sequence[str],
    specs: Sequence[str],
    challengers: int,
    tables: Sequence[Table],
    tallies: Sequence[Tally],
) -> TournamentResult:
    """Return a tournament's result, from a tally for each table. `common` is as for a match."""
    results, ratings = _player_results(names, tables, tallies), fit_ratings(tables, tallies)
    order = np.lexsort((-ratings.elo, ~ratings.has_played)).tolist()
    players = tuple(
        _rated(results[own], specs[own], ratings, own, next_best)
        for own, next_best in zip(order, [*order[1:], None], strict=True)
    )
    points = sum_by_pair(np.array(tables), [tally.duels for tally in tallies])
    return TournamentResult(
        **common,
        **_caveats(players, tallies),
        digest=hashlib.sha256(" ".join(tally.digest for tally in tallies).encode()).hexdigest(),
        players=players,
        tables=len(tables),
        cross_table=_shares(points[np.ix_(order, order)]),
        gauntlet=tuple(_gauntlet(names, order, tables, tallies)) if challengers else None,
    )


def _rated(
    result: PlayerResult, spec: str, ratings: Ratings, own: int, next_best: int | None
) -> RatedPlayer:
    return RatedPlayer(
        **vars(result),
        spec=spec,
        elo=float(ratings.elo[own]),
        elo_error=float(ratings.errors[own]),
        lead_error=None if next_best is None else ratings.lead_error(own, next_best),
        unbounded=ratings.unbounded(own),
        lead_unbounded=None if next_best is None else ratings.unbounded(own, next_best),
    )


def _gauntlet(
    names: Sequence[str], order: Sequence[int], tables: Sequence[Table], tallies: Sequence[Tally]
) -> Iterator[GauntletResult]:
    """Yield each challenger's result against each opponent. A table's first is its challenger."""
    meetings = defaultdict[tuple[int, int], list[tuple[Tally, int]]](list)
    for (challenger, *opponents), tally in zip(tables, tallies, strict=True):
        for number, opponent in enumerate(opponents if tally.games else (), 1):
            meetings[challenger, opponent].append((tally, number))
    for challenger, opponent in product(order, order):
        if met := meetings.get((challenger, opponent)):
            evidence = Evidence([(tally, 0) for tally, _ in met])
            games = sum(tally.games for tally, _ in met)
            estimate = evidence.estimate_against([number for _, number in met])
            yield GauntletResult(names[challenger], names[opponent], games, *estimate)


def _player_results(
    names: Sequence[str], tables: Sequence[Table], tallies: Sequence[Tally]
) -> list[PlayerResult]:
    seated: list[list[tuple[Tally, int]]] = [[] for _ in names]
    for table, tally in zip(tables, tallies, strict=True):
        for number, player in enumerate(table):
            seated[player].append((tally, number))
    return list(map(_player_result, names, seated, _forfeits(len(names), tables, tallies)))


def _player_result(
    name: str, seated: Sequence[tuple[Tally, int]], forfeits: dict[str, ForfeitReport]
) -> PlayerResult:
    wins, draws, losses = np.sum([tally.results[own] for tally, own in seated], axis=0).tolist()
    effort = np.sum([tally.effort[own] for tally, own in seated], axis=0).tolist()
    estimate = Evidence(seated).estimate()
    return PlayerResult(
        name,
        wins,
        draws,
        losses,
        estimate.score,
        estimate.score_error,
        tuple(forfeits.values()),
        adjusted_score=estimate.adjusted_score,
        adjusted_error=estimate.adjusted_error,
        **_per_move(effort),
    )


def _per_move(effort: Sequence[int]) -> dict[str, Any]:
    choices, nanoseconds, nodes = effort
    seconds = nanoseconds / 1e9 / choices if choices else None
    return {"seconds_per_move": seconds, "nodes_per_move": nodes / choices if nodes else None}


def _forfeits(
    players: int, tables: Sequence[Table], tallies: Sequence[Tally]
) -> list[dict[str, ForfeitReport]]:
    """Return each player's forfeits, by cause."""
    reports: list[dict[str, ForfeitReport]] = [{} for _ in range(players)]
    for table, tally in zip(tables, tallies, strict=True):
        for row in tally.forfeits:
            own = reports[table[row.player]]
            first = own.get(row.cause, ForfeitReport(row.cause, 0, row.first_game + 1, row.reason))
            own[row.cause] = replace(first, games=first.games + row.games)
    return reports


def _shares(points: Array) -> tuple[tuple[float | None, ...], ...]:
    with np.errstate(invalid="ignore"):
        shares = (points / (points + points.T)).tolist()
    return tuple(tuple(None if math.isnan(share) else share for share in row) for row in shares)


def _caveats(
    players: Sequence[PlayerResult], tallies: Sequence[Tally], is_exhausted: bool = False
) -> dict[str, Any]:
    """Return the fields of `ContestStatus` that warn of forfeits and of repeated games."""
    forfeits = [_forfeit_warning(player) for player in players if _forfeits_decide(player)]
    repeated = sum(tally.repeats.deals for tally in tallies) * math.factorial(len(tallies[0].duels))
    repeats = [_repeat_warning(repeated, tallies, is_exhausted)] if repeated else []
    warnings = (*forfeits, *repeats)
    return {"repeated_games": repeated, "decided_by_forfeits": bool(forfeits), "warnings": warnings}


def _forfeited(player: PlayerResult) -> tuple[int, int]:
    """Return how many games a player forfeited, and how many it played."""
    return sum(cause.games for cause in player.forfeits), player.wins + player.draws + player.losses


def _forfeits_decide(player: PlayerResult) -> bool:
    """Whether winning its forfeited games would have taken a player ahead, or past its interval."""
    lost, games = _forfeited(player)
    if not lost:
        return False
    error = min(player.score_error, player.adjusted_error or 1)
    return lost / games >= error or player.score <= 0.5 < player.score + lost / games


def _forfeit_warning(player: PlayerResult) -> str:
    lost, games = _forfeited(player)
    return (
        f"Forfeits decide this result: {player.name} forfeited {lost:,} of its {games:,} games, "
        "so the figures do not show how well it plays."
    )


def _repeat_warning(repeated: int, tallies: Sequence[Tally], is_exhausted: bool) -> str:
    games = sum(tally.games for tally in tallies)
    ended = " The test has ended, since more of them could not decide it." if is_exhausted else ""
    return (
        f"{repeated:,} of the {games:,} games only repeat others, since nothing in their deals is "
        f"random. Intervals and tests count each such deal once.{ended} Give more --openings, or "
        "use --opening-plies without them."
    )
