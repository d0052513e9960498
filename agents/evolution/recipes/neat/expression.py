"""A graph as the genome of a tree network, so that the CPU's and OpenCL's kernels run it.

A tree network's links join only neighbouring layers, so relays carry a value past the others. Its
neurons have no plain sum, but a tree of subtractions is one, if the weights make up for the signs.
A hidden neuron is rectified: the root of its tree is a `max`, whose right half is all zeros.
"""

from collections import defaultdict
from functools import cache
from graphlib import TopologicalSorter
from typing import NamedTuple

import numpy as np

from ludogen.agents.evolution.recipes.neat.graph import IS_ON, ONE, SOURCE
from ludogen.agents.networks.tree.genome import BINARY, GENE, UNARY, Shape
from ludogen.games import Array

_IDENTITY = UNARY.index("identity")
_SUBTRACT, _MAX = BINARY.index("subtract"), BINARY.index("max")


class _Link(NamedTuple):
    source: int
    shift: int
    weight: int


class _Neuron(NamedTuple):
    links: list[_Link]
    operations: list[int]


def expressed(graph: Array, inputs: int, outputs: int) -> Array:
    """Raises `InputError` if it is deeper or larger than a tree network may be."""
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


def _working_links(graph: Array, inputs: int, outputs: int) -> dict[int, list[_Link]]:
    """Those that lead to an output, by target, each after its sources. An unfed neuron gets a 0."""
    into = defaultdict(list)
    for source, target, shift, weight in graph[graph[:, IS_ON] == 1, SOURCE:IS_ON].tolist():
        into[target].append(_Link(source, shift, weight))
    working, waiting = {}, [*range(inputs, inputs + outputs)]
    while waiting:
        if (neuron := waiting.pop()) >= inputs and neuron not in working:
            working[neuron] = into[neuron] or [_Link(0, 0, 0)]
            waiting += (link.source for link in working[neuron])
    sorter = TopologicalSorter({at: [link.source for link in working[at]] for at in working})
    return {neuron: working[neuron] for neuron in sorter.static_order() if neuron in working}


def _layers(into: dict[int, list[_Link]], inputs: int, outputs: int) -> list[dict[int, _Neuron]]:
    """After the inputs. A relay has the number of the neuron whose value it carries."""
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
    return _Neuron([_Link(source, 0, ONE)], [])


def _summing(links: list[_Link]) -> _Neuron:
    pairs = zip(links, _signs(len(links)), strict=True)
    signed = [_Link(source, shift, sign * weight) for (source, shift, weight), sign in pairs]
    return _Neuron(signed, [_SUBTRACT] * (len(links) - 1))


def _rectifying(links: list[_Link]) -> _Neuron:
    total, zeros = _summing(links), max(1, len(links) - 1)
    nothing = [_Link(links[0].source, 0, 0)] * zeros
    return _Neuron(total.links + nothing, total.operations + [_MAX] * zeros)


@cache
def _signs(count: int) -> tuple[int, ...]:
    """With which each of so many links leaves a balanced tree of subtractions."""
    if count == 1:
        return (1,)
    return *_signs((count + 1) // 2), *(-sign for sign in _signs(count // 2))
