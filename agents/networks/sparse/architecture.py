"""Sparse networks as an `Architecture`: their inputs are the facts that the game lists as true."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from ludogen.agents.networks.architecture import Architecture, Sample, uniform
from ludogen.agents.networks.evaluator import Bank, DeviceCall, network_value
from ludogen.agents.networks.lanes import aligned
from ludogen.agents.networks.sparse import reference
from ludogen.agents.networks.sparse.genome import (
    EXTRA_ROWS,
    MAX_ACTIVE,
    MAX_INPUTS,
    ONE,
    check_hidden,
    random_sparse_genome,
)
from ludogen.agents.networks.sparse.simd import evaluate_sparse, sparse_value
from ludogen.games import Array, InputError, kernel, list_active
from ludogen.games.rng import Stream

_SAMPLE_ROWS, _SAMPLE_ACTIVE = 100, 12


@dataclass(frozen=True)
class SparseBank(Bank):
    kind: ClassVar[str] = "sparse"

    weights: Array  # [network, inputs + EXTRA_ROWS, hidden]
    inputs: int
    """The width of a row of features."""

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def layout(self) -> tuple[str | int, ...]:
        return self.kind, self.inputs, *self.weights.shape[1:]

    @cached_property
    def key(self) -> bytes:
        return hashlib.sha256(repr(self.layout).encode() + self.weights.tobytes()).digest()

    def evaluate(self, networks: Array, features: Array) -> Array:
        outputs = np.empty((len(networks), 1), np.int16)
        evaluate_sparse(self.weights, networks, features, outputs)
        return outputs

    def device_call(self) -> DeviceCall:
        return DeviceCall(1, self.weights.shape[1:], (self.weights,))

    def joined(self, others: Sequence[Any]) -> Self:
        return replace(self, weights=np.concatenate([bank.weights for bank in (self, *others)]))


@dataclass(frozen=True)
class SparseArchitecture(Architecture):
    kind, one = "sparse", ONE
    opencl_files: ClassVar[Sequence[Path]] = (
        Path(__file__).with_name("network.cl"),
        Path(__file__).with_name("batch.cl"),
    )
    # Its lanes are its hidden units.
    batches_leaves = False

    def __post_init__(self) -> None:
        if self.inputs > MAX_INPUTS or self.game.max_active > MAX_ACTIVE:
            raise InputError(
                f"A sparse network takes {MAX_INPUTS} inputs at most, {MAX_ACTIVE} of them at "
                f"once; {self.game.spec} has more."
            )

    @property
    def inputs(self) -> int:
        return self.game.sparse_inputs

    def features(self, states: Array, seats: Array) -> Array:
        """[position, 1 + max_active]: how many facts each seat sees to be true, and then which."""
        features = np.empty((len(states), 1 + self.game.max_active), np.int16)
        _list_all(self.game.rules, states, seats, features)
        return features

    def compile(self, genomes: Sequence[Array]) -> SparseBank:
        return SparseBank(aligned(np.stack(genomes), np.int16), 1 + self.game.max_active)

    def random_genome(self, hidden: int, stream: Stream) -> Array:
        check_hidden(hidden)
        return random_sparse_genome(self.inputs, hidden, stream)

    def in_place(self, bank: SparseBank, network: int) -> Any:
        return _InPlace(bank.weights[network], np.empty(bank.inputs, np.int16))

    def check(self, genome: Array) -> None:
        if genome.ndim != 2 or len(genome) != self.inputs + EXTRA_ROWS:
            raise self.misfit()
        check_hidden(genome.shape[1])

    @classmethod
    def sample(cls) -> Sample:
        active = abs(uniform(_SAMPLE_ROWS - EXTRA_ROWS - 1, 256, 1 + _SAMPLE_ACTIVE))
        active[:, 0] %= 1 + _SAMPLE_ACTIVE
        return Sample.of(SparseBank(uniform(2000, 4, _SAMPLE_ROWS, 64), len(active[0])), active)

    @classmethod
    def expected(cls, sample: Sample) -> list[list[int]]:
        assert isinstance(sample.bank, SparseBank)
        rows = zip(sample.bank.weights[sample.networks], sample.features.tolist(), strict=True)
        return [[reference.evaluate(genome, row[1 : 1 + row[0]])] for genome, row in rows]


class _InPlace(NamedTuple):
    weights: Array
    active: Array  # room for a row of features


@network_value.register(_InPlace)
def _value(network: _InPlace, rules: Any, state: Array, seat: int) -> int:
    network.active[0] = list_active(rules, state, seat, network.active[1:])
    return sparse_value(network.weights, network.active)


@kernel
def _list_all(rules: Any, states: Array, seats: Array, features: Array) -> None:
    for row in range(len(states)):
        features[row, 0] = list_active(rules, states[row], seats[row], features[row, 1:])
