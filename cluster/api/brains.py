"""Training a brain, and describing one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import Field

from ludogen.agents.brain.content import Brain, Summary
from ludogen.agents.brain.experience import check_suits_brain
from ludogen.agents.brain.files import read_brain
from ludogen.agents.brain.training import SelfPlay, TrainingSettings
from ludogen.agents.players.spec import read_where_it_is
from ludogen.cluster.api.watching import status
from ludogen.cluster.experiments.brain import BrainExperiment
from ludogen.cluster.runtime.driving import Begin, drive
from ludogen.cluster.runtime.host import Host, open_host
from ludogen.cluster.runtime.launch import Notify, log_note, prepare
from ludogen.cluster.runtime.placement import Placement
from ludogen.cluster.store.brains import (
    BrainReader,
    BrainWriter,
    create_training,
    report_of,
)
from ludogen.cluster.store.folder import RunFolder, make_folder
from ludogen.cluster.store.reports import BrainReport, BrainStatus
from ludogen.games.errors import InputError
from ludogen.games.interface import Game
from ludogen.games.options import Options
from ludogen.games.registry import load_game, restore_game

_DEFAULT_GAME = "crusher"


class _Numbers(Options):
    games: int = Field(ge=1, le=10**12)


@dataclass(frozen=True)
class _Caller:
    placement: Placement
    detach: bool
    on_start: Callable[[BrainStatus], None] | None
    on_progress: Callable[[int, int], None] | None
    on_note: Notify


def train_brain(
    out: str | Path,
    *,
    games: int,
    game: str | None = None,
    depth: int | None = None,
    margin: float | None = None,
    round_games: int | None = None,
    random_openings: bool | None = None,
    seed: int | None = None,
    max_boards: int | None = None,
    from_brain: str | Path | None = None,
    shards: int | None = None,
    address: str | None = None,
    workers: int | None = None,
    device: str | None = None,
    detach: bool = False,
    on_start: Callable[[BrainStatus], None] | None = None,
    on_progress: Callable[[int, int], None] | None = None,
    on_note: Notify = log_note,
) -> BrainStatus:
    """Add `games` games of self-play to the brain in the folder `out`, which may be new.

    Settings that are left out stay as they were. A new folder may start as a copy of `from_brain`,
    a brain file or a run's folder. `on_progress` gets the brain's games and their limit.
    """
    games = _checked_games(games)
    named = {"depth": depth, "margin": margin, "round_games": round_games}
    named |= {"openings": random_openings, "seed": seed, "max_boards": max_boards}
    changes = {key: value for key, value in named.items() if value is not None}
    TrainingSettings.checked(changes, "Bad option")
    placement = Placement.given(address, workers, device, shards)
    caller, folder = (
        _Caller(placement, detach, on_start, on_progress, on_note),
        RunFolder(Path(out)),
    )
    with open_host(address) as host:
        if host.call(_is_new, folder):
            start = _first_brain(from_brain, game)
            settings = TrainingSettings(**{"max_boards": start.summary.max_boards, **changes})
            play = SelfPlay(_game_of(start.summary, game, from_brain), settings)
            begin: Begin = partial(_create, start.capped(settings.max_boards), settings, games)
        elif from_brain is not None:
            raise InputError(f"{out} holds a brain already. Leave out --from, or change --out.")
        else:
            play, now = _stored_play(host, folder, game, changes)
            begin = partial(_extend, play.settings, now.games + games)
        return _drive(host, folder, play, begin, caller)


def resume_training(
    folder: str | Path,
    *,
    games: int | None = None,
    game: str | None = None,
    shards: int | None = None,
    address: str | None = None,
    workers: int | None = None,
    device: str | None = None,
    detach: bool = False,
    on_start: Callable[[BrainStatus], None] | None = None,
    on_progress: Callable[[int, int], None] | None = None,
    on_note: Notify = log_note,
) -> BrainStatus:
    placement, run = Placement.given(address, workers, device, shards), RunFolder(Path(folder))
    with open_host(address) as host:
        play, now = _stored_play(host, run, game, {})
        limit = now.game_limit if games is None else _checked_games(games)
        if limit < now.games:
            raise InputError(
                f"The brain already has {now.games:,} games. --games is its total, "
                "so give a larger number."
            )
        if limit == now.games and now.state == "finished":
            on_note(f"The brain is at its limit of {limit:,} games. Go on with --games.")
            return now
        caller = _Caller(placement, detach, on_start, on_progress, on_note)
        return _drive(host, run, play, partial(_extend, play.settings, limit), caller)


def show_brain(path: str | Path, *, address: str | None = None) -> BrainReport:
    """Check and describe a brain file, or the brain in a live or ended run's folder."""
    with open_host(address):
        return read_where_it_is(_report, str(path))


