"""The coordinator's processor time for each job and generation, and the cores that it can feed.

Every learner and every candidate is a job of its own, as on a large cluster. In the larger
populations training is cut short, which costs the coordinator the same. The estimates for many
cores assume that the network adds no delay.
"""

import json
import math
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from ludogen.agents.workers import Job, Work, Workers
from ludogen.cluster import api
from ludogen.cluster.driver.launch import launch, prepare
from ludogen.cluster.experiments.evolution import EvolutionExperiment
from ludogen.cluster.session.listeners import Listeners
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.settings.evolution import Request, metadata_of, new_recipe
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.writer import RunWriter, create_run

SHORT_TRAINING = {"learning.moves": 1000, "learning.batch": 50}
DEALS_A_JOB = 250


@dataclass
class Phase:
    kind: str
    coordinator: float = 0
    jobs: list[float] = field(default_factory=list)

    def seconds_on(self, cores: int) -> float:
        waves = math.ceil(len(self.jobs) / cores)
        # The last job starts only when the coordinator has handed out the others.
        return max(self.coordinator + self.mean_job, waves * self.mean_job)

    @property
    def mean_job(self) -> float:
        return sum(self.jobs) / len(self.jobs)


@dataclass
class Cost:
    """Of one generation, in seconds of processor time."""

    coordinator: float
    phases: list[Phase]

    @property
    def serial(self) -> float:
        """Breeding, ranking and storing, while every worker waits."""
        return self.coordinator - sum(phase.coordinator for phase in self.phases)

    def busy_cores(self, cores: int) -> float:
        seconds = self.serial + sum(phase.seconds_on(cores) for phase in self.phases)
        return sum(sum(phase.jobs) for phase in self.phases) / seconds


def timed(job: Job[Any], evaluator: Any) -> tuple[Any, float]:
    started = time.process_time()
    return job(evaluator), time.process_time() - started


class Metered:
    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self.phases: list[Phase] = []

    def map(self, work: Work[Any]) -> Iterator[Any]:
        size, units = DEALS_A_JOB if work.kind.startswith("deal") else 1, work.units
        cuts = (units[start : start + size] for start in range(0, len(units), size))
        metered = replace(work, job_for=lambda part: partial(timed, work.job_for(part)), cuts=cuts)
        started, results = time.process_time(), list(self._workers.map(metered))
        spent = time.process_time() - started
        self.phases.append(Phase(work.kind, spent, [seconds for _, seconds in results]))
        return (result for result, _ in results)


@dataclass(frozen=True)
class Measurement(EvolutionExperiment):
    def run(self, workers: Workers, on_progress: Callable[[int], None]) -> Any:
        """The second generation, since the first has no parents and loads the kernels."""
        with RunWriter(RunFolder(self.folder)) as store:
            first = self.recipe.advance(None, workers)
            store.add_generation(first, 0)
            metered, started = Metered(workers), time.process_time()
            store.add_generation(self.recipe.advance(first, metered), 0)
            cost = Cost(time.process_time() - started, metered.phases)
        (self.folder / "cost.json").write_text(json.dumps(asdict(cost)))


def measure(settings: dict[str, Any]) -> Cost:
    recipe, _ = new_recipe(Request(None, settings, None, {}))
    with tempfile.TemporaryDirectory() as folder:
        create_run(RunFolder(Path(folder)), metadata_of(recipe))
        experiment = Measurement(recipe, Path(folder))
        placement = prepare(experiment, Placement(device="cpu"), print)
        launch(experiment, placement, Listeners(on_note=print))
        cost = json.loads(Path(folder, "cost.json").read_text())
    return Cost(cost["coordinator"], [Phase(**phase) for phase in cost["phases"]])


def show(name: str, cost: Cost) -> None:
    jobs = sum(len(phase.jobs) for phase in cost.phases)
    each = 1000 * (cost.coordinator - cost.serial) / jobs
    print(
        f"{name}: {jobs} jobs at {each:.1f} ms, and {cost.serial:.2f} s besides: "
        f"{cost.coordinator:.2f} s a generation"
    )


def main() -> None:
    default = new_recipe(Request(None, None, None, {}))[0].settings
    with api.connect():
        usual = measure({})
        show("default", usual)
        for times in (10, 100):
            size = {"population.size": times * default.population.size}
            show(f"{times} times the population", measure(SHORT_TRAINING | size))
    for cores in (2, 4, 8, 16, 64):
        print(f"The default run would keep {usual.busy_cores(cores):.1f} of {cores} cores busy.")


if __name__ == "__main__":
    main()
