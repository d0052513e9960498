"""What a kind of network is: how it sees a game, and how its genomes become a `Bank`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np

from ludogen.agents.networks.evaluator import Bank
from ludogen.games import Array, Game, InputError
from ludogen.games.interface import FULL_SCALE
from ludogen.games.registry import stored_input_names
from ludogen.games.rng import Stream

Output = Literal["value", "policy"]


class Sample(NamedTuple):
    """Random networks and positions, as `Evaluator.evaluate` takes them, for testing a device."""

    bank: Bank
    networks: Array
    features: Array

    @classmethod
    def of(cls, bank: Bank, features: Array) -> Self:
        """Share the positions evenly among the bank's networks."""
        return cls(bank, np.arange(len(features)) * len(bank) // len(features), features)


@dataclass(frozen=True)
class Architecture(ABC):
    """A kind of network, fitted to one game. `registry.py` lists the kinds.

    It turns states into a network's inputs, and genomes into a `Bank` that an `Evaluator` can run.
    A subclass's fields say which inputs it reads and which layers it has.
    """

    kind: ClassVar[str]
    one: ClassVar[int] = FULL_SCALE
    """The weight in a genome that stands for 1."""
    opencl_files: ClassVar[Sequence[Path]] = ()
    """The OpenCL source, if it has any, which defines `evaluate_KIND`: see `DeviceCall`."""
    batches_leaves: ClassVar[bool] = True
    """Whether a search of fixed depth gains by valuing the leaves of many games at once."""

    game: Game

    @property
    def is_policy(self) -> bool:
        """Whether it scores each of the game's move slots, rather than value a position."""
        return False

    @abstractmethod
    def features(self, states: Array, seats: Array) -> Array:
        """Return int16[position, input]: each of the `states` as its entry in `seats` sees it."""

    @abstractmethod
    def compile(self, genomes: Sequence[Array]) -> Bank:
        """Return a bank of these networks, in this order."""

    @abstractmethod
    def check(self, genome: Array) -> None:
        """Raise `InputError`, with a clause for the caller to complete, if a genome is unsafe."""

    def adopted(self, genome: Array, identity: Mapping[str, Any]) -> Array:
        """Return a stored genome as it fits this game's inputs, or raise as `check` does.

        `identity` is that of the game for which it was stored. Weights follow their inputs' names.
        """
        before, now = stored_input_names(identity, self.game), self.game.fact_names()
        if before and now and before != now:
            numbers = {name: number for number, name in enumerate(now)}
            genome = self.rewired(genome, np.array([numbers.get(name, -1) for name in before]))
        self.check(genome)
        return genome

    def rewired(self, genome: Array, numbers: Array) -> Array:
        """Return the genome for the basic facts, where fact i has become `numbers[i]`, or -1."""
        return genome

    def random_genome(self, hidden: int, stream: Stream) -> Array:
        """Return a genome of `hidden` units in which every gene is a weight, for a strategy."""
        raise InputError(f"a strategy cannot make {self.kind} networks.")

    def in_place(self, bank: Any, network: int) -> Any:
        """Return one network of a bank as the `NamedTuple` that `network_value` takes."""
        raise InputError(f"A {self.kind} network can search only to a fixed depth.")

    def describe(self) -> dict[str, Any]:
        """Return what a champion's file must hold to make this architecture again."""
        return {"kind": self.kind}

    @classmethod
    def described(cls, description: Mapping[str, Any], game: Game) -> Self | None:
        """Undo `describe`. Returns `None` for a description that only a later Ludogen knows."""
        return cls(game)

    @classmethod
    @abstractmethod
    def samples(cls) -> list[Sample]:
        """Return samples that between them take every path through its kernels."""

    @classmethod
    @abstractmethod
    def expected(cls, sample: Sample) -> list[list[int]]:
        """Return the outputs for one of its `samples`, by a definition in plain Python."""

    def misfit(self) -> InputError:
        """Return the error for a genome that was made for other inputs or outputs."""
        advice = "Check the game's options."
        return InputError(f"its inputs or outputs do not fit {self.game.spec}. {advice}")


def uniform(bound: int, *shape: int) -> Array:
    """Return an int16 array of seeded numbers from -bound to bound, for a sample."""
    values = Stream("sample", *shape).integers(2 * bound + 1, math.prod(shape)) - bound
    return values.astype(np.int16).reshape(shape)
