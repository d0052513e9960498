"""The jobs of the trainer's three stages, which are playing, training and testing.

Networks and examples reach a job as handles, so that a node fetches each only once. The settings
alone decide how a stage is cut into jobs, so the results are the same on any workers.
"""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple

from ludogen.agents.arena.play import Context
from ludogen.agents.arena.player import Adapter, Player
from ludogen.agents.arena.schedule import batch_size
from ludogen.agents.evolution.population import Effort, Genes
from ludogen.agents.evolution.scoring import Scoring
from ludogen.agents.evolution.trainer.learners import Learner, express, tuning_of
from ludogen.agents.evolution.trainer.scale import Scale
from ludogen.agents.evolution.trainer.settings import SelfPlaySettings
from ludogen.agents.learning.adam import Adam, OptimiserSettings
from ludogen.agents.learning.replay_buffer import ReplayBuffer, drawn_from
from ludogen.agents.learning.self_play import Style, can_abandon, lone_schedule, play_self
from ludogen.agents.networks.architecture import Architecture
from ludogen.agents.networks.sparse.genome import BLOCK
from ludogen.agents.search.network_player import NetworkPlayer
from ludogen.agents.search.options import Limit, Tuning
from ludogen.agents.search.player import DeepeningPlayer, LeafPlayer
from ludogen.agents.workers import Handle, Job, R, Work, Workers
from ludogen.games import Array, Game
from ludogen.games.rng import draw, key_for

# A job takes about a second. Past _BUSY_CORES it grows, so that the coordinator can keep up.
_JOB_NODES, _BUSY_CORES = 1_500_000, 64
_FEWEST_DEALS = 2
# How many times as long a test game is as the part of a self-play game that yields examples. It is
# longer still where self-play abandons games, since a test game is always played to its end.
_TEST_LENGTH, _UNABANDONED_TEST_LENGTH = 2, 6
# What a node of a search costs besides the network's first layer, in units of that layer.
_NODE_UNITS = 3 * BLOCK
# Training draws this many batches from the buffer at once.
_BATCHES_PER_DRAW = 32

Stage = Work[tuple[R, float]]
"""Work in which each job returns its result and the seconds that it took."""


@dataclass(frozen=True, eq=False)
class SearchAgent:
    """A network with the limit and margins of its search, from which a job makes a player."""

    architecture: Architecture
    genome: Handle[Array]
    nodes: int
    """For a network of `BLOCK` units. A wider one gets fewer, so that it takes about as long."""
    tuning: Tuning
    adapter: Adapter | None = None
    """Makes it consult the run's brain, in test games."""

    def search(self) -> LeafPlayer:
        """Return the plain player, with no brain."""
        genome = self.genome.get()
        network = NetworkPlayer.of(self.architecture, [genome], 1)
        if self.nodes == 1:
            return network
        nodes = self.nodes * (_NODE_UNITS + BLOCK) // (_NODE_UNITS + genome.shape[1])
        return DeepeningPlayer(network.leaf(), Limit(max(1, nodes)), self.tuning)

    def player(self, game: Game) -> Player:
        """Return the player of its test games."""
        return self.adapter(self.search()) if self.adapter else self.search()


class SelfPlayRequest(NamedTuple):
    """All that a round's games depend on. It is fixed a round ahead, so they can start early."""

    genome: Array
    genes: Genes
    games: int
    jobs: int


class Trained(NamedTuple):
    """A learner's optimiser after a round, and the mean squared error of its examples."""

    state: Array
    steps: int
    loss: float


