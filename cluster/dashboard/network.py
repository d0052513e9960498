"""One network as the viewer shows it: its parts, and what it makes of any inputs."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ludogen.agents.networks.architecture import Architecture
from ludogen.agents.networks.evaluator import Bank
from ludogen.agents.networks.sparse import reference as sparse_reference
from ludogen.agents.networks.sparse.architecture import SparseArchitecture
from ludogen.agents.networks.sparse.genome import Layers
from ludogen.agents.networks.tree import reference
from ludogen.agents.networks.tree.architecture import TreeArchitecture
from ludogen.agents.networks.tree.genome import BINARY, UNARY, Shape, split
from ludogen.cluster.dashboard.routes import Arguments
from ludogen.games import BASIC_FACTS, FULL_SCALE, Array, InputError, Position
from ludogen.games.display.board import Display, View, display_of
from ludogen.games.rng import Stream

_SAMPLED_MOVES = 3000


@dataclass(frozen=True)
class Network(ABC):
    """A network in the viewer. Each kind has a subclass, whose answers its script draws."""

    architecture: Architecture
    genome: Array

    @abstractmethod
    def describe(self) -> View:
        """Return its structure and weights, which no position changes."""

    @abstractmethod
    def see(self, position: Position, seat: int) -> View:
        """Return the inputs that it gets for a position, as `seat` sees that."""

    @abstractmethod
    def respond(self, given: Arguments) -> View:
        """Return its outputs and hidden units for the `inputs` that the page sent."""

    @cached_property
    def _bank(self) -> Bank:
        return self.architecture.compile([self.genome])

    def outputs(self, features: Array) -> Array:
        """Return [position, output], from the kernel that plays the games."""
        return self._bank.evaluate(np.zeros(len(features), np.int64), features)

    def features(self, positions: list[Position], seat: int) -> Array:
        """Return [position, input], as `seat` sees each position."""
        states = np.stack([position.state for position in positions])
        return self.architecture.features(states, np.full(len(states), seat, np.int64))


class TreeNetwork(Network):
    """A tree network, shown link by link."""

    architecture: TreeArchitecture

    def describe(self) -> View:
        shape = Shape.of(self.genome)
        links, operations = split(self.genome, shape)
        return {
            "kind": "tree",
            "neurons": shape.neurons,
            "links": np.split(links, np.cumsum(shape.links[:-1], dtype=int)),
            "unary": UNARY,
            "operations": [BINARY[operation] for operation in operations],
            "inputs": self._input_names(0),
        }

    def see(self, position: Position, seat: int) -> View:
        return {"inputs": self.features([position], seat)[0], "names": self._input_names(seat)}

    def _input_names(self, seat: int) -> list[str]:
        display, sets = display_of(self.architecture.game), self.architecture.feature_sets
        return [name for features in sets for name in display.input_names(features, seat)]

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
    """A sparse network, shown as its hidden units and as heat maps of its facts."""

    architecture: SparseArchitecture

    def describe(self) -> View:
        layers = Layers.of(self.genome, self.architecture.second)
        groups = [
            *self._display().fact_names().values(),
            *self.architecture.pattern_names().values(),
        ]
        return {
            "kind": self.architecture.kind,
            "facts": self.architecture.inputs,
            "names": {fact: name for group in groups for fact, name in group.items()},
            "unit_weights": layers.direct,
            "second_weights": layers.second_outputs,
            "second_links": layers.links.T,
        }

    def see(self, position: Position, seat: int) -> View:
        count, *facts = self.features([position], seat)[0].tolist()
        maps = self._display().fact_maps(position, seat)
        groups = self._used(self._display().fact_groups(maps, self.architecture.own_inputs))
        # A family has thousands of patterns, so only the true ones are shown.
        for family, names in self.architecture.pattern_names().items():
            if true := [fact for fact in facts[:count] if fact in names]:
                groups[f"True patterns: {family}"] = true
        return {"inputs": facts[:count], "maps": self._used(maps), "groups": groups}

    def respond(self, given: Arguments) -> View:
        """`heat` is each fact's effect on the output, or its weight into the hidden `unit`."""
        most = self.architecture.max_active
        active = given.integers("inputs", 0, self.architecture.inputs - 1)
        unit = given.integer("unit", None, high=self.genome.shape[1] - 1)
        if len(active) > most:
            raise InputError(f"At most {most} facts can be true at once.")
        output = self.outputs(np.array([[len(active), *active]], np.int16))[0]
        weights = self.genome[: self.architecture.inputs]
        heat = self._effects(active, int(output[0])) if unit is None else weights[:, unit]
        first, second = sparse_reference.hidden_layers(
            self.genome, active, self.architecture.second
        )
        return {"outputs": output, "heat": heat, "hidden": first, "second": second or None}

    def _display(self) -> Display:
        return display_of(self.architecture.game).for_fact_set(self.architecture.facts)

    def _used(self, kinds: Mapping[str, Any]) -> dict[str, Any]:
        """Leave out the kinds of fact that its set lacks, whose weights are only noise."""
        if self.architecture.facts == BASIC_FACTS:
            return dict(kinds)
        own, basic = self._sampled_facts
        return {
            name: facts for name, facts in kinds.items() if own & {*facts} or not basic & {*facts}
        }

    def _effects(self, active: list[int], output: int) -> Array:
        """Return [fact]: the output with that fact, less the output without it."""
        facts = self.architecture.inputs
        rows = np.tile(np.array([len(active) + 1, *active, 0], np.int16), (facts, 1))
        rows[:, -1], signs = np.arange(facts), np.ones(facts, np.int64)
        for index, fact in enumerate(active):
            rows[fact, : len(active)] = [len(active) - 1, *active[:index], *active[index + 1 :]]
            signs[fact] = -1
        return signs * (self.outputs(rows)[:, 0] - output)

    @cached_property
    def _sampled_facts(self) -> list[set[int]]:
        """The facts that come up in some random games: of its own set, and of the basic one."""
        game, luck, states = self.architecture.game, Stream("sampled facts"), []
        position = Position.start(game)
        for number in range(_SAMPLED_MOVES):
            if legal := position.legal():
                position.play(legal[luck.integer(len(legal))])
                states.append(position.state.copy())
            else:
                position = Position.start(game, number)
        sample = np.stack(states), np.zeros(len(states), np.int64)
        readers = self.architecture, SparseArchitecture(game, BASIC_FACTS)
        listed = (reader.own_features(*sample).tolist() for reader in readers)
        return [{fact for count, *facts in rows for fact in facts[:count]} for rows in listed]


_VIEWERS: dict[str, type[Network]] = {
    "tree": TreeNetwork,
    "sparse": SparseNetwork,
}


def network_of(architecture: Architecture, genome: Array) -> Network:
    """Return the viewer's form of a genome. Raises `InputError` if it cannot be drawn."""
    architecture.check(genome)
    if architecture.kind not in _VIEWERS:
        raise InputError(f"The dashboard cannot draw a {architecture.kind} network.")
    return _VIEWERS[architecture.kind](architecture, genome)
