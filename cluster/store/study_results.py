"""What a study tells about itself, and how its runs' measurements become curves over seeds."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Protocol

from ludogen.agents.stats.elo import student_95

_STUDENT_FOR_TWO = 12.706


class _Spending(Protocol):
    @property
    def generation(self) -> int: ...
    @property
    def games(self) -> int: ...
    @property
    def seconds(self) -> float: ...


@dataclass(frozen=True)
class Budget:
    """For each run of a study."""

    unit: str
    """generations, minutes or games."""

    amount: float
    points: int
    """It is cut into so many equal parts, and a champion is measured after each."""

    def parts_spent(self, run: _Spending) -> int:
        spent = {"generations": run.generation, "minutes": run.seconds / 60, "games": run.games}
        is_spent = spent[self.unit] >= self.amount
        return self.points if is_spent else int(spent[self.unit] * self.points // self.amount)


@dataclass(frozen=True)
class Measurement:
    """A run's held-out strength, and what it had spent by then."""

    generation: int
    games: int
    seconds: float
    strength: float
    strength_error: float


@dataclass(frozen=True)
class StudyRun:
    seed: int
    folder: str
    is_finished: bool
    generation: int
    games: int
    seconds: float
    digest: str
    measurements: tuple[Measurement, ...]


@dataclass(frozen=True)
class StudyPoint:
    """Means over the seeds that have spent some part of the budget."""

    seeds: int
    generations: float
    games: float
    seconds: float
    strength: float
    strength_error: float | None
    """The half-width of the 95% interval over seeds. One seed gives none."""


@dataclass(frozen=True)
class StudyArm:
    """One combination of the varied settings."""

    name: str
    settings: dict[str, Any]
    game: str
    recipe: str
    opponent: str
    strength: float | None
    """That of the curve's last point."""

    strength_error: float | None
    curve: tuple[StudyPoint, ...]
    runs: tuple[StudyRun, ...]
    """Those that have begun."""


@dataclass(frozen=True)
class StudyResult:
    kind: str = field(default="study", init=False)
    folder: str
    game: str
    state: str
    budget: Budget
    seeds: int
    finished_runs: int
    run_count: int
    games: int
    seconds: float
    """Summed over its runs, some of which may have been side by side."""

    digest: str
    arms: tuple[StudyArm, ...]
    error: str | None

    def as_table(self) -> list[dict[str, Any]]:
        """A row for each point of each arm's curve."""
        about = ("game", "recipe", "opponent")
        return [
            {"arm": arm.name, **{key: getattr(arm, key) for key in about}, **vars(point)}
            | {f"vary {key}": value for key, value in arm.settings.items()}
            for arm in self.arms
            for point in arm.curve
        ]


def curve_of(runs: Sequence[StudyRun], budget: Budget) -> tuple[StudyPoint, ...]:
    """One long generation may spend several parts of the budget, and gives one point."""
    by_part = (
        [found for run in runs if (found := _first_after(run, parts, budget))]
        for parts in range(budget.points + 1)
    )
    return tuple(_mean_of(reached) for reached, _ in groupby(by_part) if reached)


def _first_after(run: StudyRun, parts: int, budget: Budget) -> Measurement | None:
    """A run that its patience ended stays where it was."""
    last = run.measurements[-1] if run.is_finished else None
    return next((one for one in run.measurements if budget.parts_spent(one) >= parts), last)


def _mean_of(by_seed: Sequence[Measurement]) -> StudyPoint:
    names = ("generation", "games", "seconds", "strength")
    generations, games, seconds, strength = (
        statistics.fmean(getattr(one, name) for one in by_seed) for name in names
    )
    return StudyPoint(len(by_seed), generations, games, seconds, strength, _error_of(by_seed))


def _error_of(by_seed: Sequence[Measurement]) -> float | None:
    """Seeds that happen to agree are still no surer than their games."""
    if (count := len(by_seed)) < 2:
        return None
    student = _STUDENT_FOR_TWO if count == 2 else student_95(count - 1)
    scatter = student * statistics.stdev(one.strength for one in by_seed) / math.sqrt(count)
    return max(scatter, math.hypot(*(one.strength_error for one in by_seed)) / count)
