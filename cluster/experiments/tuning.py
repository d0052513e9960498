"""A tuning as an experiment."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from ludogen.agents.players.entrant import Entrant
from ludogen.agents.tuning.population import FittedPopulation
from ludogen.agents.tuning.tuner import Tuner
from ludogen.agents.workers import Workers
from ludogen.cluster.experiments.experiment import Experiment
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.reports import TuningPoint
from ludogen.cluster.store.tunings import TuningWriter

_BLOCKS_AT_ONCE = 8


@dataclass(frozen=True)
class TuningExperiment(Experiment):
    """Searches for a player's best options in rounds, and then tests them on fresh games."""

    tuner: Tuner
    folder: Path = Path()

    def with_entrants(self, change: Callable[[Entrant], Entrant]) -> Self:
        return replace(self, tuner=self.tuner.with_entrants(change))

    def warm_up(self) -> None:
        self.tuner.warm_up()

    def run(self, workers: Workers, on_progress: Callable[[int], None]) -> None:
        workers.wait_until_ready()
        with TuningWriter(RunFolder(self.folder)) as store:
            self._search(store, workers, on_progress)
            self._test(store, workers, on_progress)
            is_tested = len(store.blocks()) == len(self.tuner.test_blocks)
            store.set_state("finished" if is_tested else "stopped")

    def _search(
        self, store: TuningWriter, workers: Workers, on_progress: Callable[[int], None]
    ) -> None:
        tuner, rounds = self.tuner, store.rounds()
        population = FittedPopulation.of(rounds) if rounds else None
        while len(rounds) < len(tuner.round_deals) and not RunFolder(self.folder).must_stop():
            started = time.perf_counter()
            played, result = tuner.play_round(len(rounds), population, workers)
            rounds.append(played)
            population = FittedPopulation.of(rounds)
            games = store.games() + tuner.candidates * played.deals * tuner.games_a_deal
            best, spread = population.estimate()
            point = TuningPoint(games, *map(tuner.values_at, (best, best - spread, best + spread)))
            store.add_round(played, result, point, time.perf_counter() - started)
            on_progress(games)

    def _test(
        self, store: TuningWriter, workers: Workers, on_progress: Callable[[int], None]
    ) -> None:
        tuner, course = self.tuner, store.course()
        left = tuner.test_blocks[len(store.blocks()) :]
        while left and len(course) == len(tuner.round_deals):
            if RunFolder(self.folder).must_stop():
                return
            started, blocks = time.perf_counter(), left[:_BLOCKS_AT_ONCE]
            played = tuner.play_test(course[-1].values, blocks, workers)
            games = 2 * sum(map(len, blocks)) * tuner.games_a_deal
            store.add_blocks(played, games, time.perf_counter() - started)
            on_progress(store.games())
            left = left[_BLOCKS_AT_ONCE:]
