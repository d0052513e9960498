"""Starting and resuming evolution runs."""

import contextlib
import itertools
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ludogen.agents.evolution.recipe import Recipe
from ludogen.cluster.api.watching import status
from ludogen.cluster.config import format_config
from ludogen.cluster.experiments.evolution import EvolutionExperiment
from ludogen.cluster.plan import Request, facts_of, new_recipe, stored_recipe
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
    seed: int | None = None,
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
    """
    started = time.time()
    flags = {
        "recipe": recipe,
        "seed": seed,
        **_flags(generations, minutes, address, workers, device),
    }
    chosen, placement = new_recipe(Request(config, settings, game, flags))
    if out is not None:
        RunFolder(Path(out)).check_is_free()
    placement = prepare(EvolutionExperiment(chosen, Path()), placement, on_note)
    folder = _make_folder(out, chosen.game.name)
    with folder.driving():
        create_run(folder, {**facts_of(chosen), "state": "running"})
        if not detach:
            _drive(folder, chosen, placement, started, _Callbacks(on_start, on_generation, on_note))
    return _detach(folder, placement, game) if detach else status(folder.path)


def resume(
    folder: str | Path,
    *,
    generations: int | None = None,
    minutes: float | None = None,
    config: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    game: str | None = None,
    address: str | None = None,
    workers: int | None = None,
    device: str | None = None,
    detach: bool = False,
    on_start: Callable[[RunStatus], None] | None = None,
    on_generation: Callable[[GenerationReport], None] | None = None,
    on_note: Notify = log_note,
) -> RunStatus:
    """Continue a run, up to `generations` in all or for `minutes` from now; else to its own limit.

    A change of settings that would alter the results is refused. `game` is needed only to name the
    file of a game of your own.
    """
    started, run = time.time(), RunFolder(Path(folder))
    request = Request(
        config, settings, game, _flags(generations, minutes, address, workers, device)
    )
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
    return _detach(run, placement, game) if detach else status(folder)


def default_config(game: str | None = None, recipe: str | None = None) -> str:
    """Every setting with its default for a game and recipe, as commented TOML."""
    chosen, placement = new_recipe(Request(None, None, game, {"recipe": recipe}))
    return format_config(chosen.settings, placement)


def stored_config(folder: str | Path, game: str | None = None) -> str:
    """A run's resolved settings as commented TOML, from which `evolve` repeats the run."""
    with RunReader(RunFolder(Path(folder))) as reader:
        chosen, placement = stored_recipe(Request(None, None, game, {}), reader)
    return format_config(chosen.settings, placement)


def _flags(*values: Any) -> dict[str, Any]:
    keys = ("generations", "minutes", "runtime.address", "runtime.workers", "runtime.device")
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
    limit = recipe.settings.generations
    if limit is None or now.generation < limit:
        return False
    if now.generation > limit:
        raise InputError(
            f"The run already has {now.generation} generations. --generations is its total, "
            "so give a larger number."
        )
    if is_complete := now.state == "finished" and now.champion is not None and same_measure:
        notify(f"The run has its {limit} generations. Go on with --generations or --minutes.")
    return is_complete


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


def _detach(folder: RunFolder, placement: Placement, game: str | None) -> RunStatus:
    """An embedded Ray ends with its driver, so a second driver stays behind in the background."""
    options = {**placement.changed_options(), "game": game}
    flags = [f"--{key}={value}" for key, value in options.items() if value is not None]
    command = [sys.executable, "-P", "-m", "ludogen.cluster", "resume", *flags, "--", folder.path]
    with folder.log.open("ab") as log:
        driver = subprocess.Popen(
            list(map(str, command)),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    threading.Thread(target=driver.wait, daemon=True).start()
    while driver.returncode is None and not folder.is_driven():
        time.sleep(0.1)
    if driver.returncode:
        raise LudogenError(f"The run failed to start in the background: see {folder.log}.")
    return status(folder.path)
