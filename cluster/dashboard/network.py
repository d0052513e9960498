"""One network as the viewer shows it: its parts, and what it makes of any inputs."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ludogen.agents.networks.architecture import Architecture
from ludogen.agents.networks.evaluator import Bank
from ludogen.agents.networks.sparse.architecture import SparseArchitecture
from ludogen.agents.networks.sparse.genome import BIASES, OUTPUTS
from ludogen.agents.networks.tree import reference
from ludogen.agents.networks.tree.architecture import TreeArchitecture
from ludogen.agents.networks.tree.genome import BINARY, UNARY, Shape, split
from ludogen.cluster.dashboard.routes import Arguments
from ludogen.games import FULL_SCALE, Array, InputError, Position
from ludogen.games.display.board import View, display_of


@dataclass(frozen=True)
class Network(ABC):
    architecture: Architecture
    genome: Array

    @abstractmethod
    def describe(self) -> View: ...

    @abstractmethod
    def see(self, position: Position, seat: int) -> View: ...

    @abstractmethod
    def respond(self, given: Arguments) -> View: ...

    @cached_property
    def _bank(self) -> Bank:
        return self.architecture.compile([self.genome])

    def outputs(self, features: Array) -> Array:
        """[position, output], from the kernel that plays the games."""
        return self._bank.evaluate(np.zeros(len(features), np.int64), features)

    def features(self, positions: list[Position], seat: int) -> Array:
        states = np.stack([position.state for position in positions])
        return self.architecture.features(states, np.full(len(states), seat, np.int64))


class TreeNetwork(Network):
    architecture: TreeArchitecture

    def describe(self) -> View:
        shape, sizes = Shape.of(self.genome), self.architecture.game.feature_sets
        links, operations = split(self.genome, shape)
        return {
            "kind": "tree",
            "neurons": shape.neurons,
            "links": np.split(links, np.cumsum(shape.links[:-1], dtype=int)),
            "unary": UNARY,
            "operations": [BINARY[operation] for operation in operations],
            "inputs": [
                f"{name} {index + 1}"
                for name in self.architecture.feature_sets
                for index in range(sizes[name])
            ],
        }

    def see(self, position: Position, seat: int) -> View:
        return {"inputs": self.features([position], seat)[0]}

    def respond(self, given: Arguments) -> View:
        inputs = given.integers("inputs", -FULL_SCALE, FULL_SCALE)
        if len(inputs) != self.architecture.inputs:
            raise InputError(
                f"This network has {self.architecture.inputs} inputs, not {len(inputs)}."
            )
        return {
            "outputs": self.outputs(np.array([inputs], np.int16))[0],
            # The kernel tells only the last layer.
            "hidden": reference.layer_values(self.genome, inputs)[:-1],
        }


class SparseNetwork(Network):
    architecture: SparseArchitecture

    def describe(self) -> View:
        facts = self.architecture.game.sparse_inputs
        return {"kind": "sparse", "facts": facts, "unit_weights": self.genome[OUTPUTS]}

    def see(self, position: Position, seat: int) -> View:
        count, *facts = self.features([position], seat)[0].tolist()
        display = display_of(position.game)
        maps = display.fact_maps(position, seat)
        return {"inputs": facts[:count], "maps": maps, "groups": display.fact_groups(maps)}

    def respond(self, given: Arguments) -> View:
        """`heat` is each fact's effect on the output, or its weight into the hidden `unit`."""
        game = self.architecture.game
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
        facts = self.architecture.game.sparse_inputs
        rows = np.tile(np.array([len(active) + 1, *active, 0], np.int16), (facts, 1))
        rows[:, -1], signs = np.arange(facts), np.ones(facts, np.int64)
        for index, fact in enumerate(active):
            rows[fact, : len(active)] = [len(active) - 1, *active[:index], *active[index + 1 :]]
            signs[fact] = -1
        return signs * (self.outputs(rows)[:, 0] - output)


_VIEWERS: dict[str, type[Network]] = {"tree": TreeNetwork, "sparse": SparseNetwork}


def network_of(architecture: Architecture, genome: Array) -> Network:
    architecture.check(genome)
    if architecture.kind not in _VIEWERS:
        raise InputError(f"The dashboard cannot draw a {architecture.kind} network.")
    return _VIEWERS[architecture.kind](architecture, genome)
