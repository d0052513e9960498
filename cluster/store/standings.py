"""From the tallies of a match or a tournament to its results."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ludogen.agents.stats.elo import estimate_elo, estimate_score
from ludogen.agents.stats.ratings import fit_ratings, sum_by_pair
from ludogen.agents.stats.sprt import Sprt
from ludogen.agents.stats.tally import Tally
from ludogen.agents.tournaments.tournament import Table
from ludogen.cluster.store.results import (
    ForfeitReport,
    MatchResult,
    PlayerResult,
    RatedPlayer,
    SprtReport,
    TournamentResult,
)
from ludogen.games.core.jit import Array


def match_result(
    common: dict[str, Any], names: Sequence[str], tally: Tally, test: Sprt | None, verdict: str
) -> MatchResult:
    """`common` has the fields of `ContestStatus`, except the digest."""
    players = tuple(_player_results(names, [tuple(range(len(names)))], [tally]))
    extras: dict[str, Any] = {}
    if len(names) == 2:
        pairs = tuple(tally.deal_points[0].tolist())
        elo, elo_error = estimate_elo(pairs)
        extras = {"pairs": pairs, "elo": elo, "elo_error": elo_error}
        if test:
            extras |= {"sprt": SprtReport.of(test), "llr": test.llr(pairs), "verdict": verdict}
    return MatchResult(**common, digest=tally.digest, players=players, **extras)


def tournament_result(
    common: dict[str, Any],
    names: Sequence[str],
    specs: Sequence[str],
    tables: Sequence[Table],
    tallies: Sequence[Tally],
) -> TournamentResult:
    results, ratings = _player_results(names, tables, tallies), fit_ratings(tables, tallies)
    order, errors = np.argsort(-ratings.elo, kind="stable").tolist(), ratings.errors
    players = tuple(
        RatedPlayer(
            **vars(results[own]),
            spec=specs[own],
            elo=float(ratings.elo[own]),
            elo_error=float(errors[own]),
            lead_error=None if next_best is None else ratings.lead_error(own, next_best),
            unbounded={1.0: "above", 0.0: "below"}.get(results[own].score),
        )
        for own, next_best in zip(order, [*order[1:], None], strict=True)
    )
    points = sum_by_pair(np.array(tables), [tally.duels for tally in tallies])
    return TournamentResult(
        **common,
        digest=hashlib.sha256(" ".join(tally.digest for tally in tallies).encode()).hexdigest(),
        players=players,
        tables=len(tables),
        cross_table=_shares(points[np.ix_(order, order)]),
    )


def _player_results(
    names: Sequence[str], tables: Sequence[Table], tallies: Sequence[Tally]
) -> list[PlayerResult]:
    def by_player(counts: list[Array]) -> list[list[int]]:
        total = np.zeros((len(names), counts[0].shape[1]), np.int64)
        np.add.at(total, np.array(tables), np.array(counts))
        return total.tolist()

    results = by_player([tally.results for tally in tallies])
    deals = by_player([tally.deal_points for tally in tallies])
    efforts = map(_per_move, by_player([tally.effort for tally in tallies]))
    forfeits = _forfeits(len(names), tables, tallies)
    rows = zip(names, results, deals, forfeits, efforts, strict=True)
    return [
        PlayerResult(name, wins, draws, losses, *_score(counts), tuple(own.values()), **effort)
        for name, (wins, draws, losses), counts, own, effort in rows
    ]


def _per_move(effort: Sequence[int]) -> dict[str, Any]:
    choices, nanoseconds, nodes = effort
    seconds = nanoseconds / 1e9 / choices if choices else None
    return {"seconds_per_move": seconds, "nodes_per_move": nodes / choices if nodes else None}


def _forfeits(
    players: int, tables: Sequence[Table], tallies: Sequence[Tally]
) -> list[dict[str, ForfeitReport]]:
    """For each player, by cause."""
    reports: list[dict[str, ForfeitReport]] = [{} for _ in range(players)]
    for table, tally in zip(tables, tallies, strict=True):
        for row in tally.forfeits:
            own = reports[table[row.player]]
            first = own.get(row.cause, ForfeitReport(row.cause, 0, row.first_game + 1, row.reason))
            own[row.cause] = replace(first, games=first.games + row.games)
    return reports


def _score(deal_counts: Sequence[int]) -> tuple[float, float]:
    """Before any game, it may be anything."""
    return estimate_score(deal_counts) if any(deal_counts) else (0.5, 0.5)


def _shares(points: Array) -> tuple[tuple[float | None, ...], ...]:
    with np.errstate(invalid="ignore"):
        shares = (points / (points + points.T)).tolist()
    return tuple(tuple(None if math.isnan(share) else share for share in row) for row in shares)
