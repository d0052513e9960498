"""The jobs of the trainer's three stages, which are playing, training and testing.

Networks and examples reach a job as handles, so that a node fetches each only once. The settings
alone decide how a stage is cut into jobs, so the results are the same on any workers.
"""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from ludogen.agents.arena.play import Context
from ludogen.agents.arena.player import Adapter, Player
from ludogen.agents.arena.schedule import batch_size
from ludogen.agents.evolution.population import Effort
from ludogen.agents.evolution.recipe import is_tactical
from ludogen.agents.evolution.scoring import Scoring
from ludogen.agents.evolution.trainer.costs import SECOND, Costs, is_slow, survey_of
from ludogen.agents.evolution.trainer.design import Design
from ludogen.agents.evolution.trainer.learners import Learner, SelfPlayRequest
from ludogen.agents.evolution.trainer.scale import Prices, Scale
from ludogen.agents.evolution.trainer.settings import SelfPlaySettings, most_positions
from ludogen.agents.learning.adam import OptimiserSettings, genome_of
from ludogen.agents.learning.replay_buffer import FACTS, drawn_from
from ludogen.agents.learning.self_play import Style, lone_schedule, play_self
from ludogen.agents.learning.training import Trained, train
from ludogen.agents.networks.sparse.architecture import SparseArchitecture
from ludogen.agents.networks.sparse.images import symmetry_images
from ludogen.agents.search.network_player import NetworkPlayer
from ludogen.agents.search.options import Limit, Tuning
from ludogen.agents.search.player import DeepeningPlayer, LeafPlayer
from ludogen.agents.workers import Handle, Job, R, Work, Workers
from ludogen.games import Array, Game
from ludogen.games.rng import Stream, draw, key_for

# A job takes about half a second. Past _BUSY_CORES it grows, so that the coordinator can keep up.
_JOB_COST, _BUSY_CORES = SECOND / 2, 32
# A move of a test game costs as much as this many nodes of the first design, or this many for each
# legal move if that is more.
_TEST_NODES, _TEST_NODES_PER_CHOICE = 100, 3
# After this many rounds, tests search deeper as the run ages, up to this many times the nodes.
_YOUNG, _MOST_TEST_GROWTH = 50, 4


@dataclass(frozen=True)
class Stage(Work[tuple[R, float]]):
    """Work in which each job returns its result and the seconds that it took."""

    order: Sequence[int] = ()
    """For each unit, the index of its result in the list that `StageTimer.results` returns."""


@dataclass(frozen=True, eq=False)
class SearchAgent:
    """A network with the limit and margins of its search, from which a job makes a player."""

    architecture: SparseArchitecture
    genome: Handle[Array]
    nodes: int
    tuning: Tuning
    adapter: Adapter | None = None
    """Makes it consult the run's brain, in test games."""

    def network(self) -> NetworkPlayer:
        """Return the player that values each move, and looks no further."""
        return NetworkPlayer.of(self.architecture, [self.genome.get()], 1)

    def search(self) -> LeafPlayer:
        """Return the plain player, with no brain."""
        if self.nodes == 1:
            return self.network()
        return DeepeningPlayer(self.network().leaf(), Limit(self.nodes), self.tuning)

    def player(self, game: Game) -> Player:
        """Return the player of its test games."""
        return self.adapter(self.search()) if self.adapter else self.search()


@dataclass(frozen=True)
class _Examples:
    """Draws from a replay buffer. Each example is one of its symmetric `images`, with patterns."""

    architecture: SparseArchitecture
    handles: Sequence[Handle[Array]]
    images: Array

    @cached_property
    def _parts(self) -> list[Array]:
        return [handle.get() for handle in self.handles]

    def __call__(self, count: int, key: int) -> Array:
        examples = drawn_from(self._parts, count, key)
        if len(self.images) == 1 and not self.architecture.patterns:
            return examples
        return self.architecture.for_training(examples, FACTS, self.images, draw(key, -1))


