"""Tree networks as an `Architecture`: some of the game's sets of features, side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self, get_args

import numpy as np

from ludogen.agents.networks.architecture import Architecture, Output, Sample, uniform
from ludogen.agents.networks.tree import reference
from ludogen.agents.networks.tree.bank import TreeBank, compile_genomes
from ludogen.agents.networks.tree.genome import Shape, check_genome
from ludogen.agents.networks.tree.variation import random_genome
from ludogen.games import FULL_SCALE, Array, Game, inline, kernel, write_features
from ludogen.games.core.arrays import head
from ludogen.games.core.errors import InputError, unknown
from ludogen.games.rng import Stream

_ROWS_IN_CACHE = 256
# Shallow trees, so that no wrong operation is hidden by the ones above it.
_SAMPLE_SHAPE = Shape((26, 64, 64), (192, 128))


@dataclass(frozen=True)
class TreeArchitecture(Architecture):
    kind = "tree"
    opencl_files = (Path(__file__).with_name("network.cl"), Path(__file__).with_name("batch.cl"))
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
        return self.game.move_slots if self.is_policy else 1

    @property
    def is_policy(self) -> bool:
        return self.output == "policy"

    def features(self, states: Array, seats: Array) -> Array:
        features = np.empty((len(states), self.inputs), np.int16)
        _write_all(self.game.rules, self.layout, states, seats, features, features.reshape(-1))
        return features

    def compile(self, genomes: Sequence[Array]) -> TreeBank:
        return compile_genomes(genomes)

    def check(self, genome: Array) -> None:
        if genome.ndim != 1:
            raise InputError("a tree network's genome should be one flat array.")
        check_genome(genome)
        neurons = Shape.of(genome).neurons
        if (neurons[0], neurons[-1]) != (self.inputs, self.outputs):
            raise self.misfit()

    def describe(self) -> dict[str, Any]:
        return {"kind": self.kind, "inputs": list(self.feature_sets), "output": self.output}

    @classmethod
    def described(cls, description: Mapping[str, Any], game: Game) -> Self | None:
        inputs, output = tuple(description["inputs"]), description["output"]
        return cls(game, inputs, output) if output in get_args(Output) else None

    @classmethod
    def sample(cls) -> Sample:
        features = uniform(FULL_SCALE, 256, _SAMPLE_SHAPE.neurons[0])
        return Sample.of(compile_genomes(_sample_genomes()), features)

    @classmethod
    def expected(cls, sample: Sample) -> list[list[int]]:
        genomes = _sample_genomes()
        rows = zip(sample.networks, sample.features.tolist(), strict=True)
        return [reference.evaluate(genomes[network], inputs) for network, inputs in rows]

    @cached_property
    def layout(self) -> Array:
        """[feature set, 3]: the game's number for it, and where its inputs start and stop."""
        sizes = self.game.feature_sets
        numbers = [list(sizes).index(name) for name in self.feature_sets]
        ends = np.cumsum([0, *(sizes[name] for name in self.feature_sets)])
        return np.column_stack([numbers, ends[:-1], ends[1:]])


def _sample_genomes() -> list[Array]:
    return [random_genome(_SAMPLE_SHAPE, Stream("sample", index)) for index in range(4)]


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
            out = head(features[row, start:], size)
            write_features(rules, states[row], seats[row], number, out)
