"""Deep networks as an `Architecture`. They read a game's facts for them, or its sparse ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self, get_args

import numpy as np

from ludogen.agents.networks.architecture import Sample, uniform
from ludogen.agents.networks.deep import reference
from ludogen.agents.networks.deep.genome import (
    BLOCK,
    EXTRA_ROWS,
    check_hidden,
    random_deep_genome,
    with_units,
)
from ludogen.agents.networks.deep.simd import PAIRS, deep_value, evaluate_deep, pair_links
from ludogen.agents.networks.evaluator import network_value
from ludogen.agents.networks.lanes import aligned
from ludogen.agents.networks.sparse.architecture import SparseArchitecture, SparseBank
from ludogen.games import BASIC_FACTS, Array, Game, kernel, list_facts
from ludogen.games.rng import Stream

Facts = Literal["sparse", "deep"]
_SAMPLE_INPUTS, _SAMPLE_ACTIVE = 40, 12


@dataclass(frozen=True)
class DeepBank(SparseBank):
    """Its weights have their links paired."""

    kind = "deep"

    @classmethod
    def of(cls, genomes: Sequence[Array], inputs: int) -> Self:
        hidden = max(genome.shape[1] for genome in genomes)
        padded = [with_units(genome, np.arange(genome.shape[1]), hidden) for genome in genomes]
        for genome in padded:
            pair_links(genome)
        return cls(aligned(np.stack(padded), np.int16), inputs)

    def evaluate(self, networks: Array, features: Array) -> Array:
        outputs = np.empty((len(networks), 1), np.int16)
        evaluate_deep(self.weights, networks, features, outputs, _room_for_pairs())
        return outputs


@dataclass(frozen=True)
class DeepArchitecture(SparseArchitecture):
    kind = "deep"
    opencl_files = (Path(__file__).with_name("network.cl"),)

    facts: Facts = "sparse"

    @property
    def fact_set(self) -> str:
        return next(iter(self.game.fact_sets)) if self.facts == "deep" else BASIC_FACTS

    @property
    def _set_number(self) -> int:
        return [*self.game.fact_sets].index(self.fact_set)

    @property
    def inputs(self) -> int:
        return self.game.fact_sets[self.fact_set]

    def features(self, states: Array, seats: Array) -> Array:
        features = np.empty((len(states), 1 + self.game.max_active), np.int16)
        _list_all(self.game.rules, self._set_number, states, seats, features)
        return features

    def compile(self, genomes: Sequence[Array]) -> DeepBank:
        return DeepBank.of(genomes, 1 + self.game.max_active)

    def random_genome(self, hidden: int, stream: Stream) -> Array:
        check_hidden(hidden)
        return random_deep_genome(self.inputs, hidden, stream)

    def in_place(self, bank: SparseBank, network: int) -> Any:
        room = np.empty(bank.inputs, np.int16), _room_for_pairs()
        return _DeepInPlace(bank.weights[network], self._set_number, *room)

    def check(self, genome: Array) -> None:
        if genome.ndim != 2 or len(genome) != self.inputs + EXTRA_ROWS:
            raise self.misfit()
        check_hidden(genome.shape[1])

    def describe(self) -> dict[str, Any]:
        return {"kind": self.kind, "facts": self.facts}

    @classmethod
    def described(cls, description: Mapping[str, Any], game: Game) -> Self | None:
        return cls(game, description["facts"]) if description["facts"] in get_args(Facts) else None

    @classmethod
    def sample(cls) -> Sample:
        active = abs(uniform(_SAMPLE_INPUTS - 1, 96, 1 + _SAMPLE_ACTIVE))
        active[:, 0] %= 1 + _SAMPLE_ACTIVE
        return Sample.of(DeepBank.of(_sample_genomes(), len(active[0])), active)

    @classmethod
    def expected(cls, sample: Sample) -> list[list[int]]:
        genomes, rows = _sample_genomes(), zip(sample.networks, sample.features, strict=True)
        return [[reference.evaluate(genomes[at], row[1 : 1 + row[0]])] for at, row in rows]


def _sample_genomes() -> list[Array]:
    """The last one's sums reach their limits, and wrap."""
    kinds = [(500, BLOCK), (1500, 2 * BLOCK), (32767, BLOCK)]
    return [uniform(bound, _SAMPLE_INPUTS + EXTRA_ROWS, hidden) for bound, hidden in kinds]


def _room_for_pairs() -> Array:
    return aligned(np.zeros(PAIRS), np.int32)


class _DeepInPlace(NamedTuple):
    weights: Array
    fact_set: int
    active: Array  # room for a row of features
    pairs: Array


@network_value.register(_DeepInPlace)
def _value(network: _DeepInPlace, rules: Any, state: Array, seat: int) -> int:
    network.active[0] = list_facts(rules, state, seat, network.fact_set, network.active[1:])
    return deep_value(network.weights, network.active, network.pairs)


@kernel
def _list_all(rules: Any, fact_set: int, states: Array, seats: Array, features: Array) -> None:
    for row in range(len(states)):
        features[row, 0] = list_facts(rules, states[row], seats[row], fact_set, features[row][1:])