@dataclass(frozen=True)
class Planner:
    """Turns the settings and the learners into the work of each stage, for one round.

    Every learner's round has the same cost, so a design that is dearer gets fewer positions.
    """

    settings: SelfPlaySettings
    architecture: SparseArchitecture
    first: Design
    """The design whose positions `play.positions` counts."""
    workers: Workers
    age: int
    """The rounds for which the learners have trained."""
    learners: int = 1
    """How many learners play games of their own."""

    def request(self, learner: Learner, guests: Sequence[Learner] = ()) -> SelfPlayRequest:
        """Return a request for a round's games by a learner's present network.

        The games give as many positions as the learner or any of its guests can afford.
        """
        design, game = learner.design, self.architecture.game
        positions = max(map(self.positions, (learner, *guests)))
        games = math.ceil(positions / learner.positions_per_game)
        cost = positions * self._playing_cost(design, self.scale(design))
        jobs = max(math.ceil(games / batch_size(game)), self._jobs_for(cost))
        return SelfPlayRequest(genome_of(learner.state), games, min(games, jobs))

    def positions(self, learner: Learner) -> int:
        """Return the new positions that a learner can afford in this round."""
        return self.scale(learner.design).at_age(self.age).positions

    def playing(
        self, learners: Sequence[Learner], requests: Sequence[SelfPlayRequest], number: int
    ) -> Stage[Array]:
        """Return the self-play of round `number`, a learner's jobs after another's.

        Each job gives its examples.
        """
        jobs, owners = [], []
        for learner, request in zip(learners, requests, strict=True):
            design, scale = learner.design, self.scale(learner.design)
            owners += [learner.number] * request.jobs
            agent = self._agent(request.genome, design, scale.nodes)
            shares = design.exploration, design.trace, design.discount
            style = Style(*shares, design.abandon, design.remove_luck)
            for index, games in enumerate(_parts(request.games, request.jobs)):
                key = key_for(self.settings.seed, "self-play", number, index)
                opening = (self.settings.opening_plies or 0) + key % (design.extra_plies + 1)
                jobs.append(partial(_play, agent, style, len(games), opening, scale.thinning, key))
        # The learners may be ranked anew after this work is foreseen, and its units must not move.
        order = sorted(range(len(jobs)), key=owners.__getitem__)
        stage = _stage("playing", f"playing {number}", [jobs[place] for place in order])
        return replace(stage, order=order)

    def training(self, learners: Sequence[Learner], number: int) -> Stage[Trained]:
        """Return the training of round `number`, which has a job for each learner."""
        key, jobs = key_for(self.settings.seed, "training", number), []
        own_cores, cores = self.settings.cores / len(learners), 1
        for learner in learners:
            design, optimiser = learner.design, self.optimiser(learner.design)
            scale, parts = self.scale(design).at_age(self.age), learner.buffer.handles()
            batches = math.ceil(scale.positions * scale.reuse / optimiser.batch) if parts else 0
            architecture = self._architecture(design)
            images = symmetry_images(architecture.game, architecture.facts, design.symmetries)
            network = self.workers.share(learner.state), architecture.second, learner.steps
            examples = _Examples(architecture, parts, images)
            jobs.append(partial(train, *network, optimiser, examples, batches, key))
            cores = max(cores, scale.training_cores(own_cores))
        return replace(_stage("training", f"training {number}", jobs), cores=cores)

    def tested(self, genome: Array, design: Design) -> SearchAgent:
        """Return a network as it plays test games. A dearer one gets fewer nodes."""
        nodes = self._test_nodes * self._costs(self.first).node / self._costs(design).node
        return self._agent(genome, design, max(2, round(nodes)) if self._test_nodes > 1 else 1)

    def judge(self, genome: Array, design: Design) -> SearchAgent:
        """Return a network that values positions with no search, to take the luck out of games."""
        return self._agent(genome, design, 1)

    def deal_cost(self, scoring: Scoring, plies: float) -> float:
        """Return the cost of a deal of test games, given the positions that a game yields."""
        plies *= self.scale(self.first).thinning
        move = self._costs(self.first).move(self._test_nodes, scoring.judge is not None)
        return scoring.games_a_deal * scoring.rivals * plies * move

    def testing(
        self, name: str, scoring: Scoring, agents: Sequence[SearchAgent], deals: int, cost: float
    ) -> Stage[Array]:
        """Return a test in which a deal has this `cost`, with one agent's jobs after another's.

        Each job gives [deal, opponent]: the agent's points.
        """
        parts = _parts(deals, min(deals, self._jobs_for(deals * cost)))
        jobs = [partial(_test, scoring, agent, part) for agent in agents for part in parts]
        return _stage("testing", name, jobs)

    @property
    def round_cost(self) -> float:
        """The cost of one learner's round."""
        scale = self.scale(self.first).at_age(self.age)
        return scale.positions * self._position_cost(self.first, scale)

    def scale(self, design: Design) -> Scale:
        """Return the size of a design's round, once it is fully grown."""
        play, game = self.settings.play, self.architecture.game
        cost, first_cost = (
            self._position_cost(each, Scale(1, each.nodes, each.reuse))
            for each in (design, self.first)
        )
        positions = (play.work or 1) * SECOND / cost
        if play.positions is not None:
            positions = play.positions * (first_cost / cost)
        base = Scale(math.ceil(positions / self.settings.rounds), design.nodes, design.reuse)
        costs, settings = self._costs(design), self.settings
        move = costs.move(design.nodes, design.remove_luck)
        prices = Prices(move, costs.node, costs.example(design.batch))
        can_search, learners = not game.has_secrets, settings.least_learners
        scale = base.for_cores(settings.learners_cores, can_search, learners, prices)
        return scale._replace(positions=min(scale.positions, most_positions(game)))

    def optimiser(self, design: Design) -> OptimiserSettings:
        """Return the settings of a design's steps in this round."""
        learning, generations = self.settings.learning, self.age / self.settings.rounds
        # The schedule knows nothing of the run's length, so that any run can be extended.
        rate = learning.rate / math.sqrt(1 + 3 * generations / (learning.halving or 1))
        batch = self.scale(design).batch(design.batch)
        return OptimiserSettings(batch, rate, learning.decay, learning.blend, learning.smoothing)

    def _position_cost(self, design: Design, scale: Scale) -> float:
        training = scale.reuse * self._costs(design).example(design.batch)
        return self._playing_cost(design, scale) + training

    def _playing_cost(self, design: Design, scale: Scale) -> float:
        return scale.thinning * self._costs(design).move(scale.nodes, design.remove_luck)

    @cached_property
    def _test_nodes(self) -> int:
        game = self.architecture.game
        if is_slow(game) or not is_tactical(game):
            return 1
        nodes = max(_TEST_NODES, _TEST_NODES_PER_CHOICE * survey_of(game).choices)
        return round(nodes * min(max(1, math.sqrt(self.age / _YOUNG)), _MOST_TEST_GROWTH))

    def _architecture(self, design: Design) -> SparseArchitecture:
        return replace(self.architecture, patterns=design.patterns)

    def _costs(self, design: Design) -> Costs:
        return Costs(self._architecture(design), design.hidden)

    def _agent(self, genome: Array, design: Design, nodes: int) -> SearchAgent:
        shared = self.workers.share(genome)
        return SearchAgent(self._architecture(design), shared, nodes, design.tuning)

    def _jobs_for(self, cost: float) -> int:
        """Return how many jobs to cut a learner's work into.

        Few games in lockstep are inefficient, so short work is cut only to give each core a job.
        """
        cores = (self.settings.cores - 1) / self.learners
        by_size = cost / (_JOB_COST * max(1, self.settings.cores / _BUSY_CORES))
        return math.ceil(max(by_size, min(cores, 4 * cores * cost / self.round_cost), 1))


