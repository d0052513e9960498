"""The jobs of a generation's three stages: playing, training and testing.

Networks and examples reach a job as handles, so that a node fetches each once.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from ludogen.agents.arena.play import Context
from ludogen.agents.arena.player import ValuingPlayer
from ludogen.agents.evolution.population import Effort
from ludogen.agents.evolution.scoring import Scoring
from ludogen.agents.learning.adam import Adam, Regimen
from ludogen.agents.learning.examples import drawn_from
from ludogen.agents.learning.labelling import labelled
from ludogen.agents.learning.self_play import Style, lone_schedule
from ludogen.agents.networks.architecture import Architecture
from ludogen.agents.networks.deep.genome import BLOCK
from ludogen.agents.search.deepening.player import DeepeningPlayer, Tuning
from ludogen.agents.search.limit import Limit
from ludogen.agents.search.network_player import NetworkPlayer
from ludogen.agents.workers import Handle, Job, R, Work, Workers
from ludogen.games import Array, Game
from ludogen.games.rng import draw

# What a node costs besides the network's first layer, in that layer's units.
_NODE_UNITS = 3 * BLOCK
_BATCHES_A_DRAW = 32

Stage = Work[tuple[R, float]]
"""Each job gives its result and its seconds."""


@dataclass(frozen=True, eq=False)
class Thinker:
    architecture: Architecture
    genome: Handle[Array]
    nodes: int
    """For the narrowest network. A wider one gets fewer, so that it takes about as long."""

    tuning: Tuning

    def player(self, game: Game) -> ValuingPlayer:
        genome = self.genome.get()
        network = NetworkPlayer.of(self.architecture, [genome], 1)
        if self.nodes == 1:
            return network
        nodes = self.nodes * (_NODE_UNITS + BLOCK) // (_NODE_UNITS + genome.shape[1])
        return DeepeningPlayer(network.leaf(), Limit(max(1, nodes)), self.tuning)


@dataclass(frozen=True)
class Playing:
    thinker: Thinker
    style: Style
    games: int
    opening_plies: int
    key: int

    def __call__(self, context: Context) -> Array:
        architecture, game = self.thinker.architecture, self.thinker.architecture.game
        schedule = lone_schedule(game, self.games, self.opening_plies, self.key)
        return labelled(architecture, self.thinker.player(game), self.style, schedule, context)


class Trained(NamedTuple):
    state: Array
    steps: int
    loss: float


@dataclass(frozen=True)
class Training:
    state: Handle[Array]
    steps: int
    regimen: Regimen
    window: Sequence[Handle[Array]]
    batches: int
    key: int

    def __call__(self, context: Context) -> Trained:
        adam = Adam(self.state.get(), self.steps, self.regimen)
        window = [part.get() for part in self.window]
        errors = 0.0
        for done in range(0, self.batches if window else 0, _BATCHES_A_DRAW):
            count = self.regimen.batch * min(_BATCHES_A_DRAW, self.batches - done)
            errors += adam.train(drawn_from(window, count, draw(self.key, done)))
        return Trained(adam.state, adam.steps, errors / (self.batches * self.regimen.batch))


@dataclass(frozen=True)
class Testing:
    scoring: Scoring
    candidate: Thinker
    deals: range

    def __call__(self, context: Context) -> Array:
        """[deal]: the candidate's points."""
        return self.scoring.play_here([self.candidate], self.deals, context)[0, 0]


def work_of(kind: str, generation: int, jobs: Sequence[Job[R]]) -> Stage[R]:
    """The settings fix these jobs, and so they are never cut otherwise."""
    units, name = range(len(jobs)), f"{kind} {generation}"
    singly = (units[index : index + 1] for index in units)
    return Work(kind, units, lambda part: partial(_timed, jobs[part.start]), singly, name)


def _timed(job: Job[R], context: Context) -> tuple[R, float]:
    started = time.perf_counter()
    return job(context), time.perf_counter() - started


@dataclass
class Stopwatch:
    workers: Workers
    jobs: dict[str, list[float]] = field(default_factory=dict)

    def results(self, stage: Stage[R]) -> list[R]:
        done = [*self.workers.map(stage)]
        self.jobs.setdefault(stage.kind, []).extend(seconds for _, seconds in done)
        return [result for result, _ in done]

    def effort(self, loss: float) -> Effort:
        stages = {kind: sum(seconds) for kind, seconds in self.jobs.items()}
        return Effort(stages, max(map(max, self.jobs.values())), self.workers.size, loss)
