"""Starting and resuming an evolution, and showing its settings."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, cast

from ludogen.agents.brain.content import Brain
from ludogen.agents.evolution.population import Generation
from ludogen.agents.evolution.recipe import Recipe, Strength
from ludogen.agents.evolution.registry import recipe_class
from ludogen.agents.evolution.trainer.scale import MOST_CORES
from ludogen.agents.evolution.with_brain import new_brain
from ludogen.cluster.api.forking import forked_recipe, inherited_brain
from ludogen.cluster.api.notebook import show_note, shown_as_table
from ludogen.cluster.api.objects import Spec, game_spec, player_code_names, recipe_spec, with_specs
from ludogen.cluster.api.running import Caller, Watch, checked_contents
from ludogen.cluster.api.runs import read_run
from ludogen.cluster.driver.checks import check_room, prepare
from ludogen.cluster.driver.drive import drive
from ludogen.cluster.driver.run import Begin
from ludogen.cluster.experiments.evolution import EvolutionExperiment, restore_champion
from ludogen.cluster.session.host import Host, open_host
from ludogen.cluster.session.listeners import Notify
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.session.resources import find_resources
from ludogen.cluster.settings.evolution import (
    Metadata,
    Request,
    metadata_of,
    new_recipe,
    recorded_recipe,
    stored_recipe,
)
from ludogen.cluster.settings.toml import LIMITS, format_config
from ludogen.cluster.store.evolutions import RunReader, RunWriter, create_run, newer_recipe_note
from ludogen.cluster.store.folder import RunFolder, make_folder, write_log
from ludogen.cluster.store.kinds import status_of
from ludogen.cluster.store.reports import GenerationReport, RunStatus
from ludogen.games.core.errors import InputError


@shown_as_table
def evolve(
    config: str | Path | None = None,
    *,
    game: Spec | None = None,
    recipe: Spec | None = None,
    out: str | Path | None = None,
    seed: int | None = None,
    generations: int | None = None,
    minutes: float | None = None,
    games: int | None = None,
    patience: int | None = None,
    cores: int | None = None,
    brain: bool | None = None,
    from_run: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    player_files: Sequence[Spec] = (),
    address: str | None = None,
    workers: int | None = None,
    device: str | None = None,
    shards: int | None = None,
    detach: bool = False,
    on_start: Callable[[RunStatus], None] | None = None,
    on_generation: Callable[[GenerationReport], None] | None = None,
    on_note: Notify = show_note,
) -> RunStatus:
    """Evolve players for a game by a recipe, and return the run's status when it ends.

    The run is stored in `out`, a new or empty folder, or else under `runs/`. It ends after so many
    `generations`, `minutes` or `games`, or after `patience` generations without a new champion.

    `settings`, such as `{"population.size": 100}`, override the TOML file `config`, and the other
    arguments override both. `cores` sizes the generations for so many cores: by default for 2, or
    for all that there are if only `minutes` limits the run. With `brain`, the
    networks consult a brain that the run's games feed. `from_run` is another run's folder, whose
    last generation and settings this run starts from. `player_files` names the code of any
    `python` players in `config` or in that run.

    `address`, `workers`, `device` and `shards` say where the work is done, and change no result.
    With `detach`, the call returns as soon as the run is going in the background.

    The callbacks are called in this thread: `on_start` with the first status, `on_generation` once
    for each generation, in order, and `on_note` with each one-line note.
    """
    started = time.time()
    caller = Caller(address, workers, device, detach, on_note, on_start, None, on_generation)
    flags = {"generations": generations, "minutes": minutes, "games": games, "patience": patience}
    flags |= {"seed": seed, "cores": cores, "brain.enabled": brain}
    request = request_of(config, settings, game, recipe, player_files, caller, shards, flags)
    with open_host(request.address()) as host:
        chosen, placement, inherited = _sized_recipe(request, from_run, host)
        if out is not None:
            host.call(RunFolder(Path(out)).check_is_free)
        check_room(chosen, out, host, placement)
        placement = prepare(EvolutionExperiment(chosen, Path()), placement, on_note)
        folder = host.call(make_folder, out, chosen.game.name)
        metadata, notes = metadata_of(chosen), request.told
        begin = partial(_create, metadata, inherited, new_brain(chosen), from_run, notes)
        return _drive_evolution(host, folder, chosen, placement, begin, caller, started, 0)


def _sized_recipe(
    request: Request, parent: str | Path | None, host: Host
) -> tuple[Recipe[Any], Placement, Generation | None]:
    """Return a new run's recipe, its placement, and the generation that it inherits, if any.

    A run that only the clock limits depends on its machines anyway, so it is sized for them.
    """

    def made(flags: Mapping[str, Any]) -> tuple[Recipe[Any], Placement, Generation | None]:
        sized = replace(request, flags={**request.flags, **flags})
        if parent is None:
            return *new_recipe(sized), None
        return forked_recipe(sized, Path(parent), host, request.tell)

    values, placement = request.applied_to({})
    limits = [limit for limit in LIMITS if values.get(limit) is not None]
    if limits != ["minutes"] or "cores" in values:
        return made({})
    if parent is not None:
        stored = host.call(RunReader.apply, RunFolder(Path(parent)), RunReader.meta, "settings")
        values = {"recipe": stored["recipe"]} | values
    if "cores" not in request.recipe_kind(values).settings_class.model_fields:
        return made({})
    found = find_resources(placement, host)
    if not found.cores:
        request.tell("The cluster has no cores yet. Give --cores to size the run for it.")
        return made({})
    flags = {"cores": min(found.cores, MOST_CORES)}
    result, words = made(flags), f"--cores {flags['cores']}"
    if found.room and result[0].window_bytes > found.room and "window" not in values:
        flags["window.megabytes"] = megabytes = max(1, found.room // 10**6)
        result, words = made(flags), f"{words} --set window.megabytes={megabytes}"
    request.tell(f"This run is sized for the cores that it found, as if you had given {words}.")
    return result


def resume_evolution(
    host: Host,
    run: RunFolder,
    caller: Caller,
    *,
    config: str | Path | None,
    settings: Mapping[str, Any] | None,
    game: Spec | None,
    recipe: Spec | None,
    player_files: Sequence[Spec],
    generations: int | None,
    minutes: float | None,
    games: int | None,
    patience: int | None,
    shards: int | None,
) -> RunStatus:
    """Continue an evolution, for `resume`. A change that would alter its results is refused."""
    started, note = time.time(), caller.on_note
    flags = {"generations": generations, "minutes": minutes, "games": games, "patience": patience}
    request = request_of(config, settings, game, recipe, player_files, caller, shards, flags)
    metadata, now = host.call(RunReader.apply, run, checked_contents)
    chosen, placement = stored_recipe(request, metadata)
    host.call(run.check_is_at_rest)
    if _has_nothing_left(metadata, now, chosen, note):
        if host.call(restore_champion, chosen, run):
            note(f"{run.champion} was missing or damaged, and has been restored.")
        return cast(RunStatus, host.call(status_of, run))
    if changed := newer_recipe_note(type(chosen), metadata["recipe_version"]):
        note(changed)
    check_room(chosen, run.path, host, placement)
    placement = prepare(EvolutionExperiment(chosen, Path()), placement, note)
    begin = partial(_store_changes, metadata_of(chosen))
    after = _drive_evolution(host, run, chosen, placement, begin, caller, started, now.generation)
    if chosen.settings.minutes and (after.state, after.games) == ("finished", now.games):
        note("No generation began, since starting up counts too. Give more --minutes.")
    return after


def _drive_evolution(
    host: Host,
    folder: RunFolder,
    recipe: Recipe[Any],
    placement: Placement,
    begin: Begin,
    caller: Caller,
    started: float,
    stored_generations: int,
) -> RunStatus:
    experiment = EvolutionExperiment(recipe, folder.path, shards=placement.shards)
    if minutes := recipe.settings.minutes:
        # The deadline is by the host's clock, which need not agree with this one.
        left = started + 60 * minutes - time.time()
        experiment = replace(experiment, deadline=host.call(time.time) + left)
    with _GenerationWatch(host, folder.path, caller) as watch:
        watch.last_reported = stored_generations
        drive(host, experiment, placement, begin, caller.detach, watch.listeners)
        return watch.finish()


class _GenerationWatch(Watch):
    """Reads each new generation from the store, since a restarted coordinator may skip some."""

    last_reported = 0

    def report(self, done: int) -> None:
        if not (self.bar or self.caller.on_generation):
            return
        for report in read_run(self.folder.path, None, RunReader.reports, self.last_reported):
            self.last_reported = report.generation
            if self.bar:
                style = ".4g" if self.first_status.interests else ".1%"
                scores = f"best {report.best:{style}}, median {report.median:{style}}"
                share = self.bar.share_done(self.first_status, report)
                self.bar.show(f"Generation {report.generation}: {scores}", share)
            if self.caller.on_generation:
                self.caller.on_generation(report)


def default_config(
    game: Spec | None = None, recipe: Spec | None = None, *, cores: int | None = None
) -> str:
    """Return every setting with its default for a game and a recipe, as commented TOML.

    With `cores`, the generations are sized for so many cores.
    """
    request = Request(None, None, game_spec(game), {"recipe": recipe_spec(recipe), "cores": cores})
    chosen, placement = new_recipe(request)
    return format_config(chosen.settings, placement)


def stored_config(
    folder: str | Path, game: Spec | None = None, *, address: str | None = None
) -> str:
    """Return a run's settings as commented TOML, from which `evolve` repeats the run.

    The table `design` has the design that won. If `game` is given, it must be the run's.
    """
    metadata, purpose = read_run(folder, address, RunReader.metadata), "show this run's settings"
    if game is None and metadata["game"].get("origin") == "file":
        # Only the user may name a file to run, and the stored settings are complete without it.
        stored = metadata["settings"]
        settings = recipe_class(stored["recipe"]).settings_class.checked(
            stored, f"Cannot {purpose}"
        )
    else:
        settings = recorded_recipe(metadata, game_spec(game), purpose, may_be_edited=True).settings
    winner = read_run(folder, address, RunReader.winning_design)
    return format_config(settings, Placement(), winner)


def request_of(
    config: str | Path | None,
    settings: Mapping[str, Any] | None,
    game: Spec | None,
    recipe: Spec | None,
    player_files: Sequence[Spec],
    caller: Caller,
    shards: int | None,
    flags: Mapping[str, Any],
) -> Request:
    """Gather a call's arguments, with specs in place of objects. `flags` are settings by key."""
    runtime = {"address": caller.address, "workers": caller.workers, "device": caller.device}
    flags = {**flags, "recipe": recipe_spec(recipe), "runtime.shards": shards}
    flags |= {f"runtime.{key}": value for key, value in runtime.items()}
    code = player_code_names(player_files)
    return Request(config, with_specs(settings), game_spec(game), flags, code, caller.on_note)


