"""Continuing a stored run of any kind."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ludogen.cluster.api.brains import resume_training
from ludogen.cluster.api.contests import resume_contest
from ludogen.cluster.api.evolution import resume_evolution
from ludogen.cluster.api.notebook import show_note, shown_as_table
from ludogen.cluster.api.objects import Spec, game_spec, player_code_names, recipe_spec, with_specs
from ludogen.cluster.api.playtests import resume_playtest
from ludogen.cluster.api.running import Caller, OnProgress
from ludogen.cluster.api.studies import resume_study
from ludogen.cluster.api.tuning import resume_tuning
from ludogen.cluster.session.host import open_host
from ludogen.cluster.session.listeners import Notify
from ludogen.cluster.settings.evolution import Request
from ludogen.cluster.settings.toml import ENDINGS
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.kinds import Status, kind_of
from ludogen.cluster.store.reports import GenerationReport
from ludogen.cluster.store.results import SprtPoint
from ludogen.games.core.errors import InputError

_CONTINUATIONS: dict[str, Callable[..., Status]] = {
    "evolution": resume_evolution,
    "tournament": resume_contest,
    "match": resume_contest,
    "brain": resume_training,
    "study": resume_study,
    "tuning": resume_tuning,
    "playtest": resume_playtest,
}


@shown_as_table
def resume(
    folder: str | Path,
    *,
    generations: int | None = None,
    minutes: float | None = None,
    games: int | None = None,
    patience: int | None = None,
    seeds: int | None = None,
    config: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    game: Spec | None = None,
    recipe: Spec | None = None,
    player_files: Sequence[Spec] = (),
    engines: Sequence[str] = (),
    record: str | Path | None = None,
    results: Sequence[str | Path] = (),
    plot: str | Path | None = None,
    parallel: int | None = None,
    address: str | None = None,
    workers: int | None = None,
    device: str | None = None,
    shards: int | None = None,
    detach: bool = False,
    on_start: Callable[[Any], None] | None = None,
    on_progress: OnProgress | None = None,
    on_generation: Callable[[GenerationReport], None] | None = None,
    on_check: Callable[[SprtPoint], None] | None = None,
    on_note: Notify = show_note,
) -> Status:
    """Continue the run in `folder`, exactly as if it had never paused, and return its status.

    Without a new limit, a run goes on to its own. An evolution goes on to `generations` or `games`
    in all, or for `minutes` from now; `config` and `settings` may change whatever alters no result.
    A tournament or a stored match goes on to `games` at each table, and a tuning or a brain's
    training to `games` in all. A study goes on to a larger budget for each run, or to more `seeds`.
    A playtest goes on to so many main `games` for each variant.

    A run stores no code, so `game`, `recipe`, `player_files` and `engines` must name any of your
    own again. The other arguments are as in the call that started the run. One that this kind of
    run has no use for is refused, unless it is a callback.
    """
    given: dict[str, Any] = {
        "generations": generations,
        "minutes": minutes,
        "games": games,
        "patience": patience,
        "seeds": seeds,
        "config": config,
        "settings": with_specs(settings),
        "game": game_spec(game),
        "recipe": recipe_spec(recipe),
        "player_files": player_code_names(player_files),
        "engines": engines,
        "record": record,
        "results": results,
        "plot": plot,
        "parallel": parallel,
        "shards": shards,
    }
    runtime = {"runtime.address": address, "runtime.workers": workers}
    address = Request(config, given["settings"], None, runtime).address()
    caller = Caller(
        address, workers, device, detach, on_note, on_start, on_progress, on_generation, on_check
    )
    with open_host(address) as host:
        run = RunFolder(Path(folder))
        kind = host.call(kind_of, run)
        taken = inspect.signature(_CONTINUATIONS[kind]).parameters
        for name, value in given.items():
            if name not in taken and value not in (None, (), [], {}):
                problem = f"{folder} holds a run of the kind {kind}, which takes no {name}."
                is_other_limit = name in ENDINGS and "minutes" not in taken
                raise InputError(f"{problem} Its limit is --games." if is_other_limit else problem)
        fitting = {name: value for name, value in given.items() if name in taken}
        return _CONTINUATIONS[kind](host, run, caller, **fitting)
