"""A network as NEAT breeds it: int64[link, COLUMNS], in the order of the innovation numbers.

Neurons are numbered: the inputs, the outputs, and then hidden ones as they arise. The links form no
circle, even with those that are switched off.
"""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from ludogen.agents.evolution.recipes.neat.settings import Variation
from ludogen.games import FULL_SCALE, Array
from ludogen.games.rng import Stream

INNOVATION, SOURCE, TARGET, SHIFT, WEIGHT, IS_ON = range(6)
COLUMNS = 6
ONE = 4096

_FIRST_DEVIATION = ONE // 10
_LINK_TRIES = 8


class Innovations:
    """Gives the same numbers to the same change of structure, in whichever network it arises."""

    def __init__(self, inputs: int, outputs: int, living: Iterable[Array], first_free: int) -> None:
        """Links and neurons draw on one sequence of numbers, which goes on from `first_free`."""
        self.inputs, self.outputs = inputs, outputs
        self.first_free = max(first_free, inputs + outputs)
        rows = (row for graph in living for row in graph[:, :SHIFT].tolist())
        self._links = {(source, target): number for number, source, target in rows}
        self._neurons: dict[int, int] = {}

    def link(self, source: int, target: int, weight: int) -> list[int]:
        if (source, target) not in self._links:
            self._links[source, target] = self._new_number()
        return [self._links[source, target], source, target, 0, weight, 1]

    def neuron(self, split_link: int) -> int:
        if split_link not in self._neurons:
            self._neurons[split_link] = self._new_number()
        return self._neurons[split_link]

    def _new_number(self) -> int:
        self.first_free += 1
        return self.first_free - 1


def first_graph(links: int, innovations: Innovations, random: Stream) -> Array:
    """Each output has links from so many inputs, or from all."""
    inputs, rows = innovations.inputs, []
    for target in range(inputs, inputs + innovations.outputs):
        sources = random.permutation(inputs)[:links].tolist()
        weights = random.bell(_FIRST_DEVIATION, len(sources)).tolist()
        pairs = zip(sources, weights, strict=True)
        rows += [innovations.link(source, target, weight) for source, weight in pairs]
    return _ordered(np.array(rows))


def crossed(fitter: Array, other: Array, random: Stream) -> Array:
    """The fitter parent's links. One that both have comes from either."""
    own, theirs = _matching(fitter, other)
    child, is_taken = fitter.copy(), random.chances(0.5, len(own))
    child[own[is_taken]] = other[theirs[is_taken]]
    return child


def mutated(graph: Array, variation: Variation, innovations: Innovations, random: Stream) -> Array:
    child = graph.copy()
    for column, chance in ((WEIGHT, variation.weights), (SHIFT, variation.shifts)):
        steps = random.bell(variation.step, len(child)) * random.chances(chance, len(child))
        child[:, column] = (child[:, column] + steps).clip(-FULL_SCALE, FULL_SCALE)
    if random.chances(variation.toggle, 1)[0]:
        child[random.integer(len(child)), IS_ON] ^= 1
    if random.chances(variation.new_link, 1)[0]:
        child = _with_new_link(child, variation.step, innovations, random)
    if random.chances(variation.new_neuron, 1)[0]:
        child = _with_new_neuron(child, innovations, random)
    return child


def distance(first: Array, second: Array, weight_difference: float) -> float:
    """The links that only one has, and the mean difference in weight of the others."""
    own, theirs = _matching(first, second)
    difference = int(abs(first[own, WEIGHT] - second[theirs, WEIGHT]).sum())
    unshared = len(first) + len(second) - 2 * len(own)
    return unshared + weight_difference * difference / (ONE * max(1, len(own)))


def _matching(first: Array, second: Array) -> tuple[Array, Array]:
    """The rows of the links that both have, in each."""
    places = second[:-1, INNOVATION].searchsorted(first[:, INNOVATION])
    (own,) = (second[places, INNOVATION] == first[:, INNOVATION]).nonzero()
    return own, places[own]


def _with_new_link(graph: Array, step: int, innovations: Innovations, random: Stream) -> Array:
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
    """It takes a link's place, and passes on the positive or the negative part of its source."""
    at, sign = random.integer(len(graph)), 2 * random.integer(2) - 1
    number, source, target, shift, weight, is_on = graph[at].tolist()
    if not is_on:
        return graph
    neuron = innovations.neuron(number)
    into = innovations.link(source, neuron, sign * ONE)
    child = np.vstack([graph, into, innovations.link(neuron, target, sign * weight)])
    child[at, IS_ON], child[-2, SHIFT] = 0, shift
    return _ordered(child)


def _ordered(graph: Array) -> Array:
    return graph[graph[:, INNOVATION].argsort(kind="stable")]
