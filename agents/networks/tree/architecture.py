"""Tree networks as an `Architecture`: their inputs are some of the game's sets of features."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self, get_args

import numpy as np

from ludogen.agents.networks.architecture import Architecture, Output, Sample, uniform
from ludogen.agents.networks.evaluator import Bank, DeviceCall, network_value
from ludogen.agents.networks.tree import reference
from ludogen.agents.networks.tree.genome import SOURCE, WEIGHT, Shape, check_genome, split
from ludogen.agents.networks.tree.program import STACK_CELLS, compile_genome
from ludogen.agents.networks.tree.simd import cells_for, evaluate_trees, run_block
from ludogen.agents.networks.tree.variation import random_genome
from ludogen.games import FULL_SCALE, Array, Game, inline, kernel, write_features
from ludogen.games.core.arrays import head
from ludogen.games.core.errors import InputError, unknown
from ludogen.games.rng import Stream

_ROWS_IN_CACHE = 256
# Shallow trees, so that no wrong operation is hidden by the ones above it.
_SAMPLE_SHAPE = Shape((26, 64, 64), (192, 128))


@dataclass(frozen=True)
class TreeBank(Bank):
    """The programs of networks that have the same inputs and outputs."""

    code: Array  # [instruction, INSTRUCTION_SIZE]
    programs: Array  # [network, 3]: first instruction, one past the last, number of neurons
    inputs: int
    outputs: int

    def __len__(self) -> int:
        return len(self.programs)

    @property
    def layout(self) -> tuple[str | int, ...]:
        return "tree", self.inputs, self.outputs

    @cached_property
    def cells(self) -> int:
        return int(self.programs[:, 2].max()) + STACK_CELLS

    @cached_property
    def key(self) -> bytes:
        sizes = np.array([self.inputs, self.outputs])
        return hashlib.sha256(b"".join(map(bytes, (sizes, self.programs, self.code)))).digest()

    def evaluate(self, networks: Array, features: Array) -> Array:
        outputs, cells = np.empty((len(networks), self.outputs), np.int16), cells_for(self.cells)
        evaluate_trees(self.code, self.programs, networks, features, cells, outputs)
        return outputs

    def device_call(self) -> DeviceCall:
        return DeviceCall(self.outputs, (self.outputs,), (self.code, self.programs), self.cells)

    def joined(self, others: Sequence[Any]) -> Self:
        banks = [self, *others]
        programs = np.concatenate([bank.programs for bank in banks])
        starts = np.cumsum([0, *(len(bank.code) for bank in banks[:-1])], dtype=np.int32)
        programs[:, :2] += np.repeat(starts, [len(bank) for bank in banks])[:, None]
        return replace(self, code=np.concatenate([bank.code for bank in banks]), programs=programs)


def compile_genomes(genomes: Sequence[Array]) -> TreeBank:
    """Return a bank of tree networks, which must all have the same inputs and outputs."""
    shapes = [Shape.of(genome) for genome in genomes]
    codes = [compile_genome(genome, shape) for genome, shape in zip(genomes, shapes, strict=True)]
    ends, neurons = np.cumsum([0, *map(len, codes)]), [sum(shape.neurons) for shape in shapes]
    programs = np.column_stack([ends[:-1], ends[1:], neurons]).astype(np.int32)
    return TreeBank(np.concatenate(codes), programs, shapes[0].neurons[0], shapes[0].neurons[-1])


@dataclass(frozen=True)
class TreeArchitecture(Architecture):
    """Networks that read the named sets of features, and put out a value or a policy."""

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
        # On a worker it is read-only, for which the kernel would compile again.
        layout = self.layout.copy()
        _write_all(self.game.rules, layout, states, seats, features, features.reshape(-1))
        return features

    def compile(self, genomes: Sequence[Array]) -> TreeBank:
        bank = compile_genomes(genomes)
        if (bank.inputs, bank.outputs) != (self.inputs, self.outputs):
            raise self.misfit()
        return bank

    def in_place(self, bank: TreeBank, network: int) -> "_InPlace":
        first, last, neurons = bank.programs[network].tolist()
        rows = (np.empty((1, size), np.int16) for size in (self.inputs, 1))
        return _InPlace(bank.code[first:last], neurons, self.layout, cells_for(bank.cells), *rows)

    def check(self, genome: Array) -> None:
        if genome.ndim != 1:
            raise InputError("a tree network's genome should be one flat array.")
        check_genome(genome)
        neurons = Shape.of(genome).neurons
        if (neurons[0], neurons[-1]) != (self.inputs, self.outputs):
            raise self.misfit()

    def rewired(self, genome: Array, numbers: Array) -> Array:
        """A link from a lost fact gets a weight of 0. No link leads from a new one."""
        if genome.ndim != 1 or self.feature_sets != ("facts",):
            return genome
        check_genome(genome)
        shape, genome = Shape.of(genome), genome.copy()
        if (shape.neurons[0], self.inputs) == (len(numbers), self.game.sparse_inputs):
            links = split(genome, shape)[0][: shape.links[0]]
            sources = numbers[links[:, SOURCE]]
            links[sources < 0, WEIGHT] = 0
            links[:, SOURCE], genome[1] = sources.clip(0), self.inputs
        return genome

    def describe(self) -> dict[str, Any]:
        return {"kind": self.kind, "inputs": list(self.feature_sets), "output": self.output}

    @classmethod
    def described(cls, description: Mapping[str, Any], game: Game) -> Self | None:
        inputs, output = tuple(description["inputs"]), description["output"]
        return cls(game, inputs, output) if output in get_args(Output) else None

    @classmethod
    def samples(cls) -> list[Sample]:
        features = uniform(FULL_SCALE, 256, _SAMPLE_SHAPE.neurons[0])
        return [Sample.of(compile_genomes(_sample_genomes()), features)]

    @classmethod
    def expected(cls, sample: Sample) -> list[list[int]]:
        genomes = _sample_genomes()
        rows = zip(sample.networks, sample.features.tolist(), strict=True)
        return [reference.evaluate(genomes[network], inputs) for network, inputs in rows]

    @cached_property
    def layout(self) -> Array:
        """[feature set, 3]: the game's number for it, and where its inputs start and stop."""
        sizes = self.game.feature_sets
        numbers = [list(sizes).index(name) + self.game.has_old_inputs for name in self.feature_sets]
        ends = np.cumsum([0, *(sizes[name] for name in self.feature_sets)])
        return np.column_stack([numbers, ends[:-1], ends[1:]])


class _InPlace(NamedTuple):
    code: Array
    neurons: int
    layout: Array
    cells: Array
    features: Array  # [1, input]
    outputs: Array  # [1, 1]


@network_value.register(_InPlace)
def _value(network: _InPlace, rules: Any, state: Array, seat: int) -> int:
    row = network.features[0]
    row[:] = 0
    for number, start, stop in network.layout:
        write_features(rules, state, seat, number, head(row[start:], stop - start))
    _clamp(row)
    run_block(network.code, network.neurons, network.features, network.cells, network.outputs)
    return network.outputs[0, 0]


@inline
def _clamp(features: Array) -> None:
    """Past the scale, the CPU's 16-bit lanes would wrap where OpenCL does not."""
    for index in range(len(features)):
        features[index] = min(max(features[index], -FULL_SCALE), FULL_SCALE)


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
        _clamp(block)


@inline
def _write_rows(rules: Any, layout: Array, states: Array, seats: Array, features: Array) -> None:
    for part in range(len(layout)):
        number, start, size = layout[part, 0], layout[part, 1], layout[part, 2] - layout[part, 1]
        for row in range(len(states)):
            out = head(features[row, start:], size)
            write_features(rules, states[row], seats[row], number, out)
