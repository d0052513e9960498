"""What engines and clocks need beyond the rules: each game's past, its clocks, and rulings."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Protocol

import numpy as np

from ludogen.agents.arena.batch import COUNT, SEAT, Batch
from ludogen.agents.arena.clocks import Clock, TimeControl
from ludogen.agents.arena.score_rules import ScoreRules
from ludogen.agents.arena.stakes import OPPOSITE, SAME, is_shared, stakes_of
from ludogen.games import Array, Game, Position
from ludogen.games.core.errors import InputError, LudogenError
from ludogen.games.foreign.go import Go
from ludogen.games.foreign.steps import Step, steps_to
from ludogen.games.records.record import (
    OUT_OF_TIME,
    Annotation,
    Forfeit,
    Record,
    Ruling,
    places_after,
)

HISTORY_LENGTH = 1000
"""An engine is told this many of the latest positions, or more if the rules look further back."""

Cause = Literal["crash", "timeout", "flood", "bad answer", "illegal move", "time"]
Faults = Mapping[int, Sequence[tuple[Cause, Forfeit]]]
"""For each game that had any, its forfeits in order."""

_serials = itertools.count(1)


class EngineFault(LudogenError):
    """An engine failed to give a legal move. `reason` completes a sentence about the engine."""

    def __init__(self, cause: Cause, reason: str) -> None:
        super().__init__(cause, reason)
        self.kind, self.reason = cause, reason

    def __str__(self) -> str:
        return f"The engine {self.reason}."


def out_of_time(clock: Clock) -> EngineFault:
    """Return the fault of a player whose move took longer than its `clock` allowed."""
    had = f"{clock.left:.3f} s and a margin of {clock.control.margin:g} s"
    return EngineFault("time", f"{OUT_OF_TIME} with {had} for its move")


def ends_game(game: Game, forfeits: int) -> bool:
    """Return whether so many forfeits leave nothing to play for."""
    return forfeits >= (1 if is_shared(game) else game.seats - 1)


def payoffs_after(
    game: Game, forfeits: Sequence[Forfeit], payoffs: Sequence[float] | None
) -> list[float]:
    """Return the payoffs of a game with these forfeits. `payoffs` is `None` if they ended it.

    A seat that forfeits gets no more than the low end of the game's range, and so do its partners.
    If the game ended early, a lone opponent gets the high end, and any other seat the middle.
    """
    assert game.payoff_range is not None
    (low, high), link = game.payoff_range, stakes_of(game).link
    if payoffs is None:
        payoffs = [high if link == OPPOSITE else (low + high) / 2] * game.seats
    lapsed = {forfeit.seat for forfeit in forfeits}
    losers = range(game.seats) if lapsed and link == SAME else lapsed
    return [float(min(own, low) if seat in losers else own) for seat, own in enumerate(payoffs)]


class Past(NamedTuple):
    """A game so far, oldest first, as one seat could know it."""

    positions: Sequence[str] = ()
    """The position before each of the seats' moves."""

    moves: Sequence[str] = ()


NO_PAST = Past()


class Situation(NamedTuple):
    """All that one seat's engine may be told of a game in progress."""

    position: Position
    """It has no history, so the legal moves must come from the arena."""

    seat: int
    steps: Sequence[Step]
    """The seats' moves so far. They go back to the start of the game, if that is known."""

    past: Callable[[], Past]
    clocks: Mapping[int, Clock]
    """The clock of each seat that has one."""

    serial: int
    """A number that differs for each game of this process, or 0 for a lone position."""

    twin: int
    """Tells apart the seats of one player in this game, so that each gets a process of its own."""


class Seated(Protocol):
    """What a referee needs of a player. `Player` describes these."""

    @property
    def time_control(self) -> TimeControl | None: ...

    def dead_stones(self, situation: Situation) -> Collection[str] | None: ...


