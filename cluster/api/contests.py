"""What `match` and `tournament` share: starting one, resuming it, and seeing it through."""

import contextlib
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from ludogen.agents.players.engines.pool import stop_engines
from ludogen.agents.tournaments.few_games import thinks_longer
from ludogen.agents.tournaments.run import Recording
from ludogen.agents.tournaments.tournament import Tournament
from ludogen.agents.workers import START_SECONDS, LocalWorkers
from ludogen.cluster.api.keywords import ContestKeywords, placement_of, spelled_out
from ludogen.cluster.api.result_files import ResultFiles
from ludogen.cluster.api.watching import status_on
from ludogen.cluster.driver.drive import drive
from ludogen.cluster.driver.launch import prepare
from ludogen.cluster.driver.stored import Begin, halting_by_signal, logging_ends
from ludogen.cluster.experiments.tournament import TournamentExperiment
from ludogen.cluster.session.host import Host, open_host
from ludogen.cluster.session.listeners import Listeners
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.settings.book import Book, with_enough_openings
from ludogen.cluster.settings.tournament import extended, inputs_of, metadata_of, stored_tournament
from ludogen.cluster.store.folder import RunFolder, make_folder
from ludogen.cluster.store.results import MatchResult, SprtPoint, TournamentResult
from ludogen.cluster.store.tournaments import TournamentReader, TournamentWriter, create_tournament
from ludogen.games.core.errors import InputError
from ludogen.games.records.files import check_record_path

_SAMPLE_PAIRS_IN_ALL, _MOST_SAMPLE_PAIRS = 100, 6


class Caller:
    """What the caller wants of a match or a tournament. None of it changes a result."""

    def __init__(
        self, keywords: ContestKeywords, on_check: Callable[[SprtPoint], None] | None = None
    ) -> None:
        self.files = ResultFiles.of(keywords["record"], keywords["results"])
        self.placement, self.detach = placement_of(keywords), keywords["detach"]
        self.on_start, self.on_progress = keywords["on_start"], keywords["on_progress"]
        self.on_check, self.on_note = on_check, keywords["on_note"]
        if self.detach and self.files.results:
            raise InputError(
                "A detached run has no results yet. Leave out --results, and write them later "
                "with `ludogen export DIR --results FILE`."
            )


def start(
    host: Host,
    kind: str,
    tournament: Tournament,
    book: Book | None,
    out: str | Path | None,
    caller: Caller,
) -> Any:
    """A match that was not asked to be stored has a folder only while it is played."""
    is_kept = kind == "tournament" or out is not None or caller.detach
    with played(host, kind, tournament, book, out, caller, is_kept) as result:
        return result if is_kept else replace(result, folder=None)


