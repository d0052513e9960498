"""Matches and tournaments: starting one, resuming it, and seeing it through."""

import contextlib
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ludogen.agents.stats.sprt import Sprt
from ludogen.agents.tournaments.few_games import has_long_deals
from ludogen.agents.tournaments.run import Recording
from ludogen.agents.tournaments.tournament import Tournament
from ludogen.agents.workers import START_SECONDS, LocalWorkers
from ludogen.cluster.api.notebook import show_note, shown_as_table
from ludogen.cluster.api.objects import Spec, game_spec, player_spec, player_specs
from ludogen.cluster.api.result_files import ResultFiles
from ludogen.cluster.api.running import Caller, OnProgress, Watch, checked_contents
from ludogen.cluster.driver.checks import prepare
from ludogen.cluster.driver.drive import drive
from ludogen.cluster.driver.run import WITHOUT_RAY, Begin, holding_run, playing_here
from ludogen.cluster.experiments.tournament import TournamentExperiment
from ludogen.cluster.session.host import Host, open_host
from ludogen.cluster.session.listeners import Notify
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.settings.book import Book, with_enough_openings
from ludogen.cluster.settings.tournament import (
    TableOptions,
    extended,
    inputs_of,
    metadata_of,
    new_match,
    new_tournament,
    stored_tournament,
    with_judge,
)
from ludogen.cluster.store.folder import RunFolder, make_folder
from ludogen.cluster.store.results import (
    ContestStatus,
    ForfeitReport as ForfeitReport,
    GauntletResult as GauntletResult,
    MatchResult,
    PlayerResult as PlayerResult,
    RatedPlayer as RatedPlayer,
    SprtPoint,
    TournamentResult,
)
from ludogen.cluster.store.tournaments import TournamentReader, TournamentWriter, create_tournament
from ludogen.games.core.errors import InputError
from ludogen.games.core.files import check_is_new
from ludogen.games.records.files import check_record_path

_GAMES, _GAMES_UNDER_TEST = 1000, 10_000_000
# A stored contest keeps a few games of each table, for the dashboard to show.
_SAMPLE_PAIRS_IN_ALL, _MOST_SAMPLE_PAIRS = 100, 6


@shown_as_table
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
    draw: str | None = None,
    resign: str | None = None,
    remove_luck: bool = False,
    judge: Spec | None = None,
    out: str | Path | None = None,
    record: str | Path | None = None,
    results: Sequence[str | Path] = (),
    address: str | None = None,
    workers: int | None = None,
    device: str | None = None,
    detach: bool = False,
    on_start: Callable[[ContestStatus], None] | None = None,
    on_progress: OnProgress | None = None,
    on_check: Callable[[SprtPoint], None] | None = None,
    on_note: Notify = show_note,
) -> MatchResult:
    """Play one table of players in every seating equally often, and return their scores.

    `games`, by default 1,000, is rounded up to whole deals. Without `game`, the game is the one
    that the players imply, or else EWN.

    With `sprt`, a pair of normalised Elos, the match ends as soon as the sequential test decides
    between them, and `games` is only a limit. `alpha` and `beta` are the test's error rates.

    Each deal starts from the next of the `openings` in a file, cut to `opening_plies` moves if that
    is given; or else after so many random moves. With `skip_bad`, an opening that cannot be read is
    noted and left out. With `adjudicate`, a game is drawn after so many plies with no lead.
    `draw` and `resign` adjudicate by the engines' scores, as in "score=600,moves=3".

    With `remove_luck`, what each roll was worth to a `judge`, by default the game's champion, is
    taken off each player's `adjusted_score`. Elo and the test then rest on those.

    With `out` or `detach` the match is stored, and can be resumed. `record` is a new file for the
    games, and `results` are new CSV or JSON files. `on_progress` gets the games played and their
    limit, and `on_check` each new LLR of the test. The rest is as in `evolve`.
    """
    test = _sequential_test(sprt, alpha, beta)
    games = (_GAMES_UNDER_TEST if test else _GAMES) if games is None else games
    terms = table_options(games, seed, openings, opening_plies, skip_bad, adjudicate, draw, resign)
    caller = Caller(
        address, workers, device, detach, on_note, on_start, on_progress, None, on_check
    )
    files = ResultFiles.checked(results, record=record, detach=detach)
    with open_host(caller.placement().host_address) as host:
        plan = new_match(player_specs(players), game_spec(game), terms, test)
        plan = with_judge(plan, remove_luck, player_spec(judge, "judge"))
        is_kept = out is not None or detach
        with played(host, "match", plan, terms.book(), out, is_kept, files, caller) as result:
            return result if is_kept else replace(result, folder=None)