@dataclass
class ScoreSheet:
    """What a referee has noted of one game."""

    steps: list[Step] = field(default_factory=list)
    annotations: list[Annotation | None] = field(default_factory=list)
    """One for each move since the game's first state."""

    clocks: dict[int, Clock] = field(default_factory=dict)
    ruling: Ruling | None = None
    serial: int = field(default_factory=_serials.__next__)
    scores: defaultdict[int, list[int | None]] = field(default_factory=lambda: defaultdict(list))
    """Each seat's scores from the game's first annotated move on, and so without the opening."""

    pending: Annotation | None = None
    """The annotation of the move that has been chosen, and is not yet made."""

    texts: defaultdict[int, list[tuple[str, str]]] = field(
        default_factory=lambda: defaultdict(list)
    )
    """For each seat, the position and the move of the first steps, as it could know them."""

    def added_to(self, record: Record) -> Record:
        """Return the game's record with its ruling, its annotations and its time controls."""
        clocks = map(self.clocks.get, range(len(record.players)))
        controls = tuple(str(clock.control) if clock else None for clock in clocks)
        notes = tuple(self.annotations)
        return replace(record, ruling=self.ruling, annotations=notes, time_controls=controls)

    def past(self, game: Game, seat: int) -> Past:
        """Return the latest steps as text. Each is written only once for a seat."""
        texts = self.texts[seat]
        texts += [
            (game.format_position(state, seat), game.format_seen_move(state, move, seat))
            for state, _, move in self.steps[len(texts) :]
        ]
        told = texts[-max(HISTORY_LENGTH, game.lookback) :]
        return Past([position for position, _ in told], [move for _, move in told])


class Referee:
    """The referee of a lone position, or of games without engines. It rules on nothing."""

    def __init__(self, past: Past = NO_PAST) -> None:
        self._past = past

    def situation(self, game: int, position: Position, control: TimeControl | None) -> Situation:
        """Return what the mover may be told of the game in a row of the batch.

        `control` is the mover's. In a lone position, its clock is as at the start of a game.
        """
        seat, given = position.turn, self._past
        sheet = ScoreSheet(steps_to(position.game, position.state) or _steps_of(given, position))
        past = (lambda: given) if given.positions else lambda: sheet.past(position.game, seat)
        clocks = {seat: control.start()} if control else {}
        return Situation(position, seat, sheet.steps, past, clocks, 0, seat)

    def annotate(self, game: int, seat: int, annotation: Annotation) -> None:
        """Take note of how a seat found its move, and run its clock. Raises `EngineFault`."""

    def forfeit(self, game: int, seat: int, fault: EngineFault) -> None:
        """Take note that a seat's engine has failed. This referee raises the fault instead."""
        raise fault

    def resign(self, game: int, seat: int) -> None:
        """Take note that a seat gives up. Unless it has one opponent, that is an `EngineFault`."""
        raise EngineFault("bad answer", "resigned")

    def has_forfeited(self, game: int, seat: int) -> bool:
        """Return whether the seat has forfeited the game in that row."""
        return False

    def admit(self, batch: Batch, games: Array, chosen: Array) -> tuple[Array, Array]:
        """See the moves before they are made. Return the games and moves that are to be played."""
        return games, chosen

    def adjudicate(self, batch: Batch, games: Array) -> None:
        """Look at the games in which a move has just been made, and end those that are decided."""

    def penalise(self, places: Array) -> Faults:
        """Apply the rulings and forfeits to `places[game, seat]`, and return all the faults."""
        return {}

    @property
    def sheets(self) -> Mapping[int, ScoreSheet]:
        """What it has noted of each game, by the game's row."""
        return {}


def _steps_of(past: Past, end: Position) -> list[Step]:
    """Return the steps of a past that leads to `end` without chance, or else none."""
    game, steps = end.game, []
    if not past.positions or game.has_chance or game.has_secrets:
        return []
    try:
        position = Position.parse(game, past.positions[0])
        for name in past.moves:
            steps.append(Step(position.state.copy(), position.turn, position.parse_move(name)))
            position.play(steps[-1].move)
    except InputError:
        return []
    return steps if position.text() == end.text() else []