@dataclass(frozen=True)
class Planner:
    """Turns the settings and the learners into the work of each stage, for one round."""

    settings: SelfPlaySettings
    architecture: Architecture
    workers: Workers
    age: int
    """The rounds for which the learners have trained."""
    positions_per_game: float
    _shared: dict[bytes, Handle[Array]] = field(default_factory=dict, init=False)

    def agent(self, genome: Array, genes: Genes) -> SearchAgent:
        """Return a network that searches as in self-play, with the margins of these genes."""
        shared, tuning = self._share(genome), tuning_of(genes, self.settings.play)
        return SearchAgent(self.architecture, shared, self._scale.nodes, tuning)

    def judge(self, genome: Array) -> SearchAgent:
        """Return a network that values positions with no search, to take the luck out of games."""
        return replace(self.agent(genome, ()), nodes=1)

    def request(self, genome: Array, genes: Genes) -> SelfPlayRequest:
        """Return a request for a round's games by this network."""
        games = math.ceil(self._scale.positions / self.positions_per_game)
        batches = math.ceil(games / batch_size(self.architecture.game))
        jobs = max(batches, self._jobs_for(self._scale.positions))
        return SelfPlayRequest(genome, genes, games, jobs)

    def playing(self, request: SelfPlayRequest, number: int) -> Stage[Array]:
        """Return the self-play of round `number`. Each job gives its examples."""
        play, agent, jobs = self.settings.play, self.agent(request.genome, request.genes), []
        shares = play.exploration or 0, play.trace or 0, play.discount or 1
        style = Style(*shares, self._may_abandon, bool(play.remove_luck))
        for index, games in enumerate(_parts(request.games, request.jobs)):
            key = key_for(self.settings.seed, "self-play", number, index)
            opening = (self.settings.opening_plies or 0) + key % ((play.extra_plies or 0) + 1)
            jobs.append(partial(_play, agent, style, len(games), opening, key))
        return _stage("playing", number, jobs)

    def training(
        self, learners: Sequence[Learner], buffer: ReplayBuffer, number: int
    ) -> Stage[Trained]:
        """Return the training of round `number`, which has a job for each learner.

        All take the same examples in the same order, so that only their genes set them apart.
        """
        batches = math.ceil(self._scale.positions * self._scale.reuse / self._batch)
        examples = buffer.handles(), batches, key_for(self.settings.seed, "training", number)
        second, jobs = self.settings.network.second or 0, []
        for learner in learners:
            state, settings = self.workers.share(learner.state), self._optimiser(learner.genes)
            jobs.append(partial(_train, state, second, learner.steps, settings, *examples))
        return _stage("training", number, jobs)

    def testing(
        self, scoring: Scoring, candidates: Sequence[SearchAgent], number: int
    ) -> Stage[Array]:
        """Return the test of generation `number`, with one candidate's jobs after another's.

        Each job gives [deal, opponent]: the candidate's points.
        """
        length = _UNABANDONED_TEST_LENGTH if self._may_abandon else _TEST_LENGTH
        games_per_deal = scoring.games_a_deal * scoring.rivals
        per_deal = length * self.positions_per_game * games_per_deal
        positions = self.settings.selection.share * self._scale.positions * self.settings.rounds
        deals = max(_FEWEST_DEALS, round(positions / len(candidates) / per_deal))
        parts = _parts(deals, self._jobs_for(deals * per_deal))
        jobs = [partial(_test, scoring, agent, part) for agent in candidates for part in parts]
        return _stage("testing", number, jobs)

    @cached_property
    def _scale(self) -> Scale:
        return self.settings.scale(self.architecture.game).at_age(self.age)

    @property
    def _batch(self) -> int:
        return self._scale.batch(self.settings.learning.batch or 1)

    @property
    def _may_abandon(self) -> bool:
        """A brain learns from how games ended, so a run that keeps one plays them all out."""
        return can_abandon(self.architecture.game) and not self.settings.brain.enabled

    def _share(self, genome: Array) -> Handle[Array]:
        """A network that has several roles is shared once."""
        if (content := genome.tobytes()) not in self._shared:
            self._shared[content] = self.workers.share(genome)
        return self._shared[content]

    def _optimiser(self, genes: Genes) -> OptimiserSettings:
        learning, generations = self.settings.learning, self.age / self.settings.rounds
        # The schedule knows nothing of the run's length, so that any run can be extended.
        scheduled = learning.rate / math.sqrt(1 + 3 * generations / (learning.halving or 1))
        rate, blend = express(genes, "rate", scheduled), express(genes, "blend", learning.blend)
        return OptimiserSettings(self._batch, rate, learning.decay, blend, learning.smoothing)

    def _jobs_for(self, positions: float) -> int:
        """Return how many jobs to cut these positions into. Even a small round has one a core."""
        size = _JOB_NODES * max(1, self.settings.cores / _BUSY_CORES)
        by_size = positions * self._scale.cost * self.architecture.game.slowness / size
        by_cores = positions / self._scale.positions * (self.settings.cores - 1)
        return math.ceil(max(by_size, min(by_cores, self.settings.cores)))


@dataclass
class StageTimer:
    """Runs stages on the workers, and keeps the seconds of their jobs for the dashboard."""

    workers: Workers
    seconds: dict[str, list[float]] = field(default_factory=dict)

    def results(self, stage: Stage[R]) -> list[R]:
        """Run a stage, and return its jobs' results in order."""
        done = [*self.workers.map(stage)]
        self.seconds.setdefault(stage.kind, []).extend(seconds for _, seconds in done)
        return [result for result, _ in done]

    def effort(self, loss: float) -> Effort:
        """Return where the time of all the stages so far went."""
        stages = {kind: sum(seconds) for kind, seconds in self.seconds.items()}
        return Effort(stages, max(map(max, self.seconds.values())), self.workers.size, loss)


def _play(
    agent: SearchAgent, style: Style, games: int, opening_plies: int, key: int, context: Context
) -> Array:
    schedule = lone_schedule(agent.architecture.game, games, opening_plies, key)
    return play_self(agent.architecture, agent.search(), style, schedule, context)


def _train(
    state: Handle[Array],
    second: int,
    steps: int,
    settings: OptimiserSettings,
    buffer: Sequence[Handle[Array]],
    batches: int,
    key: int,
    context: Context,
) -> Trained:
    adam, errors = Adam(state.get(), second, steps, settings), 0.0
    parts = [part.get() for part in buffer]
    for done in range(0, batches if parts else 0, _BATCHES_PER_DRAW):
        count = settings.batch * min(_BATCHES_PER_DRAW, batches - done)
        errors += adam.train(drawn_from(parts, count, draw(key, done)))
    return Trained(adam.state, adam.steps, errors / (batches * settings.batch))


def _test(scoring: Scoring, candidate: SearchAgent, deals: range, context: Context) -> Array:
    return scoring.play_here([candidate], deals, context)[0].T


def _stage(kind: str, number: int, jobs: Sequence[Job[R]]) -> Stage[R]:
    units, name = range(len(jobs)), f"{kind} {number}"
    singly = (units[index : index + 1] for index in units)
    return Work(kind, units, lambda part: partial(_timed, jobs[part.start]), singly, name)


def _timed(job: Job[R], context: Context) -> tuple[R, float]:
    started = time.perf_counter()
    return job(context), time.perf_counter() - started


def _parts(count: int, parts: int) -> list[range]:
    size = -(-count // parts)
    return [range(start, min(start + size, count)) for start in range(0, count, size)]
