"""Starting and resuming the tuning of a player's options."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ludogen.cluster.api.contests import table_options
from ludogen.cluster.api.notebook import show_note, shown_as_table
from ludogen.cluster.api.objects import Spec, game_spec, player_spec, player_specs
from ludogen.cluster.api.result_files import ResultFiles
from ludogen.cluster.api.running import Caller, OnProgress, Watch, checked_contents
from ludogen.cluster.driver.checks import prepare
from ludogen.cluster.experiments.tuning import TuningExperiment
from ludogen.cluster.session.host import Host, open_host
from ludogen.cluster.session.listeners import Notify
from ludogen.cluster.settings.book import with_enough_openings
from ludogen.cluster.settings.tournament import with_judge
from ludogen.cluster.settings.tuning import new_tuner, stored_tuner, tuning_metadata, with_games
from ludogen.cluster.store.folder import RunFolder, make_folder
from ludogen.cluster.store.reports import TuningPoint as TuningPoint, TuningResult
from ludogen.cluster.store.tunings import TuningReader, TuningWriter, create_tuning
from ludogen.games.core.errors import InputError


@shown_as_table
def tune(
    spec: str,
    *,
    against: Sequence[Spec] = (),
    games: int = 10_000,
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
    out: str | Path | None = None,
    results: Sequence[str | Path] = (),
    plot: str | Path | None = None,
    address: str | None = None,
    workers: int | None = None,
    device: str | None = None,
    detach: bool = False,
    on_start: Callable[[TuningResult], None] | None = None,
    on_progress: OnProgress | None = None,
    on_note: Notify = show_note,
) -> TuningResult:
    """Evolve the options that `spec` marks as ranges, and return the best values and their gain.

    `spec` is such as "simple:keep=0..6,danger=0..4". Its opponents are those `against`, or else the
    player at the middle of its ranges. `games` is the total, and the last of them measure the gain
    over that middle. The tuning is stored in `out`, or else under `runs/`. `plot` is a new PNG or
    SVG file. The rest is as in `match`.
    """
    terms = table_options(games, seed, openings, opening_plies, skip_bad, adjudicate, draw, resign)
    spec = player_spec(spec, "spec")
    caller = Caller(address, workers, device, detach, on_note, on_start, on_progress)
    placement, files = caller.placement(), ResultFiles.checked(results, plot, detach=detach)
    with open_host(placement.host_address) as host:
        tuner = new_tuner(spec, player_specs(against, "against"), game_spec(game), terms)
        field = with_judge(tuner.field, remove_luck, player_spec(judge, "judge"))
        book = terms.book()
        field = book.opening(field, on_note) if book else field
        tuner = replace(tuner, field=field)
        if out is not None:
            host.call(RunFolder(Path(out)).check_is_free)
        placement = prepare(TuningExperiment(tuner), placement, on_note)
        folder = host.call(make_folder, out, f"{field.game.name}-tuning")
        metadata = tuning_metadata(spec, tuner) | (book.metadata_for(field) if book else {})
        begin = partial(create_tuning, metadata)
        watch = Watch(host, folder.path, caller, tuner.games)
        return watch.see_through(TuningExperiment(tuner, folder.path), placement, begin, files)


def resume_tuning(
    host: Host,
    run: RunFolder,
    caller: Caller,
    *,
    games: int | None,
    game: str | None,
    player_files: Sequence[str],
    engines: Sequence[str],
    results: Sequence[str | Path],
    plot: str | Path | None,
) -> TuningResult:
    """Continue a tuning, for `resume`."""
    files = ResultFiles.checked(results, plot, detach=caller.detach)
    metadata, now = host.call(TuningReader.apply, run, checked_contents)
    host.call(run.check_is_at_rest)
    if now.state == "finished" and games in (None, now.game_limit):
        caller.on_note("The tuning is finished. Go on with a larger --games.")
        files.write(now)
        return now
    tuner = stored_tuner(metadata, game, player_files, engines)
    tuner = tuner if games is None else with_games(tuner, games)
    if tuner.games < now.games or len(tuner.round_deals) < len(now.course):
        raise InputError(
            f"The tuning already has {now.games:,} games. --games is its total, with room "
            "for the test, so give a larger number."
        )
    field = with_enough_openings(tuner.field.with_games(tuner.games), metadata, caller.on_note)
    tuner = replace(tuner, field=field)
    experiment, begin = TuningExperiment(tuner, run.path), partial(_reopen, tuner.games)
    placement = prepare(experiment, caller.placement(), caller.on_note)
    watch = Watch(host, run.path, caller, tuner.games)
    return watch.see_through(experiment, placement, begin, files)


def _reopen(games: int, folder: RunFolder) -> None:
    with TuningWriter(folder) as store:
        store.reopen(games)