class BatchReferee(Referee):
    """Keeps the past and the clocks of every game in a batch, and rules on how they end.

    A game goes on after a forfeit while two other seats still have places to settle.
    """

    def __init__(self, game: Game, rules: ScoreRules | None = None) -> None:
        self._game, self._rules = game, rules
        self._sheets = defaultdict[int, ScoreSheet](ScoreSheet)
        self._players: Sequence[Seated] = ()
        self._seating: list[list[int]] = []
        self._faults: dict[int, list[tuple[Cause, Forfeit]]] = {}

    @property
    def sheets(self) -> Mapping[int, ScoreSheet]:
        return self._sheets

    def begin(self, batch: Batch, players: Sequence[Seated], seating: Array) -> None:
        """Set the clocks, and note the moves that the batch's first states already hold."""
        self._players, self._seating = players, seating.tolist()
        for game, indices in enumerate(self._seating):
            controls = enumerate(players[index].time_control for index in indices)
            clocks = {seat: control.start() for seat, control in controls if control}
            self._sheets[game] = ScoreSheet(steps_to(self._game, batch.states[game]), [], clocks)

    def past(self, game: int, seat: int) -> Past:
        """Return the past of the game in a row of the batch, as `seat` could know it."""
        return self._sheets[game].past(self._game, seat)

    def situation(self, game: int, position: Position, control: TimeControl | None) -> Situation:
        return self._situation(game, position, position.turn)

    def annotate(self, game: int, seat: int, annotation: Annotation) -> None:
        sheet = self._sheets[game]
        if clock := sheet.clocks.get(seat):
            if annotation.seconds > clock.deadline:
                raise out_of_time(clock)
            sheet.clocks[seat] = clock.after(annotation.seconds)
            annotation = annotation._replace(clock=sheet.clocks[seat].left)
        sheet.pending = annotation

    def forfeit(self, game: int, seat: int, fault: EngineFault) -> None:
        self._faults.setdefault(game, []).append((fault.kind, Forfeit(seat, fault.reason)))

    def resign(self, game: int, seat: int) -> None:
        if self._game.seats != 2 or is_shared(self._game):
            super().resign(game, seat)
        self._sheets[game].ruling = Ruling.loss(seat, "resignation", "The loser resigned.")

    def has_forfeited(self, game: int, seat: int) -> bool:
        return any(forfeit.seat == seat for _, forfeit in self._faults.get(game, ()))

    def admit(self, batch: Batch, games: Array, chosen: Array) -> tuple[Array, Array]:
        mask = np.array([not self._is_decided(game) for game in games.tolist()], np.bool_)
        batch.counters[games[~mask], COUNT] = 0
        for game, move in zip(games[mask].tolist(), chosen[mask].tolist(), strict=True):
            sheet, seat = self._sheets[game], int(batch.counters[game, SEAT])
            sheet.steps.append(Step(batch.states[game].copy(), seat, move))
            sheet.annotations.append(sheet.pending)
            if sheet.pending or any(sheet.scores.values()):
                sheet.scores[seat].append(sheet.pending.score if sheet.pending else None)
            sheet.pending = None
        return games[mask], chosen[mask]

    def adjudicate(self, batch: Batch, games: Array) -> None:
        for game in games.tolist():
            if self._rules and batch.counters[game, COUNT]:
                sheet = self._sheets[game]
                scores = [sheet.scores[0], sheet.scores[1]]
                sheet.ruling = self._rules.ruling(scores, len(sheet.steps))
                if sheet.ruling:
                    batch.counters[game, COUNT] = 0

    def conclude(self, game: int, state: Array) -> None:
        """Forget the past of a game that has ended, after settling any dead stones of Go."""
        sheet, end = self._sheets[game], Position(self._game, state)
        if isinstance(self._game, Go) and not (end.legal() or end.is_cut_off):
            players = enumerate(self._players[index] for index in self._seating[game])
            lists = [own.dead_stones(self._situation(game, end, seat)) for seat, own in players]
            sheet.ruling = _count(self._game, state, [{*own} for own in lists if own is not None])
        sheet.steps, sheet.texts = [], defaultdict(list)

    def penalise(self, places: Array) -> Faults:
        for game, sheet in self._sheets.items():
            if sheet.ruling:
                places[game] = sheet.ruling.places
        for game, faults in self._faults.items():
            places[game] = places_after([forfeit for _, forfeit in faults], places[game].tolist())
        return self._faults

    def _is_decided(self, game: int) -> bool:
        forfeits = len(self._faults.get(game, ()))
        return self._sheets[game].ruling is not None or ends_game(self._game, forfeits)

    def _situation(self, game: int, position: Position, seat: int) -> Situation:
        sheet, seating, players = self._sheets[game], self._seating[game], self._players
        twins = sorted(
            (index, other)
            for other, index in enumerate(seating)
            if players[index] is players[seating[seat]]
        )
        twin, past = twins.index((seating[seat], seat)), lambda: self.past(game, seat)
        return Situation(position, seat, sheet.steps, past, sheet.clocks, sheet.serial, twin)


def _count(game: Go, state: Array, claims: Sequence[set[str]]) -> Ruling | None:
    """Count a game without the stones that every engine calls dead, if there are any such."""
    dead = set.intersection(*claims) if claims else set()
    if not dead:
        return None
    margin, reason = game.margin(state, dead), f"The dead stones were {' '.join(sorted(dead))}."
    return Ruling((int(margin < 0), int(margin > 0)), "count", reason, margin)
