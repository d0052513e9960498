"""Recipes that sample weights around a centre, and then move it. A sample travels as its seed."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from ludogen.agents.evolution.population import Generation
from ludogen.agents.evolution.recipes.ask_tell.gaussian import Gaussian
from ludogen.agents.evolution.recipes.ask_tell.recipe import Gated
from ludogen.agents.evolution.recipes.ask_tell.settings import GatedSettings
from ludogen.agents.evolution.recipes.ask_tell.space import Space
from ludogen.agents.evolution.recipes.ask_tell.strategy import Births, Candidate, Strategy, Verdict
from ludogen.agents.evolution.scoring import Seeded
from ludogen.agents.workers import Handle, Workers
from ludogen.games import Array
from ludogen.games.rng import Stream

G = TypeVar("G", bound=GatedSettings)

# Roughly, as Python objects: a sample's seed, pedigree and standing.
_SAMPLE_BYTES = 500


class Optimiser(ABC):
    """Maximises over real vectors. Its `state` holds numbers and arrays."""

    state: Mapping[str, Any]

    @property
    @abstractmethod
    def gaussian(self) -> Gaussian: ...

    @abstractmethod
    def ask(self, random: Stream) -> list[int]:
        """The seeds of the points to try."""

    @abstractmethod
    def tell(self, seeds: Sequence[int], scores: Array) -> Sequence[int]:
        """Replace `state`. Returns the places of the seeds that drew the centre toward them."""


class Centred(Gated[G]):
    """Each generation's centre is a child of the last, and challenges the champion."""

    @abstractmethod
    def first_state(self, centre: Array) -> Mapping[str, Any]:
        """Its weights are in units of the space's `one`."""

    @abstractmethod
    def optimiser(self, state: Mapping[str, Any]) -> Optimiser: ...

    @cached_property
    def space(self) -> Space:
        return Space(self.settings.network, self.game, Stream())

    @property
    def limit(self) -> float:
        """The largest weight."""
        return self.space.limit / self.space.one

    @property
    def population_bytes(self) -> int:
        state = self.first_state(np.zeros(self.space.weights.sum()))
        held = sum(np.asarray(part).nbytes for part in state.values())
        return held + 3 * self.space.genome_bytes + self.settings.population.size * _SAMPLE_BYTES

    def strategy(self, previous: Generation | None, births: Births, workers: Workers) -> Strategy:
        if previous:
            parent, state = births.elders[previous.memory["centre"]], previous.memory["optimiser"]
            centre, template = births.child(parent, "moved"), previous.genomes[parent.id]
        else:
            stream = Stream(self.settings.seed, "birth")
            template = Space(self.settings.network, self.game, stream).random_genome()
            state = self.first_state(template[self.space.weights] / self.space.one)
            centre = births.founder()
        optimiser, space = self.optimiser(state), self.space
        mould = _Mould(optimiser.gaussian, template, space.weights, space.one, space.limit)
        candidate = Candidate(centre, mould.genome(mould.gaussian.centre))
        return _Sampling(optimiser, candidate, _SharedMould(workers.share(mould)), births)


@dataclass(frozen=True)
class _Mould:
    """All that the samples of a generation have in common."""

    gaussian: Gaussian
    template: Array
    """A genome, for the genes that are not `weights`."""
    weights: Array
    one: int
    limit: int

    def genome(self, point: Array) -> Array:
        genome, genes = self.template.copy(), point * self.one
        np.rint(genes.clip(-self.limit, self.limit, out=genes), out=genes)
        genome[self.weights] = genes.astype(genome.dtype)
        return genome


@dataclass
class _SharedMould:
    """A job fetches it once, however many samples it has."""

    handle: Handle[_Mould]

    @cached_property
    def mould(self) -> _Mould:
        return self.handle.get()


@dataclass(frozen=True)
class _Sample(Seeded):
    shared: _SharedMould
    seed: int

    def genome(self) -> Array:
        mould = self.shared.mould
        return mould.genome(mould.gaussian.point(self.seed))


@dataclass
class _Sampling(Strategy):
    optimiser: Optimiser
    centre: Candidate
    shared: _SharedMould
    births: Births
    seeds: Sequence[int] = ()

    def ask(self, random: Stream) -> list[Candidate]:
        """The centre comes last."""
        self.seeds, parent = self.optimiser.ask(random), self.centre.individual
        samples = [
            Candidate(self.births.child(parent, "sampled"), _Sample(self.shared, seed))
            for seed in self.seeds
        ]
        return [*samples, self.centre]

    def tell(self, scores: Array) -> Verdict:
        kept, centre = self.optimiser.tell(self.seeds, scores[:-1]), len(self.seeds)
        memory = {"centre": self.centre.individual.id, "optimiser": self.optimiser.state}
        return Verdict(memory, [*kept, centre], [centre])
