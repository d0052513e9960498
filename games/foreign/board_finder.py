"""Working out a foreign game's grid and symmetries from random games, and remembering them."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from ludogen.games.core.errors import InputError
from ludogen.games.core.files import write_atomically
from ludogen.games.core.jit import Array
from ludogen.games.core.jit_cache import kernel_folder
from ludogen.games.foreign.boards import Boards
from ludogen.games.foreign.fact_series import FactSeries
from ludogen.games.foreign.host import Host
from ludogen.games.foreign.layout import Layout, laid_out
from ludogen.games.grid import Symmetry
from ludogen.games.rng import Stream, key_for
from ludogen.games.symmetry import Step, Trial, random_games, with_products

_SAMPLED_POSITIONS = 200


class BoardFinder:
    """Finds what it is asked of a game's board, once on a node for each source and spec."""

    def __init__(self, host: Host, source_hash: str, spec: str) -> None:
        self._host, self._boards = host, host.source.boards()
        self._key = key_for(source_hash, spec, *host.inputs.names()) % (1 << 64)
        self.is_declared = bool(self._boards and self._boards.is_declared)
        """Whether the game declares anything about its board."""

    @cached_property
    def layout(self) -> Layout | None:
        """The layout, if the game has a board."""
        return self._remembered("grid", Layout | None, self._find_layout)

    @cached_property
    def images(self) -> dict[str, list[int]]:
        """For each symmetry that holds, by name, the image of each fact or -1."""
        return self._remembered("symmetries", dict[str, list[int]], self._find_images)

    def contents(self, position: Any) -> list[str]:
        """Return what is on each cell of the grid."""
        return self.layout.contents(self._boards, position) if self._boards and self.layout else []

    def _remembered(self, part: str, kind: Any, find: Callable[[], Any]) -> Any:
        file, adapter = kernel_folder() / f"{part}-{self._key:016x}.json", TypeAdapter(kind)
        # A cache that cannot be read or written only costs time.
        with contextlib.suppress(OSError, ValidationError):
            return adapter.validate_json(file.read_bytes())
        found = find()
        with contextlib.suppress(OSError):
            write_atomically(file, adapter.dump_json(found))
        return found

    @cached_property
    def _games(self) -> list[list[Step]]:
        source = self._host.source
        return random_games(_Rules(self._host), lambda _: source.start(), source.max_length)

    def _find_layout(self) -> Layout | None:
        boards, inputs = self._boards, self._host.inputs
        if boards is None:
            return None
        positions = [step.position for steps in self._games for step in steps[:-1]]
        chosen = Stream("sample of boards").permutation(len(positions))[:_SAMPLED_POSITIONS]
        if not (place := boards.find([positions[at] for at in chosen])):
            return None
        read = [[boards.read(place, step.position) for step in steps] for steps in self._games]
        layout = laid_out(boards, place, self._games, read)
        facts = FactSeries(inputs.names(), layout.keys).cell_facts(
            [inputs.active(position, 0) for position in positions],
            [layout.contents(boards, position) for position in positions],
            layout.grid.owners,
            self._host.source.seats,
        )
        return replace(layout, cell_facts=tuple(facts))

    def _find_images(self) -> dict[str, list[int]]:
        boards = self._boards
        if boards and self.layout and not self._host.source.has_secrets:
            return _SymmetrySearch(self._host, boards, self.layout, self._games).find()
        if boards and boards.symmetries:
            raise InputError("it lists symmetries, which need a grid and no hidden information.")
        return {}


class _Rules:
    """A foreign game as the `Rules` that a `Trial` plays."""

    def __init__(self, host: Host) -> None:
        source, self._source, self._has_payoffs = host.source, host.source, bool(host.stakes)
        self.turn, self.legal = source.turn, source.legal
        self.after, self.label = source.after, source.label

    def result(self, position: Any) -> list[Any]:
        source = self._source
        scores = [0] * source.seats if source.is_cut_off(position) else source.scores(position)
        payoffs = source.payoffs(position) if self._has_payoffs else [0] * source.seats
        # A sum over the board may round differently when it is taken in another order.
        return [
            (sum(other > score for other in scores), round(payoff, 9))
            for score, payoff in zip(scores, payoffs, strict=True)
        ]


