"""Starting and resuming a study: a run for each combination of some settings, and each seed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from ludogen.agents.evolution.recipe import Recipe
from ludogen.cluster.api.keywords import ReportKeywords, StudyKeywords, placement_of, spelled_out
from ludogen.cluster.api.reporting import ReportFiles, see_through
from ludogen.cluster.api.runs import request_of
from ludogen.cluster.driver.launch import prepare
from ludogen.cluster.driver.room import check_room
from ludogen.cluster.experiments.study import StudyExperiment
from ludogen.cluster.session.host import Host, open_host
from ludogen.cluster.settings.evolution import Metadata
from ludogen.cluster.settings.study import (
    StudyOptions,
    budget_of,
    new_arms,
    stored_recipes,
    study_metadata,
)
from ludogen.cluster.store.folder import RunFolder, make_folder
from ludogen.cluster.store.studies import StudyReader, StudyWriter, create_study
from ludogen.cluster.store.study_results import Budget, StudyResult
from ludogen.games.core.errors import InputError, naming


@spelled_out
def study(
    config: str | Path | None = None,
    *,
    vary: Mapping[str, Sequence[Any]] | None = None,
    seeds: int = 3,
    seed: int | None = None,
    points: int = 10,
    parallel: int | None = None,
    out: str | Path | None = None,
    **keywords: Unpack[StudyKeywords],
) -> StudyResult:
    """Evolve with every combination of the values in `vary`, for `seeds` seeds from `seed` on.

    `vary`, such as `{"recipe": ["learn", "classic"]}`, takes any setting, `game` or `config`. One
    of `generations`, `minutes` and `games` is each run's budget, and its champion is measured
    after each of `points` equal parts of that. `parallel` runs go on at once.

    `results` are new CSV or JSON files, and `plot` a PNG or SVG one. `on_progress` gets the number
    of finished runs and that of all. The rest is as in `evolve`.
    """
    terms = StudyOptions.given(seeds=seeds, points=points, parallel=parallel)
    request, files = request_of(config, keywords, {"seed": seed}), ReportFiles.asked_in(keywords)
    placement = request.applied_to({})[1]
    with open_host(placement.host_address) as host:
        arms = new_arms(request, vary or {}, terms)
        budget, recipes = budget_of(arms, terms.points), tuple(arm.recipe for arm in arms)
        if out is not None:
            host.call(RunFolder(Path(out)).check_is_free)
        _check_room(recipes, out, host)
        plan = StudyExperiment(
            recipes, terms.seeds, budget, Path(), terms.parallel, placement.shards
        )
        placement = prepare(plan, placement, keywords["on_note"])
        plan = replace(
            plan, folder=host.call(make_folder, out, f"{recipes[0].game.name}-study").path
        )
        begin = partial(create_study, study_metadata(arms, terms.seeds, budget))
        progress = partial(_runs_finished, host, plan)
        return see_through(host, plan, placement, begin, files, keywords, progress)


@spelled_out
def resume_study(
    folder: str | Path,
    *,
    generations: int | None = None,
    minutes: float | None = None,
    games: int | None = None,
    seeds: int | None = None,
    parallel: int | None = None,
    game: str | None = None,
    recipe: str | None = None,
    player_files: Sequence[str | Path] = (),
    shards: int | None = None,
    **keywords: Unpack[ReportKeywords],
) -> StudyResult:
    limits = {"generations": generations, "minutes": minutes, "games": games}
    terms = StudyOptions.given(seeds=seeds, parallel=parallel, **limits)
    placement, files = placement_of(keywords, shards), ReportFiles.asked_in(keywords)
    run = RunFolder(Path(folder))
    with open_host(placement.host_address) as host:
        metadata, now = host.call(StudyReader.apply, run, _checked_contents)
        host.call(run.check_is_at_rest)
        terms, budget = terms if seeds else terms.but(seeds=now.seeds), terms.extending(now.budget)
        if terms.seeds < now.seeds:
            raise InputError(f"The study has {now.seeds} seeds already. --seeds is their total.")
        terms.check_size(len(now.arms))
        if (now.state, now.seeds, now.budget) == ("finished", terms.seeds, budget):
            keywords["on_note"](
                f"The study is finished. Go on with more --{budget.unit} or --seeds."
            )
            files.write(now)
            return now
        recipes = stored_recipes(metadata, game, recipe, player_files)
        _check_room(recipes, folder, host)
        plan = StudyExperiment(recipes, terms.seeds, budget, run.path, terms.parallel, shards)
        placement = prepare(plan, placement, keywords["on_note"])
        begin, progress = partial(_reopen, terms.seeds, budget), partial(_runs_finished, host, plan)
        return see_through(host, plan, placement, begin, files, keywords, progress)


def _check_room(recipes: Sequence[Recipe[Any]], folder: str | Path | None, host: Host) -> None:
    for number, recipe in enumerate(recipes, 1):
        with naming(f"In arm {number}"):
            check_room(recipe, folder, host)


def _checked_contents(reader: StudyReader) -> tuple[Metadata, StudyResult]:
    reader.check_is_whole()
    return reader.metadata(), reader.status(is_driven=False)


def _reopen(seeds: int, budget: Budget, folder: RunFolder) -> None:
    with StudyWriter(folder) as store:
        store.reopen(seeds, budget)


def _runs_finished(host: Host, plan: StudyExperiment, games: int) -> tuple[int, int]:
    finished = host.call(StudyReader.apply, RunFolder(plan.folder), StudyReader.finished)
    return len(finished), len(plan.keys())
