"""The genome of a tree network: one flat array of integers.

    the number of layers, inputs and outputs included
    the number of neurons in each layer
    the number of links into each layer after the first
    for each link, layer by layer: source, target, shift, weight, unary operation
    for each neuron after the inputs, the binary operation between each two of its links

Sources and targets count within their layers. A neuron takes its links in the genome's order.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal, get_args

import numpy as np

from ludogen.games import FULL_SCALE, Array, InputError

Unary = Literal["identity", "sine", "log", "square", "root", "tangent", "negate"]
Binary = Literal[
    "average", "divide", "subtract", "multiply", "max", "min", "paraboloid", "reverse-paraboloid"
]
UNARY: tuple[Unary, ...] = get_args(Unary)
BINARY: tuple[Binary, ...] = get_args(Binary)

SOURCE, TARGET, SHIFT, WEIGHT, OPERATION = range(5)
LINK_GENES = 5
GENE = np.int16

MAX_LAYERS = 16
MAX_NEURONS = 16_000
MAX_LINKS = 30_000


@dataclass(frozen=True)
class Shape:
    """The sizes of a tree network, which its genome starts with."""

    neurons: tuple[int, ...]  # in each layer
    links: tuple[int, ...]  # into each layer after the first

    @classmethod
    def of(cls, genome: Array) -> "Shape":
        """Read the shape from a genome's header."""
        layers = int(genome[0])
        sizes = genome[1 : 2 * layers].tolist()
        return _shared_shape(tuple(sizes[:layers]), tuple(sizes[layers:]))

    @property
    def header(self) -> tuple[int, ...]:
        """The genes that state this shape."""
        return (len(self.neurons), *self.neurons, *self.links)

    @property
    def genes(self) -> int:
        """The length of a genome of this shape."""
        return len(self.header) + (LINK_GENES + 1) * sum(self.links) - sum(self.neurons[1:])

    @cached_property
    def link_layers(self) -> Array:
        """For each link, the layer that it comes from."""
        return np.repeat(np.arange(len(self.links)), self.links)

    @cached_property
    def layer_starts(self) -> Array:
        """For each layer, the number of its first neuron, counting through the whole network."""
        return np.cumsum((0, *self.neurons))

    def least_links(self, layer: int) -> int:
        """Return the fewest links from `layer` that leave no hidden or output neuron cut off."""
        return max(self.neurons[layer + 1], self.neurons[layer] if layer else 0)

    def check(self) -> None:
        """Raise `InputError`, with a clause for the caller to complete, if it cannot be built."""
        if not 2 <= len(self.neurons) <= MAX_LAYERS or len(self.links) != len(self.neurons) - 1:
            raise InputError(f"a network has 2 to {MAX_LAYERS} layers, with links between them.")
        if min(self.neurons) < 1 or sum(self.neurons) > MAX_NEURONS:
            raise InputError(f"a network has neurons in each layer, and {MAX_NEURONS} at most.")
        if sum(self.links) > MAX_LINKS:
            raise InputError(f"a network has {MAX_LINKS} links at most, not {sum(self.links)}.")
        for layer, links in enumerate(self.links):
            if links < self.least_links(layer):
                sizes = self.neurons[layer : layer + 2]
                raise InputError(
                    f"{links} links cannot join layers of {sizes[0]} and {sizes[1]} neurons; "
                    f"they need at least {self.least_links(layer)}."
                )


# Genomes of one shape share its cached tables.
_shared_shape = lru_cache(maxsize=128)(Shape)


def split(genome: Array, shape: Shape) -> tuple[Array, Array]:
    """Return views of a genome's links, [link, LINK_GENES], and of its binary operations."""
    start = len(shape.header)
    stop = start + LINK_GENES * sum(shape.links)
    return genome[start:stop].reshape(-1, LINK_GENES), genome[stop:]


def targets_of(links: Array, shape: Shape) -> Array:
    """Return each link's target neuron, counting through the whole network."""
    # numpy sorts 16-bit numbers by radix, several times faster.
    return (shape.layer_starts[shape.link_layers + 1] + links[:, TARGET]).astype(np.int16)


def check_genome(genome: Array) -> None:
    """Raise `InputError` unless every gene is sound. The kernels rely on it."""
    if len(genome) == 0 or not 0 < 2 * genome[0] <= len(genome):
        raise InputError("the genome's header is cut short.")
    shape = Shape.of(genome)
    shape.check()
    if len(genome) != shape.genes:
        raise InputError(f"the genome has {len(genome)} genes, but its shape needs {shape.genes}.")
    links, binary = split(genome, shape)
    sizes = np.array(shape.neurons)
    ranges = {
        "source": (links[:, SOURCE], 0, sizes[shape.link_layers] - 1),
        "target": (links[:, TARGET], 0, sizes[shape.link_layers + 1] - 1),
        "shift or weight": (links[:, SHIFT : WEIGHT + 1], -FULL_SCALE, FULL_SCALE),
        "unary operation": (links[:, OPERATION], 0, len(UNARY) - 1),
        "binary operation": (binary, 0, len(BINARY) - 1),
    }
    for name, (genes, low, high) in ranges.items():
        if ((genes < low) | (genes > high)).any():
            raise InputError(f"the genome has a {name} out of range.")
    if len(np.unique(targets_of(links, shape))) != sum(shape.neurons[1:]):
        raise InputError("the genome has a neuron with no link in.")
