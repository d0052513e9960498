"""The genetic algorithm: who leads, who is dropped at the end of a season, and who breeds.

A run begins as a race among many designs. Each season keeps fewer of them, as in successive halving
(Jamieson and Talwalkar, 2016), and adds children of the best, who inherit their weights as in
population-based training (Jaderberg and others, 2017). Once the race is over, a run on few cores
spends most seasons on its leader alone, and the others on a challenge by its children.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from ludogen.agents.evolution.population import DesignRecord, Generation, Genes
from ludogen.agents.evolution.trainer.costs import is_slow, survey_of
from ludogen.agents.evolution.trainer.design import Design, GenePool
from ludogen.agents.evolution.trainer.learners import Learner
from ludogen.agents.evolution.trainer.settings import SelfPlaySettings
from ludogen.agents.learning.adam import state_of
from ludogen.agents.learning.replay_buffer import ReplayBuffer
from ludogen.agents.networks.sparse.architecture import SparseArchitecture
from ludogen.agents.networks.sparse.genome import silent_genome
from ludogen.games.rng import Stream

# Of the learners in a season that has children, this share are survivors.
_KEPT = 0.6
# After the race, one season in this many has challengers. So does each after a challenger's win.
_CHALLENGE_EVERY = 3
# As a run ages, more training gains less than a better design. So a challenge has one more child
# for each so many rounds, up to a limit.
_ROUNDS_A_CHALLENGER, _MOST_CHALLENGERS = 300, 3
# A season lasts at least this share of the run so far, or no design could gain enough to show.
_SEASON_SHARE = 0.1
# The standard errors by which a child must lead, so that luck does not wear a good design away.
_CHILDS_HANDICAP = 0.7
# The standard errors by which a slow starter may trail, and still be given another season.
_SLOW_STARTERS_GRACE = 1.5
# The designs that were dropped last are not tried again.
_REMEMBERED = 12
_LEARNER_KEY = "learner "


@dataclass
class Population:
    """The state of training, which each round changes and each generation stores as its memory."""

    learners: list[Learner]
    """The leader comes first."""
    designs: list[DesignRecord]
    """Every design that the run has tried, by number."""
    size: int
    """The learners that the race has room for in this season."""
    age: int = 0
    """The rounds for which the learners have trained."""
    season_age: int = 0
    """The generations of this season so far."""
    quiet_seasons: int = 0
    """The seasons since the last challenge."""
    last_part: int = 0
    """The key of the newest part of any replay buffer."""
    curve: dict[str, Any] = field(default_factory=dict)
    """The memory of the run's `Curve`."""

    @classmethod
    def stored(cls, generation: Generation) -> Self:
        """Undo `memory`."""
        memory = dict(generation.memory)
        keys = [key for key in memory if key.startswith(_LEARNER_KEY)]
        learners = [Learner.stored(memory.pop(key), generation.window) for key in keys]
        return cls(learners, [*map(DesignRecord.stored, memory.pop("designs"))], **memory)

    def memory(self) -> dict[str, Any]:
        """Return it as plain data. Each learner has its own key, and so its own row in a store."""
        memory = {**vars(self), "designs": [vars(record) for record in self.designs]}
        learners = enumerate(memory.pop("learners"))
        return memory | {f"{_LEARNER_KEY}{rank}": learner.memory() for rank, learner in learners}

    def add(self, learner: Learner, born: int, parents: tuple[int, ...] = ()) -> None:
        """Add a learner under a new design's number. `parents` are the numbers of designs."""
        design, number = learner.design, len(self.designs)
        self.learners.append(replace(learner, number=number, seasons=0, lead=0, variance=0))
        self.designs.append(DesignRecord(number, design.genes, design.in_words(), born, parents))

    def drop(self, learner: Learner, generation: int) -> None:
        """Remove a learner, and note when its design ended."""
        self.learners = [other for other in self.learners if other is not learner]
        self.designs[learner.number] = replace(self.designs[learner.number], ended=generation)

    @property
    def hosts(self) -> list[Learner]:
        """The learners that play games. Each may have guests, which train on its games too."""
        return [learner for learner in self.learners if learner.host is None]

    def guests_of(self, host: Learner) -> list[Learner]:
        """Return the other learners that train on a learner's games."""
        return [learner for learner in self.learners if learner.host == host.number]

    def records(self) -> tuple[DesignRecord, ...]:
        """Return every design that the run has tried, with the leader's marked."""
        leader = self.learners[0].number
        return tuple(replace(record, is_winner=record.id == leader) for record in self.designs)


