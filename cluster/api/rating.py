"""Rating a whole run, by a tournament of its champions."""

from collections.abc import Callable
from pathlib import Path

from ludogen.agents.players.spec import read_where_it_is
from ludogen.agents.stats.tally import Tally
from ludogen.cluster.api.contests import Caller, played
from ludogen.cluster.api.exporting import check_can_write
from ludogen.cluster.api.keywords import ContestKeywords
from ludogen.cluster.api.objects import Spec
from ludogen.cluster.api.rating_report import report_rating
from ludogen.cluster.session.host import open_host
from ludogen.cluster.session.listeners import Notify, log_note
from ludogen.cluster.settings.hall_of_fame import Hall
from ludogen.cluster.settings.rating import RatingField
from ludogen.cluster.settings.tournament import TableOptions, with_judge
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.rating import RunRating, write_rating
from ludogen.cluster.store.tournaments import TournamentReader
from ludogen.games.core.errors import InputError
from ludogen.games.core.files import write_new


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
    remove_luck: bool = False,
    judge: Spec | None = None,
    address: str | None = None,
    workers: int | None = None,
    device: str | None = None,
    on_progress: Callable[[int, int], None] | None = None,
    on_note: Notify = log_note,
) -> RunRating:
    """Play champions from a live or ended run's whole history against each other.

    `games` is for each table; by default a champion plays 2,000 in all. `anchor` is a player that
    joins them, and whose Elo is 0. `play` holds options of `net` for the champions, such as
    "nodes=1000". `plot` is a new PNG or SVG file. The rest is as in `tournament`.

    The result is also left in the run's folder, for the dashboard.
    """
    if plot is not None:
        check_can_write("plot", Path(plot))
    start = {"openings": openings, "opening_plies": opening_plies, "adjudicate": adjudicate}
    terms = TableOptions.checked(
        {"games": 1 if games is None else games, "seed": seed, "skip_bad": skip_bad, **start},
        "Bad option",
    )
    hall = Hall.playing(str(folder), play)
    where = ContestKeywords(address=address, workers=workers, device=device, detach=False)
    told = ContestKeywords(on_start=None, on_progress=on_progress, on_note=on_note)
    caller = Caller({**where, **told, "record": None, "results": ()})
    with open_host(caller.placement.host_address) as host:
        field = RatingField.of(hall, game, anchor)
        tournament = with_judge(field.tournament(terms, games), remove_luck, judge)
        with played(
            host, "tournament", tournament, terms.book(), None, caller, is_kept=False
        ) as result:
            tallies = host.call(TournamentReader.apply, RunFolder(Path(result.folder)), _tallies)
        rating = report_rating(hall.path, field, tournament, tallies, result)
        try:
            read_where_it_is(_store, hall.path, rating)
        except InputError as error:
            on_note(f"{error} So the dashboard will not show this rating.")
    if plot is not None:
        from ludogen.cluster.api.plotting import plot_rating  # matplotlib is slow to import

        write_new(Path(plot), plot_rating(rating, Path(plot)))
    return rating


def _tallies(reader: TournamentReader) -> list[Tally]:
    return reader.progress().tallies


def _store(path: Path, rating: RunRating) -> None:
    write_rating(RunFolder(path), rating)
