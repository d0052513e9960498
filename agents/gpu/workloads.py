"""Work for every kernel, in batches of any size, on which a device must equal the CPU."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ludogen.agents.arena.outcomes import Log, Outcomes
from ludogen.agents.arena.play import Context
from ludogen.agents.gpu.agreement import by_game
from ludogen.agents.gpu.ewn.sample import Pairing, sample_pairings
from ludogen.agents.learning.explorer import AFTER, Explorer
from ludogen.agents.networks.architecture import Sample
from ludogen.agents.networks.registry import ARCHITECTURES
from ludogen.games import Array, Game

Batch = Callable[[Context], Any]
"""Its inputs are ready, so that a call is all that need be timed."""


@dataclass(frozen=True)
class Positions:
    unit: ClassVar[str] = "positions"

    name: str
    sample: Sample

    def batch(self, size: int) -> Batch:
        bank, rows = self.sample.bank, np.arange(size) % len(self.sample.networks)
        networks, features = self.sample.networks[rows], self.sample.features[rows]
        return lambda context: context.evaluator.evaluate(bank, networks, features)

    def essence(self, result: Array) -> Array:
        """What must be equal of a batch's result."""
        return result


@dataclass(frozen=True)
class Games:
    unit: ClassVar[str] = "games"

    name: str
    pairing: Pairing

    def batch(self, size: int) -> Batch:
        def play(context: Context) -> tuple[Outcomes, Log | None]:
            log = Log() if isinstance(self.pairing.players[0], Explorer) else None
            return self.pairing.play(size, context, log), log

        return play

    def essence(self, result: tuple[Outcomes, Log | None]) -> Array:
        outcomes, log = result
        noted = [by_game(log.noted(AFTER + self.pairing.game.state_size))] if log else []
        return np.concatenate([outcomes.summary(), *noted], axis=None)


Workload = Positions | Games


def network_workloads() -> list[Workload]:
    kinds = (kind for kind in ARCHITECTURES.values() if kind.opencl_files)
    return [Positions(f"{kind.kind} networks".capitalize(), kind.samples()[0]) for kind in kinds]


def game_workloads(game: Game) -> list[Workload]:
    pairings = sample_pairings(game).items()
    return [Games(f"Whole EWN games with {kind}", pairing) for kind, pairing in pairings]
