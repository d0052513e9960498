"""From the tallies of a match or a tournament to its results, with warnings about them."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product, zip_longest
from typing import Any, TypeVar

import numpy as np

from ludogen.agents.stats.evidence import Evidence, evidence_of_first, seat_scores
from ludogen.agents.stats.payoffs import Mean, mean_payoff
from ludogen.agents.stats.ratings import Ratings, fit_ratings, sum_by_pair
from ludogen.agents.stats.sprt import Sprt
from ludogen.agents.stats.tally import Tally, table_payoffs
from ludogen.agents.tournaments.tournament import Table
from ludogen.cluster.store.results import (
    ForfeitReport,
    GauntletResult,
    MatchResult,
    PlayerResult,
    RatedPlayer,
    SeatResult,
    SprtReport,
    TournamentResult,
)
from ludogen.games.core.jit import Array

P = TypeVar("P", bound=PlayerResult)

_WITH_ELO = (None, "opposed")
# A few distinct games from fixed starts get a warning, once each has come so often on average.
_FEW_GAMES, _MOST_REPEATS = 16, 4
_MORE_OPENINGS = "Give more --openings, or use --opening-plies without them."


def match_result(
    common: dict[str, Any],
    names: Sequence[str],
    tally: Tally,
    test: Sprt | None,
    verdict: str,
    is_exhausted: bool,
) -> MatchResult:
    """Return a match's result. `common` has the `ContestStatus` fields that a tally lacks."""
    table = tuple(range(len(names)))
    payoffs = _Payoffs([table], [tally])
    players = payoffs.added_to(_player_results(names, [table], [tally]), table)
    extras = _caveats(players, [tally], common["distinct_games"], is_exhausted)
    if len(names) == 2 and common["interests"] in _WITH_ELO:
        evidence = evidence_of_first(tally)
        *_, elo, elo_error, unbounded = evidence.estimate()
        pairs = tuple(tally.deal_points[0].tolist())
        extras |= {"pairs": pairs, "elo": elo, "elo_error": elo_error, "unbounded": unbounded}
        if test:
            extras |= {"sprt": SprtReport.of(test), "llr": evidence.llr(test), "verdict": verdict}
    extras |= _by_seat(names, tally)
    extras |= {"mean_length": tally.plies / tally.games} if tally.games else {}
    return MatchResult(**common, digest=tally.digest, players=players, **extras)


def _by_seat(names: Sequence[str], tally: Tally) -> dict[str, Any]:
    """Return the fields of `MatchResult` that tell how the seats did, if that is known."""
    if not (estimates := seat_scores(tally)) or tally.by_seat is None:
        return {}
    most = 2 * (len(names) - 1) * tally.games // len(names)
    by_seat = tuple(
        SeatResult(name, seat, wins, draws, losses, points / most)
        for name, rows in zip(names, tally.by_seat.tolist(), strict=True)
        for seat, (wins, draws, losses, points) in enumerate(rows)
    )
    scores, errors = zip(*estimates, strict=True)
    return {"seat_scores": scores, "seat_errors": errors, "by_seat": by_seat}


def tournament_result(
    common: dict[str, Any],
    names: Sequence[str],
    specs: Sequence[str],
    challengers: int,
    tables: Sequence[Table],
    tallies: Sequence[Tally],
) -> TournamentResult:
    """Return a tournament's result, from a tally for each table. `common` is as for a match."""
    results, payoffs = _player_results(names, tables, tallies), _Payoffs(tables, tallies)
    ratings = fit_ratings(tables, tallies) if common["interests"] in _WITH_ELO else None
    if ratings and common["interests"] is None:
        order = np.lexsort((-ratings.elo, ~ratings.has_played)).tolist()
    else:
        order = sorted(range(len(names)), key=payoffs.rank)
    rated = [
        _rated(results[own], specs[own], ratings, own, next_best)
        for own, next_best in zip_longest(order, order[1:])
    ]
    players, duels = payoffs.added_to(rated, order), _gauntlet(names, order, tables, tallies)
    if not ratings:
        duels = (replace(duel, elo=None, elo_error=None, unbounded=None) for duel in duels)
    points = sum_by_pair(np.array(tables), [tally.duels for tally in tallies])
    return TournamentResult(
        **common,
        **_caveats(players, tallies, common["distinct_games"]),
        digest=hashlib.sha256(" ".join(tally.digest for tally in tallies).encode()).hexdigest(),
        players=players,
        tables=len(tables),
        cross_table=_shares(points[np.ix_(order, order)]),
        gauntlet=tuple(duels) if challengers else None,
    )


