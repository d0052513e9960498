"""Reviewing one game of a file."""

from pathlib import Path

from pydantic import Field

from ludogen.agents.analysis.review import BLUNDER, Review, Reviewer
from ludogen.cluster.api.objects import Spec
from ludogen.cluster.driver.decisions import ClusterThinker
from ludogen.cluster.driver.launch import announcing_compiles
from ludogen.cluster.session.listeners import Notify, log_note
from ludogen.games.core.errors import InputError
from ludogen.games.core.options import Options
from ludogen.games.records.files import Reading, numbered_records
from ludogen.games.records.record import BadGame, Record


class _Asked(Options):
    number: int = Field(ge=1)
    blunder: float = Field(gt=0, le=2)
    seed: int = Field(ge=0, lt=1 << 63)


def review(
    file: str | Path,
    player: Spec | None = None,
    *,
    number: int = 1,
    game: Spec | None = None,
    blunder: float = BLUNDER,
    seed: int = 0,
    address: str | None = None,
    workers: int | None = None,
    on_note: Notify = log_note,
) -> Review:
    """Value each move and roll of a game in a record or PDN file, counting games from 1.

    `player` is by default the game's champion, or `mc` if it has none. A move that loses `blunder`
    or more is marked. `game` is needed only for a game's own file.
    """
    asked = _Asked.checked({"number": number, "blunder": blunder, "seed": seed}, "Bad option")
    with ClusterThinker(address, workers, on_note) as thinker, announcing_compiles(on_note):
        record = _record(Path(file), game, asked.number)
        spec, rules = None if player is None else str(player), record.start.game
        return Reviewer.of(spec, rules, thinker, asked.seed, asked.blunder).review(record)


def _record(file: Path, game: str | None, number: int) -> Record:
    """Other games of the file may be bad."""
    bad: list[BadGame] = []
    count = 0
    for count, record in numbered_records(file, game, Reading(bad.append)):
        if count == number:
            return record
        if count > number:
            break
    for one in bad:
        if one.number == number:
            raise InputError(f"{file}: {one}")
    total = max([count, *(one.number for one in bad)])
    raise InputError(f"{file} has {total} games, so it has no game {number}.")
