"""One game in progress, for Python code that handles a move at a time."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np

from ludogen.games.core.errors import InputError, shown
from ludogen.games.core.jit import Array
from ludogen.games.history import history_size, remember
from ludogen.games.interface import (
    CHANCE,
    Game,
    is_cut_off,
    list_moves,
    payoff,
    place,
    play,
    setup,
    turn,
)


class Position:
    """A state of `game`, with the history that its rules need, made from the `earlier` states."""

    def __init__(self, game: Game, state: Array, earlier: Sequence[Array] = ()) -> None:
        self.game = game
        self.state = np.array(state, np.int64)
        self._stack = np.zeros(history_size(game), np.int64)
        self._length = 0
        for visited in (*earlier, self.state):
            self._remember(visited)

    @classmethod
    def start(cls, game: Game, key: int = 0) -> Self:
        """Return the start of a game, shuffled or dealt by `key`."""
        state = np.zeros(game.state_size, np.int64)
        setup(game.rules, state, key)
        return cls(game, state)

    @classmethod
    def parse(cls, game: Game, text: str, history: Sequence[str] = ()) -> Self:
        """Read a position, after the earlier ones if repetition matters. Raises `InputError`."""
        state = _parse(game, text)
        earlier = [_parse(game, line) for line in history]
        game.restore_counters(state, earlier)
        return cls(game, state, earlier)

    @property
    def history(self) -> Array:
        """The hashes of the latest positions, as the rules take them."""
        return self._stack[: self._length]

    @property
    def turn(self) -> int:
        """The seat to move, or `CHANCE`."""
        return turn(self.game.rules, self.state)

    def legal(self) -> list[int]:
        """Return the legal moves, or chance's outcomes. There are none once the game is over."""
        moves = np.zeros(self.game.max_moves, np.int64)
        return moves[: list_moves(self.game.rules, self.state, self.history, moves)].tolist()

    def play(self, move: int) -> None:
        """Make one of the moves of `legal`, in place. The move is not checked."""
        by_seat = self.turn != CHANCE
        play(self.game.rules, self.state, move)
        if by_seat:
            self._remember(self.state)

    def places(self) -> list[int]:
        """Return, for each seat of a finished game, how many seats came ahead of it."""
        seats = range(self.game.seats)
        return [place(self.game.rules, self.state, self.history, seat) for seat in seats]

    def payoffs(self) -> list[float]:
        """Return what each seat gains from a finished game, if the game `has_payoffs`."""
        seats = range(self.game.seats)
        return [payoff(self.game.rules, self.state, self.history, seat) for seat in seats]

    @property
    def is_cut_off(self) -> bool:
        """Whether the game has been stopped for its length, before its rules had ended it."""
        return not self.legal() and is_cut_off(self.game.rules, self.state, self.history)

    def text(self, seat: int | None = None) -> str:
        """Return the position in the game's notation: as `seat` knows it, or all of it."""
        return self.game.format_position(self.state, seat)

    def format_move(self, move: int) -> str:
        """Return the name of a legal move."""
        return self.game.format_move(self.state, move)

    def parse_move(self, text: str) -> int:
        """Return the legal move that `text` names. Raises `InputError`."""
        legal = self.legal()
        if not legal:
            raise InputError(f"{shown(text)} comes after the end of the game.")
        return self.game.parse_move(self.state, legal, text)

    def copy(self) -> Self:
        """Return a position that can be played on without changing this one."""
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__, state=self.state.copy(), _stack=self._stack.copy())
        return twin

    def _remember(self, state: Array) -> None:
        if len(self._stack):
            self._length = remember(self.game.rules, state, self._stack, self._length)


def let_chance_act(
    position: Position, roll: Callable[[int], int], play: Callable[[int], None] | None = None
) -> list[int]:
    """Play chance's turns until a seat is to move or the game is over, and return the outcomes.

    `roll(n)` picks one of n outcomes. If `play` is given, it is called in place of `position.play`.
    """
    outcomes = []
    while position.turn == CHANCE and (legal := position.legal()):
        outcomes.append(legal[roll(len(legal))])
        (play or position.play)(outcomes[-1])
    return outcomes


def _parse(game: Game, text: str) -> Array:
    if len(text) > game.max_text:
        raise InputError(f"A position may have at most {game.max_text} characters.")
    try:
        return np.asarray(game.parse_position(text.strip()), np.int64)
    except ValueError as error:
        raise InputError(f"Bad {game.name} position {shown(text, 160)}: {error}") from None