@shown_as_table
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
    draw: str | None = None,
    resign: str | None = None,
    remove_luck: bool = False,
    judge: Spec | None = None,
    out: str | Path | None = None,
    record: str | Path | None = None,
    results: Sequence[str | Path] = (),
    address: str | None = None,
    workers: int | None = None,
    device: str | None = None,
    detach: bool = False,
    on_start: Callable[[ContestStatus], None] | None = None,
    on_progress: OnProgress | None = None,
    on_note: Notify = show_note,
) -> TournamentResult:
    """Play a match of `games` at every table that the players can make, and return their ratings.

    A spec may stand for several players: a grid, or `hall:path=DIR`. In a `gauntlet`, only tables
    with one player of the first spec are played. The tournament is stored in `out`, or else under
    `runs/`. The rest is as in `match`.
    """
    terms = table_options(games, seed, openings, opening_plies, skip_bad, adjudicate, draw, resign)
    caller = Caller(address, workers, device, detach, on_note, on_start, on_progress)
    files = ResultFiles.checked(results, record=record, detach=detach)
    with open_host(caller.placement().host_address) as host:
        plan = new_tournament(player_specs(players), game_spec(game), terms, gauntlet)
        plan = with_judge(plan, remove_luck, player_spec(judge, "judge"))
        with played(host, "tournament", plan, terms.book(), out, True, files, caller) as result:
            return result


def table_options(
    games: int,
    seed: int,
    openings: str | Path | None,
    plies: int | None,
    skip_bad: bool,
    adjudicate: int | None,
    draw: str | None,
    resign: str | None,
) -> TableOptions:
    """Check the arguments that say what each table plays."""
    values = {"games": games, "seed": seed, "openings": openings, "opening_plies": plies}
    values |= {"skip_bad": skip_bad, "adjudicate": adjudicate, "draw": draw, "resign": resign}
    return TableOptions.checked(values, "Bad option")


def _sequential_test(
    elos: Sequence[float] | None, alpha: float | None, beta: float | None
) -> Sprt | None:
    if elos is None:
        if (alpha, beta) != (None, None):
            raise InputError("--alpha and --beta belong to a test. Give --sprt ELO0,ELO1 too.")
        return None
    if isinstance(elos, str) or len(elos) != 2:
        raise InputError("--sprt takes two normalised Elos, such as 0,5.")
    return Sprt.given(elos[0], elos[1], alpha, beta)


