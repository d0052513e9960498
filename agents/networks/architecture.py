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
from ludogen.games.rng import Stream

Output = Literal["value", "policy"]


class Sample(NamedTuple):
    """Random networks and positions, on which a processor or a device must prove itself."""

    bank: Bank
    networks: Array
    features: Array

    @classmethod
    def of(cls, bank: Bank, features: Array) -> Self:
        return cls(bank, np.arange(len(features)) * len(bank) // len(features), features)


@dataclass(frozen=True)
class Architecture(ABC):
    """A subclass's fields say how it is fitted to its game. `registry.py` lists them all."""

    kind: ClassVar[str]
    one: ClassVar[int] = FULL_SCALE
    """The weight that stands for 1."""
    opencl_files: ClassVar[Sequence[Path]] = ()
    """If there are any, they define the kernel `evaluate_KIND`: see `DeviceCall`."""
    batches_leaves: ClassVar[bool] = True
    """Whether a search of fixed depth gains by gathering the leaves of many games."""

    game: Game

    @property
    def is_policy(self) -> bool:
        """Whether it scores each of the game's move slots, rather than value a position."""
        return False

    @abstractmethod
    def features(self, states: Array, seats: Array) -> Array:
        """int16[position, input]: each state as its seat sees it."""

    @abstractmethod
    def compile(self, genomes: Sequence[Array]) -> Bank: ...

    @abstractmethod
    def check(self, genome: Array) -> None:
        """Raise `InputError`, as a clause, unless the kernels can safely run `genome`."""

    def random_genome(self, hidden: int, stream: Stream) -> Array:
        """One of nothing but weights, for a user's strategy. Errors are clauses."""
        raise InputError(f"a strategy cannot make {self.kind} networks.")

    def in_place(self, bank: Any, network: int) -> Any:
        """A `NamedTuple` for `network_value`, which `nodes=` and `time=` need."""
        raise InputError(f"A {self.kind} network can search only to a fixed depth.")

    def describe(self) -> dict[str, Any]:
        """What a champion's file keeps of it."""
        return {"kind": self.kind}

    @classmethod
    def described(cls, description: Mapping[str, Any], game: Game) -> Self | None:
        """The inverse of `describe`, or `None` for what a later Ludogen wrote."""
        return cls(game)

    @classmethod
    @abstractmethod
    def sample(cls) -> Sample: ...

    @classmethod
    @abstractmethod
    def expected(cls, sample: Sample) -> list[list[int]]:
        """The sample's outputs, by a definition in plain Python."""

    def misfit(self) -> InputError:
        advice = "Check the game's options."
        return InputError(f"its inputs or outputs do not fit {self.game.spec}. {advice}")


def uniform(bound: int, *shape: int) -> Array:
    values = Stream("sample", *shape).integers(2 * bound + 1, math.prod(shape)) - bound
    return values.astype(np.int16).reshape(shape)
