"""Starting and resuming the tuning of a player's options."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from ludogen.cluster.api.keywords import ReportKeywords, placement_of, spelled_out
from ludogen.cluster.api.reporting import ReportFiles, see_through
from ludogen.cluster.driver.launch import prepare
from ludogen.cluster.experiments.tuning import TuningExperiment
from ludogen.cluster.session.host import open_host
from ludogen.cluster.settings.tournament import TableOptions, with_judge
from ludogen.cluster.settings.tuning import new_tuner, stored_tuner, tuning_metadata, with_games
from ludogen.cluster.store.folder import RunFolder, make_folder
from ludogen.cluster.store.tuning_results import TuningResult
from ludogen.cluster.store.tunings import TuningReader, TuningWriter, create_tuning
from ludogen.games.core.errors import InputError
from ludogen.games.core.files import as_texts


@spelled_out
def tune(
    spec: str,
    *,
    against: Sequence[str] = (),
    games: int = 10_000,
    game: str | None = None,
    seed: int = 0,
    opening_plies: int | None = None,
    adjudicate: int | None = None,
    remove_luck: bool = False,
    judge: str | None = None,
    out: str | Path | None = None,
    **keywords: Unpack[ReportKeywords],
) -> TuningResult:
    """Evolve the options that `spec` marks as ranges, such as "simple:keep=0..6,danger=0..4".

    The opponents are those `against`, or else the player at the middle of its ranges. `games` is
    the total: the last of them measure the gain over that middle. It is stored in `out`, or else
    under `runs/`. `results` are new CSV or JSON files, and `plot` a PNG or SVG one. The rest is as
    in `match`.
    """
    given = {"games": games, "seed": seed, "opening_plies": opening_plies, "adjudicate": adjudicate}
    terms = TableOptions.checked(given, "Bad option")
    placement, files = placement_of(keywords), ReportFiles.asked_in(keywords)
    with open_host(placement.host_address) as host:
        tuner = new_tuner(spec, as_texts(against), game, terms)
        tuner = replace(tuner, field=with_judge(tuner.field, remove_luck, judge))
        if out is not None:
            host.call(RunFolder(Path(out)).check_is_free)
        placement = prepare(TuningExperiment(tuner), placement, keywords["on_note"])
        folder = host.call(make_folder, out, f"{tuner.field.game.name}-tuning")
        plan = TuningExperiment(tuner, folder.path)
        begin = partial(create_tuning, tuning_metadata(spec, tuner))
        return see_through(host, plan, placement, begin, files, keywords, partial(_played, plan))


@spelled_out
def resume_tuning(
    folder: str | Path,
    *,
    games: int | None = None,
    game: str | None = None,
    player_files: Sequence[str | Path] = (),
    engines: Sequence[str] = (),
    **keywords: Unpack[ReportKeywords],
) -> TuningResult:
    placement, files = placement_of(keywords), ReportFiles.asked_in(keywords)
    run = RunFolder(Path(folder))
    with open_host(placement.host_address) as host:
        metadata, now = host.call(TuningReader.apply, run, _checked_contents)
        host.call(run.check_is_at_rest)
        if now.state == "finished" and games in (None, now.game_limit):
            keywords["on_note"]("The tuning is finished. Go on with a larger --games.")
            files.write(now)
            return now
        tuner = stored_tuner(metadata, game, player_files, engines)
        tuner = tuner if games is None else with_games(tuner, games)
        if tuner.games < now.games or len(tuner.round_deals) < len(now.course):
            raise InputError(
                f"The tuning already has {now.games:,} games. --games is its total, with room "
                "for the test, so give a larger number."
            )
        plan, begin = TuningExperiment(tuner, run.path), partial(_reopen, tuner.games)
        placement = prepare(plan, placement, keywords["on_note"])
        return see_through(host, plan, placement, begin, files, keywords, partial(_played, plan))


def _checked_contents(reader: TuningReader) -> tuple[Mapping[str, Any], TuningResult]:
    reader.check_is_whole()
    return reader.metadata(), reader.status(is_driven=False)


def _reopen(games: int, folder: RunFolder) -> None:
    with TuningWriter(folder) as store:
        store.reopen(games)


def _played(plan: TuningExperiment, games: int) -> tuple[int, int]:
    return games, plan.tuner.games
