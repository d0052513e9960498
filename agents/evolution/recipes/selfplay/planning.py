"""From the settings and the learners to the work of each stage."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ludogen.agents.arena.schedule import batch_size
from ludogen.agents.evolution.genes import Genes, express
from ludogen.agents.evolution.recipes.selfplay.learners import Learner, tuning_of
from ludogen.agents.evolution.recipes.selfplay.scale import Scale
from ludogen.agents.evolution.recipes.selfplay.settings import SelfPlaySettings
from ludogen.agents.evolution.recipes.selfplay.stages import (
    Playing,
    Stage,
    Testing,
    Thinker,
    Trained,
    Training,
    work_of,
)
from ludogen.agents.evolution.scoring import Scoring
from ludogen.agents.learning.adam import Regimen
from ludogen.agents.learning.labelling import may_abandon
from ludogen.agents.learning.self_play import Style
from ludogen.agents.networks.architecture import Architecture
from ludogen.agents.search.deepening.player import Tuning
from ludogen.agents.workers import Handle, Workers
from ludogen.games import Array
from ludogen.games.rng import key_for

# A job is of about a second. Past so many cores it grows, for the sake of the coordinator.
_JOB_NODES, _BUSY_CORES = 1_500_000, 64
_FEWEST_DEALS = 2
# All of a test game's positions count, and unlike those of self-play it is never abandoned.
_TEST_LENGTH, _UNABANDONED_TEST_LENGTH = 2, 6


class Order(NamedTuple):
    """All that a generation's games depend on. It is fixed a generation ahead."""

    genome: Array
    genes: Genes
    games: int
    jobs: int


@dataclass(frozen=True)
class Planner:
    settings: SelfPlaySettings
    architecture: Architecture
    workers: Workers
    age: int
    """The generations for which the learners have trained."""

    positions_a_game: float
    _shared: dict[bytes, Handle[Array]] = field(default_factory=dict, init=False)

    @cached_property
    def _scale(self) -> Scale:
        return self.settings.scale(self.architecture.game).at_age(self.age)

    @property
    def _batch(self) -> int:
        return self._scale.batch(self.settings.learning.batch or 1)

    def thinker(self, genome: Array, genes: Genes) -> Thinker:
        shared, tuning = self._share(genome), tuning_of(genes, self.settings.play)
        return Thinker(self.architecture, shared, self._scale.nodes, tuning)

    def judge(self, genome: Array) -> Thinker:
        return Thinker(self.architecture, self._share(genome), 1, Tuning())

    def order(self, genome: Array, genes: Genes) -> Order:
        games = math.ceil(self._scale.positions / self.positions_a_game)
        batches = math.ceil(games / batch_size(self.architecture.game))
        return Order(genome, genes, games, max(batches, self._jobs_for(self._scale.positions)))

    def playing(self, order: Order, number: int) -> Stage[Array]:
        play, thinker = self.settings.play, self.thinker(order.genome, order.genes)
        style, jobs = Style(play.exploration, play.trace, play.discount or 1), []
        for index, games in enumerate(_parts(order.games, order.jobs)):
            key = key_for(self.settings.seed, "self-play", number, index)
            opening = (self.settings.opening_plies or 0) + key % ((play.extra_plies or 0) + 1)
            jobs.append(Playing(thinker, style, len(games), opening, key))
        return work_of("playing", number, jobs)

    def training(
        self, learners: Sequence[Learner], window: Mapping[int, Handle[Array]], number: int
    ) -> Stage[Trained]:
        """All take the same examples in the same order, so that only their genes set them apart."""
        examples = self._scale.positions * self._scale.reuse
        batches = math.ceil(examples / self._batch)
        parts = [window[played] for played in sorted(window)]
        key, share = key_for(self.settings.seed, "training", number), self.workers.share
        jobs = [
            Training(share(one.state), one.steps, self._regimen(one.genes), parts, batches, key)
            for one in learners
        ]
        return work_of("training", number, jobs)

    def testing(self, scoring: Scoring, candidates: Sequence[Thinker], number: int) -> Stage[Array]:
        """One candidate's deals after another's."""
        game = self.architecture.game
        length = _UNABANDONED_TEST_LENGTH if may_abandon(game) else _TEST_LENGTH
        a_deal = length * self.positions_a_game * game.seats
        positions = self.settings.selection.share * self._scale.positions / len(candidates)
        deals = max(_FEWEST_DEALS, round(positions / a_deal))
        parts = _parts(deals, self._jobs_for(deals * a_deal))
        jobs = [Testing(scoring, candidate, part) for candidate in candidates for part in parts]
        return work_of("testing", number, jobs)

    def _share(self, genome: Array) -> Handle[Array]:
        """A network that has several roles is shared once."""
        if (content := genome.tobytes()) not in self._shared:
            self._shared[content] = self.workers.share(genome)
        return self._shared[content]

    def _regimen(self, genes: Genes) -> Regimen:
        learning = self.settings.learning
        # The schedule knows nothing of the run's length, so that any run can be extended.
        rate = learning.rate / math.sqrt(1 + 3 * self.age / learning.halving)
        own_rate, blend = express(genes, "rate", rate), express(genes, "blend", learning.blend)
        return Regimen(self._batch, own_rate, learning.decay, blend, learning.smoothing)

    def _jobs_for(self, positions: float) -> int:
        """However small a generation is, each core but the learner's gets a share of it."""
        size = _JOB_NODES * max(1, self.settings.cores / _BUSY_CORES)
        by_size = positions * self._scale.cost * self.architecture.game.slowness / size
        by_cores = positions / self._scale.positions * (self.settings.cores - 1)
        return math.ceil(max(by_size, by_cores))


def _parts(count: int, parts: int) -> list[range]:
    size = -(-count // parts)
    return [range(start, min(start + size, count)) for start in range(0, count, size)]
