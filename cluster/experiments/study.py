"""A study as an experiment: a queue of evolutions, from which several coordinators may take."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from ludogen.agents.brain.sharded import ShardedBrain
from ludogen.agents.evolution.population import Generation
from ludogen.agents.evolution.recipe import Recipe
from ludogen.agents.evolution.with_brain import new_brain
from ludogen.agents.players.entrant import Entrant
from ludogen.agents.workers import Workers
from ludogen.cluster.experiments.evolution import EvolutionExperiment
from ludogen.cluster.experiments.experiment import Experiment
from ludogen.cluster.store.evolutions import RunReader, RunWriter, create_run
from ludogen.cluster.store.folder import AlreadyRunningError, RunFolder
from ludogen.cluster.store.reports import GenerationReport, Strength
from ludogen.cluster.store.studies import RunKey, StudyReader, StudyWriter
from ludogen.cluster.store.study_results import Budget, Measurement
from ludogen.games.core.errors import InputError, naming

_CORES_A_RUN = 8
_NOTE_SECONDS = 1


@dataclass(frozen=True)
class StudyExperiment(Experiment):
    """Evolves each arm's recipe with each seed, and measures the champions on the way."""

    recipes: tuple[Recipe[Any], ...]
    """The recipe of each arm, with the first seed."""

    seeds: int
    budget: Budget
    folder: Path = Path()
    parallel: int | None = None
    shards: int | None = None

    @property
    def has_networks(self) -> bool:
        return any(arm.has_networks for arm in self._arms())

    def coordinators_for(self, cores: int) -> int:
        """A cluster that has no cores yet sets no limit, since it may grow to any size."""
        wanted = self.parallel or max(1, cores // _CORES_A_RUN)
        return min(wanted, cores or wanted, len(self.keys()))

    def buffer_bytes(self) -> int:
        return max(arm.buffer_bytes() for arm in self._arms())

    def shared_bytes(self) -> int:
        largest = max(arm.shared_bytes() for arm in self._arms())
        return super().shared_bytes() + largest * self.coordinators_for(os.cpu_count() or 1)

    def with_entrants(self, change: Callable[[Entrant], Entrant]) -> Self:
        return replace(self, recipes=tuple(arm.with_entrants(change) for arm in self.recipes))

    def warm_up(self) -> None:
        for arm in self._arms():
            arm.warm_up()

    def keys(self) -> list[RunKey]:
        """Return the runs seed by seed, so that a study which is cut short compares all arms."""
        seeds = (self.recipes[0].settings.seed + offset for offset in range(self.seeds))
        return [RunKey(arm, seed) for seed in seeds for arm in range(len(self.recipes))]

    def run(self, workers: Workers, on_progress: Callable[[int], None]) -> None:
        """Play each run that is unfinished, and that no other coordinator holds.

        A run that fails on a user's code does not stop the others. The study fails if all do.
        """
        study = RunFolder(self.folder)
        settled = StudyReader.apply(study, StudyReader.settled)
        for key in self.keys():
            folder = key.folder_in(self.folder)
            if study.must_stop():
                break
            if key in settled or folder.is_driven():
                continue
            folder.path.mkdir(exist_ok=True)
            with naming(folder.path.name), suppress(AlreadyRunningError), folder.driving():
                self._play(key, workers, _Notes(study, key, on_progress))
            settled = StudyReader.apply(study, StudyReader.settled)
        with StudyWriter(study) as store:
            if (failures := store.failures()).keys() >= set(self.keys()):
                first = self.keys()[0]
                raise InputError(f"{first.folder_in(self.folder).path.name}: {failures[first]}")
            store.set_state("finished" if store.settled() >= set(self.keys()) else "stopped")

    def _arms(self) -> list[EvolutionExperiment]:
        return [EvolutionExperiment(recipe, Path()) for recipe in self.recipes]

    def _play(self, key: RunKey, workers: Workers, notes: "_Notes") -> None:
        folder, recipe, budget = key.folder_in(self.folder), self.recipes[key.arm], self.budget
        settings = recipe.settings.but(seed=key.seed, **{budget.unit: budget.amount})
        recipe, stored = replace(recipe, settings=settings), settings.model_dump(mode="json")
        StudyReader.apply(notes.study, StudyReader.check_can_continue, key, budget)
        if not folder.database.exists():
            metadata = StudyReader.apply(notes.study, StudyReader.meta, "recipes")[key.arm]
            create_run(folder, {**metadata, "settings": stored}, None, new_brain(recipe))
        with RunWriter(folder) as store:
            # A resume by hand may have measured the champion against another opponent.
            if store.meta("settings")["strength"] != stored["strength"]:
                store.set_metadata(strength=None)
            store.set_metadata(settings=stored, state="running")
        workers.start_afresh()
        run = _StudiedRun(recipe, folder.path, shards=self.shards, budget=budget, notes=notes)
        try:
            run.run(workers, lambda generation: None)
        except InputError as error:
            with RunWriter(folder) as store:
                store.set_state("failed", str(error))
            with StudyWriter(notes.study) as study:
                study.note_failure(key, str(error))
            workers.tell(f"{folder.path.name} has failed, and the study goes on: {error}")
        with RunReader(folder) as ended:
            notes.write(ended.latest_report(), is_finished=ended.meta("state") == "finished")


@dataclass
class _Notes:
    """Tells the study's store how one of its runs is doing."""

    study: RunFolder
    key: RunKey
    on_progress: Callable[[int], None]
    _written: float = 0

    @property
    def are_stale(self) -> bool:
        return time.monotonic() > self._written + _NOTE_SECONDS

    def write(
        self, now: GenerationReport, strength: Strength | None = None, is_finished: bool = False
    ) -> None:
        spent = now.generation, now.games, now.seconds
        measured = Measurement(*spent, strength.score, strength.score_error) if strength else None
        with StudyWriter(self.study) as store:
            store.note(self.key, now, measured, is_finished)
            games, self._written = store.games(), time.monotonic()
        self.on_progress(games)


@dataclass(frozen=True, kw_only=True)
class _StudiedRun(EvolutionExperiment):
    """One run of a study, which is measured after each part of the budget.

    Only its own generations count toward a budget of minutes, and no start-up or pause does.
    """

    budget: Budget
    notes: _Notes

    def _must_end(self, generation: Generation, store: RunReader) -> bool:
        return super()._must_end(generation, store) or self.notes.study.must_stop()

    def _is_complete(self, generation: Generation, store: RunReader) -> bool:
        is_spent = self.budget.parts_spent(store.latest_report()) == self.budget.points
        return is_spent or super()._is_complete(generation, store)

    def _measure_if_due(
        self, generation: Generation, brain: ShardedBrain | None, store: RunWriter, workers: Workers
    ) -> None:
        super()._measure_if_due(generation, brain, store, workers)
        now, before = store.latest_report(), store.reports_at([generation.number - 1])
        ends_part = not before or self.budget.parts_spent(before[0]) < self.budget.parts_spent(now)
        if ends_part or self._is_complete(generation, store):
            self._measure(generation, brain, store, workers)
            self.notes.write(now, store.strength())
        elif self.notes.are_stale:
            self.notes.write(now)
