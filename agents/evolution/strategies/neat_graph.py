"""A network as NEAT breeds it, and its translation into a tree network that the kernels run.

A graph is an int64[link, COLUMNS] array, sorted by innovation number. Its neurons are numbered: the
inputs first, then the outputs, and then hidden ones as they arise. The links form no cycle, even
counting those that are switched off.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from graphlib import TopologicalSorter
from typing import NamedTuple

import numpy as np
from pydantic import Field

from ludogen.agents.networks.tree.genome import BINARY, GENE, UNARY, Shape
from ludogen.games import FULL_SCALE, Array
from ludogen.games.core.options import Options
from ludogen.games.rng import Stream

INNOVATION, SOURCE, TARGET, SHIFT, WEIGHT, IS_ON = range(6)
COLUMNS = 6
UNIT_WEIGHT = 4096
"""The weight with which a link passes its source's value on unchanged."""

_FIRST_DEVIATION = UNIT_WEIGHT // 10
_LINK_TRIES = 8
_IDENTITY = UNARY.index("identity")
_SUBTRACT, _MAX = BINARY.index("subtract"), BINARY.index("max")


class Mutation(Options):
    """How a child differs from its parents. A weight of 4,096 stands for 1."""

    weights: float = Field(0.3, ge=0, le=1, description="The chance that each weight changes.")
    shifts: float = Field(0.05, ge=0, le=1, description="The chance that each shift changes.")
    step: int = Field(
        150,
        ge=1,
        le=FULL_SCALE,
        description="The standard deviation of a weight's or shift's change.",
    )
    new_link: float = Field(0.3, ge=0, le=1, description="The chance of a new link.")
    new_neuron: float = Field(
        0.1, ge=0, le=1, description="The chance that a new neuron splits a link."
    )
    toggle: float = Field(0.02, ge=0, le=1, description="The chance that a link goes on or off.")


class Innovations:
    """Gives the same numbers to the same change of structure, in whichever network it arises."""

    def __init__(self, inputs: int, outputs: int, living: Iterable[Array], first_free: int) -> None:
        """Take over the links of the `living` graphs, and number new ones from `first_free` on.

        Links and neurons share one sequence of numbers.
        """
        self.inputs, self.outputs = inputs, outputs
        self.first_free = max(first_free, inputs + outputs)
        rows = (row for graph in living for row in graph[:, :SHIFT].tolist())
        self._links = {(source, target): number for number, source, target in rows}
        self._neurons: dict[int, int] = {}

    def link(self, source: int, target: int, weight: int) -> list[int]:
        """Return a graph's row for a link, with the innovation number of its two ends."""
        if (source, target) not in self._links:
            self._links[source, target] = self._new_number()
        return [self._links[source, target], source, target, 0, weight, 1]

    def neuron(self, split_link: int) -> int:
        """Return the number of the neuron that splits the link with this innovation number."""
        if split_link not in self._neurons:
            self._neurons[split_link] = self._new_number()
        return self._neurons[split_link]

    def _new_number(self) -> int:
        self.first_free += 1
        return self.first_free - 1


def first_graph(links: int, innovations: Innovations, random: Stream) -> Array:
    """Return a graph with no hidden neuron, in which up to `links` inputs feed each output."""
    inputs, rows = innovations.inputs, []
    for target in range(inputs, inputs + innovations.outputs):
        sources = random.permutation(inputs)[:links].tolist()
        weights = random.bell(_FIRST_DEVIATION, len(sources)).tolist()
        pairs = zip(sources, weights, strict=True)
        rows += [innovations.link(source, target, weight) for source, weight in pairs]
    return _ordered(np.array(rows))


def crossed(fitter: Array, other: Array, random: Stream) -> Array:
    """Return a child with the fitter parent's links. A shared link comes from either parent."""
    own, theirs = _matching(fitter, other)
    child, is_taken = fitter.copy(), random.chances(0.5, len(own))
    child[own[is_taken]] = other[theirs[is_taken]]
    return child


def mutated(graph: Array, mutation: Mutation, innovations: Innovations, random: Stream) -> Array:
    """Return a copy with some weights and shifts moved, and perhaps a change of structure."""
    child = graph.copy()
    for column, chance in ((WEIGHT, mutation.weights), (SHIFT, mutation.shifts)):
        steps = random.bell(mutation.step, len(child)) * random.chances(chance, len(child))
        child[:, column] = (child[:, column] + steps).clip(-FULL_SCALE, FULL_SCALE)
    if random.chances(mutation.toggle, 1)[0]:
        child[random.integer(len(child)), IS_ON] ^= 1
    if random.chances(mutation.new_link, 1)[0]:
        child = _with_new_link(child, mutation.step, innovations, random)
    if random.chances(mutation.new_neuron, 1)[0]:
        child = _with_new_neuron(child, innovations, random)
    return child


def distance(first: Array, second: Array, weight_difference: float) -> float:
    """Return the compatibility distance of two graphs.

    It counts the links that only one has, and adds `weight_difference` times the mean difference in
    weight of those that they share.
    """
    own, theirs = _matching(first, second)
    difference = int(abs(first[own, WEIGHT] - second[theirs, WEIGHT]).sum())
    unshared = len(first) + len(second) - 2 * len(own)
    return unshared + weight_difference * difference / (UNIT_WEIGHT * max(1, len(own)))


def _matching(first: Array, second: Array) -> tuple[Array, Array]:
    """Return the rows, in the first graph and in the second, of the links that both have."""
    places = second[:-1, INNOVATION].searchsorted(first[:, INNOVATION])
    (own,) = (second[places, INNOVATION] == first[:, INNOVATION]).nonzero()
    return own, places[own]