@contextlib.contextmanager
def played(
    host: Host,
    kind: str,
    plan: Tournament,
    book: Book | None,
    out: str | Path | None,
    is_kept: bool,
    files: ResultFiles,
    caller: Caller,
) -> Iterator[Any]:
    """Play a new contest of a `kind`, match or tournament, and give its result to the block.

    Unless it `is_kept`, its folder is a temporary one on the host, and goes when the block ends.
    """
    if files.record:
        check_record_path(files.record, plan.game)
        check_is_new(files.record, "--record")
    if out is not None:
        host.call(RunFolder(Path(out)).check_is_free)
    if book:
        plan = book.opening(plan, caller.on_note)
    samples = 2 * min(max(1, _SAMPLE_PAIRS_IN_ALL // len(plan.tables)), _MOST_SAMPLE_PAIRS)
    recording = Recording(files.record, samples if is_kept else 0)
    experiment, metadata = TournamentExperiment(plan, recording), metadata_of(kind, plan, recording)
    placement = prepare(experiment, caller.placement(), caller.on_note)
    if is_kept:
        folder = host.call(make_folder, out, f"{plan.game.name}-{kind}").path
        metadata |= inputs_of(plan) | (book.metadata_for(plan) if book else {})
    else:
        folder = Path(host.call(tempfile.mkdtemp, None, "ludogen-"))
    try:
        experiment, begin = replace(experiment, folder=folder), partial(create_tournament, metadata)
        yield _drive_contest(host, experiment, placement, begin, files, caller)
    finally:
        if not is_kept:
            host.call(shutil.rmtree, folder, True)


def resume_contest(
    host: Host,
    run: RunFolder,
    caller: Caller,
    *,
    games: int | None,
    game: str | None,
    player_files: Sequence[str],
    engines: Sequence[str],
    record: str | Path | None,
    results: Sequence[str | Path],
) -> MatchResult | TournamentResult:
    """Continue a tournament or a stored match, for `resume`."""
    files = ResultFiles.checked(results, record=record, detach=caller.detach)
    metadata, now = host.call(TournamentReader.apply, run, checked_contents)
    files.check_record_fits(metadata["plan"]["record"])
    plan, recording = stored_tournament(metadata, game, player_files, engines)
    if games is not None:
        plan = extended(plan, games, host.call(TournamentReader.apply, run, _most_deals))
    host.call(run.check_is_at_rest)
    files.copy_record(host, run)
    ending = _ending_of_test(metadata["totals"])
    if now.state == "finished" and (ending or now.games == plan.games):
        caller.on_note(f"The {now.kind} is finished. {ending or 'Go on with a larger --games.'}")
        files.write(now)
        return now
    plan = with_enough_openings(plan, metadata, caller.on_note)
    experiment = TournamentExperiment(plan, recording, run.path)
    placement = prepare(experiment, caller.placement(), caller.on_note)
    return _drive_contest(host, experiment, placement, partial(_reopen, plan.deals), files, caller)


def _drive_contest(
    host: Host,
    experiment: TournamentExperiment,
    placement: Placement,
    begin: Begin,
    files: ResultFiles,
    caller: Caller,
) -> Any:
    """Unless the caller chose a place, start in this process, and move to Ray only if it pays."""
    run, plan = RunFolder(experiment.folder), experiment.tournament
    if files.record and host.is_local:
        experiment = replace(experiment, record=files.record.absolute())
    is_unplaced = caller.placement() == Placement() and not host.is_cluster and not caller.detach
    # A deal cannot move to Ray once it has begun.
    starts_here = is_unplaced and not has_long_deals(plan, START_SECONDS)
    with _ContestWatch(host, run.path, caller, plan.games) as watch:
        watch.has_test, listeners = plan.sprt is not None, watch.listeners
        if starts_here:
            with (
                holding_run(run, begin, listeners.on_start, WITHOUT_RAY),
                playing_here(run, caller.on_note),
            ):
                experiment.run(LocalWorkers(), listeners.on_progress, patience=START_SECONDS)
            begin = partial(_reopen, plan.deals)
        if not starts_here or TournamentReader.apply(run, _is_unfinished):
            drive(host, experiment, placement, begin, caller.detach, listeners)
        result = watch.finish()
    files.write(result)
    if files.record and not host.is_local:
        files.copy_record(host, run)
        if caller.detach:
            caller.on_note(
                f"The games are recorded on the head. Bring {files.record} up to date with "
                "`ludogen export DIR --record FILE`."
            )
    return result


class _ContestWatch(Watch):
    """Also passes on each new point of a sequential test."""

    has_test = False
    _judged_pairs = 0

    def report(self, done: int) -> None:
        if self.caller.on_check and self.has_test:
            history, after = TournamentReader.sprt_history, self._judged_pairs
            for point in self.host.call(TournamentReader.apply, self.folder, history, after):
                self._judged_pairs = point.pairs
                self.caller.on_check(point)
        super().report(done)


def _ending_of_test(totals: Mapping[str, Any]) -> str | None:
    if totals["verdict"] != "undecided":
        return "Its test has decided."
    return "Its deals only repeat." if totals.get("is_exhausted") else None


def _most_deals(reader: TournamentReader) -> int:
    return max(tally.deals for tally in reader.progress().tallies)


def _is_unfinished(reader: TournamentReader) -> bool:
    return reader.meta("state") == "running"


def _reopen(deals: int, folder: RunFolder) -> None:
    with TournamentWriter(folder) as store:
        store.set_metadata(deals=deals, state="running")
