"""Sparse networks as an `Architecture`: their inputs are the facts that the game lists as true."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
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
from ludogen.agents.networks.sparse.images import write_images
from ludogen.agents.networks.sparse.patterns import (
    NO_PATTERNS,
    Patterns,
    add_patterns,
    add_patterns_to_rows,
    in_order,
    patterns_fit,
    patterns_of,
)
from ludogen.agents.networks.sparse.simd import PAIRS, evaluate_sparse, pair_links, sparse_value
from ludogen.games import BASIC_FACTS, CHANCE, Array, Game, InputError, Position, kernel, list_facts
from ludogen.games.core.errors import unknown
from ludogen.games.rng import Stream, dice, key_for

_SAMPLE_FACTS, _SAMPLE_ACTIVE, _SAMPLE_POSITIONS = 40, 12, 96
_TYPICAL_POSITIONS, _MOST_TYPICAL_POSITIONS = 400, 2000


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
    patterns: tuple[str, ...] = ()
    """The families of patterns that it reads too, of those that `pattern_families` offers."""
    stored: Mapping[str, Any] | None = field(default=None, compare=False, repr=False)
    """The description from which it was made, whose grid may be that of an earlier game."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "patterns", in_order(self.patterns))
        if self.facts not in self.game.fact_sets:
            raise unknown(f"set of facts for {self.game.name}", self.facts, self.game.fact_sets)
        is_too_large = self.own_inputs > MAX_FACTS or self.game.max_active > MAX_ACTIVE
        if is_too_large or not patterns_fit(self.game, self.facts, self.patterns):
            with_patterns = f" with {' and '.join(self.patterns)}" if self.patterns else ""
            raise InputError(
                f"A sparse network takes {MAX_FACTS} inputs at most, {MAX_ACTIVE} of them at "
                f"once; {self.game.spec} has more{with_patterns}."
            )

    @property
    def own_inputs(self) -> int:
        """The number of facts in its set."""
        return self.game.fact_sets[self.facts]

    @property
    def inputs(self) -> int:
        """The number of facts in its set and in its patterns."""
        return self.own_inputs + (self._patterns.size if self.patterns else 0)

    @property
    def max_active(self) -> int:
        """The most inputs that can be true at once."""
        return self.game.max_active + self._most_patterns

    @property
    def mean_active(self) -> float:
        """The mean number of true inputs in seeded random games. An evaluation pays for each."""
        return float(self.features(*_typical_positions(self.game))[:, 0].mean())

    def pattern_names(self) -> dict[str, dict[int, str]]:
        """Return, for each family of patterns, what each of its facts says, by its number."""
        return self._patterns.fact_names if self.patterns else {}

    def features(self, states: Array, seats: Array) -> Array:
        """Return [position, 1 + max_active]: how many facts are true, and then their numbers."""
        return self._with_patterns(self._listed(states, seats, self.max_active), 0)

    def own_features(self, states: Array, seats: Array) -> Array:
        """Return what `features` would without patterns, which is what a replay buffer holds."""
        return self._listed(states, seats, self.game.max_active)

    def for_training(self, examples: Array, first_column: int, images: Array, key: int) -> Array:
        """Return examples as this network reads them: each in a random image, with its patterns.

        From `first_column` on, a row of `examples` is one of `own_features`. `images` comes from
        `symmetry_images`.
        """
        if images.shape[1] != self.own_inputs:
            raise self.misfit()
        rows = np.zeros((len(examples), examples.shape[1] + self._most_patterns), np.int16)
        write_images(_read_only(examples), first_column, _read_only(images), key, rows)
        return self._with_patterns(rows, first_column)

    def refitted(self, array: Array, other: "SparseArchitecture") -> Array:
        """Return an array whose rows, on axis -2, are laid out for `other`, as one for this.

        The two differ only in their patterns. The rows of a new family are zeros.
        """
        if other.patterns == self.patterns:
            return array
        return self._with_rows_moved(array, other.own_inputs, other.pattern_names())

    def compile(self, genomes: Sequence[Array]) -> SparseBank:
        for genome in genomes:
            self._check_rows(len(genome))
        return SparseBank.of(genomes, self.second, 1 + self.max_active)

    def random_genome(self, hidden: int, stream: Stream) -> Array:
        check_layers(hidden, self.second)
        return random_sparse_genome(self.inputs, hidden, stream, self.second)

    def in_place(self, bank: SparseBank, network: int) -> Any:
        self._check_rows(bank.weights.shape[1])
        scratch = np.empty(bank.inputs, np.int16), _scratch_pairs()
        plan = self._patterns.plan if self.patterns else NO_PATTERNS
        return _SparseInPlace(bank.weights[network], self.second, self._fact_set, plan, *scratch)

    def check(self, genome: Array) -> None:
        self._check_rows(len(genome) if genome.ndim == 2 else 0)
        check_layers(genome.shape[1], self.second)

    def adopted(self, genome: Array, identity: Mapping[str, Any]) -> Array:
        """The weights of patterns follow their cells and contents."""
        if self.stored:
            before = Patterns.described(self.stored)
            if genome.ndim != 2 or len(genome) < before.own_inputs + before.size:
                raise self.misfit()
            genome = self._with_rows_moved(genome, before.own_inputs, before.fact_names)
        return super().adopted(genome, identity)

    def rewired(self, genome: Array, numbers: Array) -> Array:
        """A new fact starts with weights of 0."""
        if self.facts != BASIC_FACTS or genome.ndim != 2 or len(genome) < len(numbers):
            return genome
        first = np.zeros((self.own_inputs, genome.shape[1]), genome.dtype)
        first[numbers[numbers >= 0]] = genome[: len(numbers)][numbers >= 0]
        return np.concatenate([first, genome[len(numbers) :]])

    def describe(self) -> dict[str, Any]:
        patterns = self._patterns.describe() if self.patterns else {}
        return {"kind": self.kind, "facts": self.facts, "second": self.second, **patterns}

    @classmethod
    def described(cls, description: Mapping[str, Any], game: Game) -> Self:
        facts, second = description["facts"] or best_facts(game), int(description["second"])
        patterns = tuple(description.get("patterns", ()))
        stored = {key: description[key] for key in ("patterns", "grid") if key in description}
        return cls(game, facts, second, patterns, stored if "grid" in stored else None)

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

    @property
    def _patterns(self) -> Patterns:
        """The tables are not kept in the instance, which is sent with every job."""
        return patterns_of(self.game, self.facts, self.patterns)

    @property
    def _most_patterns(self) -> int:
        return self._patterns.max_active if self.patterns else 0

    def _listed(self, states: Array, seats: Array, room: int) -> Array:
        features = np.empty((len(states), 1 + room), np.int16)
        _list_all(self.game.rules, self._fact_set, states, seats, features)
        return features

    def _with_patterns(self, rows: Array, first_column: int) -> Array:
        if self.patterns:
            add_patterns_to_rows(self._patterns.plan, rows, first_column)
        return rows

    def _with_rows_moved(
        self, array: Array, first: int, before: Mapping[str, Mapping[int, str]]
    ) -> Array:
        """Replace the rows of the patterns that are named `before`, which begin at `first`."""
        rows = {name: row for family in before.values() for row, name in family.items()}
        now = [name for family in self.pattern_names().values() for name in family.values()]
        sources = np.array([rows.get(name, -1) for name in now], np.int64)
        moved = array[..., sources, :]
        moved[..., sources < 0, :] = 0
        rest = array[..., first + sum(map(len, before.values())) :, :]
        return np.ascontiguousarray(np.concatenate([array[..., :first, :], moved, rest], axis=-2))

    def _check_rows(self, rows: int) -> None:
        """The kernels take a fact's number for a row, and do not check it."""
        if rows != self.inputs + EXTRA_ROWS + self.second:
            raise self.misfit()


