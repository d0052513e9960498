"""One game between a person and computer players, from its first move to its saved result."""

import json
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain

from ludogen.agents.analysis.opinion import Opinion, Thinker
from ludogen.agents.arena.referee import (
    HISTORY_LENGTH,
    NO_PAST,
    EngineFault,
    Past,
    ends_game,
    payoffs_after,
)
from ludogen.agents.arena.stakes import interests_of
from ludogen.agents.brain.files import teach_brain_file
from ludogen.agents.players.entrant import Entrant
from ludogen.cluster.play.hints import Hint, advice_for, adviser_for, hint_for
from ludogen.cluster.play.scores import DataFolder, Ladder, Letter, Outcome, outcome_for
from ludogen.cluster.play.seating import HUMAN, Seating
from ludogen.games.core.errors import InputError, LudogenError
from ludogen.games.display.commentary import Commentary, ordinal
from ludogen.games.interface import CHANCE, MAX_PLIES
from ludogen.games.position import Position, let_chance_act
from ludogen.games.records.jsonl import format_json
from ludogen.games.records.record import Forfeit, Record, places_after
from ludogen.games.rng import below, dice, key_for

RESIGNED = "resigned"
_LETTERS: dict[Outcome, Letter] = {"win": "W", "loss": "L"}


@dataclass(frozen=True)
class SeatResult:
    """One row of a finished game's scoreboard."""

    place: int
    """Counted from 1. Seats that tied share a place."""

    seat: str
    name: str
    style: str
    """The kind of player: `human`, `evolved`, or the name of a built-in player."""

    payoff: float | None = None
    """What it gained, if the game has payoffs."""


@dataclass(frozen=True)
class Ending:
    """How a person's game ended."""

    outcome: Outcome
    verdict: str
    """The outcome as a sentence, such as "You win!"."""

    scoreboard: tuple[SeatResult, ...]
    """A row for each seat, best first."""

    notes: tuple[str, ...]
    """Sentences on how the game changed the ladder or the brain."""

    problem: str | None
    """Why the result could not be saved in full, or `None` if it was."""

    reason: str | None = None
    """Why the game ended, if that can be told."""


