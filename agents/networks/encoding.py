"""How a game is shown to a network, and what the network's outputs mean."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal, get_args

import numpy as np

from ludogen.agents.networks.genome import Shape, check_genome
from ludogen.agents.networks.lanes import aligned
from ludogen.agents.networks.program import TreeBank, compile_genomes
from ludogen.agents.networks.sparse import (
    EXTRA_ROWS,
    MAX_ACTIVE,
    MAX_INPUTS,
    SparseBank,
    check_hidden,
)
from ludogen.games.errors import InputError, unknown
from ludogen.games.interface import FULL_SCALE, Game, list_active, write_features
from ludogen.games.jit import Array, inline, kernel
from ludogen.games.views import head

Output = Literal["value", "policy"]

_ROWS_IN_CACHE = 256
_MISFIT = "its inputs or outputs do not fit {}. Check the game's options."


@dataclass(frozen=True)
class TreeEncoding:
    """For tree networks: some of the game's sets of features, side by side."""

    game: Game
    feature_sets: tuple[str, ...]
    output: Output

    def __post_init__(self) -> None:
        for name in self.feature_sets:
            if name not in self.game.feature_sets:
                raise unknown(f"{self.game.name} input", name, self.game.feature_sets)

    @property
    def inputs(self) -> int:
        return int(self.layout[-1, 2])

    @property
    def outputs(self) -> int:
        return 1 if self.output == "value" else self.game.move_slots

    def features(self, states: Array, seats: Array) -> Array:
        """[position, input]: each state as its seat sees it."""
        features = np.empty((len(states), self.inputs), np.int16)
        _write_all(self.game.rules, self.layout, states, seats, features, features.reshape(-1))
        return features

    def compile(self, genomes: Sequence[Array]) -> TreeBank:
        return compile_genomes(genomes)

    def check(self, genome: Array) -> None:
        """Raise `InputError` unless the kernels can safely run `genome` on these features."""
        if genome.ndim != 1:
            raise InputError("a tree network's genome should be one flat array.")
        check_genome(genome)
        neurons = Shape.of(genome).neurons
        if (neurons[0], neurons[-1]) != (self.inputs, self.outputs):
            raise InputError(_MISFIT.format(self.game.spec))

    def describe(self) -> dict[str, Any]:
        return {"kind": "tree", "inputs": list(self.feature_sets), "output": self.output}

    @cached_property
    def layout(self) -> Array:
        """[feature set, 3]: the game's number for it, and where its inputs start and stop."""
        sizes = self.game.feature_sets
        numbers = [list(sizes).index(name) for name in self.feature_sets]
        ends = np.cumsum([0, *(sizes[name] for name in self.feature_sets)])
        return np.column_stack([numbers, ends[:-1], ends[1:]])


@dataclass(frozen=True)
class SparseEncoding:
    """For sparse networks: the facts that the game lists as true."""

    game: Game
    output: ClassVar[Output] = "value"

    def __post_init__(self) -> None:
        if self.game.sparse_inputs > MAX_INPUTS or self.game.max_active > MAX_ACTIVE:
            raise InputError(
                f"A sparse network takes {MAX_INPUTS} inputs at most, {MAX_ACTIVE} of them at "
                f"once; {self.game.spec} has more."
            )

    def features(self, states: Array, seats: Array) -> Array:
        """[position, 1 + max_active]: how many facts each seat sees to be true, and then which."""
        features = np.empty((len(states), 1 + self.game.max_active), np.int16)
        _list_all(self.game.rules, states, seats, features)
        return features

    def compile(self, genomes: Sequence[Array]) -> SparseBank:
        return SparseBank(aligned(np.stack(genomes), np.int16), 1 + self.game.max_active)

    def check(self, genome: Array) -> None:
        if genome.ndim != 2 or len(genome) != self.game.sparse_inputs + EXTRA_ROWS:
            raise InputError(_MISFIT.format(self.game.spec))
        check_hidden(genome.shape[1])

    def describe(self) -> dict[str, Any]:
        return {"kind": "sparse"}


Encoding = TreeEncoding | SparseEncoding


def described_encoding(description: Mapping[str, Any], game: Game) -> Encoding:
    """The inverse of `describe`."""
    if description["kind"] == "sparse":
        return SparseEncoding(game)
    if description["kind"] != "tree" or description["output"] not in get_args(Output):
        raise InputError("this Ludogen does not know its kind of network. Upgrade Ludogen.")
    return TreeEncoding(game, tuple(description["inputs"]), description["output"])


@kernel
def _list_all(rules: Any, states: Array, seats: Array, features: Array) -> None:
    for row in range(len(states)):
        features[row, 0] = list_active(rules, states[row], seats[row], features[row, 1:])


@kernel
def _write_all(
    rules: Any, layout: Array, states: Array, seats: Array, features: Array, flat: Array
) -> None:
    """`flat` is `features` as one row."""
    for first in range(0, len(states), _ROWS_IN_CACHE):
        last = min(first + _ROWS_IN_CACHE, len(states))
        block = flat[first * features.shape[1] : last * features.shape[1]]
        block[:] = 0
        _write_rows(rules, layout, states[first:last], seats[first:last], features[first:last])
        # Past the scale, the CPU's 16-bit lanes would wrap where OpenCL does not.
        for index in range(len(block)):
            block[index] = min(max(block[index], -FULL_SCALE), FULL_SCALE)


@inline
def _write_rows(rules: Any, layout: Array, states: Array, seats: Array, features: Array) -> None:
    for part in range(len(layout)):
        number, start, size = layout[part, 0], layout[part, 1], layout[part, 2] - layout[part, 1]
        for row in range(len(states)):
            write_features(
                rules, states[row], seats[row], number, head(features[row, start:], size)
            )