def best_facts(game: Game) -> str:
    """Return the name of the set of facts that a trained network reads by default."""
    return next(iter(game.fact_sets))


@lru_cache(maxsize=4)
def _typical_positions(game: Game) -> tuple[Array, Array]:
    """Return the states after the seats' moves in some random games, and the seats that moved."""
    states, seats = list[Array](), list[int]()
    while len(states) < _TYPICAL_POSITIONS:
        key = key_for("typical positions", len(states))
        position, roll = Position.start(game, key), dice(key)
        while (legal := position.legal()) and len(states) < _MOST_TYPICAL_POSITIONS:
            seat = position.turn
            position.play(legal[roll(len(legal))])
            states.append(position.state.copy())
            seats.append(seat)
    by_seat = np.array(seats) != CHANCE
    return np.array(states)[by_seat], np.array(seats)[by_seat]


def _read_only(array: Array) -> Array:
    """Shared memory is read-only. With the same type everywhere, a kernel compiles only once."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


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
    patterns: Array  # `Patterns.plan`
    active: Array  # scratch space for a row of features
    pairs: Array


@network_value.register(_SparseInPlace)
def _value(network: _SparseInPlace, rules: Any, state: Array, seat: int) -> int:
    active = network.active
    active[0] = list_facts(rules, state, seat, network.fact_set, active[1:])
    if len(network.patterns):
        add_patterns(network.patterns, active)
    return sparse_value(network.weights, network.second, active, network.pairs)


@kernel
def _list_all(rules: Any, fact_set: int, states: Array, seats: Array, features: Array) -> None:
    for row in range(len(states)):
        features[row, 0] = list_facts(rules, states[row], seats[row], fact_set, features[row, 1:])