class Sitting:
    """A game in progress between a person and computer players.

    Call `step` while it `is_busy`, and `move` when it is not, until it `is_over`. Its methods,
    `story` and `ending` tell only what the person may know. `position` has hidden information too.
    """

    def __init__(
        self,
        seating: Seating,
        data: DataFolder,
        thinker: Thinker,
        seed: int | None = None,
        start: Position | None = None,
    ) -> None:
        self.seating, self._data, self._thinker = seating, data, thinker
        self._seed = secrets.randbits(63) if seed is None else seed
        self._start = start or Position.start(seating.game, key_for(self._seed, "deal"))
        self._commentary = seating.display.commentary(seating.labels, seating.person)
        self._moves: list[int] = []
        self._dice, self._rolls = dice(key_for(self._seed, "luck")), 0
        self._forfeits: list[Forfeit] = []
        self.position = self._start.copy()
        self.last: tuple[Position, int] | None = None
        """The position before the latest move that a seat made, and that move."""

        self.story = [] if start else self._commentary.opening(self.position)
        """What has happened, a sentence for each event. It only grows."""

        self.has_moved = False
        """Whether the person has made a move."""

        self.is_over = False
        self.ending: Ending | None = None
        """Set once the game is over and its result has been saved."""

        self.record: Record | None = None
        """The whole game, hidden information included. It is set once the game is over."""

        self._advance()

    @property
    def is_busy(self) -> bool:
        """Whether the game goes on without a decision of the person's."""
        if self.is_over:
            return False
        is_own_turn = self.position.turn == self.seating.person
        return not is_own_turn or self.is_out or self._commentary.is_formality(self.position)

    @property
    def is_out(self) -> bool:
        """Whether the person's place is settled, though others may still play for theirs."""
        return self.has_resigned or self._commentary.is_out(self.position)

    @property
    def has_resigned(self) -> bool:
        """Whether the person has resigned."""
        return self._has_forfeited(self.seating.person)

    @property
    def has_forfeits(self) -> bool:
        """Whether any seat has resigned or forfeited."""
        return bool(self._forfeits)

    @property
    def ply(self) -> int:
        """A count of the moves, rolls and forfeits so far. It grows whenever the game moves on."""
        return len(self._moves) + len(self._forfeits)

    def board(self) -> str:
        """Return the board as text, as the person's seat sees it."""
        return self.seating.game.draw_board(self.position.state, self.seating.person)

    def prompt(self) -> str:
        """Return a sentence that asks the person for a move."""
        self._check_turn()
        return self._commentary.prompt(self.position)

    def legal(self) -> list[str]:
        """Return the person's legal moves, in the game's notation."""
        self._check_turn()
        return [self.position.format_move(move) for move in self.position.legal()]

    def move(self, text: str) -> None:
        """Make the person's move. An illegal one raises `InputError`, and changes nothing."""
        self._check_turn()
        try:
            move = self.position.parse_move(text)
        except ValueError as error:
            raise InputError(str(error)) from None
        self.has_moved = True
        self._play(move)
        self._advance()

    def resign(self) -> None:
        """Give the person last place, at any moment. Other seats play on for their places."""
        if self.is_over or self.is_out:
            raise InputError("The game is over." if self.is_over else "Your place is settled.")
        self._forfeit(self.seating.person, RESIGNED)
        if not self._is_decided_by_forfeits():
            self.story[-1] += " You come last. The others play on, while your seat moves at random."
        self._advance()

    def step(self) -> None:
        """Make the next move that is not the person's to choose."""
        if not self.is_busy:
            raise InputError("The game is over." if self.is_over else "It is your move.")
        try:
            self._play(self._next_move())
        except EngineFault as fault:
            self._forfeit(self.position.turn, fault.reason)
        self._advance()

    def advice(self, champions: Iterable[Entrant] = ()) -> Hint:
        """Return the score to expect after each legal move, by a champion or else by a search.

        `champions` may advise, if the game has no shipped champion and no opponent is one.
        """
        self._check_turn()
        players = chain(self.seating.opponents.values(), champions)
        return advice_for(self.position, adviser_for(self.seating.game, players), self._opinion)

    def hint(self) -> Hint:
        """Return an opponent's own value for each legal move."""
        self._check_turn()
        return hint_for(self.position, self.seating.opponents.values(), self._opinion)

    def _check_turn(self) -> None:
        # Otherwise the error for a mistyped move would list an opponent's cards.
        if self.is_over or self.is_busy:
            raise InputError("The game is over." if self.is_over else "It is not your move.")

    def _opinion(self, entrant: Entrant) -> Opinion:
        return self._thinker.opinion(entrant, self.position, self._key(), self._past(entrant))

    def _next_move(self) -> int:
        legal, entrant = self.position.legal(), self.seating.opponents.get(self.position.turn)
        if entrant is None or self._has_forfeited(self.position.turn):
            return legal[below(self._key(), 0, len(legal))]
        return self._thinker.choose(entrant, self.position, self._key(), self._past(entrant))

    def _key(self) -> int:
        return key_for(self._seed, "choice", len(self._moves))

    def _past(self, entrant: Entrant) -> Past:
        """Return the recent positions and moves, for a player such as an engine that needs them."""
        game, seat = self.seating.game, self.position.turn
        if not entrant.player(game).needs_referee:
            return NO_PAST
        steps = zip(self._record().positions(), self._moves, strict=False)
        made = [
            (at.text(seat), game.format_seen_move(at.state, move, seat))
            for at, move in steps
            if at.turn != CHANCE
        ]
        return Past(*zip(*made[-max(HISTORY_LENGTH, game.lookback) :], strict=True))

    def _has_forfeited(self, seat: int) -> bool:
        return any(forfeit.seat == seat for forfeit in self._forfeits)

    def _forfeit(self, seat: int, reason: str) -> None:
        self._forfeits.append(Forfeit(seat, reason))
        self.story.append(_describe_forfeit(self._commentary, self._forfeits[-1]))

    def _is_decided_by_forfeits(self) -> bool:
        return self.has_forfeits and ends_game(self.seating.game, len(self._forfeits))

    def _play(self, move: int) -> None:
        before = self.position.copy()
        self.position.play(move)
        self._moves.append(move)
        if not self.has_resigned:
            self.story += self._commentary.of_move(before, move, self.position)
        if before.turn != CHANCE:
            self.last = before, move

    def _advance(self) -> None:
        """Let chance act, and end the game if it is over."""
        game = self.seating.game
        self._rolls += len(let_chance_act(self.position, self._dice, self._play))
        legal = self.position.legal()
        if not legal or self._is_decided_by_forfeits():
            self.is_over = True
            places = [0] * game.seats if legal else self.position.places()
            self.record = self._record(tuple(places_after(self._forfeits, places)))
            reason = reason_for(self._commentary, self.position, self._forfeits)
            self.ending = _save_result(self.seating, self.record, self._data, reason)
        elif len(self._moves) - self._rolls > MAX_PLIES:
            raise LudogenError(f"A game of {game.name} was not over after {MAX_PLIES:,} moves.")

    def _record(self, places: tuple[int, ...] | None = None) -> Record:
        names, forfeits = self.seating.names, tuple(self._forfeits)
        return Record(self._start, tuple(self._moves), names, places, forfeits)


