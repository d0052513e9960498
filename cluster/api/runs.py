"""Starting and resuming evolution runs."""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from ludogen.agents.brain.content import Brain
from ludogen.agents.evolution.population import Generation
from ludogen.agents.evolution.recipe import Recipe, Strength
from ludogen.agents.evolution.registry import SCALING_RECIPE
from ludogen.agents.evolution.with_brain import new_brain
from ludogen.cluster.api.forking import forked_recipe, inherited_brain
from ludogen.cluster.api.keywords import EvolutionKeywords, SettingKeywords, spelled_out
from ludogen.cluster.api.objects import Spec
from ludogen.cluster.api.watching import read_run, status_on
from ludogen.cluster.driver.drive import drive
from ludogen.cluster.driver.launch import prepare
from ludogen.cluster.driver.room import check_room
from ludogen.cluster.driver.stored import Begin
from ludogen.cluster.experiments.evolution import EvolutionExperiment, restore_champion
from ludogen.cluster.session.host import Host, open_host
from ludogen.cluster.session.listeners import Listeners, Notify
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.settings.evolution import (
    Metadata,
    Request,
    metadata_of,
    new_recipe,
    recorded_recipe,
    stored_recipe,
)
from ludogen.cluster.settings.toml import ENDINGS, Values, format_config
from ludogen.cluster.store.folder import RunFolder, make_folder
from ludogen.cluster.store.reader import RunReader
from ludogen.cluster.store.reports import RunStatus
from ludogen.cluster.store.writer import RunWriter, create_run
from ludogen.games.core.errors import InputError


@spelled_out
def evolve(
    config: str | Path | None = None,
    *,
    out: str | Path | None = None,
    seed: int | None = None,
    brain: bool | None = None,
    from_run: str | Path | None = None,
    **keywords: Unpack[EvolutionKeywords],
) -> RunStatus:
    """Start a run in a new or empty folder, by default under `runs/`.

    `settings`, such as `{"population.size": 100}`, override the TOML file `config`, and the other
    arguments override both. The callbacks are called in this thread, `on_generation` once for each
    generation, in order. With `detach`, this returns once the run is going in the background.

    With `brain`, the networks consult a brain that the run's games feed, held by `shards` actors.
    `from_run` is another run's folder, whose last generation and settings this one starts from.
    `player_files` names the files of any `python` players in `config` or in that run.
    """
    started, note = time.time(), keywords["on_note"]
    request = request_of(config, keywords, {"seed": seed, "brain.enabled": brain})
    with open_host(request.address()) as host:
        if from_run is None:
            (chosen, placement), inherited = new_recipe(request), None
        else:
            chosen, placement, inherited = forked_recipe(request, Path(from_run), host, note)
        if out is not None:
            host.call(RunFolder(Path(out)).check_is_free)
        check_room(chosen, out, host)
        placement = prepare(EvolutionExperiment(chosen, Path()), placement, note)
        folder = host.call(make_folder, out, chosen.game.name)
        begin = partial(_create, metadata_of(chosen), inherited, new_brain(chosen), from_run)
        return _drive(host, folder, chosen, placement, begin, keywords, started, shown=0)


@spelled_out
def resume_evolution(
    folder: str | Path, *, config: str | Path | None = None, **keywords: Unpack[EvolutionKeywords]
) -> RunStatus:
    started, request, run = time.time(), request_of(config, keywords, {}), RunFolder(Path(folder))
    with open_host(request.address()) as host:
        metadata, now = read_run(folder, None, _checked_contents)
        (chosen, placement), note = stored_recipe(request, metadata), keywords["on_note"]
        host.call(run.check_is_at_rest)
        if _has_nothing_left(metadata, now, chosen, note):
            if host.call(restore_champion, chosen, run):
                note(f"{run.champion} was missing or damaged, and has been restored.")
            return status_on(host, run)
        check_room(chosen, folder, host)
        placement = prepare(EvolutionExperiment(chosen, Path()), placement, note)
        begin = partial(_store_changes, metadata_of(chosen))
        after = _drive(host, run, chosen, placement, begin, keywords, started, now.generation)
    if chosen.settings.minutes and (after.state, after.games) == ("finished", now.games):
        note("No generation began, since starting up counts too. Give more --minutes.")
    return after


