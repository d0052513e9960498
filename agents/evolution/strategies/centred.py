"""What `es` and `cma` share: they sample weights around a centre, and then move the centre.

A sample travels to the workers as a seed, and becomes a genome only where it plays. So that a seed
names the same point on every machine, floats are added in a fixed order here: BLAS and numpy's
`sum` choose their order by the processor.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Self, TypeVar

import numpy as np
from pydantic import Field

from ludogen.agents.evolution.population import Generation
from ludogen.agents.evolution.recipe import MOST_GAMES
from ludogen.agents.evolution.scoring import Seeded
from ludogen.agents.evolution.strategies.ask_tell import (
    AskTell,
    Births,
    Candidate,
    EvaluationSettings,
    PopulationSettings,
    Strategy,
    Verdict,
)
from ludogen.agents.evolution.strategies.space import FixedNetwork, Kind, Space
from ludogen.agents.workers import Handle, Workers
from ludogen.games import Array, Game
from ludogen.games.rng import Stream

_SEEDS = 1 << 20
# Each number in the noise table is a sum of this many uniform integers below this bound.
_TERMS, _TERM_BOUND = 6, 1 << 20
# About what a sample's seed, pedigree and standing take as Python objects.
_SAMPLE_BYTES = 500


class SampledNetwork(FixedNetwork):
    """The kind and size of the networks whose weights are sampled."""

    kind: Kind = Field("tree", description="The kind of network.")

    def resolved(self, game: Game) -> Self:
        filled = self.preferring_derived_inputs(game) if self.kind == "tree" else self
        return FixedNetwork.resolved(filled, game)


class SampleEvaluation(EvaluationSettings):
    """How a generation is scored. All its samples play the same deals and dice."""

    games: int = Field(200, ge=1, le=MOST_GAMES, description="Games against each opponent.")


class CentredSettings(PopulationSettings):
    """The settings that `es` and `cma` share."""

    network: SampledNetwork = SampledNetwork()
    evaluation: SampleEvaluation = SampleEvaluation()


@dataclass(frozen=True)
class Gaussian:
    """A normal distribution whose points are named by seeds."""

    centre: Array
    scale: Array
    """A standard deviation, one for each coordinate, or a matrix that turns noise into steps."""

    def point(self, seed: int) -> Array:
        """Return the point that `seed` names. `-seed` names its mirror image in the centre."""
        return self.centre + scaled(self.scale, noise(seed, len(self.centre)))


def draw_seeds(random: Stream, count: int) -> list[int]:
    """Return `count` positive seeds."""
    return (1 + random.integers(_SEEDS, count)).tolist()


def noise(seed: int, size: int) -> Array:
    """Return `size` nearly standard normal numbers, negated for a negative seed.

    They are a slice of one table, so they cost nothing to make.
    """
    numbers = _noise_table(size)[abs(seed) : abs(seed) + size]
    return numbers if seed > 0 else -numbers


def scaled(scale: Array, vector: Array) -> Array:
    """Return `scale @ vector` for a matrix, and otherwise `scale * vector`."""
    product = scale * vector
    return np.add.accumulate(product, axis=1)[:, -1] if product.ndim == 2 else product


def weighted_sum(weights: Iterable[float], terms: Iterable[Array]) -> Array:
    """Return the sum of each term times its weight, added from first to last."""
    products = (weight * term for weight, term in zip(weights, terms, strict=True))
    total = next(products)
    for product in products:
        total += product
    return total


@lru_cache(maxsize=2)
def _noise_table(size: int) -> Array:
    stream, count = Stream("noise", size), _SEEDS + size
    sums = sum(2 * stream.integers(_TERM_BOUND, count) + 1 - _TERM_BOUND for _ in range(_TERMS))
    return sums / (_TERM_BOUND * np.sqrt(_TERMS / 3))


class Optimiser(ABC):
    """Maximises a score over real vectors, by sampling a normal distribution and moving it."""

    state: Mapping[str, Any]
    """All that it remembers, as numbers and arrays. The run stores it."""

    @property
    @abstractmethod
    def gaussian(self) -> Gaussian:
        """The distribution that it samples now."""

    @abstractmethod
    def ask(self, random: Stream) -> list[int]:
        """Return the seeds of the points to try."""

    @abstractmethod
    def tell(self, seeds: Sequence[int], scores: Array) -> Sequence[int]:
        """Update `state` from the seeds' scores. Returns the indices of those it moved toward."""


