"""Starting and resuming evolution runs."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from ludogen.agents.brain.content import Brain
from ludogen.agents.evolution.population import Generation
from ludogen.agents.evolution.recipe import Recipe
from ludogen.cluster.api.forking import forked_recipe, inherited_brain
from ludogen.cluster.api.watching import read_run, status
from ludogen.cluster.config import format_config
from ludogen.cluster.experiments.evolution import EvolutionExperiment
from ludogen.cluster.plan import (
    Facts,
    Request,
    facts_of,
    new_recipe,
    recorded_recipe,
    stored_recipe,
)
from ludogen.cluster.runtime.driving import Begin, drive
from ludogen.cluster.runtime.host import Host, open_host
from ludogen.cluster.runtime.launch import Notify, log_note, prepare
from ludogen.cluster.runtime.placement import Placement
from ludogen.cluster.store.folder import RunFolder, make_folder
from ludogen.cluster.store.reader import RunReader
from ludogen.cluster.store.reports import GenerationReport, RunStatus
from ludogen.cluster.store.writer import RunWriter, create_run
from ludogen.games.errors import InputError


@dataclass(frozen=True)
class _Attendance:
    """How the caller stays with a run."""

    started: float
    detach: bool
    on_start: Callable[[RunStatus], None] | None
    on_generation: Callable[[GenerationReport], None] | None
    on_note: Notify


def evolve(
    config: str | Path | None = None,
    *,
    game: str | None = None,
    recipe: str | None = None,
    out: str | Path | None = None,
    generations: int | None = None,
    minutes: float | None = None,
    patience: int | None = None,
    seed: int | None = None,
    brain: bool | None = None,
    from_run: str | Path | None = None,
    player_files: Sequence[str | Path] = (),
    settings: Mapping[str, Any] | None = None,
    address: str | None = None,
    workers: int | None = None,
    device: str | None = None,
    shards: int | None = None,
    detach: bool = False,
    on_start: Callable[[RunStatus], None] | None = None,
    on_generation: Callable[[GenerationReport], None] | None = None,
    on_note: Notify = log_note,
) -> RunStatus:
    """Start a run in a new or empty folder, by default under `runs/`.

    `settings`, such as `{"population.size": 100}`, override the TOML file `config`, and the other
    arguments override both. The callbacks are called in this thread, `on_generation` once for each
    generation, in order. With `detach`, this returns once the run is going in the background.

    With `brain`, the networks consult a brain that the run's games feed, held by `shards` actors.
    `from_run` is another run's folder, whose last generation and settings this one starts from.
    `player_files` names the files of any `python` players in `config` or in that run.
    """
    caller = _Attendance(time.time(), detach, on_start, on_generation, on_note)
    flags = _flags(recipe, generations, minutes, patience, address, workers, device, shards)
    flags |= {"seed": seed, "brain.enabled": brain}
    request = Request(config, settings, game, flags, player_files)
    with open_host(request.address()) as host:
        if from_run is None:
            (chosen, placement), inherited = new_recipe(request), None
        else:
            chosen, placement, inherited = forked_recipe(request, Path(from_run), host)
        if out is not None:
            host.call(RunFolder(Path(out)).check_is_free)
        placement = prepare(EvolutionExperiment(chosen, Path()), placement, on_note)
        folder = host.call(make_folder, out, chosen.game.name)
        begin = partial(_create, facts_of(chosen), inherited, chosen.new_brain(), from_run)
        _drive(host, folder, chosen, placement, begin, caller, shown=0)
        return status(folder.path)


def resume_evolution(
    folder: str | Path,
    *,
    generations: int | None = None,
    minutes: float | None = None,
    patience: int | None = None,
    config: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    game: str | None = None,
    recipe: str | None = None,
    player_files: Sequence[str | Path] = (),
    address: str | None = None,
    workers: int | None = None,
    device: str | None = None,
    shards: int | None = None,
    detach: bool = False,
    on_start: Callable[[RunStatus], None] | None = None,
    on_generation: Callable[[GenerationReport], None] | None = None,
    on_note: Notify = log_note,
) -> RunStatus:
    caller = _Attendance(time.time(), detach, on_start, on_generation, on_note)
    flags = _flags(recipe, generations, minutes, patience, address, workers, device, shards)
    request, run = Request(config, settings, game, flags, player_files), RunFolder(Path(folder))
    with open_host(address) as host:
        facts, now = read_run(folder, address, _checked_contents)
        chosen, placement = stored_recipe(request, facts)
        host.call(run.check_is_at_rest)
        if not _has_nothing_left(facts, now, chosen, on_note):
            placement = prepare(EvolutionExperiment(chosen, Path()), placement, on_note)
            begin = partial(_store_changes, facts_of(chosen))
            _drive(host, run, chosen, placement, begin, caller, shown=now.generation)
            after = status(folder)
            if chosen.settings.minutes and (after.state, after.games) == ("finished", now.games):
                on_note("No generation began, since starting up counts too. Give more --minutes.")
        return status(folder)


def default_config(game: str | None = None, recipe: str | None = None) -> str:
    """Every setting with its default for a game and recipe, as commented TOML."""
    chosen, placement = new_recipe(Request(None, None, game, {"recipe": recipe}))
    return format_config(chosen.settings, placement)


def stored_config(
    folder: str | Path, game: str | None = None, *, address: str | None = None
) -> str:
    """A run's resolved settings as commented TOML, from which `evolve` repeats the run."""
    facts = read_run(folder, address, RunReader.facts)
    settings = recorded_recipe(facts, game, "show this run's settings").settings
    return format_config(settings, Placement())