class _Payoffs:
    """The players' payoffs in a contest. All its figures are `None` in a game without any."""

    def __init__(self, tables: Sequence[Table], tallies: Sequence[Tally]) -> None:
        self._plain = table_payoffs(tables, tallies)
        self._adjusted = table_payoffs(tables, tallies, without_luck=True)

    def rank(self, player: int) -> float:
        """Return a key that sorts the best player first."""
        mean = mean_payoff(self._adjusted or self._plain, player)
        return -mean.value if mean else math.inf

    def added_to(self, results: Sequence[P], order: Sequence[int]) -> tuple[P, ...]:
        """Return the results of the players in `order`, with their payoffs and their leads."""
        return tuple(
            replace(result, **self._figures(own, rival))
            for result, own, rival in zip_longest(results, order, order[1:])
        )

    def _figures(self, own: int, rival: int | None) -> dict[str, Any]:
        lead = None if rival is None else mean_payoff(self._adjusted or self._plain, own, rival)
        plain, adjusted = (mean_payoff(tables, own) for tables in (self._plain, self._adjusted))
        return (
            _named("payoff", plain)
            | _named("adjusted_payoff", adjusted)
            | _named("payoff_lead", lead)
        )


def _named(name: str, mean: Mean | None) -> dict[str, Any]:
    return {name: mean.value, f"{name}_error": mean.error} if mean else {}


def _rated(
    result: PlayerResult, spec: str, ratings: Ratings | None, own: int, next_best: int | None
) -> RatedPlayer:
    if ratings is None:
        unrated: dict[str, Any] = dict.fromkeys(("elo", "elo_error", "lead_error", "unbounded"))
        return RatedPlayer(**vars(result), spec=spec, **unrated)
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
            seated = [range(len(tally.results)) for tally, _ in met]
            payoff = mean_payoff(table_payoffs(seated, [tally for tally, _ in met]), 0)
            figures = estimate._asdict() | _named("payoff", payoff)
            yield GauntletResult(names[challenger], names[opponent], games, **figures)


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
    players: Sequence[PlayerResult],
    tallies: Sequence[Tally],
    distinct: int,
    is_exhausted: bool = False,
) -> dict[str, Any]:
    """Return the fields of `ContestStatus` that warn of forfeits, repeats and cut-off games."""
    warnings = [_forfeit_warning(player) for player in players if _forfeits_decide(player)]
    games, is_decided_by_forfeits = sum(tally.games for tally in tallies), bool(warnings)
    repeated = sum(tally.repeats.deals for tally in tallies) * tallies[0].games_a_deal
    has_fixed_starts = any(len(tally.repeats.rows) for tally in tallies)
    if repeated:
        warnings.append(_repeat_warning(repeated, games, is_exhausted))
    elif has_fixed_starts and distinct <= min(_FEW_GAMES, games // _MOST_REPEATS):
        repeated = games - distinct
        warnings.append(
            f"{repeated:,} of the {games:,} games only repeat others, since the players hardly "
            f"vary. The figures rest on {distinct:,} distinct games. {_MORE_OPENINGS}"
        )
    if cut_off := sum(tally.cut_off for tally in tallies):
        fate = "pay as they stood" if any(tally.payoffs for tally in tallies) else "count as draws"
        warnings.append(
            f"{cut_off:,} of the {games:,} games reached the game's max_length before their end, "
            f"and {fate}. Give the game a larger max_length to play them out."
        )
    return {
        "repeated_games": repeated,
        "cut_off_games": cut_off,
        "decided_by_forfeits": is_decided_by_forfeits,
        "warnings": tuple(warnings),
    }


def _forfeited(player: PlayerResult) -> tuple[int, int]:
    """Return how many games a player forfeited, and how many it played."""
    return sum(cause.games for cause in player.forfeits), player.wins + player.draws + player.losses


def _forfeits_decide(player: PlayerResult) -> bool:
    """Whether winning its forfeited games would have taken a player ahead, or past its interval."""
    lost, games = _forfeited(player)
    if not lost or player.payoff is not None:
        # Nothing tells what a forfeited game would have paid, so any may decide.
        return bool(lost)
    error = min(player.score_error, player.adjusted_error or 1)
    return lost / games >= error or player.score <= 0.5 < player.score + lost / games


def _forfeit_warning(player: PlayerResult) -> str:
    lost, games = _forfeited(player)
    return (
        f"Forfeits decide this result: {player.name} forfeited {lost:,} of its {games:,} games, "
        "so the figures do not show how well it plays."
    )


def _repeat_warning(repeated: int, games: int, is_exhausted: bool) -> str:
    ended = " The test has ended, since more of them could not decide it." if is_exhausted else ""
    return (
        f"{repeated:,} of the {games:,} games only repeat others, since nothing in their deals is "
        f"random. Intervals and tests count each such deal once.{ended} {_MORE_OPENINGS}"
    )
