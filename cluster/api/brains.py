"""Training a brain, and describing one."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import Field

from ludogen.agents.brain.content import Brain, Summary
from ludogen.agents.brain.experience import check_suits_brain
from ludogen.agents.brain.files import read_brain
from ludogen.agents.brain.training import BrainTrainer, TrainingSettings
from ludogen.agents.players.spec import read_where_it_is
from ludogen.cluster.api.notebook import show_note, shown_as_table
from ludogen.cluster.api.objects import Spec, game_spec
from ludogen.cluster.api.result_files import ResultFiles
from ludogen.cluster.api.running import Caller, OnProgress, Watch
from ludogen.cluster.driver.checks import prepare
from ludogen.cluster.driver.run import Begin
from ludogen.cluster.experiments.brain import BrainExperiment
from ludogen.cluster.session.host import Host, open_host
from ludogen.cluster.session.listeners import Notify
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.store.brains import BrainReader, BrainWriter, create_training, report_of
from ludogen.cluster.store.folder import RunFolder, make_folder
from ludogen.cluster.store.reports import BrainReport, BrainStatus
from ludogen.games.core.errors import InputError, naming, way_on
from ludogen.games.core.options import Options
from ludogen.games.interface import Game
from ludogen.games.registry import checked, edit_notes, identity_of, load_game, restore_game

_DEFAULT_GAME = "crusher"


class _Numbers(Options):
    games: int = Field(ge=1, le=10**12)


@shown_as_table
def train_brain(
    out: str | Path,
    *,
    games: int,
    game: Spec | None = None,
    depth: int | None = None,
    margin: float | None = None,
    round_games: int | None = None,
    random_openings: bool | None = None,
    seed: int | None = None,
    max_boards: int | None = None,
    from_brain: str | Path | None = None,
    address: str | None = None,
    workers: int | None = None,
    device: str | None = None,
    shards: int | None = None,
    detach: bool = False,
    on_start: Callable[[BrainStatus], None] | None = None,
    on_progress: OnProgress | None = None,
    on_note: Notify = show_note,
) -> BrainStatus:
    """Add `games` games of self-play to the brain in the folder `out`, and return its status.

    A new folder starts with an empty brain for `game`, by default Crusher; or with a copy of
    `from_brain`, which is a brain file or a run's folder.

    Both sides look `depth` moves ahead, and the brain chooses among the moves within `margin` of
    the best. It is updated every `round_games` games, and keeps `max_boards` boards at most.
    Settings that are left out stay as they were. `on_progress` gets the brain's games and their
    limit. The rest is as in `evolve`.
    """
    games, game = _checked_games(games), game_spec(game)
    named = {"depth": depth, "margin": margin, "round_games": round_games}
    named |= {"openings": random_openings, "seed": seed, "max_boards": max_boards}
    changes = {key: value for key, value in named.items() if value is not None}
    TrainingSettings.checked(changes, "Bad option")
    caller = Caller(address, workers, device, detach, on_note, on_start, on_progress)
    placement, folder = caller.placement(shards), RunFolder(Path(out))
    with open_host(placement.host_address) as host:
        if host.call(_is_new, folder):
            start = _first_brain(from_brain, game)
            settings = TrainingSettings(**{"max_boards": start.summary.max_boards, **changes})
            play = BrainTrainer(
                _game_of(start.summary, game, from_brain, may_be_edited=True), settings
            )
            for note in edit_notes(f"The brain {from_brain}", start.summary.game, play.game):
                on_note(note)
            start, limit = start.for_game(identity_of(play.game)), start.summary.games + games
            begin: Begin = partial(_create, start.capped(settings.max_boards), settings, limit)
        elif from_brain is not None:
            raise InputError(f"{out} holds a brain already. Leave out --from, or change --out.")
        else:
            play, now = _stored_play(host, folder, game, changes)
            limit = now.games + games
            begin = partial(_extend, play.settings, limit)
        return _train(Watch(host, folder.path, caller, limit), play, placement, begin)


def resume_training(
    host: Host,
    run: RunFolder,
    caller: Caller,
    *,
    games: int | None,
    game: str | None,
    shards: int | None,
) -> BrainStatus:
    """Continue a brain's training, for `resume`. Here `games` is the brain's total."""
    play, now = _stored_play(host, run, game, {})
    limit = now.game_limit if games is None else _checked_games(games)
    if limit < now.games:
        raise InputError(
            f"The brain already has {now.games:,} games. --games is its total, "
            "so give a larger number."
        )
    if limit == now.games and now.state == "finished":
        caller.on_note(f"The brain is at its limit of {limit:,} games. Go on with --games.")
        return now
    begin = partial(_extend, play.settings, limit)
    return _train(Watch(host, run.path, caller, limit), play, caller.placement(shards), begin)


@shown_as_table
def show_brain(path: str | Path, *, address: str | None = None) -> BrainReport:
    """Check a brain file, or the brain in a live or ended run's folder, and return its figures."""
    with open_host(address):
        return read_where_it_is(_report, str(path))


def _checked_games(games: int) -> int:
    return _Numbers.checked({"games": games}, "Bad option").games


def _report(path: Path) -> BrainReport:
    brain = read_brain(path)
    return report_of(brain.summary, brain.game_hashes)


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


@way_on("Or go on with the edited one in a new folder: `ludogen brain train --from DIR`.")
def _game_of(
    summary: Summary, named: str | None, source: object, may_be_edited: bool = False
) -> Game:
    with naming(f"Cannot train the brain {source}"):
        game = restore_game(summary.game, named, may_be_edited)
    check_suits_brain(game)
    return checked(game)


def _stored_play(
    host: Host, folder: RunFolder, game: str | None, changes: dict[str, Any]
) -> tuple[BrainTrainer, BrainStatus]:
    host.call(folder.check_is_at_rest)
    summary, stored, now = host.call(BrainReader.apply, folder, _checked_contents)
    settings = TrainingSettings.checked(stored | changes, f"The brain {folder.path} is damaged")
    return BrainTrainer(_game_of(summary, game, folder.path), settings), now


def _checked_contents(reader: BrainReader) -> tuple[Summary, dict[str, Any], BrainStatus]:
    reader.check_is_whole()
    return reader.brain_summary(), reader.meta("settings"), reader.status(is_driven=False)


def _create(start: Brain, settings: TrainingSettings, limit: int, folder: RunFolder) -> None:
    create_training(folder, {"settings": settings.model_dump(), "game_limit": limit}, start)


def _extend(settings: TrainingSettings, limit: int, folder: RunFolder) -> None:
    with BrainWriter(folder) as store:
        store.set_metadata(settings=settings.model_dump(), game_limit=limit, state="running")


def _train(watch: Watch, play: BrainTrainer, placement: Placement, begin: Begin) -> BrainStatus:
    experiment = BrainExperiment(play, watch.folder.path, placement.shards)
    placement = prepare(experiment, placement, watch.caller.on_note)
    watch.host.call(make_folder, experiment.folder, "brain")
    return watch.see_through(experiment, placement, begin, ResultFiles())
