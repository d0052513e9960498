"""Starting and resuming a playtest."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from ludogen.agents.players.registry import game_for
from ludogen.agents.playtests.balance import Trial as Trial
from ludogen.agents.playtests.figures import (
    Balance as Balance,
    Doubling as Doubling,
    FirstMove as FirstMove,
    SeatScores as SeatScores,
    VariantResult as VariantResult,
)
from ludogen.agents.playtests.sizing import VariantRequest, sized
from ludogen.cluster.api.evolution import evolve
from ludogen.cluster.api.notebook import show_note, shown_as_table
from ludogen.cluster.api.objects import Spec, game_spec, player_spec
from ludogen.cluster.api.result_files import ResultFiles
from ludogen.cluster.api.running import Caller, OnProgress, Watch, checked_contents
from ludogen.cluster.driver.checks import announcing_compiles, prepare
from ludogen.cluster.experiments.playtest import PlaytestExperiment
from ludogen.cluster.session.host import Host, open_host
from ludogen.cluster.session.listeners import Notify
from ludogen.cluster.settings.playtest import (
    PlaytestOptions,
    playtest_metadata,
    stored_playtest,
    variants_in,
    with_varied,
)
from ludogen.cluster.settings.tournament import one_player
from ludogen.cluster.store.folder import RunFolder, make_folder
from ludogen.cluster.store.playtests import (
    PlaytestReader,
    PlaytestResult,
    PlaytestWriter,
    create_playtest,
)
from ludogen.games.authoring.faults import blaming_games
from ludogen.games.core.errors import InputError, LudogenError, naming
from ludogen.games.registry import checked


@shown_as_table
def playtest(
    game: Spec | None = None,
    player: Spec | None = None,
    *,
    vary: Mapping[str, Any] | None = None,
    minutes: float | None = None,
    games: int | None = None,
    seed: int = 0,
    out: str | Path | None = None,
    html: str | Path | None = None,
    results: Sequence[str | Path] = (),
    address: str | None = None,
    workers: int | None = None,
    device: str | None = None,
    detach: bool = False,
    on_start: Callable[[PlaytestResult], None] | None = None,
    on_progress: OnProgress | None = None,
    on_note: Notify = show_note,
) -> PlaytestResult:
    """Measure a game: how fair, how long, how deep and how lucky it is.

    The spec of `game` may have variants, as in "kalah.py:pie=true|false", and ranges to search for
    their fairest values, as in "go.py:komi=0..10". `vary` gives the same as a dict, such as
    `{"pie": [True, False], "komi": "0..10"}`, which also serves where `game` is a class.

    The games are played by `player`, or by champions that are first trained for so many `minutes`
    in all, or else by a search. `games` is the number of main games for each variant, and the other
    series are in proportion. By default it all takes about a minute.

    The playtest is stored in `out`, or else under `runs/`, with its page. `html` is a new file for
    a copy of that page. The rest is as in `match`.
    """
    terms = PlaytestOptions.checked(
        {"games": games, "seed": seed, "minutes": minutes}, "Bad option"
    )
    # Sizing, training and warming up may each have the same thing to say.
    on_note = cache(on_note)
    caller = Caller(address, workers, device, detach, on_note, on_start, on_progress)
    placement, files = caller.placement(), ResultFiles.checked(results, html=html, detach=detach)
    player = player_spec(player, "player")
    if minutes and (player or detach):
        raise InputError(
            "--minutes trains the playtest's player while you wait, so it goes with neither a "
            "PLAYER nor --detach. Leave one out."
        )
    with open_host(placement.host_address) as host, announcing_compiles(on_note):
        spec = with_varied(
            game_spec(game) or game_for([player] if player else [], None).spec, vary or {}
        )
        if out is not None:
            host.call(RunFolder(Path(out)).check_is_free)
        requests, folder = variants_in(spec), None
        name = f"{requests[0][0].game.name}-playtest"
        if terms.minutes:
            for request, _ in requests:
                checked(request.game, with_inputs=True)
            folder = host.call(make_folder, out, name)
            players = _trained(requests, folder, terms.minutes, seed, caller)
        else:
            players = [player] * len(requests)
        ready = [
            _with_player(request, own) for (request, _), own in zip(requests, players, strict=True)
        ]
        with blaming_games():
            plan = sized(ready, terms.games, terms.seed)
        placement = prepare(PlaytestExperiment(plan), placement, on_note)
        folder = folder or host.call(make_folder, out, name)
        begin = partial(create_playtest, playtest_metadata(spec, plan))
        watch = Watch(host, folder.path, caller, plan.total_games)
        return watch.see_through(PlaytestExperiment(plan, folder.path), placement, begin, files)


def _with_player(request: VariantRequest, player: str | None) -> VariantRequest:
    if player:
        with naming(f"Cannot playtest {request.name}"):
            one_player(player, request.game)
    return replace(request, player=player)


def _trained(
    requests: Sequence[tuple[VariantRequest, str]],
    folder: RunFolder,
    minutes: float,
    seed: int,
    caller: Caller,
) -> list[str | None]:
    """Evolve a champion for each variant, inside the playtest's folder, and return their paths."""
    paths: list[str | None] = []
    for number, (request, spec) in enumerate(requests, 1):
        path, share = folder.path / f"champion-{number}", minutes / len(requests)
        caller.on_note(f"Training a champion of {request.name} for {share:.3g} minutes in {path}")
        where: dict[str, Any] = {
            "address": caller.address,
            "workers": caller.workers,
            "device": caller.device,
        }
        run = evolve(game=spec, out=path, seed=seed, minutes=share, on_note=caller.on_note, **where)
        if run.state != "finished":
            raise LudogenError(
                f"The training in {path} was {run.state}, so nothing was playtested."
            )
        paths.append(str(path))
    return paths


def resume_playtest(
    host: Host,
    run: RunFolder,
    caller: Caller,
    *,
    games: int | None,
    game: str | None,
    player_files: Sequence[str],
    engines: Sequence[str],
    results: Sequence[str | Path],
) -> PlaytestResult:
    """Continue a playtest, for `resume`."""
    files = ResultFiles.checked(results, detach=caller.detach)
    metadata, now = host.call(PlaytestReader.apply, run, checked_contents)
    host.call(run.check_is_at_rest)
    if now.state == "finished" and games in (None, now.main_games):
        caller.on_note("The playtest is finished. Go on with a larger --games.")
        files.write(now)
        return now
    plan = stored_playtest(metadata, game, player_files, engines, games)
    experiment = PlaytestExperiment(plan, run.path)
    placement = prepare(experiment, caller.placement(), caller.on_note)
    begin = partial(_reopen, plan.games, plan.total_games)
    return Watch(host, run.path, caller, plan.total_games).see_through(
        experiment, placement, begin, files
    )


def _reopen(main_games: int, game_limit: int, folder: RunFolder) -> None:
    with PlaytestWriter(folder) as store:
        store.reopen(main_games, game_limit)
