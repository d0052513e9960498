"""What `match` and `tournament` share: starting one, resuming it, and seeing it through."""

import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from ludogen.agents.engines.idle import stop_engines
from ludogen.agents.tournaments.playing import Keeping
from ludogen.agents.tournaments.spreading import thinks_longer
from ludogen.agents.tournaments.tournament import Tournament, deals_for
from ludogen.agents.workers import START_SECONDS, LocalWorkers
from ludogen.cluster.api.result_files import ResultFiles
from ludogen.cluster.experiments.tournament import TournamentExperiment
from ludogen.cluster.lineup import Terms, facts_of, inputs_of, stored_tournament
from ludogen.cluster.runtime.driving import Begin, drive, logging_ends
from ludogen.cluster.runtime.host import Host, open_host
from ludogen.cluster.runtime.launch import Notify, log_note, prepare
from ludogen.cluster.runtime.placement import Placement
from ludogen.cluster.store.folder import RunFolder, make_folder
from ludogen.cluster.store.kinds import status_of
from ludogen.cluster.store.results import ContestStatus, MatchResult, SprtPoint, TournamentResult
from ludogen.cluster.store.tournaments import TournamentReader, TournamentWriter, create_tournament
from ludogen.games.errors import InputError
from ludogen.games.records import check_record_path

_SAMPLE_PAIRS_IN_ALL, _MOST_SAMPLE_PAIRS = 100, 6


@dataclass(frozen=True)
class Attendance:
    """Where games are played, and what the caller wants of them. None of it changes a result."""

    placement: Placement
    detach: bool
    files: ResultFiles
    on_start: Callable[[ContestStatus], None] | None
    on_progress: Callable[[int, int], None] | None
    on_check: Callable[[SprtPoint], None] | None
    on_note: Notify

    def __post_init__(self) -> None:
        if self.detach and self.files.results:
            raise InputError(
                "A detached run has no results yet. Leave out --results, and write them later "
                "with `ludogen export DIR --results FILE`."
            )


def start(
    host: Host, kind: str, tournament: Tournament, out: str | Path | None, caller: Attendance
) -> Any:
    """A match that was not asked to be stored has a folder only while it is played."""
    is_kept, record = kind == "tournament" or out is not None or caller.detach, caller.files.record
    if record:
        check_record_path(record, tournament.game)
    caller.files.check_are_new()
    if out is not None:
        host.call(RunFolder(Path(out)).check_is_free)
    samples = 2 * min(max(1, _SAMPLE_PAIRS_IN_ALL // len(tournament.tables)), _MOST_SAMPLE_PAIRS)
    keeping = Keeping(record, samples if is_kept else 0)
    experiment, facts = (
        TournamentExperiment(tournament, keeping),
        facts_of(kind, tournament, keeping),
    )
    placement = prepare(experiment, caller.placement, caller.on_note)
    if is_kept:
        folder = host.call(make_folder, out, f"{tournament.game.name}-{kind}").path
        facts |= inputs_of(tournament)
    else:
        folder = Path(host.call(tempfile.mkdtemp, None, "ludogen-"))
    try:
        begin = partial(create_tournament, facts)
        result = _see_through(host, replace(experiment, folder=folder), placement, begin, caller)
    finally:
        if not is_kept:
            host.call(shutil.rmtree, folder, True)
    return result if is_kept else replace(result, folder=None)


def resume_contest(
    folder: str | Path,
    *,
    games: int | None = None,
    game: str | None = None,
    player_files: Sequence[str | Path] = (),
    engines: Sequence[str] = (),
    record: str | Path | None = None,
    results: Sequence[str | Path] = (),
    address: str | None = None,
    workers: int | None = None,
    device: str | None = None,
    detach: bool = False,
    on_start: Callable[[ContestStatus], None] | None = None,
    on_progress: Callable[[int, int], None] | None = None,
    on_check: Callable[[SprtPoint], None] | None = None,
    on_note: Notify = log_note,
) -> MatchResult | TournamentResult:
    """Continue a tournament or a stored match, up to `games` at each table or to its own limit."""
    placement, files = Placement.given(address, workers, device), ResultFiles.of(record, results)
    caller = Attendance(placement, detach, files, on_start, on_progress, on_check, on_note)
    replace(files, record=None).check_are_new()
    run = RunFolder(Path(folder))
    with open_host(address) as host:
        facts, furthest, now = host.call(TournamentReader.apply, run, _checked_contents)
        files.check_fit(facts["plan"]["record"])
        tournament, keeping = stored_tournament(facts, game, player_files, engines)
        if games is not None:
            tournament = _lengthened(tournament, games, furthest)
        host.call(run.check_is_at_rest)
        if record:
            files.copy_record(host, run)
        is_decided = facts["totals"]["verdict"] != "undecided"
        if now.state == "finished" and (is_decided or now.games == tournament.games):
            more = "Its test has decided." if is_decided else "Go on with a larger --games."
            on_note(f"The {now.kind} is finished. {more}")
            files.write_results(now)
            return now
        experiment = TournamentExperiment(tournament, keeping, run.path)
        placement = prepare(experiment, placement, on_note)
        return _see_through(host, experiment, placement, partial(_reopen, tournament.deals), caller)


def _checked_contents(reader: TournamentReader) -> tuple[Mapping[str, Any], int, Any]:
    reader.check_is_whole()
    furthest = max(tally.deals for tally in reader.progress().tallies)
    return reader.facts(), furthest, reader.status(is_driven=False)


def _lengthened(tournament: Tournament, games: int, furthest: int) -> Tournament:
    seats = tournament.game.seats
    deals = deals_for(Terms.checked({"games": games}, "Bad option").games, seats)
    if deals < furthest:
        played = furthest * len(tournament.match(0).seatings)
        raise InputError(
            f"A table already has {played:,} games. --games is each table's total, "
            "so give a larger number."
        )
    return replace(tournament, deals=deals)


def _reopen(deals: int, folder: RunFolder) -> None:
    with TournamentWriter(folder) as store:
        store.set_facts(deals=deals, state="running")


def _see_through(
    host: Host,
    experiment: TournamentExperiment,
    placement: Placement,
    begin: Begin,
    caller: Attendance,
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
    if not starts_here or TournamentReader.apply(run, TournamentReader.fact, "state") == "running":
        drive(
            host,
            experiment,
            placement,
            begin=begin,
            detach=caller.detach,
            on_start=watch.start,
            on_note=caller.on_note,
            on_progress=watch.advance,
        )
    result = host.call(status_of, run)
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
            with logging_ends(watch.run, "one core, without Ray"):
                experiment.run(LocalWorkers(), watch.advance, patience=START_SECONDS)
        finally:
            stop_engines()


@dataclass
class _Watch:
    host: Host
    run: RunFolder
    tournament: Tournament
    caller: Attendance
    _has_started: bool = False
    _games: int = 0
    _judged_pairs: int = 0

    def start(self) -> None:
        if self.caller.on_start and not self._has_started:
            self.caller.on_start(self.host.call(status_of, self.run))
        self._has_started = True

    def advance(self, games: int) -> None:
        # A restarted coordinator plays its last second again.
        self._games = max(self._games, games)
        if self.caller.on_check and self.tournament.sprt:
            history = TournamentReader.sprt_history
            for point in self.host.call(
                TournamentReader.apply, self.run, history, self._judged_pairs
            ):
                self._judged_pairs = point.pairs
                self.caller.on_check(point)
        if self.caller.on_progress and self._games:
            self.caller.on_progress(self._games, self.tournament.games)