def default_config(
    game: Spec | None = None, recipe: Spec | None = None, *, cores: int | None = None
) -> str:
    """Every setting with its default for a game and recipe, as commented TOML.

    With `cores`, they are sized for so many, and the recipe is by default the one that scales.
    """
    if cores is not None:
        recipe = recipe or SCALING_RECIPE
        if str(recipe).lower() != SCALING_RECIPE:
            raise InputError(f"Only the {SCALING_RECIPE} recipe is sized by cores, not {recipe}.")
    chosen, placement = new_recipe(Request(None, None, game, {"recipe": recipe, "cores": cores}))
    return format_config(chosen.settings, placement)


def stored_config(
    folder: str | Path, game: Spec | None = None, *, address: str | None = None
) -> str:
    """A run's resolved settings as commented TOML, from which `evolve` repeats the run."""
    metadata = read_run(folder, address, RunReader.metadata)
    recipe = recorded_recipe(metadata, game, "show this run's settings", may_be_edited=True)
    return format_config(recipe.settings, Placement())


def request_of(config: str | Path | None, keywords: SettingKeywords, more: Values) -> Request:
    given: Values = {**keywords}
    flags = {key: given[key] for key in ("recipe", *ENDINGS)}
    flags |= {f"runtime.{key}": given[key] for key in Placement.fields()}
    return Request(config, given["settings"], given["game"], flags | more, given["player_files"])


def _checked_contents(reader: RunReader) -> tuple[Metadata, RunStatus]:
    reader.check_is_whole()
    return reader.metadata(), reader.status(is_driven=False)


def _has_nothing_left(
    metadata: Metadata, now: RunStatus, recipe: Recipe[Any], notify: Notify
) -> bool:
    same_measure = _measure_of(metadata) == recipe.settings.strength
    limit, patience = recipe.settings.generations, recipe.settings.patience
    if limit is not None and now.generation > limit:
        raise InputError(
            f"The run already has {now.generation} generations. --generations is its total, "
            "so give a larger number."
        )
    reasons = []
    if now.generation == limit:
        reasons.append(
            f"The run is at its limit of {limit}. Go on with --generations or --minutes."
        )
    if (games := recipe.settings.games) is not None and now.games >= games:
        reasons.append(
            f"The run has {now.games:,} games, and its limit is {games:,}. "
            "--games is its total, so go on with a larger number."
        )
    if patience is not None and now.stalled >= patience:
        reasons.append(
            f"The run has made no progress for {now.stalled} generations. "
            "Go on with a larger --patience."
        )
    if not (reasons and now.state == "finished" and same_measure):
        return False
    notify(" ".join(reasons))
    return True


def _measure_of(metadata: Metadata) -> Strength:
    """With defaults for any settings that are newer than the run."""
    return Strength.checked(metadata["settings"]["strength"], "The run's settings")


def _create(
    metadata: Metadata,
    inherited: Generation | None,
    brain: Brain | None,
    parent: str | Path | None,
    folder: RunFolder,
) -> None:
    if brain and parent is not None:
        brain = inherited_brain(RunFolder(Path(parent)), brain)
    create_run(folder, metadata, inherited, brain)


def _store_changes(metadata: Metadata, folder: RunFolder) -> None:
    with RunWriter(folder) as store:
        is_same_measure = _measure_of(store.metadata()) == _measure_of(metadata)
        stale = {} if is_same_measure else {"strength": None}
        store.set_metadata(**metadata, **stale, state="running")


def _drive(
    host: Host,
    folder: RunFolder,
    recipe: Recipe[Any],
    placement: Placement,
    begin: Begin,
    keywords: EvolutionKeywords,
    started: float,
    shown: int,
) -> RunStatus:
    def show_start() -> None:
        if on_start := keywords["on_start"]:
            on_start(status_on(host, folder))

    def show_generations(progress: int | None) -> None:
        # From the store, since a restarted coordinator forgets what it had yet to tell.
        nonlocal shown
        if (on_generation := keywords["on_generation"]) and (progress is None or progress > shown):
            for report in read_run(folder.path, None, RunReader.reports, shown):
                shown = report.generation
                on_generation(report)

    experiment = EvolutionExperiment(recipe, folder.path, shards=placement.shards)
    if minutes := recipe.settings.minutes:
        # By the host's clock, which need not agree with this one.
        left = started + 60 * minutes - time.time()
        experiment = replace(experiment, deadline=host.call(time.time) + left)
    listeners = Listeners(show_start, keywords["on_note"], show_generations)
    drive(host, experiment, placement, begin, keywords["detach"], listeners)
    if not keywords["detach"]:
        show_generations(None)
    return status_on(host, folder)