class _SymmetrySearch:
    """Tries the flips and turns of a grid in some random games."""

    def __init__(self, host: Host, boards: Boards, layout: Layout, games: list[list[Step]]) -> None:
        self._source, self._inputs = host.source, host.inputs
        self._boards, self._layout = boards, layout
        self._trial = Trial(_Rules(host), games, partial(layout.contents, boards))
        self._steps = [step for steps in games for step in steps[:-1]]

    def find(self) -> dict[str, list[int]]:
        """Only symmetries that do not follow from earlier ones are tried in play."""
        grid, listed = self._layout.grid, self._boards.symmetries
        held, failed = {grid.identity: np.arange(self._inputs.size)}, list[Symmetry]()
        for name in grid.possible_symmetries if listed is None else listed:
            symmetry = grid.symmetry(name)
            is_known = any(other.then(one) == symmetry for other in failed for one in held)
            if symmetry in held or is_known:
                continue
            try:
                held = with_products(held | {symmetry: self._fact_images(symmetry)})
            except Exception as error:
                # The game's own code may fail in a position that its rules could never reach.
                if listed is not None:
                    raise InputError(f"its symmetry {name!r} does not hold: {error}.") from None
                failed.append(symmetry)
        named = grid.possible_symmetries.items()
        return {name: held[symmetry].tolist() for name, symmetry in named if symmetry in held}

    def _fact_images(self, symmetry: Symmetry) -> Array:
        """Return the image of each fact, or raise if the symmetry does not hold."""
        if symmetry.swaps_seats and self._source.seats != 2:
            raise InputError("only two seats can be swapped")
        boards, place, keys = self._boards, self._layout.place, self._layout.keys
        swaps = _swaps(self._layout.grid.owners) if symmetry.swaps_seats else {}
        fixed = [swaps.get(content, content) for content in self._fixed_contents]
        if boards.names_pieces and symmetry.moved(fixed) != self._fixed_contents:
            raise InputError("it would move a part of the board that never changes")
        moves = {key: keys[target] for key, target in zip(keys, symmetry.targets, strict=True)}
        start = boards.moved(place, self._source.start(), moves)
        if symmetry.swaps_seats:
            start = boards.swapped(place, start, swaps, self._steps[:_SAMPLED_POSITIONS])
        contents = self._all_contents if boards.names_pieces else ()
        relabelling = frozenset((content, swaps.get(content, content)) for content in contents)
        games = self._trial.images(symmetry, lambda _: start, relabelling)
        mirrored = self._views([image for game in games for image in game[:-1]], symmetry)
        images = self._series.images(self._own_views, mirrored, symmetry)
        if images is None:
            raise InputError("the facts of a position and of its image do not correspond")
        return images

    def _views(self, positions: Sequence[Any], symmetry: Symmetry) -> list[list[int]]:
        seats = [*map(symmetry.seat, range(self._source.seats))]
        return [self._inputs.active(position, seat) for position in positions for seat in seats]

    @cached_property
    def _own_views(self) -> list[list[int]]:
        return self._views([step.position for step in self._steps], self._layout.grid.identity)

    @cached_property
    def _series(self) -> FactSeries:
        return FactSeries(self._inputs.names(), self._layout.keys)

    @cached_property
    def _contents_by_cell(self) -> list[set[str]]:
        boards = (board for game in self._trial.boards for board in game)
        return [*map(set, zip(*boards, strict=True))]

    @cached_property
    def _all_contents(self) -> set[str]:
        return set[str]().union(*self._contents_by_cell)

    @cached_property
    def _fixed_contents(self) -> list[str]:
        """For each cell, what is always on it, such as a wall, or else ""."""
        return [min(seen) if len(seen) == 1 else "" for seen in self._contents_by_cell]


def _swaps(owners: Mapping[str, int]) -> dict[str, str]:
    """Pair each of one seat's pieces with the other's, such as `b` with `w` and `B` with `W`."""

    def rank(content: str) -> tuple[Any, ...]:
        return len(content.lstrip("-")), content.lstrip("-").lower(), content

    first, second = (
        sorted((piece for piece in owners if owners[piece] == seat), key=rank) for seat in range(2)
    )
    if len(first) != len(second):
        return {}
    return dict(zip(first + second, second + first, strict=True))