@dataclass
class StageTimer:
    """Runs stages on the workers, and keeps the seconds of their jobs for the dashboard."""

    workers: Workers
    seconds: dict[str, list[float]] = field(default_factory=dict)

    def results(self, stage: Stage[R]) -> list[R]:
        """Run a stage, and return its jobs' results in order."""
        done = [*self.workers.map(stage)] if stage.units else []
        self.seconds.setdefault(stage.kind, []).extend(seconds for _, seconds in done)
        results = {place: result for place, (result, _) in zip(stage.order, done, strict=True)}
        return [results[place] for place in stage.units]

    def points(self, stage: Stage[Array], deals: int, rivals: int) -> Array:
        """Run a test, and return its points as [agent, deal, opponent]."""
        parts = [np.empty((0, rivals), np.int64), *self.results(stage)]
        return np.concatenate(parts).reshape(-1, deals, rivals)

    def effort(self, loss: float) -> Effort:
        """Return where the time of all the stages so far went."""
        stages = {kind: sum(seconds) for kind, seconds in self.seconds.items()}
        longest = max(job for seconds in self.seconds.values() for job in seconds)
        return Effort(stages, longest, self.workers.size, loss)


def _play(
    agent: SearchAgent,
    style: Style,
    games: int,
    opening_plies: int,
    thinning: int,
    key: int,
    context: Context,
) -> Array:
    # Examples hold no patterns, so that a child with other patterns can train on them.
    plain = replace(agent.architecture, patterns=())
    schedule = lone_schedule(plain.game, games, opening_plies, key)
    judge = agent.network() if style.removes_luck else None
    examples = play_self(plain, agent.search(), style, schedule, context, judge)
    if thinning == 1:
        return examples
    return examples[Stream(key, "thinning").integers(thinning, len(examples)) == 0]


def _test(scoring: Scoring, candidate: SearchAgent, deals: range, context: Context) -> Array:
    return scoring.play_here([candidate], deals, context)[0].T


def _stage(kind: str, name: str, jobs: Sequence[Job[R]]) -> Stage[R]:
    units = range(len(jobs))
    singly = (units[index : index + 1] for index in units)
    return Stage(
        kind, units, lambda part: partial(_timed, jobs[part.start]), singly, name, order=units
    )


def _timed(job: Job[R], context: Context) -> tuple[R, float]:
    started = time.perf_counter()
    return job(context), time.perf_counter() - started


def _parts(count: int, parts: int) -> list[range]:
    """Cut a range into so many parts of nearly equal size."""
    return [range(count * index // parts, count * (index + 1) // parts) for index in range(parts)]
