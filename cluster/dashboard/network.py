"""One network as the viewer shows it: its parts, and what it makes of any inputs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ludogen.agents.networks import reference
from ludogen.agents.networks.encoding import Encoding, SparseEncoding, TreeEncoding
from ludogen.agents.networks.evaluator import Bank
from ludogen.agents.networks.genome import BINARY, UNARY, Shape, split
from ludogen.agents.networks.simd import CpuEvaluator
from ludogen.agents.networks.sparse import BIASES, OUTPUTS
from ludogen.cluster.dashboard.fact_maps import board_maps, other_groups
from ludogen.cluster.dashboard.routes import Arguments, View
from ludogen.games.errors import InputError
from ludogen.games.interface import FULL_SCALE
from ludogen.games.jit import Array
from ludogen.games.position import Position


@dataclass(frozen=True)
class Network:
    encoding: Any
    genome: Array

    @cached_property
    def _bank(self) -> Bank:
        return self.encoding.compile([self.genome])

    def outputs(self, features: Array) -> Array:
        """[position, output], from the kernel that plays the games."""
        return CpuEvaluator().evaluate(self._bank, np.zeros(len(features), np.int64), features)

    def features(self, positions: list[Position], seat: int) -> Array:
        states = np.stack([position.state for position in positions])
        return self.encoding.features(states, np.full(len(states), seat, np.int64))


class TreeNetwork(Network):
    encoding: TreeEncoding

    def describe(self) -> View:
        shape, sizes = Shape.of(self.genome), self.encoding.game.feature_sets
        links, operations = split(self.genome, shape)
        return {
            "kind": "tree",
            "neurons": shape.neurons,
            "links": np.split(links, np.cumsum(shape.links[:-1], dtype=int)),
            "unary": UNARY,
            "operations": [BINARY[operation] for operation in operations],
            "inputs": [
                f"{name} {index + 1}"
                for name in self.encoding.feature_sets
                for index in range(sizes[name])
            ],
        }

    def see(self, position: Position, seat: int) -> View:
        return {"inputs": self.features([position], seat)[0]}

    def respond(self, given: Arguments) -> View:
        inputs = given.integers("inputs", -FULL_SCALE, FULL_SCALE)
        if len(inputs) != self.encoding.inputs:
            raise InputError(f"This network has {self.encoding.inputs} inputs, not {len(inputs)}.")
        return {
            "outputs": self.outputs(np.array([inputs], np.int16))[0],
            # The kernel tells only the last layer.
            "hidden": reference.layer_values(self.genome, inputs)[:-1],
        }


class SparseNetwork(Network):
    encoding: SparseEncoding

    def describe(self) -> View:
        facts = self.encoding.game.sparse_inputs
        return {"kind": "sparse", "facts": facts, "unit_weights": self.genome[OUTPUTS]}

    def see(self, position: Position, seat: int) -> View:
        count, *facts = self.features([position], seat)[0].tolist()
        maps = board_maps(position, seat)
        groups = other_groups(position.game, maps)
        return {"inputs": facts[:count], "maps": maps, "groups": groups}

    def respond(self, given: Arguments) -> View:
        """`heat` is each fact's effect on the output, or its weight into the hidden `unit`."""
        game = self.encoding.game
        active = given.integers("inputs", 0, game.sparse_inputs - 1)
        unit = given.integer("unit", None, high=self.genome.shape[1] - 1)
        if len(active) > game.max_active:
            raise InputError(f"At most {game.max_active} facts can be true at once.")
        output = self.outputs(np.array([[len(active), *active]], np.int16))[0]
        sums = self.genome[[*active, BIASES]].sum(axis=0)
        weights = self.genome[: game.sparse_inputs]
        heat = self._effects(active, int(output[0])) if unit is None else weights[:, unit]
        return {"outputs": output, "hidden": sums.clip(0, 32767), "heat": heat}

    def _effects(self, active: list[int], output: int) -> Array:
        """[fact]: the output with it, less the output without it."""
        facts = self.encoding.game.sparse_inputs
        rows = np.tile(np.array([len(active) + 1, *active, 0], np.int16), (facts, 1))
        rows[:, -1], signs = np.arange(facts), np.ones(facts, np.int64)
        for index, fact in enumerate(active):
            rows[fact, : len(active)] = [len(active) - 1, *active[:index], *active[index + 1 :]]
            signs[fact] = -1
        return signs * (self.outputs(rows)[:, 0] - output)


def network_of(encoding: Encoding, genome: Array) -> TreeNetwork | SparseNetwork:
    encoding.check(genome)
    return (TreeNetwork if isinstance(encoding, TreeEncoding) else SparseNetwork)(encoding, genome)