@dataclass(frozen=True)
class Breeder:
    """Founds a population, ranks it, and breeds it, within a run's settings."""

    settings: SelfPlaySettings
    architecture: SparseArchitecture
    pool: GenePool

    @cached_property
    def founders(self) -> list[Design]:
        """The designs with which a run starts."""
        stream = Stream(self.settings.seed, "founders")
        return self.pool.founders(self.settings.population.size or 1, stream)

    def founded(self) -> Population:
        """Return untrained learners. All start from one network, so only designs set them apart."""
        stream, designs = Stream(self.settings.seed, "birth"), self.founders
        plain = replace(designs[0], patterns=())
        genome = silent_genome(
            self.architecture.own_inputs, plain.hidden, stream, self.architecture.second
        )
        founder = Learner(0, plain, state_of(genome), survey_of(self.architecture.game).plies)
        population = Population([], [], len(designs))
        for design in designs:
            population.add(founder.redesigned(design, self.architecture, stream), born=1)
        self._share_games(population)
        return population

    def adopted(self, learners: list[Learner], age: int, size: int, born: int) -> Population:
        """Return a population that goes on from trained learners, with this run's fixed genes."""
        stream, least = Stream(self.settings.seed, "fork"), self.settings.least_learners
        population = Population(
            [], [], max(least, min(size, self.settings.population.size or 1)), age
        )
        for learner in learners[: population.size]:
            design = self.pool.allowed(learner.design)
            if design not in [other.design for other in population.learners]:
                population.add(learner.redesigned(design, self.architecture, stream), born)
        self._breed(population, population.size, born, stream, [*population.learners])
        self._share_games(population)
        return population

    def season_length(self, population: Population) -> int:
        """Return the generations of the present season."""
        before = population.age // self.settings.rounds - population.season_age
        return max(self.settings.selection.season or 1, int(_SEASON_SHARE * before))

    def ranked(self, learners: list[Learner], generation: int) -> list[Learner]:
        """Return the learners best first, by this season's test games or by chance."""
        if self.settings.selection.by == "chance":
            order = Stream(self.settings.seed, "ranking", generation).permutation(len(learners))
            return [learners[index] for index in order]
        elders = [learner for learner in learners if learner.seasons] or learners
        largest = max(learner.state.size for learner in elders)

        def merit(learner: Learner) -> float:
            is_child = not learner.seasons and elders is not learners
            # A larger network starts slowly, so it has no handicap.
            handicap = _CHILDS_HANDICAP if is_child and learner.state.size <= largest else 0
            return learner.lead - handicap * _error_between(learner, elders[0])

        return sorted(learners, key=merit, reverse=True)

    def end_season(self, population: Population, generation: int) -> None:
        """Drop the worst of the ranked learners, and breed the best."""
        ranked, room = population.learners, self._next_room(population)
        is_first = population.size > 1 and not any(learner.seasons for learner in ranked)
        survivors = self._survivors(ranked, population.size, is_first)
        for learner in ranked:
            if learner.number not in survivors:
                population.drop(learner, generation)
        population.learners = [
            replace(learner, seasons=learner.seasons + 1, lead=0, variance=0)
            for learner in population.learners
        ]
        stream = Stream(self.settings.seed, "season", generation)
        if is_first and room > len(survivors) and self.settings.population.mutation:
            self._try_other_search(population, generation + 1, stream)
        self._breed(population, room, generation + 1, stream, ranked)
        self._share_games(population)
        population.season_age = 0

    def _share_games(self, population: Population) -> None:
        """Make the best of the learners with the same playing genes the host of the others.

        Where `population.least` is above 1, each learner has cores of its own, and plays on them.
        """
        hosts: dict[Genes, int] = {}
        for place, learner in enumerate(population.learners):
            host = hosts.setdefault(learner.design.playing_genes, learner.number)
            plays = host == learner.number or self.settings.least_learners > 1
            population.learners[place] = replace(learner, host=None if plays else host)

    def _next_room(self, population: Population) -> int:
        """Take the race a season further, and return how many learners the next season has."""
        learners, was_racing = population.learners, population.size > 1
        population.size = max(self.settings.least_learners, (population.size + 1) // 2)
        if was_racing or self.settings.population.size == 1:
            return population.size
        population.quiet_seasons = population.quiet_seasons + 1 if len(learners) == 1 else 0
        if learners[0].seasons and population.quiet_seasons < _CHALLENGE_EVERY - 1:
            return 1
        # With slow rules, more training goes on paying, and tests are too short to rank several.
        most = 1 if is_slow(self.architecture.game) else _MOST_CHALLENGERS
        challengers = min(1 + population.age // _ROUNDS_A_CHALLENGER, most)
        return min(1 + challengers, self.settings.population.size or 1)

    def _survivors(self, ranked: list[Learner], size: int, is_first: bool) -> set[int]:
        """Return the numbers of the best learners, and of any slow starter that gets more time.

        `size` is the race's size in the next season. `is_first` marks the founders' season,
        in which slow starters get no extra time.
        """
        leader, count = ranked[0], max(1, round(_KEPT * size))
        is_racing = size > self.settings.least_learners
        best = [learner.number for learner in ranked[:count]]
        if is_first or self.settings.selection.by == "chance":
            return {*best}
        # Deeper searches give better labels but fewer, which pays only after some seasons.
        searchers = [each.number for each in ranked if each.design.nodes > leader.design.nodes]
        if is_racing and leader.design.nodes == 1 and searchers and searchers[0] not in best:
            return {*best[: max(1, count - 1)], searchers[0]}
        close_and_slow = [
            learner.number
            for learner in ranked[count:]
            if not learner.seasons
            and _starts_slower(learner, leader)
            and leader.lead - learner.lead < _SLOW_STARTERS_GRACE * _error_between(learner, leader)
        ]
        return {*best, *close_and_slow[:1]}

    def _try_other_search(self, population: Population, born: int, stream: Stream) -> None:
        """Give the leader a child that searches if it does not, and does not if it does.

        The two start from one network, so that its patterns do not decide between them.
        """
        leader = population.learners[0]
        design = self.pool.with_other_search(leader.design)
        if design not in [learner.design for learner in population.learners]:
            self._add_child(population, [leader], design, born, stream)

    def _breed(
        self, population: Population, room: int, born: int, stream: Stream, ranked: list[Learner]
    ) -> None:
        """Fill the room with a child of each survivor in turn.

        In the race, its mate is the best other learner. After it, the first child, the third and
        so on have a mutation that suits an older network, if one is left to try.
        """
        survivors = [each for each in population.learners if each.seasons] or [*population.learners]
        is_racing = population.size > self.settings.least_learners
        dropped = sorted((r for r in population.designs if r.ended), key=lambda r: r.ended or 0)
        taken = {Design().with_genes(record.genes) for record in dropped[-_REMEMBERED:]}
        for index in range(room - len(population.learners)):
            parent = survivors[index % len(survivors)]
            taken |= {learner.design for learner in population.learners}
            suits_age = self.settings.population.mutation and not (is_racing or index % 2)
            mutants = self.pool.for_older(parent.design) if suits_age else []
            if fitting := [each for each in mutants if each not in taken]:
                fitting = _further(population, parent, fitting) or fitting
                design = fitting[stream.integer(len(fitting))]
                self._add_child(population, [parent], design, born, stream)
                continue
            mates = [other for other in ranked if other.number != parent.number]
            parents = [parent, *mates[:1]] if population.size > 1 else [parent]
            if child := self.pool.child_of([each.design for each in parents], taken, stream):
                self._add_child(population, parents, child, born, stream)

    def _add_child(
        self,
        population: Population,
        parents: list[Learner],
        design: Design,
        born: int,
        stream: Stream,
    ) -> None:
        """Add a learner with this design, and with its first parent's weights and buffer."""
        child = replace(
            parents[0].redesigned(design, self.architecture, stream),
            parents=tuple(id for each in parents for id in each.parents[:1]),
            origin="crossed" if len(parents) > 1 else "mutated",
        )
        population.add(child, born, tuple(each.number for each in parents))


def _starts_slower(learner: Learner, leader: Learner) -> bool:
    """Return whether a learner has more to learn than the leader before its design can pay."""
    own, other = learner.design, leader.design
    looks_further = own.nodes > other.nodes or own.trace > other.trace
    return looks_further or learner.state.size > leader.state.size


def _further(population: Population, parent: Learner, mutants: list[Design]) -> list[Design]:
    """If the parent has just won by a change of some genes, return the mutants that change them."""
    ancestors = population.designs[parent.number].parents
    if parent.seasons != 1 or not ancestors:
        return []
    before = Design().with_genes(population.designs[ancestors[0]].genes)
    moved = set(parent.design.genes) - set(before.genes)
    return [mutant for mutant in mutants if moved - set(mutant.genes)]


def without_buffers(learners: list[Learner]) -> list[Learner]:
    """Return the learners as another run takes them over."""
    return [replace(learner, buffer=ReplayBuffer(), request=None) for learner in learners]


def _error_between(first: Learner, second: Learner) -> float:
    """Return the standard error of the difference between two learners' leads."""
    return math.sqrt(max(first.variance, second.variance))