def _has_nothing_left(
    metadata: Metadata, now: RunStatus, recipe: Recipe[Any], notify: Notify
) -> bool:
    """Whether a finished run is still at its limits. If so, tell the user how to go on."""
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
            f"The run has had no new champion for {now.stalled} generations. "
            "Go on with a larger --patience."
        )
    if not (reasons and now.state == "finished" and same_measure):
        return False
    notify(" ".join(reasons))
    return True


def _measure_of(metadata: Metadata) -> Strength:
    """Return the settings by which a run measures its champion's strength."""
    return Strength.checked(metadata["settings"]["strength"], "The run's settings")


def _create(
    metadata: Metadata,
    inherited: Generation | None,
    brain: Brain | None,
    parent: str | Path | None,
    notes: Sequence[str],
    folder: RunFolder,
) -> None:
    if brain and parent is not None:
        brain = inherited_brain(RunFolder(Path(parent)), brain)
    create_run(folder, metadata, inherited, brain)
    for note in notes:
        write_log(folder, note)


def _store_changes(metadata: Metadata, folder: RunFolder) -> None:
    with RunWriter(folder) as store:
        is_same_measure = _measure_of(store.metadata()) == _measure_of(metadata)
        stale = {} if is_same_measure else {"strength": None}
        store.set_metadata(**metadata, **stale, state="running")
