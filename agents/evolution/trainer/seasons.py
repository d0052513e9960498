"""The genetic algorithm: who leads, who is dropped at the end of a season, and who breeds.

A run begins as a race among many designs. Each season keeps fewer of them, as in successive halving
(Jamieson and Talwalkar, 2016), and adds children of the best, who inherit their weights as in
population-based training (Jaderberg and others, 2017). Once the race is over, a run on few cores
spends most of its time on the leader, whose children challenge it with one gene at a time.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

from ludogen.agents.evolution.population import DesignRecord, Generation, Genes
from ludogen.agents.evolution.trainer.costs import survey_of
from ludogen.agents.evolution.trainer.design import AGEING_GENES, Design, GenePool
from ludogen.agents.evolution.trainer.learners import Learner
from ludogen.agents.evolution.trainer.settings import SelfPlaySettings
from ludogen.agents.learning.adam import state_of
from ludogen.agents.learning.replay_buffer import ReplayBuffer
from ludogen.agents.networks.sparse.architecture import SparseArchitecture
from ludogen.agents.networks.sparse.genome import silent_genome
from ludogen.games.rng import Stream

# Of the learners in a season that has children, this share are survivors.
_KEPT = 0.6
# After the race, a challenge has so many children at most.
_MOST_CHALLENGERS = 4
# After a challenge, the leader trains alone. Each season of a challenger adds so many seasons to
# that pause. One that shared the leader's games cost less than one that played its own.
_QUIET_AFTER_HOST, _QUIET_AFTER_GUEST = 1.0, 0.5
# While a run gains fast, its design is not what holds it back, and the pause is up to so many times
# as long.
_MOST_PACE = 4
# A season lasts at least this share of the run so far, or no design could gain enough to show.
_SEASON_SHARE = 0.1
# The standard errors by which a child must lead in the race, so that luck does not wear a good
# design away.
_CHILDS_HANDICAP = 0.7
# Two learners are close if no more than so many standard errors part them.
_CLOSE = 1.0
# The race's last two go on while they are close, until the younger has had so many seasons.
_LONGEST_FINAL = 4
# Crossing and random mutation avoid the designs that were dropped last.
_REMEMBERED = 12
_LEARNER_KEY = "learner "


class _Thresholds(NamedTuple):
    """The standard errors by which a challenger must lead its parent, in each of its seasons.

    One season's test shows only a large gain, so a challenger that does fairly well goes on.
    """

    to_win: tuple[float, ...]
    to_go_on: tuple[float, ...]
    adds_seasons: bool
    """Whether its lead is that of all its seasons, and not just of the latest."""


_USUAL_THRESHOLDS = _Thresholds((2.5, 1.5, 1.0), (0.0, 0.5, math.inf), adds_seasons=True)
# A mutation that pays late may cost strength at first.
_LATE_THRESHOLDS = _Thresholds((2.0, 1.0, 0.0), (-2.0, -1.0, math.inf), adds_seasons=False)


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
    quiet_seasons: float = 0
    """The seasons for which the leader is to train alone, before the next challenge."""
    turn: int = 0
    """The place in the cycle of genes at which the next challenge starts."""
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

    @property
    def dropped(self) -> set[Design]:
        """The designs that were dropped last."""
        ended = sorted((each for each in self.designs if each.ended), key=lambda r: r.ended or 0)
        return {Design().with_genes(record.genes) for record in ended[-_REMEMBERED:]}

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
        self._breed(population, born, stream, [*population.learners])
        self._share_games(population)
        return population

    def season_length(self, population: Population) -> int:
        """Return the generations of the present season."""
        before = population.age // self.settings.rounds - population.season_age
        return max(self.settings.selection.season or 1, int(_SEASON_SHARE * before))

    def ranked(self, population: Population, generation: int) -> list[Learner]:
        """Return the learners best first, by their test games or by chance."""
        learners, is_challenge = population.learners, population.size == 1
        if not self._is_by_score:
            order = Stream(self.settings.seed, "ranking", generation).permutation(len(learners))
            return [learners[index] for index in order]
        elder = _eldest(learners)

        def merit(learner: Learner) -> float:
            handicap = 0.0
            if is_challenge and learner is not elder:
                handicap = self._thresholds(learner, elder).to_win[learner.seasons]
            elif elder.seasons and not learner.seasons and learner.state.size <= elder.state.size:
                # A larger network starts slowly, so it has no handicap in the race.
                handicap = _CHILDS_HANDICAP
            return learner.lead - handicap * _error_between(learner, elder)

        return sorted(learners, key=merit, reverse=True)

    def end_season(self, population: Population, generation: int, pace: float = 1) -> None:
        """Drop the worst of the ranked learners, and breed the best. `pace` is the `Curve`'s."""
        ranked, was_racing = population.learners, population.size > 1
        is_first = was_racing and not any(learner.seasons for learner in ranked)
        if not was_racing:
            survivors, keeps_score = self._after_challenge(population, pace)
        elif keeps_score := self._is_undecided_final(population):
            survivors = {learner.number for learner in ranked}
        else:
            population.size = max(self.settings.least_learners, (population.size + 1) // 2)
            survivors = self._survivors(ranked, population.size, is_first)
        for learner in ranked:
            if learner.number not in survivors:
                population.drop(learner, generation)
        score: dict[str, Any] = {} if keeps_score else {"lead": 0, "variance": 0}
        population.learners = [
            replace(each, seasons=each.seasons + 1, **score) for each in population.learners
        ]
        stream, born = Stream(self.settings.seed, "season", generation), generation + 1
        if is_first and population.size > len(survivors) and self.settings.population.mutation:
            self._try_other_search(population, born, stream)
        self._breed(population, born, stream, ranked)
        if not was_racing and len(survivors) == 1 and population.quiet_seasons < _QUIET_AFTER_GUEST:
            self._challenge(population, born, stream)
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

    def _survivors(self, ranked: list[Learner], size: int, is_first: bool) -> set[int]:
        """Return the numbers of the best learners, and of any slow starter that gets more time.

        `size` is the race's size in the next season. `is_first` marks the founders' season,
        in which slow starters get no extra time.
        """
        leader, count = ranked[0], max(1, round(_KEPT * size))
        is_racing = size > self.settings.least_learners
        best = [learner.number for learner in ranked[:count]]
        if is_first or not self._is_by_score:
            return {*best}
        # Deeper searches give better labels but fewer, which pays only after some seasons.
        searchers = [each.number for each in ranked if each.design.nodes > leader.design.nodes]
        if is_racing and leader.design.nodes == 1 and searchers and searchers[0] not in best:
            return {*best[: max(1, count - 1)], searchers[0]}
        close = [each.number for each in ranked[count:] if _deserves_time(each, leader)]
        return {*best, *close[:1]} if size > 1 else {*best}

    def _is_undecided_final(self, population: Population) -> bool:
        """Return whether the race is down to two, and they need another season to be told apart."""
        learners, is_final = population.learners, population.size == 2
        if not (is_final and self.settings.least_learners == 1 and self._is_by_score):
            return False
        has_time = min(learner.seasons for learner in learners) + 1 < _LONGEST_FINAL
        return has_time and len(learners) == 2 and _are_close(*learners)

    @property
    def _is_by_score(self) -> bool:
        return self.settings.selection.by == "score"

    def _thresholds(self, challenger: Learner, parent: Learner) -> _Thresholds:
        pays_late = self.pool.pays_late(challenger.design, parent.design)
        return _LATE_THRESHOLDS if pays_late else _USUAL_THRESHOLDS

    def _after_challenge(self, population: Population, pace: float) -> tuple[set[int], bool]:
        """Return the survivors of a season after the race, and whether they keep their scores.

        It also counts the seasons for which the leader is to train alone.
        """
        leader, *others = population.learners
        if not others:
            repaid = 1 / min(max(1, round(pace)), _MOST_PACE)
            population.quiet_seasons = max(0, population.quiet_seasons - repaid)
            return {leader.number}, False
        for other in others:
            is_guest = other.design.playing_genes == leader.design.playing_genes
            population.quiet_seasons += _QUIET_AFTER_GUEST if is_guest else _QUIET_AFTER_HOST
        if leader is not _eldest(population.learners):
            # The challenger won, so the next challenge changes the same gene again.
            population.turn -= 1
            return {leader.number}, False
        best = max(others, key=lambda other: other.lead)
        thresholds, error = self._thresholds(best, leader), _error_between(best, leader)
        if (
            self._is_by_score
            and best.lead - leader.lead > thresholds.to_go_on[best.seasons] * error
        ):
            return {leader.number, best.number}, thresholds.adds_seasons
        return {leader.number}, False

    def _challenge(self, population: Population, born: int, stream: Stream) -> None:
        """Give the leader children that differ from it in the gene whose turn has come.

        A short race favours designs that start fast, so the genes that suit an older network take
        turns. After them comes a child with any mutation.
        """
        leader, room = population.learners[0], (self.settings.population.size or 1) - 1
        if not (room and self.settings.population.mutation):
            return
        for gene in [*AGEING_GENES[population.turn % (len(AGEING_GENES) + 1) :], None]:
            population.turn += 1
            if gene is None:
                child = self.pool.child_of(
                    [leader.design], {leader.design, *population.dropped}, stream
                )
                mutants = [child] if child else []
            else:
                mutants = self.pool.ageing_mutants(leader.design, gene)
            for place in stream.permutation(len(mutants))[: min(room, _MOST_CHALLENGERS)]:
                self._add_child(population, [leader], mutants[place], born, stream)
            if mutants:
                return

    def _try_other_search(self, population: Population, born: int, stream: Stream) -> None:
        """Give the leader a child that searches if it does not, and does not if it does.

        The two start from one network, so that its patterns do not decide between them.
        """
        leader = population.learners[0]
        design = self.pool.with_other_search(leader.design)
        if design not in [learner.design for learner in population.learners]:
            self._add_child(population, [leader], design, born, stream)

    def _breed(
        self, population: Population, born: int, stream: Stream, ranked: list[Learner]
    ) -> None:
        """Fill the empty places with children, of which the survivors take turns to be the parent.

        Each is crossed with the best other learner. Once the race is over, every second child
        instead has a mutation that suits an older network, if one is left to try.
        """
        survivors = [each for each in population.learners if each.seasons] or [*population.learners]
        is_racing, taken = population.size > self.settings.least_learners, population.dropped
        for index in range(population.size - len(population.learners)):
            parent = survivors[index % len(survivors)]
            taken |= {learner.design for learner in population.learners}
            suits_age = self.settings.population.mutation and not (is_racing or index % 2)
            genes = AGEING_GENES if suits_age else ()
            mutants = [
                each for gene in genes for each in self.pool.ageing_mutants(parent.design, gene)
            ]
            if fitting := [each for each in mutants if each not in taken]:
                design = fitting[stream.integer(len(fitting))]
                self._add_child(population, [parent], design, born, stream)
                continue
            parents = [parent, *[other for other in ranked if other.number != parent.number][:1]]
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


def _eldest(learners: list[Learner]) -> Learner:
    """Return the first of the learners that have lived longest. In a challenge it is the parent."""
    return max(learners, key=lambda learner: learner.seasons)


def _deserves_time(learner: Learner, leader: Learner) -> bool:
    """Return whether a new child is close behind, with more to learn before its design can pay."""
    own, other = learner.design, leader.design
    looks_further = own.nodes > other.nodes or own.trace > other.trace
    starts_slowly = looks_further or learner.state.size > leader.state.size
    return not learner.seasons and starts_slowly and _are_close(learner, leader)


def _are_close(first: Learner, second: Learner) -> bool:
    return abs(first.lead - second.lead) < _CLOSE * _error_between(first, second)


def without_buffers(learners: list[Learner]) -> list[Learner]:
    """Return the learners as another run takes them over."""
    return [replace(learner, buffer=ReplayBuffer(), request=None) for learner in learners]


def _error_between(first: Learner, second: Learner) -> float:
    """Return a rough standard error of the difference between two learners' leads."""
    return math.sqrt(max(first.variance, second.variance))
