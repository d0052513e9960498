"""One network as the viewer shows it: its parts, and what it makes of any inputs."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ludogen.agents.networks.architecture import Architecture
from ludogen.agents.networks.deep import genome as deep, reference as deep_reference
from ludogen.agents.networks.deep.architecture import DeepArchitecture
from ludogen.agents.networks.evaluator import Bank
from ludogen.agents.networks.sparse.architecture import SparseArchitecture
from ludogen.agents.networks.sparse.genome import BIASES, OUTPUTS
from ludogen.agents.networks.tree import reference
from ludogen.agents.networks.tree.architecture import TreeArchitecture
from ludogen.agents.networks.tree.genome import BINARY, UNARY, Shape, split
from ludogen.cluster.dashboard.routes import Arguments
from ludogen.games import FULL_SCALE, Array, InputError, Position
from ludogen.games.display.board import Display, View, display_of
from ludogen.games.rng import Stream

_SAMPLED_MOVES = 3000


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
        return [name for one in sets for name in display.input_names(one, seat)]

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
        groups = self._display().fact_names().values()
        names = {fact: name for group in groups for fact, name in group.items()}
        about = {"kind": self.architecture.kind, "facts": self.architecture.inputs, "names": names}
        return about | self._weights()

    def see(self, position: Position, seat: int) -> View:
        count, *facts = self.features([position], seat)[0].tolist()
        maps = self._display().fact_maps(position, seat)
        groups = self._display().fact_groups(maps, self.architecture.inputs)
        return {"inputs": facts[:count], "maps": maps, "groups": groups}

    def respond(self, given: Arguments) -> View:
        """`heat` is each fact's effect on the output, or its weight into the hidden `unit`."""
        game = self.architecture.game
        active = given.integers("inputs", 0, self.architecture.inputs - 1)
        unit = given.integer("unit", None, high=self.genome.shape[1] - 1)
        if len(active) > game.max_active:
            raise InputError(f"At most {game.max_active} facts can be true at once.")
        output = self.outputs(np.array([[len(active), *active]], np.int16))[0]
        weights = self.genome[: self.architecture.inputs]
        heat = self._effects(active, int(output[0])) if unit is None else weights[:, unit]
        return {"outputs": output, "heat": heat, **self._units(active)}

    def _display(self) -> Display:
        return display_of(self.architecture.game)

    def _weights(self) -> View:
        return {"unit_weights": self.genome[OUTPUTS]}

    def _units(self, active: list[int]) -> View:
        return {"hidden": self.genome[[*active, BIASES]].sum(axis=0).clip(0, 32767)}

    def _effects(self, active: list[int], output: int) -> Array:
        """[fact]: the output with it, less the output without it."""
        facts = self.architecture.inputs
        rows = np.tile(np.array([len(active) + 1, *active, 0], np.int16), (facts, 1))
        rows[:, -1], signs = np.arange(facts), np.ones(facts, np.int64)
        for index, fact in enumerate(active):
            rows[fact, : len(active)] = [len(active) - 1, *active[:index], *active[index + 1 :]]
            signs[fact] = -1
        return signs * (self.outputs(rows)[:, 0] - output)


class DeepNetwork(SparseNetwork):
    architecture: DeepArchitecture

    def see(self, position: Position, seat: int) -> View:
        """Without the kinds of fact that it is never given, whose weights are only noise."""
        seen, (read, every) = super().see(position, seat), self._sampled_facts
        for part in ("maps", "groups"):
            kinds = seen[part].items()
            seen[part] = {name: on for name, on in kinds if read & {*on} or not every & {*on}}
        return seen

    def _display(self) -> Display:
        return super()._display().for_fact_set(self.architecture.fact_set)

    def _weights(self) -> View:
        _, direct, links, top = deep.Layers.of(self.genome)
        second = top[deep.OUTPUTS : deep.OUTPUT_BIAS]
        return {"unit_weights": direct, "second_weights": second, "second_links": links.T}

    def _units(self, active: list[int]) -> View:
        first, second = deep_reference.hidden_layers(self.genome, active)
        return {"hidden": first, "second": second}

    @cached_property
    def _sampled_facts(self) -> list[set[int]]:
        """Those that come up in some random games: of the ones that it reads, and of all."""
        game, luck, states = self.architecture.game, Stream("sampled facts"), []
        position = Position.start(game)
        for number in range(_SAMPLED_MOVES):
            if legal := position.legal():
                position.play(legal[luck.integer(len(legal))])
                states.append(position.state.copy())
            else:
                position = Position.start(game, number)
        sample = np.stack(states), np.zeros(len(states), np.int64)
        readers = self.architecture, replace(self.architecture, facts="sparse")
        listed = (reader.features(*sample).tolist() for reader in readers)
        return [{fact for count, *facts in rows for fact in facts[:count]} for rows in listed]


_VIEWERS: dict[str, type[Network]] = {
    "tree": TreeNetwork,
    "sparse": SparseNetwork,
    "deep": DeepNetwork,
}


def network_of(architecture: Architecture, genome: Array) -> Network:
    architecture.check(genome)
    if architecture.kind not in _VIEWERS:
        raise InputError(f"The dashboard cannot draw a {architecture.kind} network.")
    return _VIEWERS[architecture.kind](architecture, genome)
