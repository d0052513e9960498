"""Sparse networks as an `Architecture`: their inputs are the facts that the game lists as true."""

import hashlib
from collections.abc import Mapping, Sequence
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
    BLOCK,
    EXTRA_ROWS,
    MAX_ACTIVE,
    MAX_FACTS,
    SECOND_UNITS,
    UNIT_WEIGHT,
    check_layers,
    random_sparse_genome,
    with_units,
)
from ludogen.agents.networks.sparse.simd import PAIRS, evaluate_sparse, pair_links, sparse_value
from ludogen.games import BASIC_FACTS, Array, Game, InputError, kernel, list_facts
from ludogen.games.core.errors import unknown
from ludogen.games.rng import Stream

_SAMPLE_FACTS, _SAMPLE_ACTIVE, _SAMPLE_POSITIONS = 40, 12, 96


@dataclass(frozen=True)
class SparseBank(Bank):
    """Sparse networks that all have a second layer, or all have none."""

    weights: Array  # [network, row, unit]: the genomes, with their links paired
    second: int
    inputs: int
    """The width of a row of features."""

    @classmethod
    def of(cls, genomes: Sequence[Array], second: int, inputs: int) -> Self:
        """Compile genomes. Narrower ones are padded to the widest with units that are always 0."""
        hidden = max(genome.shape[1] for genome in genomes)
        padded = [
            with_units(genome, second, np.arange(width), hidden)
            if (width := genome.shape[1]) < hidden
            else genome
            for genome in genomes
        ]
        weights = aligned(np.stack(padded), np.int16)
        for genome in weights:
            pair_links(genome, second)
        return cls(weights, second, inputs)

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def layout(self) -> tuple[str | int, ...]:
        return SparseArchitecture.kind, self.second, self.inputs, *self.weights.shape[1:]

    @cached_property
    def key(self) -> bytes:
        return hashlib.sha256(repr(self.layout).encode() + self.weights.tobytes()).digest()

    def evaluate(self, networks: Array, features: Array) -> Array:
        outputs = np.empty((len(networks), 1), np.int16)
        evaluate_sparse(self.weights, self.second, networks, features, _scratch_pairs(), outputs)
        return outputs

    def device_call(self) -> DeviceCall:
        return DeviceCall(1, (*self.weights.shape[1:], self.second), (self.weights,))

    def joined(self, others: Sequence[Any]) -> Self:
        return replace(self, weights=np.concatenate([bank.weights for bank in (self, *others)]))


