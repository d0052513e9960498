"""What chess and Go share: each has a standard notation, and an established protocol."""

import contextlib
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any, ClassVar

from ludogen.games.core.errors import InputError
from ludogen.games.core.jit import Array
from ludogen.games.foreign.boards import Boards, Place
from ludogen.games.foreign.game import ForeignGame
from ludogen.games.foreign.literals import START, SetUp
from ludogen.games.foreign.source import Inputs, Source
from ludogen.games.foreign.stakes import Stakes


@contextlib.contextmanager
def needing(package: str, subject: str) -> Iterator[None]:
    """Turn a failed import of an optional package, in the block, into an `InputError`."""
    try:
        yield
    except ModuleNotFoundError:
        raise InputError(f"{subject} needs a library. Install it: pip install {package}") from None


class _Rows(Boards):
    """Reads the board of a position from the rows of characters that its source gives."""

    def __init__(self, rows_of: Callable[[Any], list[str]]) -> None:
        self._rows_of = rows_of

    def find(self, sample: Sequence[Any]) -> Place:
        return "board", ()

    def read(self, place: Place, position: Any) -> dict[tuple[int, int], str]:
        rows = enumerate(self._rows_of(position))
        return {(row, at): mark.strip(".") for row, marks in rows for at, mark in enumerate(marks)}


class StandardSource(Source):
    """The rules of a game for two, whose positions have a notation apart from their moves."""

    seats = 2
    has_estimate = True

    @abstractmethod
    def position_named(self, text: str) -> Any:
        """Return the position for a text of `notation`. Raises `ValueError`."""

    @abstractmethod
    def notation(self, position: Any) -> str:
        """Return a position as one line."""

    @abstractmethod
    def move_named(self, position: Any, text: str) -> int:
        """Return the legal move that `text` names, in any usual spelling. Raises `InputError`."""

    @abstractmethod
    def protocol_name(self, move: int) -> str:
        """Return a move as the game's protocol writes it."""

    @abstractmethod
    def rows(self, position: Any) -> list[str]:
        """Return the board from the top, with a character for each cell: a dot if it is empty."""

    def check_opening(self, text: str) -> None:
        """Raise `InputError` if a position can be read, but may not be played as it was meant."""

    def resumed_notation(self, position: Any) -> str:
        """Return `notation` without any count that ends a game, so that play can go on."""
        return self.notation(position)

    def boards(self) -> Boards:
        return _Rows(self.rows)

    def set_up(self, set_up: SetUp) -> Any:
        if len(set_up.values) != 1 or not isinstance(set_up.values[0], str):
            raise InputError("write the position by itself, in the game's notation.")
        return self.position_named(set_up.values[0])

    def word(self, position: Any, move: int) -> str:
        return self.label(position, move)

    def steps_for(self, position: Any, word: str) -> list[int]:
        return [self.move_named(position, word)]

    def payoffs(self, position: Any) -> Sequence[float]:
        return self.scores(position)

    def stakes(self, ends: Sequence[Any]) -> Stakes | None:
        return None


class StandardGame(ForeignGame):
    """A `Game` whose rules are a `StandardSource`."""

    protocol: ClassVar[str]
    """The kind of player that this game's engines are: uci or gtp."""

    @abstractmethod
    def make_source(self) -> StandardSource:
        """Return the rules for these options."""

    @property
    def source(self) -> Any:
        """The game's `StandardSource`."""
        return self.host.source

    @property
    def _inputs(self) -> Inputs:
        """A network's inputs. They need no random games, so `ludogen list` need not play any."""
        return _inputs_of(self)

    def format_position(self, state: Array, seat: int | None) -> str:
        return self.source.notation(self.host.positions.of(state))

    def parse_position(self, text: str) -> Array:
        """Read the game's notation, or else `start` and the moves since."""
        if text.lower().startswith(START):
            return super().parse_position(text)
        source = self.source
        tidy = source.notation(source.position_named(text))
        is_start = tidy == source.notation(source.start())
        set_up = None if is_start else SetUp(f"{START}({tidy!r})", [tidy], {})
        return self.host.positions.state_after([], set_up)

    def format_move(self, state: Array, move: int) -> str:
        return self.source.label(self.host.positions.of(state), move)

    def parse_move(self, state: Array, legal: Sequence[int], text: str) -> int:
        move = self.source.move_named(self.host.positions.of(state), text.strip())
        if move not in legal:
            raise InputError(f"{self.format_move(state, move)} is not on offer here.")
        return move


@lru_cache(maxsize=4)
def _inputs_of(game: StandardGame) -> Inputs:
    return game.make_source().inputs(())