def _flags(*values: Any) -> dict[str, Any]:
    keys = ["recipe", "generations", "minutes", "patience"]
    keys += ["runtime.address", "runtime.workers", "runtime.device", "runtime.shards"]
    return dict(zip(keys, values, strict=True))


def _checked_contents(reader: RunReader) -> tuple[Facts, RunStatus]:
    reader.check_is_whole()
    return reader.facts(), reader.status(is_driven=False)


def _has_nothing_left(facts: Facts, now: RunStatus, recipe: Recipe[Any], notify: Notify) -> bool:
    same_measure = facts["settings"]["strength"] == recipe.settings.strength.model_dump()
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
    if patience is not None and now.stalled >= patience:
        reasons.append(
            f"The run has made no progress for {now.stalled} generations. "
            "Go on with a larger --patience."
        )
    if not (reasons and now.state == "finished" and now.champion and same_measure):
        return False
    notify(" ".join(reasons))
    return True


def _create(
    facts: Facts,
    inherited: Generation | None,
    brain: Brain | None,
    parent: str | Path | None,
    folder: RunFolder,
) -> None:
    if brain and parent is not None:
        brain = inherited_brain(RunFolder(Path(parent)), brain)
    create_run(folder, facts, inherited, brain)


def _store_changes(facts: Facts, folder: RunFolder) -> None:
    with RunWriter(folder) as store:
        is_same_measure = store.fact("settings")["strength"] == facts["settings"]["strength"]
        store.set_facts(**facts, **({} if is_same_measure else {"strength": None}), state="running")


def _drive(
    host: Host,
    folder: RunFolder,
    recipe: Recipe[Any],
    placement: Placement,
    begin: Begin,
    caller: _Attendance,
    shown: int,
) -> None:
    def show_start() -> None:
        if caller.on_start:
            caller.on_start(status(folder.path))

    def show_news(progress: int | None) -> None:
        # From the store, since a restarted coordinator forgets what it had yet to tell.
        nonlocal shown
        if caller.on_generation and (progress is None or progress > shown):
            for report in read_run(folder.path, None, RunReader.reports, shown):
                shown = report.generation
                caller.on_generation(report)

    experiment = EvolutionExperiment(recipe, folder.path, shards=placement.shards)
    if minutes := recipe.settings.minutes:
        # By the host's clock, which need not agree with this one.
        left = caller.started + 60 * minutes - time.time()
        experiment = replace(experiment, deadline=host.call(time.time) + left)
    listeners: Any = {"on_start": show_start, "on_note": caller.on_note, "on_progress": show_news}
    drive(host, experiment, placement, begin=begin, detach=caller.detach, **listeners)
    if not caller.detach:
        show_news(None)
