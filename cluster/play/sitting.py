"""One game between a person and computer players, a move at a time."""

import secrets

from ludogen.agents.analysis.opinion import Opinion, Thinker
from ludogen.agents.arena.referee import HISTORY_LENGTH, NO_PAST, Fault, Past
from ludogen.agents.players.entrant import Entrant
from ludogen.cluster.play.data_folder import DataFolder
from ludogen.cluster.play.ending import RESIGNED, Ending, conclude, of_forfeit, reason_for
from ludogen.cluster.play.hints import Hint, advice_for, hint_for
from ludogen.cluster.play.seating import Seating
from ludogen.games.core.errors import InputError, LudogenError
from ludogen.games.interface import CHANCE, MAX_PLIES
from ludogen.games.position import Position, let_chance_act
from ludogen.games.records.record import Forfeit, Record, places_after
from ludogen.games.rng import below, dice, key_for


class Sitting:
    """Call `step` while it `is_busy`, and `move` when it is not, until there is an `ending`.

    Its methods, `story` and `ending` tell only what the person may know; `position` holds all.
    """

    def __init__(
        self, seating: Seating, data: DataFolder, thinker: Thinker, seed: int | None = None
    ) -> None:
        self.seating, self._data, self._thinker = seating, data, thinker
        self._seed = secrets.randbits(63) if seed is None else seed
        self._start = Position.start(seating.game, key_for(self._seed, "deal"))
        self._commentary = seating.display.commentary(seating.labels, seating.person)
        self._moves: list[int] = []
        self._dice, self._rolls = dice(key_for(self._seed, "luck")), 0
        self._forfeits: list[Forfeit] = []
        self.position = self._start.copy()
        self.last: tuple[Position, int] | None = None
        """The latest move of a seat, after the position in which it was made."""

        self.story = self._commentary.opening(self.position)
        """What has happened, a sentence for each event. It only grows."""

        self.has_moved = False
        """Whether the person has made a move."""

        self.is_over = False
        self.ending: Ending | None = None
        """Set once the game is over and its result has been kept."""

        self.record: Record | None = None
        """Set once the game is over. It hides nothing."""

        self._settle()

    @property
    def is_busy(self) -> bool:
        """Whether the game goes on without a decision of the person's."""
        if self.is_over or self.position.turn != self.seating.person:
            return not self.is_over
        return self.is_out or self._commentary.is_formality(self.position)

    @property
    def is_out(self) -> bool:
        """Whether the person's place is settled, though others may still play for theirs."""
        return self.has_resigned or self._commentary.is_out(self.position)

    @property
    def has_resigned(self) -> bool:
        return self._has_forfeited(self.seating.person)

    @property
    def has_forfeits(self) -> bool:
        return bool(self._forfeits)

    @property
    def ply(self) -> int:
        """Changes whenever the game moves on."""
        return len(self._moves) + len(self._forfeits)

    def board(self) -> str:
        return self.seating.game.draw_board(self.position.state, self.seating.person)

    def prompt(self) -> str:
        self._check_turn()
        return self._commentary.prompt(self.position)

    def legal(self) -> list[str]:
        self._check_turn()
        return [self.position.format_move(move) for move in self.position.legal()]

    def move(self, text: str) -> None:
        """Make the person's move. After an `InputError` the game is as it was."""
        self._check_turn()
        try:
            move = self.position.parse_move(text)
        except ValueError as error:
            raise InputError(str(error)) from None
        self.has_moved = True
        self._play(move)
        self._settle()

    def resign(self) -> None:
        """Take the last place, in turn or not. Other seats play on for theirs."""
        if self.is_over or self.is_out:
            raise InputError("The game is over." if self.is_over else "Your place is settled.")
        is_last_rival = len(self._forfeits) + 2 >= self.seating.game.seats
        sequel = "You come last. The others play on, while your seat moves at random."
        self._forfeit(self.seating.person, RESIGNED, *([] if is_last_rival else [sequel]))
        self._settle()

    def step(self) -> None:
        """Make the next move that is not the person's to choose."""
        if not self.is_busy:
            raise InputError("The game is over." if self.is_over else "It is your move.")
        try:
            self._play(self._next_move())
        except Fault as fault:
            self._forfeit(self.position.turn, fault.reason)
        self._settle()

    def advice(self) -> Hint:
        """From the game's champion, or from rollouts if it has none."""
        self._check_turn()
        return advice_for(self.position, self._opinion)

    def hint(self) -> Hint:
        """From an opponent, in its own units."""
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
        game, seat = self.seating.game, self.position.turn
        if not entrant.player(game).needs_referee:
            return NO_PAST
        steps = zip(self._record().positions(), self._moves, strict=False)
        made = [(at.text(seat), at.format_move(move)) for at, move in steps if at.turn != CHANCE]
        return Past(*zip(*made[-max(HISTORY_LENGTH, game.lookback) :], strict=True))

    def _has_forfeited(self, seat: int) -> bool:
        return any(forfeit.seat == seat for forfeit in self._forfeits)

    def _forfeit(self, seat: int, reason: str, *details: str) -> None:
        self._forfeits.append(Forfeit(seat, reason))
        self.story.append(" ".join([of_forfeit(self._commentary, self._forfeits[-1]), *details]))

    def _play(self, move: int) -> None:
        before = self.position.copy()
        self.position.play(move)
        self._moves.append(move)
        if not self.has_resigned:
            self.story += self._commentary.of_move(before, move, self.position)
        if before.turn != CHANCE:
            self.last = before, move

    def _settle(self) -> None:
        """Let chance act, and end the game if it is over."""
        game = self.seating.game
        self._rolls += len(let_chance_act(self.position, self._dice, self._play))
        legal = self.position.legal()
        if not legal or (self._forfeits and len(self._forfeits) >= game.seats - 1):
            self.is_over, places = True, [0] * game.seats if legal else self.position.places()
            self.record = self._record(tuple(places_after(self._forfeits, places)))
            reason = reason_for(self._commentary, self.position, self._forfeits)
            self.ending = conclude(self.seating, self.record, self._data, reason)
        elif len(self._moves) - self._rolls > MAX_PLIES:
            raise LudogenError(f"A game of {game.name} was not over after {MAX_PLIES:,} moves.")

    def _record(self, places: tuple[int, ...] | None = None) -> Record:
        names, forfeits = self.seating.names, tuple(self._forfeits)
        return Record(self._start, tuple(self._moves), names, places, forfeits)
