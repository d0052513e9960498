"""Starting and resuming evolution runs."""

import contextlib
import itertools
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ludogen.agents.evolution.recipe import Recipe
from ludogen.cluster.api.detaching import detach_run
from ludogen.cluster.api.forking import forked_recipe
from ludogen.cluster.api.watching import status
from ludogen.cluster.config import format_config
from ludogen.cluster.experiments.evolution import EvolutionExperiment
from ludogen.cluster.plan import Request, facts_of, new_recipe, recorded_recipe, stored_recipe
from ludogen.cluster.runtime.launch import Notify, launch, log_note, prepare
from ludogen.cluster.runtime.placement import Placement
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.reader import RunReader
from ludogen.cluster.store.reports import GenerationReport, RunStatus
from ludogen.cluster.store.writer import RunWriter, create_run
from ludogen.games.errors import InputError, LudogenError


@dataclass(frozen=True)
class _Callbacks:
    start: Callable[[RunStatus], None] | None
    generation: Callable[[GenerationReport], None] | None
    note: Notify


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
    from_run: str | Path | None = None,
    player_files: Sequence[str | Path] = (),
    settings: Mapping[str, Any] | None = None,
    address: str | None = None,
    workers: int | None = None,
    device: str | None = None,
    detach: bool = False,
    on_start: Callable[[RunStatus], None] | None = None,
    on_generation: Callable[[GenerationReport], None] | None = None,
    on_note: Notify = log_note,
) -> RunStatus:
    """Start a run in a new or empty folder, by default under `runs/`.

    `settings`, such as `{"population.size": 100}`, override the TOML file `config`, and the other
    arguments override both. The callbacks are called in this thread, `on_generation` once for each
    generation, in order. With `detach`, this returns once the run is going in the background.

    `from_run` is another run's folder, whose last generation and settings this one starts from.
    `player_files` names the files of any `python` players in `config` or in that run.
    """
    started = time.time()
    flags = _flags(recipe, generations, minutes, patience, address, workers, device)
    request = Request(config, settings, game, {**flags, "seed": seed}, player_files)
    if from_run is None:
        (chosen, placement), inherited = new_recipe(request), None
    else:
        chosen, placement, inherited = forked_recipe(request, Path(from_run))
    if out is not None:
        RunFolder(Path(out)).check_is_free()
    placement = prepare(EvolutionExperiment(chosen, Path()), placement, on_note)
    folder = _make_folder(out, chosen.game.name)
    with folder.driving():
        create_run(folder, {**facts_of(chosen), "state": "running"}, inherited)
        if not detach:
            _drive(folder, chosen, placement, started, _Callbacks(on_start, on_generation, on_note))
    return detach_run(folder, placement, request) if detach else status(folder.path)


def resume(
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
    detach: bool = False,
    on_start: Callable[[RunStatus], None] | None = None,
    on_generation: Callable[[GenerationReport], None] | None = None,
    on_note: Notify = log_note,
) -> RunStatus:
    """Continue a run, up to `generations` in all or for `minutes` from now; else to its own limit.

    A change of settings that would alter the results is refused. `game`, `recipe` and
    `player_files` are needed only to name the files of your own game, strategy and players.
    """
    started, run = time.time(), RunFolder(Path(folder))
    flags = _flags(recipe, generations, minutes, patience, address, workers, device)
    request = Request(config, settings, game, flags, player_files)
    with RunReader(run) as reader:
        reader.check_is_whole()
        chosen, placement = stored_recipe(request, reader)
    with run.driving():
        if _has_nothing_left(run, chosen, on_note):
            detach = False
        else:
            placement = prepare(EvolutionExperiment(chosen, Path()), placement, on_note)
            _store_changes(run, chosen)
            if not detach:
                _drive(
                    run, chosen, placement, started, _Callbacks(on_start, on_generation, on_note)
                )
    return detach_run(run, placement, request) if detach else status(folder)


def default_config(game: str | None = None, recipe: str | None = None) -> str:
    """Every setting with its default for a game and recipe, as commented TOML."""
    chosen, placement = new_recipe(Request(None, None, game, {"recipe": recipe}))
    return format_config(chosen.settings, placement)


def stored_config(folder: str | Path, game: str | None = None) -> str:
    """A run's resolved settings as commented TOML, from which `evolve` repeats the run."""
    with RunReader(RunFolder(Path(folder))) as reader:
        settings = recorded_recipe(reader, game, "show this run's settings").settings
    return format_config(settings, Placement())


def _flags(*values: Any) -> dict[str, Any]:
    keys = ["recipe", "generations", "minutes", "patience"]
    keys += ["runtime.address", "runtime.workers", "runtime.device"]
    return dict(zip(keys, values, strict=True))


def _make_folder(out: str | Path | None, game: str) -> RunFolder:
    try:
        if out is not None:
            Path(out).mkdir(parents=True, exist_ok=True)
            return RunFolder(Path(out))
        Path("runs").mkdir(exist_ok=True)
        for path in (Path("runs", f"{game}-{number}") for number in itertools.count(1)):
            with contextlib.suppress(FileExistsError):
                path.mkdir()
                break
        return RunFolder(path)
    except OSError as error:
        raise InputError(f"Cannot make {error.filename}: {error.strerror}. Try --out.") from None


def _has_nothing_left(folder: RunFolder, recipe: Recipe[Any], notify: Notify) -> bool:
    with RunReader(folder) as reader:
        now = reader.status(is_driven=False)
        same_measure = reader.fact("settings")["strength"] == recipe.settings.strength.model_dump()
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


def _store_changes(folder: RunFolder, recipe: Recipe[Any]) -> None:
    facts = facts_of(recipe)
    with RunWriter(folder) as store:
        if store.fact("settings")["strength"] != facts["settings"]["strength"]:
            facts["strength"] = None
        store.set_facts(**facts, state="running")


def _drive(
    folder: RunFolder, recipe: Recipe[Any], placement: Placement, started: float, on: _Callbacks
) -> None:
    minutes = recipe.settings.minutes
    experiment = EvolutionExperiment(
        recipe, folder.path.absolute(), minutes and started + 60 * minutes
    )
    with _noting_failure(folder), RunReader(folder) as reader:
        shown = reader.latest_report().generation

        def show_news(progress: int) -> None:
            # From the store, since a restarted coordinator forgets what it had yet to tell.
            nonlocal shown
            for report in reader.reports(after=shown):
                shown = report.generation
                if on.generation:
                    on.generation(report)

        if on.start:
            on.start(reader.status(is_driven=True))
        launch(experiment, placement, on.note, show_news)


@contextlib.contextmanager
def _noting_failure(folder: RunFolder) -> Iterator[None]:
    try:
        yield
    except LudogenError as error:
        # The failure may be a full disk, and is then the only thing worth telling.
        with contextlib.suppress(LudogenError), RunWriter(folder) as store:
            store.set_state("failed", str(error))
        raise
