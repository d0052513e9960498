"""A finished game: what is kept of it, and what the person is told."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from ludogen.agents.brain.files import teach_brain_file
from ludogen.cluster.play.data_folder import DataFolder
from ludogen.cluster.play.ladder import Ladder, Letter
from ludogen.cluster.play.scores import Outcome, outcome_for
from ludogen.cluster.play.seating import HUMAN, Seating
from ludogen.games.core.errors import LudogenError
from ludogen.games.display.commentary import Commentary, ordinal
from ludogen.games.position import Position
from ludogen.games.records.jsonl import format_json
from ludogen.games.records.record import Forfeit, Record

RESIGNED = "resigned"
_LETTERS: dict[Outcome, Letter] = {"win": "W", "loss": "L"}


@dataclass(frozen=True)
class SeatResult:
    place: int
    """From 1. Seats that tied have the same."""

    seat: str
    name: str
    style: str
    """The kind of player: `human`, `evolved`, or a built-in's name."""


@dataclass(frozen=True)
class Ending:
    outcome: Outcome
    verdict: str
    scoreboard: tuple[SeatResult, ...]
    """Best first."""

    notes: tuple[str, ...]
    """What the ladder or the brain made of the game."""

    problem: str | None
    """Why something could not be saved."""

    reason: str | None = None
    """Why the game ended, if that can be told."""


def of_forfeit(commentary: Commentary, forfeit: Forfeit) -> str:
    if forfeit.reason == RESIGNED:
        return commentary.says(forfeit.seat, "resign~")
    return f"{commentary.says(forfeit.seat, 'forfeit~')} It {forfeit.reason}."


def reason_for(commentary: Commentary, end: Position, forfeits: Sequence[Forfeit]) -> str | None:
    """After a forfeit, the last position says nothing of the places."""
    if forfeits:
        return " ".join(of_forfeit(commentary, forfeit) for forfeit in forfeits)
    return None if end.legal() else commentary.of_end(end)


def conclude(seating: Seating, record: Record, data: DataFolder, reason: str | None) -> Ending:
    """Keep the result. If that fails, the person still learns how the game ended."""
    assert record.places is not None
    outcome, notes, problem = outcome_for(seating.person, record.places), [], None
    try:
        letter = _LETTERS.get(outcome) if seating.ladder_level else None
        ladder = data.keep(_entry(seating, record), letter)
        if seating.ladder_level:
            notes.append(_ladder_note(ladder) if ladder else "A draw does not count on the ladder.")
        # A resignation says nothing of the boards, and would make a lost line look good again.
        if seating.brain and not record.forfeits:
            teach_brain_file(seating.brain, record)
            notes.append("The brain has learned from this game.")
    except (OSError, LudogenError) as error:
        problem = f"This game could not be saved in full: {error}"
    verdict = _verdict(outcome, record.places, seating.person)
    scoreboard = _scoreboard(seating, record.places)
    return Ending(outcome, verdict, scoreboard, tuple(notes), problem, reason)


def _entry(seating: Seating, record: Record) -> dict[str, object]:
    date = datetime.now().astimezone().isoformat(timespec="seconds")
    return {"date": date, "person": seating.person, **json.loads(format_json(record))}


def _ladder_note(ladder: Ladder) -> str:
    if not ladder.recent:
        return f"You go {'up' if ladder.letters[-1] == 'I' else 'down'} to level {ladder.level}."
    return f"You stay at level {ladder.level}. Latest at this level: {' '.join(ladder.recent)}."


def _verdict(outcome: Outcome, places: tuple[int, ...], person: int) -> str:
    if outcome == "loss" and len(places) > 2:
        return f"You come {ordinal(places[person] + 1)} of {len(places)}."
    return {"win": "You win!", "draw": "The game is drawn.", "loss": "You lose."}[outcome]


def _scoreboard(seating: Seating, places: tuple[int, ...]) -> tuple[SeatResult, ...]:
    kinds = {seat: entrant.spec.partition(":")[0] for seat, entrant in seating.opponents.items()}
    styles = [kinds.get(seat, HUMAN) for seat in range(len(places))]
    styles = ["evolved" if style == "net" else style for style in styles]
    ranks = (place + 1 for place in places)
    rows = map(SeatResult, ranks, seating.display.seat_names, seating.names, styles)
    return tuple(sorted(rows, key=lambda row: row.place))