def _describe_forfeit(commentary: Commentary, forfeit: Forfeit) -> str:
    if forfeit.reason == RESIGNED:
        return commentary.says(forfeit.seat, "resign~")
    return f"{commentary.says(forfeit.seat, 'forfeit~')} It {forfeit.reason}."


def reason_for(commentary: Commentary, end: Position, forfeits: Sequence[Forfeit]) -> str | None:
    """Say why a game ended: by its forfeits, or else by its last position, if that can tell."""
    if forfeits:
        return " ".join(_describe_forfeit(commentary, forfeit) for forfeit in forfeits)
    return None if end.legal() else commentary.of_end(end)


def payoffs_of(record: Record) -> list[float] | None:
    """Return each seat's payoff in a finished game, or `None` if the game has no payoffs."""
    if not record.start.game.has_payoffs:
        return None
    *_, end = record.positions()
    return payoffs_after(end.game, record.forfeits, None if end.legal() else end.payoffs())


def _save_result(seating: Seating, record: Record, data: DataFolder, reason: str | None) -> Ending:
    """Save a finished game, and return its ending. A failure to save is reported in the ending."""
    assert record.places is not None
    outcome, notes, problem = outcome_for(seating.person, record.places), [], None
    try:
        letter = _LETTERS.get(outcome) if seating.ladder_level else None
        ladder = data.add_game(_log_entry(seating, record), letter)
        if seating.ladder_level:
            notes.append(_ladder_note(ladder) if ladder else "A draw does not count on the ladder.")
        # If resignations counted, they would teach the brain that a losing line of its own wins.
        if seating.brain and not record.forfeits:
            teach_brain_file(seating.brain, record)
            notes.append("The brain has learned from this game.")
    except (OSError, LudogenError) as error:
        problem = f"This game could not be saved in full: {error}"
    verdict = _verdict(outcome, record.places, seating.person)
    if payoffs := payoffs_of(record):
        has_winner = interests_of(seating.game) != "shared"
        verdict = (
            f"{verdict * has_winner} Your payoff is {payoffs[seating.person]:z,.10g}.".lstrip()
        )
    scoreboard = _scoreboard(seating, record.places, payoffs)
    return Ending(outcome, verdict, scoreboard, tuple(notes), problem, reason)


def _log_entry(seating: Seating, record: Record) -> dict[str, object]:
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


def _scoreboard(
    seating: Seating, places: tuple[int, ...], payoffs: list[float] | None
) -> tuple[SeatResult, ...]:
    kinds = {seat: entrant.spec.partition(":")[0] for seat, entrant in seating.opponents.items()}
    styles = [kinds.get(seat, HUMAN) for seat in range(len(places))]
    styles = ["evolved" if style == "net" else style for style in styles]
    ranks = (place + 1 for place in places)
    paid = [payoffs[seat] if payoffs else None for seat in range(len(places))]
    rows = map(SeatResult, ranks, seating.display.seat_names, seating.names, styles, paid)
    return tuple(sorted(rows, key=lambda row: row.place))