@dataclass(frozen=True)
class SparseArchitecture(Architecture):
    """Networks that read one of the game's sets of facts. Each genome has its own width."""

    kind, one = "sparse", UNIT_WEIGHT
    opencl_files: ClassVar[Sequence[Path]] = (
        Path(__file__).with_name("network.cl"),
        Path(__file__).with_name("batch.cl"),
    )
    # The SIMD lanes hold one position's hidden units, so a batch of positions is no faster.
    batches_leaves = False

    facts: str = BASIC_FACTS
    """The name of the set of facts, one of `Game.fact_sets`."""
    second: int = 0
    """The units of the second hidden layer, or 0 for none."""

    def __post_init__(self) -> None:
        if self.facts not in self.game.fact_sets:
            raise unknown(f"set of facts for {self.game.name}", self.facts, self.game.fact_sets)
        if self.inputs > MAX_FACTS or self.game.max_active > MAX_ACTIVE:
            raise InputError(
                f"A sparse network takes {MAX_FACTS} inputs at most, {MAX_ACTIVE} of them at "
                f"once; {self.game.spec} has more."
            )

    @property
    def inputs(self) -> int:
        """The number of facts in its set."""
        return self.game.fact_sets[self.facts]

    def features(self, states: Array, seats: Array) -> Array:
        """Return [position, 1 + max_active]: how many facts are true, and then their numbers."""
        features = np.empty((len(states), 1 + self.game.max_active), np.int16)
        _list_all(self.game.rules, self._fact_set, states, seats, features)
        return features

    def compile(self, genomes: Sequence[Array]) -> SparseBank:
        for genome in genomes:
            self._check_rows(len(genome))
        return SparseBank.of(genomes, self.second, 1 + self.game.max_active)

    def random_genome(self, hidden: int, stream: Stream) -> Array:
        check_layers(hidden, self.second)
        return random_sparse_genome(self.inputs, hidden, stream, self.second)

    def in_place(self, bank: SparseBank, network: int) -> Any:
        self._check_rows(bank.weights.shape[1])
        scratch = np.empty(bank.inputs, np.int16), _scratch_pairs()
        return _SparseInPlace(bank.weights[network], self.second, self._fact_set, *scratch)

    def check(self, genome: Array) -> None:
        self._check_rows(len(genome) if genome.ndim == 2 else 0)
        check_layers(genome.shape[1], self.second)

    def rewired(self, genome: Array, numbers: Array) -> Array:
        """A new fact starts with weights of 0."""
        if self.facts != BASIC_FACTS or genome.ndim != 2 or len(genome) < len(numbers):
            return genome
        first = np.zeros((self.inputs, genome.shape[1]), genome.dtype)
        first[numbers[numbers >= 0]] = genome[: len(numbers)][numbers >= 0]
        return np.concatenate([first, genome[len(numbers) :]])

    def describe(self) -> dict[str, Any]:
        return {"kind": self.kind, "facts": self.facts, "second": self.second}

    @classmethod
    def described(cls, description: Mapping[str, Any], game: Game) -> Self:
        return cls(game, description["facts"] or best_facts(game), int(description["second"]))

    @classmethod
    def samples(cls) -> list[Sample]:
        active = abs(uniform(_SAMPLE_FACTS - 1, _SAMPLE_POSITIONS, 1 + _SAMPLE_ACTIVE))
        active[:, 0] %= 1 + _SAMPLE_ACTIVE
        return [
            Sample.of(SparseBank.of(_sample_genomes(second), second, active.shape[1]), active)
            for second in (0, SECOND_UNITS)
        ]

    @classmethod
    def expected(cls, sample: Sample) -> list[list[int]]:
        assert isinstance(sample.bank, SparseBank)
        second = sample.bank.second
        genomes, rows = _sample_genomes(second), zip(sample.networks, sample.features, strict=True)
        return [[reference.evaluate(genomes[at], row[1 : 1 + row[0]], second)] for at, row in rows]

    @property
    def _fact_set(self) -> int:
        return list(self.game.fact_sets).index(self.facts) + self.game.has_old_inputs

    def _check_rows(self, rows: int) -> None:
        """The kernels take a fact's number for a row, and do not check it."""
        if rows != self.inputs + EXTRA_ROWS + self.second:
            raise self.misfit()


def best_facts(game: Game) -> str:
    """Return the name of the set of facts that a trained network reads by default."""
    return next(iter(game.fact_sets))


def _sample_genomes(second: int) -> list[Array]:
    """The last of these has weights so large that its sums reach their limits."""
    kinds = [(500, BLOCK), (1500, 2 * BLOCK), (32767, BLOCK)]
    return [uniform(bound, _SAMPLE_FACTS + EXTRA_ROWS + second, hidden) for bound, hidden in kinds]


def _scratch_pairs() -> Array:
    return aligned(np.zeros(PAIRS), np.int32)


class _SparseInPlace(NamedTuple):
    weights: Array
    second: int
    fact_set: int
    active: Array  # scratch space for a row of features
    pairs: Array


@network_value.register(_SparseInPlace)
def _value(network: _SparseInPlace, rules: Any, state: Array, seat: int) -> int:
    active = network.active
    active[0] = list_facts(rules, state, seat, network.fact_set, active[1:])
    return sparse_value(network.weights, network.second, active, network.pairs)


@kernel
def _list_all(rules: Any, fact_set: int, states: Array, seats: Array, features: Array) -> None:
    for row in range(len(states)):
        features[row, 0] = list_facts(rules, states[row], seats[row], fact_set, features[row, 1:])
