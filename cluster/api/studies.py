"""Starting and resuming a study: a run for each combination of some settings, and each seed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ludogen.agents.evolution.recipe import Recipe
from ludogen.cluster.api.evolution import request_of
from ludogen.cluster.api.notebook import show_note, shown_as_table
from ludogen.cluster.api.objects import Spec, with_specs
from ludogen.cluster.api.result_files import ResultFiles
from ludogen.cluster.api.running import Caller, OnProgress, Watch, checked_contents
from ludogen.cluster.driver.checks import check_room, prepare
from ludogen.cluster.experiments.study import StudyExperiment
from ludogen.cluster.session.host import Host, open_host
from ludogen.cluster.session.listeners import Notify
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.settings.study import (
    StudyOptions,
    budget_of,
    new_arms,
    stored_recipes,
    study_metadata,
)
from ludogen.cluster.store.folder import RunFolder, make_folder
from ludogen.cluster.store.studies import StudyReader, StudyWriter, create_study
from ludogen.cluster.store.study_results import (
    Budget,
    Measurement as Measurement,
    StudyArm as StudyArm,
    StudyPoint as StudyPoint,
    StudyResult,
    StudyRun as StudyRun,
)
from ludogen.games.core.errors import InputError, naming


@shown_as_table
def study(
    config: str | Path | None = None,
    *,
    vary: Mapping[str, Sequence[Any]] | None = None,
    seeds: int = 3,
    seed: int | None = None,
    generations: int | None = None,
    minutes: float | None = None,
    games: int | None = None,
    patience: int | None = None,
    points: int = 10,
    game: Spec | None = None,
    recipe: Spec | None = None,
    settings: Mapping[str, Any] | None = None,
    player_files: Sequence[Spec] = (),
    out: str | Path | None = None,
    results: Sequence[str | Path] = (),
    plot: str | Path | None = None,
    parallel: int | None = None,
    address: str | None = None,
    workers: int | None = None,
    device: str | None = None,
    shards: int | None = None,
    detach: bool = False,
    on_start: Callable[[StudyResult], None] | None = None,
    on_progress: OnProgress | None = None,
    on_note: Notify = show_note,
) -> StudyResult:
    """Evolve with every combination of the values in `vary`, and return each one's strength.

    `vary`, such as `{"recipe": ["learn", "classic"]}`, takes any setting, `game` or `config`. Each
    combination is run with `seeds` seeds, from `seed` on, and `parallel` runs go on at once. One
    of `generations`, `minutes` and `games` is each run's budget, and its champion is measured
    after each of `points` equal parts of that.

    `results` are new CSV or JSON files, and `plot` is a new PNG or SVG file. `on_progress` gets the
    number of finished runs and the number of all. The rest is as in `evolve`.
    """
    terms = StudyOptions.given(seeds=seeds, points=points, parallel=parallel)
    caller = Caller(address, workers, device, detach, on_note, on_start, on_progress)
    flags = {"generations": generations, "minutes": minutes, "games": games, "patience": patience}
    flags["seed"] = seed
    request = request_of(config, settings, game, recipe, player_files, caller, shards, flags)
    files, placement = ResultFiles.checked(results, plot, detach=detach), request.applied_to({})[1]
    with open_host(placement.host_address) as host:
        arms = new_arms(request, with_specs(vary), terms)
        budget, recipes = budget_of(arms, terms.points), tuple(arm.recipe for arm in arms)
        if out is not None:
            host.call(RunFolder(Path(out)).check_is_free)
        _check_room(recipes, out, host, placement)
        experiment = StudyExperiment(
            recipes, terms.seeds, budget, Path(), terms.parallel, placement.shards
        )
        placement = prepare(experiment, placement, on_note)
        folder = host.call(make_folder, out, f"{recipes[0].game.name}-study")
        begin = partial(create_study, study_metadata(arms, terms.seeds, budget))
        watch = _StudyWatch(host, folder.path, caller, len(experiment.keys()))
        return watch.see_through(replace(experiment, folder=folder.path), placement, begin, files)


def resume_study(
    host: Host,
    run: RunFolder,
    caller: Caller,
    *,
    generations: int | None,
    minutes: float | None,
    games: int | None,
    seeds: int | None,
    game: str | None,
    recipe: str | None,
    player_files: Sequence[str],
    results: Sequence[str | Path],
    plot: str | Path | None,
    parallel: int | None,
    shards: int | None,
) -> StudyResult:
    """Continue a study, for `resume`."""
    limits = {"generations": generations, "minutes": minutes, "games": games}
    terms = StudyOptions.given(seeds=seeds, parallel=parallel, **limits)
    files = ResultFiles.checked(results, plot, detach=caller.detach)
    metadata, now = host.call(StudyReader.apply, run, checked_contents)
    host.call(run.check_is_at_rest)
    terms, budget = terms if seeds else terms.but(seeds=now.seeds), terms.extending(now.budget)
    if terms.seeds < now.seeds:
        raise InputError(f"The study has {now.seeds} seeds already. --seeds is their total.")
    terms.check_size(len(now.arms))
    if (now.state, now.seeds, now.budget) == ("finished", terms.seeds, budget):
        caller.on_note(f"The study is finished. Go on with more --{budget.unit} or --seeds.")
        files.write(now)
        return now
    recipes = stored_recipes(metadata, game, recipe, player_files, caller.on_note)
    _check_room(recipes, run.path, host, caller.placement(shards))
    experiment = StudyExperiment(recipes, terms.seeds, budget, run.path, terms.parallel, shards)
    placement = prepare(experiment, caller.placement(shards), caller.on_note)
    begin = partial(_reopen, terms.seeds, budget)
    watch = _StudyWatch(host, run.path, caller, len(experiment.keys()))
    return watch.see_through(experiment, placement, begin, files)


class _StudyWatch(Watch):
    """Counts the finished runs, rather than games."""

    def report(self, done: int) -> None:
        if self.bar or self.caller.on_progress:
            finished = self.host.call(StudyReader.apply, self.folder, StudyReader.finished)
            super().report(len(finished))


def _check_room(
    recipes: Sequence[Recipe[Any]], folder: str | Path | None, host: Host, placement: Placement
) -> None:
    for number, recipe in enumerate(recipes, 1):
        with naming(f"In arm {number}"):
            check_room(recipe, folder, host, placement)


def _reopen(seeds: int, budget: Budget, folder: RunFolder) -> None:
    with StudyWriter(folder) as store:
        store.reopen(seeds, budget)
