"""From the tournament of a run's champions to its curve, and to what that says in words."""

from collections.abc import Iterator, Sequence

from ludogen.agents.stats.ratings import Ratings, fit_ratings
from ludogen.agents.stats.tally import Tally
from ludogen.agents.tournaments.circles import find_circles
from ludogen.agents.tournaments.tournament import Tournament
from ludogen.agents.tournaments.trend import FEWEST_POINTS, Gain, Trend
from ludogen.cluster.settings.rating import RatingField
from ludogen.cluster.store.rating import RatingPoint, RunRating
from ludogen.cluster.store.results import TournamentResult

_OPENINGS = {
    "gaining": "The run is still gaining",
    "levelling": "The run is gaining more slowly, if at all",
    "flat": "The run shows no clear gain",
    "falling": "The run is losing strength",
}
_OPEN_ENDS = "Some players took no point from others, so nothing limits how far behind they are."


def report_rating(
    folder: str,
    field: RatingField,
    tournament: Tournament,
    tallies: Sequence[Tally],
    result: TournamentResult,
) -> RunRating:
    ratings, players = fit_ratings(tournament.tables, tallies), field.players
    trend, points = Trend.of(players, ratings), tuple(_points(field, ratings))
    overall, latest = trend.overall, trend.latest
    first_points = {players[number]: number for number in reversed(players)}
    circles = tuple(
        tuple(first_points[player] for player in circle)
        for circle in find_circles(tournament.tables, tallies, len(field.champions))
    )
    open_ends = [_OPEN_ENDS] * any(point.unbounded for point in points)
    return RunRating(
        folder=folder,
        game=result.game,
        points=points,
        anchor=None if field.anchor is None else field.entrants[field.anchor].name,
        judge=result.judge,
        trend=trend.direction,
        verdict=_verdict(trend),
        elo_per_doubling=overall.elo if overall else None,
        elo_per_doubling_error=overall.error if overall else None,
        since=overall.since if overall else None,
        last_doubling=latest.elo if latest else None,
        last_doubling_error=latest.error if latest else None,
        circles=circles,
        warnings=(*result.warnings, *open_ends, *map(_circle_in_words, circles)),
        games=result.games,
        seconds=result.seconds,
        digest=result.digest,
    )


def _points(field: RatingField, ratings: Ratings) -> Iterator[RatingPoint]:
    anchor, players = field.anchor, field.players
    for report in field.milestones:
        player = players[report.generation]
        elo, error = ratings.elo[player], ratings.errors[player]
        if anchor is not None:
            elo, error = elo - ratings.elo[anchor], ratings.lead_error(player, anchor)
        figures = float(elo), float(error), report.champion, ratings.unbounded(player, anchor)
        yield RatingPoint(report.generation, report.games, *figures)


def _verdict(trend: Trend) -> str:
    overall, latest = trend.overall, trend.latest
    if overall is None:
        return (
            "There are too few points to tell whether the run is gaining: that takes "
            f"{FEWEST_POINTS} within its last three doublings."
        )
    if not overall.error:
        return f"The run is not gaining: no new champion since generation {overall.since:,}."
    text = f"{_OPENINGS[trend.direction]}: {_elo(overall)} for each doubling"
    text += f" since generation {overall.since:,}"
    if latest:
        last = _elo(latest) if latest.error else "no new champion"
        text += f", and {last} in the last doubling"
    return f"{text}."


def _elo(gain: Gain) -> str:
    if gain.is_open:
        return f"about {gain.elo:+z.0f} Elo (with an open interval)"
    return f"{gain.elo:+z.1f} ± {max(gain.error, 0.1):.1f} Elo"


def _circle_in_words(circle: Sequence[int]) -> str:
    first, *others = (f"{number:,}" for number in circle)
    chain = ", which beat ".join([*others, first])
    return f"Champions beat each other in a circle: generation {first} beat {chain}."