def _with_new_link(graph: Array, step: int, innovations: Innovations, random: Stream) -> Array:
    """Add a link that makes no cycle, if a few tries find one."""
    inputs, first_hidden = innovations.inputs, innovations.inputs + innovations.outputs
    after = defaultdict(set)
    for source, target in graph[:, SOURCE:SHIFT].tolist():
        after[source].add(target)
    hidden = sorted(neuron for neuron in after if neuron >= first_hidden)
    sources, targets = [*range(inputs), *hidden], [*range(inputs, first_hidden), *hidden]
    for _ in range(_LINK_TRIES):
        source, target = (ends[random.integer(len(ends))] for ends in (sources, targets))
        if target not in after[source] and source not in _reached(target, after):
            weight = int(random.bell(step, 1).clip(-FULL_SCALE, FULL_SCALE)[0])
            return _ordered(np.vstack([graph, innovations.link(source, target, weight)]))
    return graph


def _reached(start: int, after: dict[int, set[int]]) -> set[int]:
    reached, edge = set(), {start}
    while edge:
        reached |= edge
        edge = {target for neuron in edge for target in after.get(neuron, ())} - reached
    return reached


def _with_new_neuron(graph: Array, innovations: Innovations, random: Stream) -> Array:
    """Split a link with a neuron that passes on the positive or the negative part of its source."""
    at, sign = random.integer(len(graph)), 2 * random.integer(2) - 1
    number, source, target, shift, weight, is_on = graph[at].tolist()
    if not is_on:
        return graph
    neuron = innovations.neuron(number)
    into = innovations.link(source, neuron, sign * UNIT_WEIGHT)
    child = np.vstack([graph, into, innovations.link(neuron, target, sign * weight)])
    child[at, IS_ON], child[-2, SHIFT] = 0, shift
    return _ordered(child)


def _ordered(graph: Array) -> Array:
    return graph[graph[:, INNOVATION].argsort(kind="stable")]


class _InLink(NamedTuple):
    source: int
    shift: int
    weight: int


class _Neuron(NamedTuple):
    links: list[_InLink]
    operations: list[int]


def expressed(graph: Array, inputs: int, outputs: int) -> Array:
    """Return the genome of a tree network that computes what the graph does.

    A tree network links only neighbouring layers, so relay neurons carry a value past the others.
    It has no plain sum, so a sum is a tree of subtractions whose weights make up for the signs.
    A hidden neuron is rectified: the root of its tree is a `max` whose right half is all zeros.

    Raises `InputError` if the result is deeper or larger than a tree network may be.
    """
    layers = _layers(_working_links(graph, inputs, outputs), inputs, outputs)
    counts = (sum(len(neuron.links) for neuron in layer.values()) for layer in layers)
    shape = Shape((inputs, *map(len, layers)), tuple(counts))
    shape.check()
    genes, operations, places = [*shape.header], [], {at: at for at in range(inputs)}
    for layer in layers:
        for target, neuron in enumerate(layer.values()):
            for source, shift, weight in neuron.links:
                genes += places[source], target, shift, weight, _IDENTITY
            operations += neuron.operations
        places = {number: at for at, number in enumerate(layer)}
    return np.array(genes + operations, GENE)


def _working_links(graph: Array, inputs: int, outputs: int) -> dict[int, list[_InLink]]:
    """Return the links that lead to an output, by target, in topological order.

    A neuron that no link feeds gets one of weight 0.
    """
    into = defaultdict(list)
    for source, target, shift, weight in graph[graph[:, IS_ON] == 1, SOURCE:IS_ON].tolist():
        into[target].append(_InLink(source, shift, weight))
    working, waiting = {}, [*range(inputs, inputs + outputs)]
    while waiting:
        if (neuron := waiting.pop()) >= inputs and neuron not in working:
            working[neuron] = into[neuron] or [_InLink(0, 0, 0)]
            waiting += (link.source for link in working[neuron])
    sorter = TopologicalSorter({at: [link.source for link in working[at]] for at in working})
    return {neuron: working[neuron] for neuron in sorter.static_order() if neuron in working}


def _layers(into: dict[int, list[_InLink]], inputs: int, outputs: int) -> list[dict[int, _Neuron]]:
    """Return the layers after the inputs. A relay has the number of the neuron that it carries."""
    depths = dict.fromkeys(range(inputs), 0)
    for neuron, links in into.items():
        depths[neuron] = 1 + max(depths[link.source] for link in links)
    layers = [{neuron: _summing(into[neuron]) for neuron in range(inputs, inputs + outputs)}]
    for depth in range(max(depths.values()) - 1, 0, -1):
        needed = sorted({link.source for neuron in layers[0].values() for link in neuron.links})
        layer = {at: _rectifying(into[at]) if depths[at] == depth else _relay(at) for at in needed}
        layers.insert(0, layer)
    return layers


def _relay(source: int) -> _Neuron:
    return _Neuron([_InLink(source, 0, UNIT_WEIGHT)], [])


def _summing(links: list[_InLink]) -> _Neuron:
    pairs = zip(links, _signs(len(links)), strict=True)
    signed = [_InLink(source, shift, sign * weight) for (source, shift, weight), sign in pairs]
    return _Neuron(signed, [_SUBTRACT] * (len(links) - 1))


def _rectifying(links: list[_InLink]) -> _Neuron:
    total, zeros = _summing(links), max(1, len(links) - 1)
    nothing = [_InLink(links[0].source, 0, 0)] * zeros
    return _Neuron(total.links + nothing, total.operations + [_MAX] * zeros)


@cache
def _signs(count: int) -> tuple[int, ...]:
    """Return the sign with which each of `count` terms leaves a balanced tree of subtractions."""
    if count == 1:
        return (1,)
    return *_signs((count + 1) // 2), *(-sign for sign in _signs(count // 2))