@contextlib.contextmanager
def played(
    host: Host,
    kind: str,
    tournament: Tournament,
    book: Book | None,
    out: str | Path | None,
    caller: Caller,
    is_kept: bool,
) -> Iterator[Any]:
    """Its result. Unless it is kept, its folder on the host lasts only as long as the block."""
    record = caller.files.record
    if record:
        check_record_path(record, tournament.game)
    caller.files.check_are_new()
    if out is not None:
        host.call(RunFolder(Path(out)).check_is_free)
    if book:
        tournament = book.opening(tournament, caller.on_note)
    samples = 2 * min(max(1, _SAMPLE_PAIRS_IN_ALL // len(tournament.tables)), _MOST_SAMPLE_PAIRS)
    recording = Recording(record, samples if is_kept else 0)
    experiment = TournamentExperiment(tournament, recording)
    metadata = metadata_of(kind, tournament, recording)
    placement = prepare(experiment, caller.placement, caller.on_note)
    if is_kept:
        folder = host.call(make_folder, out, f"{tournament.game.name}-{kind}").path
        metadata |= inputs_of(tournament) | (book.metadata_for(tournament) if book else {})
    else:
        folder = Path(host.call(tempfile.mkdtemp, None, "ludogen-"))
    try:
        begin = partial(create_tournament, metadata)
        yield _see_through(host, replace(experiment, folder=folder), placement, begin, caller)
    finally:
        if not is_kept:
            host.call(shutil.rmtree, folder, True)


@spelled_out
def resume_contest(
    folder: str | Path,
    *,
    games: int | None = None,
    game: str | None = None,
    player_files: Sequence[str | Path] = (),
    engines: Sequence[str] = (),
    on_check: Callable[[SprtPoint], None] | None = None,
    **keywords: Unpack[ContestKeywords],
) -> MatchResult | TournamentResult:
    """Continue a tournament or a stored match, up to `games` at each table or to its own limit."""
    caller, run = Caller(keywords, on_check), RunFolder(Path(folder))
    files = caller.files
    replace(files, record=None).check_are_new()
    with open_host(caller.placement.host_address) as host:
        metadata, furthest, now = host.call(TournamentReader.apply, run, _checked_contents)
        files.check_fit(metadata["plan"]["record"])
        tournament, recording = stored_tournament(metadata, game, player_files, engines)
        if games is not None:
            tournament = extended(tournament, games, furthest)
        host.call(run.check_is_at_rest)
        files.copy_record(host, run)
        ending = _ending_of_test(metadata["totals"])
        if now.state == "finished" and (ending or now.games == tournament.games):
            more = ending or "Go on with a larger --games."
            caller.on_note(f"The {now.kind} is finished. {more}")
            files.write_results(now)
            return now
        tournament = with_enough_openings(tournament, metadata, caller.on_note)
        experiment = TournamentExperiment(tournament, recording, run.path)
        placement = prepare(experiment, caller.placement, caller.on_note)
        return _see_through(host, experiment, placement, partial(_reopen, tournament.deals), caller)


def _ending_of_test(totals: Mapping[str, Any]) -> str | None:
    if totals["verdict"] != "undecided":
        return "Its test has decided."
    return "Its deals only repeat." if totals.get("is_exhausted") else None


def _checked_contents(reader: TournamentReader) -> tuple[Mapping[str, Any], int, Any]:
    reader.check_is_whole()
    furthest = max(tally.deals for tally in reader.progress().tallies)
    return reader.metadata(), furthest, reader.status(is_driven=False)


def _reopen(deals: int, folder: RunFolder) -> None:
    with TournamentWriter(folder) as store:
        store.set_metadata(deals=deals, state="running")


def _see_through(
    host: Host,
    experiment: TournamentExperiment,
    placement: Placement,
    begin: Begin,
    caller: Caller,
) -> Any:
    run, record = RunFolder(experiment.folder), caller.files.record
    watch = _Watch(host, run, experiment.tournament, caller)
    if record and host.is_local:
        experiment = replace(experiment, record=record.absolute())
    is_unplaced = caller.placement == Placement() and not host.is_cluster and not caller.detach
    # A deal cannot move to Ray once it has begun, and has ten moves or more for each player.
    starts_here = is_unplaced and not thinks_longer(experiment.tournament, START_SECONDS / 10)
    if starts_here:
        _play_here(experiment, begin, watch)
        begin = partial(_reopen, experiment.tournament.deals)
    if not starts_here or TournamentReader.apply(run, TournamentReader.meta, "state") == "running":
        listeners = Listeners(watch.start, caller.on_note, watch.advance)
        drive(host, experiment, placement, begin, caller.detach, listeners)
    result = status_on(host, run)
    if not caller.detach:
        watch.advance(result.games)
        caller.files.write_results(result)
    if record and not host.is_local:
        caller.files.copy_record(host, run)
        if caller.detach:
            caller.on_note(
                f"The games are recorded on the head. Bring {record} up to date with "
                "`ludogen export DIR --record FILE`."
            )
    return result


def _play_here(experiment: TournamentExperiment, begin: Begin, watch: "_Watch") -> None:
    with watch.run.driving():
        begin(watch.run)
        watch.start()
        try:
            with logging_ends(watch.run, "one core, without Ray"), halting_by_signal(watch.run):
                experiment.run(LocalWorkers(), watch.advance, patience=START_SECONDS)
        finally:
            stop_engines()


@dataclass
class _Watch:
    host: Host
    run: RunFolder
    tournament: Tournament
    caller: Caller
    _has_started: bool = False
    _games: int = 0
    _judged_pairs: int = 0

    def start(self) -> None:
        if self.caller.on_start and not self._has_started:
            self.caller.on_start(status_on(self.host, self.run))
        self._has_started = True

    def advance(self, games: int) -> None:
        # A restarted coordinator plays its last second again.
        self._games = max(self._games, games)
        if self.caller.on_check and self.tournament.sprt:
            history, after = TournamentReader.sprt_history, self._judged_pairs
            for point in self.host.call(TournamentReader.apply, self.run, history, after):
                self._judged_pairs = point.pairs
                self.caller.on_check(point)
        if self.caller.on_progress and self._games:
            self.caller.on_progress(self._games, self.tournament.games)
