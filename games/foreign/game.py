"""A game that is not compiled, as a `Game`."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from pydantic import Field, PrivateAttr, create_model

from ludogen.games.core.errors import InputError
from ludogen.games.core.jit import Array
from ludogen.games.core.options import normal_key
from ludogen.games.foreign.board_finder import BoardFinder
from ludogen.games.foreign.host import Host
from ludogen.games.foreign.literals import SetUp
from ludogen.games.foreign.prefetched import MOST_PREFETCHED
from ludogen.games.foreign.rules import ForeignRules
from ludogen.games.foreign.source import MAX_CHANCE_RUN, START, Inputs, Source, move_named
from ludogen.games.grid import CellFacts, Grid
from ludogen.games.interface import BASIC_FACTS, Game, Interests

# A prefix for the names of fields, so that no option can hide a member of `Game`.
_OPTION = "option_"


class Option(NamedTuple):
    """The type and the default of one of a foreign game's options."""

    kind: Any
    default: Any


class ForeignGame(Game):
    """A `Game` whose rules, sizes and notation all come from a `Source`."""

    max_text: ClassVar[int] = 1 << 20
    max_chance_run: ClassVar[int] = MAX_CHANCE_RUN + 1  # One may make an announced move.

    source_hash: ClassVar[str] = ""
    """What tells one edition of the game from another. Its `Plugin` sets this."""

    _has_old_inputs: bool = PrivateAttr(default=False)

    @abstractmethod
    def make_source(self) -> Source:
        """Return the `Source` for these options."""

    def make_host(self) -> Host:
        """Return a new `Host` for these options."""
        return Host(self.make_source())

    @classmethod
    def subclass(cls, name: str, about: str | None, options: Mapping[str, Option]) -> type[Self]:
        """Return a class of game with this name, docstring and options."""
        fields: dict[str, Any] = {
            _OPTION + key: (option.kind, Field(option.default, alias=normal_key(key)))
            for key, option in options.items()
        }
        made = create_model(cls.__name__, __base__=cls, __doc__=about, **fields)
        made.name = name
        return made

    @property
    def arguments(self) -> dict[str, Any]:
        """The options that were changed, by the names that the game itself has for them."""
        changed = self.changed_options()
        fields = type(self).model_fields.items()
        return {
            name.removeprefix(_OPTION): changed[field.alias]
            for name, field in fields
            if field.alias in changed
        }

    @cached_property
    def host(self) -> Host:
        """The `Host` of this game, which equal games share."""
        return _host_of(self.with_old_inputs(False))

    @property
    def has_old_inputs(self) -> bool:
        return self._has_old_inputs

    def with_old_inputs(self, are_old: bool) -> Self:
        if are_old == self._has_old_inputs:
            return self
        twin = self.model_copy()
        twin._has_old_inputs = are_old
        return twin

    @property
    def _inputs(self) -> Inputs:
        return self.host.old_inputs if self._has_old_inputs else self.host.inputs

    def __eq__(self, other: object) -> bool:
        is_alike = isinstance(other, ForeignGame) and other.has_old_inputs == self.has_old_inputs
        return is_alike and super().__eq__(other)

    __hash__ = Game.__hash__

    def make_rules(self) -> ForeignRules:
        return self.host.rules

    @property
    def state_size(self) -> int:
        return self.host.state_size

    @property
    def max_moves(self) -> int:
        return self.host.max_moves

    @property
    def sparse_inputs(self) -> int:
        return self._inputs.size

    @property
    def fact_sets(self) -> Mapping[str, int]:
        return {BASIC_FACTS: self.sparse_inputs}

    @property
    def feature_sets(self) -> Mapping[str, int]:
        return {"facts": self.sparse_inputs}

    @property
    def max_active(self) -> int:
        return self._inputs.most_active

    @property
    def seats(self) -> int:
        return self.host.source.seats

    @property
    def payoff_range(self) -> tuple[float, float] | None:
        return self.host.stakes.span if self.host.stakes else None

    @property
    def interests(self) -> Interests:
        return self.host.stakes.interests if self.host.stakes else "opposed"

    @property
    def has_estimate(self) -> bool:
        return self.host.source.has_estimate

    @property
    def has_chance(self) -> bool:  # type: ignore[override]
        return self.host.has_chance

    @property
    def has_secrets(self) -> bool:  # type: ignore[override]
        return self.host.source.has_secrets

    @property
    def opening_plies(self) -> int:  # type: ignore[override]
        return min(Game.opening_plies, max(1, round(self.host.pace.plies / 4)))

    @property
    def slowness(self) -> int:
        return self.host.pace.slowness

    @property
    def prefetches_children(self) -> bool:
        return self.host.prefetched is not None and not self.has_old_inputs

    def prefetch_children(self, states: Array, moves: Array, counts: Array, rows: Array) -> int:
        if not self.prefetches_children:
            return len(rows)
        rows = rows[: 1 + np.searchsorted(counts[rows].cumsum(), MOST_PREFETCHED)]
        self.host.prefetch_children(
            states[rows], [moves[row, : counts[row]].tolist() for row in rows]
        )
        return len(rows)

    @property
    def benchmark(self) -> str:  # type: ignore[override]
        return self.host.pace.benchmark(self.sparring)

    @property
    def sparring(self) -> str:
        return "random" if self.has_secrets else self.host.pace.sparring(self.has_chance)

    def fact_names(self) -> list[str]:
        return self._inputs.names()

    @property
    def board_finder(self) -> BoardFinder:
        """What works out the grid and the symmetries, which equal games share."""
        return _board_finder_of(self.host, self.source_hash, self.spec)

    @property
    def grid(self) -> Grid | None:
        layout = self.board_finder.layout
        return layout.grid if layout else None

    def cell_contents(self, state: Array, seat: int | None) -> list[str]:
        """A hidden attribute is never taken for the board, so all seats see the same."""
        return self.board_finder.contents(self.host.positions.of(state))

    def cell_facts(self, fact_set: str) -> Sequence[CellFacts]:
        layout = self.board_finder.layout
        return layout.cell_facts if layout and not self.has_old_inputs else ()

    @property
    def symmetries(self) -> Sequence[str]:
        return [*self.board_finder.images]

    def fact_images(self, fact_set: str, symmetry: str) -> Array | None:
        return None if self.has_old_inputs else np.array(self.board_finder.images[symmetry])

    def format_position(self, state: Array, seat: int | None) -> str:
        """A seat's view is the one position that stands for all that it cannot tell apart."""
        source, positions = self.host.source, self.host.positions
        if seat is not None and source.has_secrets:
            return positions.source_of(state).text(source.stand_in(positions.of(state), seat))
        return positions.text_of(state)

    def parse_position(self, text: str) -> Array:
        return _parsed(self, text).copy()

    def format_move(self, state: Array, move: int) -> str:
        return _names(self, state.tobytes())[move]

    def format_seen_move(self, state: Array, move: int, seat: int) -> str:
        is_told = self.host.source.is_told(self.host.positions.of(state), move, seat)
        return self.format_move(state, move) if is_told else "?"

    def parse_move(self, state: Array, legal: Sequence[int], text: str) -> int:
        names = _names(self, state.tobytes())
        return move_named({move: names[move] for move in legal}, "_".join(text.split()))

    def draw_board(self, state: Array, seat: int | None) -> str:
        return self.host.source.drawing(self.host.positions.of(state), seat).rstrip()


@lru_cache(maxsize=4)
def _host_of(game: ForeignGame) -> Host:
    return game.make_host()


_board_finder_of = lru_cache(maxsize=4)(BoardFinder)


@lru_cache(maxsize=4)
def _parsed(game: ForeignGame, text: str) -> Array:
    positions, set_up = game.host.positions, None
    if text.lower().startswith(f"{START}("):
        set_up, rest = SetUp.read(text)
        text = f"{START} {rest}"
    source = positions.source_of(positions.state_after([], set_up))
    first, *words = text.split() or [""]
    if first.lower() != START or len(words) > source.max_length:
        raise InputError(f"write {START}, and then up to {source.max_length:,} moves.")
    path, is_dealt = source.read(words)
    if not is_dealt:
        raise InputError("go on with the moves of chance, until a seat is to move.")
    return positions.state_after(path, set_up)


@lru_cache(maxsize=4)
def _names(game: ForeignGame, state: bytes) -> dict[int, str]:
    """Return the names of all legal moves at once, since each depends on the others."""
    return game.host.source.names(game.host.positions.of(np.frombuffer(state, np.int64)))
