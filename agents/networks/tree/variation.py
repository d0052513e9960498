"""Fresh, mutated and crossed genomes of tree networks."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from ludogen.agents.networks.tree.genome import (
    BINARY,
    GENE,
    LINK_GENES,
    OPERATION,
    SHIFT,
    SOURCE,
    TARGET,
    UNARY,
    WEIGHT,
    Binary,
    Shape,
    Unary,
    split,
    targets_of,
)
from ludogen.games import FULL_SCALE, Array
from ludogen.games.core.options import Options
from ludogen.games.rng import Stream

# While a genome is being changed, each link carries the binary operation that precedes it, so
# that moving a link to another neuron leaves the other neurons' operations where they were.
_JOIN = LINK_GENES


class Variation(Options):
    """How genomes are made and changed."""

    unary: tuple[Unary, ...] = Field(UNARY, min_length=1, description="Operations for links.")
    binary: tuple[Binary, ...] = Field(
        BINARY, min_length=1, description="Operations that join a neuron's links."
    )
    start: Literal["linear", "random"] = Field(
        "linear",
        description="Fresh genomes have the first operation of each list and no shifts (linear), "
        "or any (random).",
    )
    mutations: float = Field(10, gt=0, le=1000, description="Changes per 1,000 genes.")
    weights: int = Field(90, ge=0, le=10**6, description="Relative odds of changing a weight.")
    shifts: int = Field(4, ge=0, le=10**6, description="Relative odds of changing a shift.")
    links: int = Field(3, ge=0, le=10**6, description="Relative odds of moving a link's end.")
    operations: int = Field(3, ge=0, le=10**6, description="Relative odds of a new operation.")
    step: int = Field(
        3000, ge=1, le=FULL_SCALE, description="Standard deviation of a weight's or shift's change."
    )
    switch_percent: float = Field(
        0.2, gt=0, le=50, description="Chance, at each gene, that crossing switches parent."
    )

    @model_validator(mode="after")
    def _something_changes(self) -> Self:
        if not self.weights + self.shifts + self.links + self.operations:
            raise ValueError("one of weights, shifts, links and operations should be above 0.")
        return self

    @property
    def unary_codes(self) -> Array:
        """The numbers that genomes use for the allowed unary operations."""
        return np.array([UNARY.index(name) for name in self.unary])

    @property
    def binary_codes(self) -> Array:
        """The numbers that genomes use for the allowed binary operations."""
        return np.array([BINARY.index(name) for name in self.binary])


def random_genome(shape: Shape, stream: Stream, variation: Variation | None = None) -> Array:
    """Return a fresh genome of this shape. Without `variation`, it may have any operations."""
    variation = variation or Variation(start="random")
    count, sizes = sum(shape.links), np.array(shape.neurons)
    links = np.zeros((count, LINK_GENES + 1), np.int64)
    links[:, SOURCE] = stream.integers(sizes[shape.link_layers], count)
    links[:, TARGET] = np.arange(count) % sizes[shape.link_layers + 1]
    links[:, WEIGHT] = stream.integers(2 * FULL_SCALE + 1, count) - FULL_SCALE
    links[:, OPERATION], links[:, _JOIN] = variation.unary_codes[0], variation.binary_codes[0]
    if variation.start == "random":
        links[:, SHIFT] = stream.integers(2 * FULL_SCALE + 1, count) - FULL_SCALE
        links[:, OPERATION] = _any_of(variation.unary_codes, count, stream)
        links[:, _JOIN] = _any_of(variation.binary_codes, count, stream)
    return _to_genome(links, shape, stream)


def mutate(genome: Array, stream: Stream, variation: Variation) -> Array:
    """Return a copy with some weights, shifts, links and operations changed at random."""
    shape = Shape.of(genome)
    links, sizes = _to_links(genome, shape, variation), np.array(shape.neurons)
    count = max(1, round(len(genome) * variation.mutations / 1000))
    # Weights and shifts count twice, since links and operations each have two columns.
    odds = {WEIGHT: 2 * variation.weights, SHIFT: 2 * variation.shifts}
    odds |= dict.fromkeys([SOURCE, TARGET], variation.links)
    odds |= dict.fromkeys([OPERATION, _JOIN], variation.operations)
    limits = np.cumsum(list(odds.values()))
    kinds = np.searchsorted(limits, stream.integers(limits[-1], count), side="right")
    rows, columns = stream.integers(len(links), count), np.array(list(odds))[kinds]

    layers = shape.link_layers[rows]
    steps = stream.bell(variation.step, count)
    nudged = (links[rows, columns] + steps).clip(-FULL_SCALE, FULL_SCALE)
    ends = stream.integers(sizes[layers + (columns == TARGET)], count)
    unary = _any_of(variation.unary_codes, count, stream)
    binary = _any_of(variation.binary_codes, count, stream)
    changed = np.choose(kinds, [nudged, nudged, ends, ends, unary, binary])
    # numpy does not promise which of two writes to one cell wins.
    _, once = np.unique(rows * links.shape[1] + columns, return_index=True)
    links[rows[once], columns[once]] = changed[once]
    return _to_genome(links, shape, stream)


def cross(first: Array, second: Array, stream: Stream, variation: Variation) -> Array:
    """Copy genes from one of two parents of the same shape, now and then switching to the other."""
    shape = Shape.of(first)
    parents = [_to_links(genome, shape, variation) for genome in (first, second)]
    switches = stream.chances(variation.switch_percent / 100, parents[0].size)
    from_second = (switches.cumsum() % 2).reshape(parents[0].shape)
    return _to_genome(np.where(from_second, parents[1], parents[0]), shape, stream)


def _any_of(codes: Array, count: int, stream: Stream) -> Array:
    return codes[stream.integers(len(codes), count)]


def _by_neuron(links: Array, shape: Shape) -> tuple[Array, Array]:
    """Return the order that groups links by neuron, and those that are not a neuron's first."""
    targets = targets_of(links, shape)
    order = np.argsort(targets, kind="stable")
    return order, order[1:][targets[order[1:]] == targets[order[:-1]]]


def _to_links(genome: Array, shape: Shape, variation: Variation) -> Array:
    genes, binary = split(genome, shape)
    links = np.column_stack([genes, np.full(len(genes), variation.binary_codes[0])])
    links[_by_neuron(links, shape)[1], _JOIN] = binary
    return links


def _to_genome(links: Array, shape: Shape, stream: Stream) -> Array:
    for layer, part in enumerate(np.split(links, np.cumsum(shape.links[:-1], dtype=int))):
        _reach_all(part[:, TARGET], shape.neurons[layer + 1], stream)
        if layer:
            _reach_all(part[:, SOURCE], shape.neurons[layer], stream)
    binary = links[_by_neuron(links, shape)[1], _JOIN]
    return np.concatenate([shape.header, links[:, :LINK_GENES].ravel(), binary]).astype(GENE)


def _reach_all(ends: Array, neurons: int, stream: Stream) -> None:
    """Move spare links, in place, so that at least one ends at every neuron."""
    missing = np.flatnonzero(np.bincount(ends, minlength=neurons) == 0)
    if len(missing):
        order = stream.permutation(len(ends))
        _, needed = np.unique(ends[order], return_index=True)
        ends[np.delete(order, needed)[: len(missing)]] = missing