S = TypeVar("S", bound=CentredSettings)


class Centred(AskTell[S]):
    """A recipe that runs an `Optimiser` on a network's weights.

    Each generation's centre is a child of the last one, and is the champion's only challenger.
    """

    @abstractmethod
    def first_state(self, centre: Array) -> Mapping[str, Any]:
        """Return the optimiser's state at the start. In `centre`, a gene of `space.one` is 1."""

    @abstractmethod
    def optimiser(self, state: Mapping[str, Any]) -> Optimiser:
        """Return an optimiser that goes on from `state`."""

    @cached_property
    def space(self) -> Space:
        """The run's genomes."""
        return Space(self.settings.network, self.game, Stream())

    @property
    def limit(self) -> float:
        """The largest weight, in the optimiser's units."""
        return self.space.limit / self.space.one

    @property
    def population_bytes(self) -> int:
        """Count the state, the samples' seeds, and the centre's, champion's and best genomes."""
        state = self.first_state(np.zeros(self.space.weights.sum()))
        held = sum(np.asarray(part).nbytes for part in state.values())
        return held + 3 * self.space.genome_bytes + self.settings.population.size * _SAMPLE_BYTES

    def strategy(self, previous: Generation | None, births: Births, workers: Workers) -> Strategy:
        space, memory = self.space, previous.memory if previous else {}
        if previous:
            parent = births.elders[memory.get("centre", previous.champion)]
            centre, template = births.child(parent, "moved"), previous.genomes[parent.id]
        else:
            stream = Stream(self.settings.seed, "birth")
            template = Space(self.settings.network, self.game, stream).random_genome()
            centre = births.founder()
        state = memory.get("optimiser") or self.first_state(template[space.weights] / space.one)
        optimiser = self.optimiser(state)
        sampler = _Sampler(optimiser.gaussian, template, space.weights, space.one, space.limit)
        candidate = Candidate(centre, sampler.genome(sampler.gaussian.centre))
        return _Sampling(optimiser, candidate, _SharedSampler(workers.share(sampler)), births)


@dataclass(frozen=True)
class _Sampler:
    """All that is needed to turn one of a generation's seeds into a genome."""

    gaussian: Gaussian
    template: Array
    """A genome that supplies the genes which are not `weights`."""
    weights: Array
    one: int
    limit: int

    def genome(self, point: Array) -> Array:
        genome, genes = self.template.copy(), point * self.one
        np.rint(genes.clip(-self.limit, self.limit, out=genes), out=genes)
        genome[self.weights] = genes.astype(genome.dtype)
        return genome


@dataclass
class _SharedSampler:
    """Lets a job fetch the sampler once, however many samples it plays."""

    handle: Handle[_Sampler]

    @cached_property
    def sampler(self) -> _Sampler:
        return self.handle.get()


@dataclass(frozen=True)
class _Sample(Seeded):
    shared: _SharedSampler
    seed: int

    def genome(self) -> Array:
        sampler = self.shared.sampler
        return sampler.genome(sampler.gaussian.point(self.seed))


@dataclass
class _Sampling(Strategy):
    """Asks for the optimiser's samples, and last for the centre itself."""

    optimiser: Optimiser
    centre: Candidate
    shared: _SharedSampler
    births: Births
    seeds: Sequence[int] = ()

    def ask(self, random: Stream) -> list[Candidate]:
        self.seeds, parent = self.optimiser.ask(random), self.centre.individual
        samples = [
            Candidate(self.births.child(parent, "sampled"), _Sample(self.shared, seed))
            for seed in self.seeds
        ]
        return [*samples, self.centre]

    def tell(self, scores: Array) -> Verdict:
        kept, centre = self.optimiser.tell(self.seeds, scores[:-1]), len(self.seeds)
        memory = {"centre": self.centre.individual.id, "optimiser": self.optimiser.state}
        return Verdict(memory, kept=[*kept, centre], finalists=[centre])
