"""Rating a whole run by a tournament of its champions, and saying whether it still gains."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ludogen.agents.players.spec import read_where_it_is
from ludogen.agents.stats.ratings import Ratings, fit_ratings
from ludogen.agents.stats.tally import Tally
from ludogen.agents.tournaments.tournament import Tournament
from ludogen.agents.tournaments.trend import FEWEST_POINTS, Slope, Trend, find_circles
from ludogen.cluster.api.contests import played, table_options
from ludogen.cluster.api.notebook import show_note, shown_as_table
from ludogen.cluster.api.objects import Spec, game_spec, player_spec
from ludogen.cluster.api.result_files import ResultFiles, check_can_write
from ludogen.cluster.api.running import Caller, OnProgress
from ludogen.cluster.session.host import open_host
from ludogen.cluster.session.listeners import Notify
from ludogen.cluster.settings.hall_of_fame import Hall
from ludogen.cluster.settings.rating import RatingField
from ludogen.cluster.settings.tournament import with_judge
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.rating import RatingPoint, RunRating, write_rating
from ludogen.cluster.store.results import TournamentResult
from ludogen.cluster.store.tournaments import TournamentReader
from ludogen.games.core.errors import InputError
from ludogen.games.core.files import write_new

_TRENDS = {
    "gaining": "The run is still gaining",
    "levelling": "The run is gaining more slowly, if at all",
    "flat": "The run shows no clear gain",
    "falling": "The run is losing strength",
}
_OPEN_ENDS = "Some players took no point from others, so nothing limits how far behind they are."


@shown_as_table
def rate(
    folder: str | Path,
    *,
    games: int | None = None,
    anchor: Spec | None = None,
    plot: str | Path | None = None,
    play: str = "",
    game: Spec | None = None,
    seed: int = 0,
    openings: str | Path | None = None,
    opening_plies: int | None = None,
    skip_bad: bool = False,
    adjudicate: int | None = None,
    draw: str | None = None,
    resign: str | None = None,
    remove_luck: bool = False,
    judge: Spec | None = None,
    address: str | None = None,
    workers: int | None = None,
    device: str | None = None,
    on_progress: OnProgress | None = None,
    on_note: Notify = show_note,
) -> RunRating:
    """Play a live or ended run's past champions against each other, and return their ratings.

    `games` is for each table; by default a champion plays 2,000 in all. `anchor` is a player that
    joins them, and whose Elo is 0. `play` holds options of `net` for the champions, such as
    "nodes=1000". `plot` is a new PNG or SVG file. The rest is as in `tournament`.

    The result is also left in the run's folder, for the dashboard.
    """
    if plot is not None:
        check_can_write("plot", Path(plot))
    table_games = 1 if games is None else games
    terms = table_options(
        table_games, seed, openings, opening_plies, skip_bad, adjudicate, draw, resign
    )
    hall = Hall.playing(str(folder), play)
    caller = Caller(address, workers, device, False, on_note, None, on_progress)
    with open_host(caller.placement().host_address) as host:
        field = RatingField.of(hall, game_spec(game), player_spec(anchor, "anchor"))
        plan = with_judge(field.tournament(terms, games), remove_luck, player_spec(judge, "judge"))
        book, no_files = terms.book(), ResultFiles()
        with played(host, "tournament", plan, book, None, False, no_files, caller) as result:
            tallies = host.call(TournamentReader.apply, RunFolder(Path(result.folder)), _tallies)
        rating = _rating_of(hall.path, field, plan, tallies, result)
        try:
            read_where_it_is(_store, hall.path, rating)
        except InputError as error:
            on_note(f"{error} So the dashboard will not show this rating.")
    if plot is not None:
        from ludogen.cluster.api.plots import plot_rating  # matplotlib is slow to import

        write_new(Path(plot), plot_rating(rating, Path(plot)))
    return rating


def _tallies(reader: TournamentReader) -> list[Tally]:
    return reader.progress().tallies


def _store(path: Path, rating: RunRating) -> None:
    write_rating(RunFolder(path), rating)


def _rating_of(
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
    open_ends = [_OPEN_ENDS] if any(point.unbounded for point in points) else []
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
    text = f"{_TRENDS[trend.direction]}: {_elo(overall)} for each doubling"
    text += f" since generation {overall.since:,}"
    if latest:
        last = _elo(latest) if latest.error else "no new champion"
        text += f", and {last} in the last doubling"
    return f"{text}."


def _elo(gain: Slope) -> str:
    if gain.is_open:
        return f"about {gain.elo:+z.0f} Elo (with an open interval)"
    return f"{gain.elo:+z.1f} ± {max(gain.error, 0.1):.1f} Elo"


def _circle_in_words(circle: Sequence[int]) -> str:
    first, *others = (f"{number:,}" for number in circle)
    chain = ", which beat ".join([*others, first])
    return f"Champions beat each other in a circle: generation {first} beat {chain}."