def _checked_games(games: int) -> int:
    return _Numbers.checked({"games": games}, "Bad option").games


def _report(path: Path) -> BrainReport:
    brain = read_brain(path)
    return report_of(brain.summary, brain.traces)


def _is_new(folder: RunFolder) -> bool:
    if folder.path.is_file():
        raise InputError(
            f"{folder.path} is a file, and a brain is trained in a folder. To go on from a brain "
            "file, name it with --from and give --out a new folder."
        )
    if folder.database.exists():
        return False
    folder.check_is_free()
    return True


def _first_brain(source: str | Path | None, game: str | None) -> Brain:
    if source is None:
        return Brain.new(load_game(game or _DEFAULT_GAME))
    return read_where_it_is(read_brain, str(source))


def _game_of(summary: Summary, named: str | None, source: object) -> Game:
    try:
        game = restore_game(summary.game, named)
    except InputError as error:
        raise InputError(f"Cannot train the brain {source}: {error}") from None
    check_suits_brain(game)
    return game


def _stored_play(
    host: Host, folder: RunFolder, game: str | None, changes: dict[str, Any]
) -> tuple[SelfPlay, BrainStatus]:
    host.call(folder.check_is_at_rest)
    summary, stored, now = host.call(_checked_contents, folder)
    settings = TrainingSettings.checked(stored | changes, f"The brain {folder.path} is damaged")
    return SelfPlay(_game_of(summary, game, folder.path), settings), now


def _checked_contents(folder: RunFolder) -> tuple[Summary, dict[str, Any], BrainStatus]:
    with BrainReader(folder) as reader:
        reader.check_is_whole()
        return reader.brain_summary(), reader.fact("settings"), reader.status(is_driven=False)


def _create(start: Brain, settings: TrainingSettings, games: int, folder: RunFolder) -> None:
    facts = {"settings": settings.model_dump(), "game_limit": start.summary.games + games}
    create_training(folder, facts, start)


def _extend(settings: TrainingSettings, limit: int, folder: RunFolder) -> None:
    with BrainWriter(folder) as store:
        store.set_facts(settings=settings.model_dump(), game_limit=limit, state="running")


def _drive(
    host: Host, folder: RunFolder, play: SelfPlay, begin: Begin, caller: _Caller
) -> BrainStatus:
    experiment = BrainExperiment(play, folder.path, caller.placement.shards)
    placement = prepare(experiment, caller.placement, caller.on_note)
    host.call(make_folder, folder.path, "brain")
    limit = 0

    def on_start() -> None:
        nonlocal limit
        now = status(folder.path)
        limit = now.game_limit
        if caller.on_start:
            caller.on_start(now)

    def on_progress(games: int) -> None:
        if caller.on_progress:
            caller.on_progress(games, limit)

    drive(
        host,
        experiment,
        placement,
        begin=begin,
        detach=caller.detach,
        on_start=on_start,
        on_note=caller.on_note,
        on_progress=on_progress,
    )
    return status(folder.path)
