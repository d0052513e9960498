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
    """What each run of a study may spend."""

    unit: str
    """One of generations, minutes and games."""

    amount: float
    points: int
    """The budget is cut into so many equal parts, and the champion is measured after each."""

    def parts_spent(self, run: _Spending) -> int:
        """Return how many of the budget's equal parts a run has spent in full."""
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
    """One run of a study, with the measurements of its champion."""

    seed: int
    folder: str
    is_finished: bool
    generation: int
    games: int
    seconds: float
    digest: str
    measurements: tuple[Measurement, ...]
    error: str | None = None
    """Why the run failed, if it did."""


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
    """The strength at the curve's last point."""

    strength_error: float | None
    curve: tuple[StudyPoint, ...]
    runs: tuple[StudyRun, ...]
    """The runs that have begun."""

    interests: str | None = None
    """As in `RunStatus`. With payoffs, the strengths are mean payoffs."""

    error: str | None = None
    """Why the first of its runs to fail did so. Runs that failed are left out of the curve."""

    opening_plies: int = 0
    """The random moves that open each game in which its strength is measured."""

    @property
    def measure(self) -> tuple[str, str, int]:
        """What its strength measures. Two arms can be compared only if they agree on this."""
        return self.game, self.opponent, self.opening_plies

    def final_strengths(self) -> dict[int, Measurement]:
        """Return the last measurement of each of its finished runs, by the run's seed."""
        return {run.seed: run.measurements[-1] for run in self.runs if run.is_finished}


@dataclass(frozen=True)
class StudyResult:
    """Where a study stands."""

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
    """The sum over its runs, some of which may have gone on side by side."""

    digest: str
    arms: tuple[StudyArm, ...]
    error: str | None

    def comparable_arms(self) -> list[list[StudyArm]]:
        """Return the arms in groups, within which the strengths measure the same."""
        groups: dict[object, list[StudyArm]] = {}
        for arm in self.arms:
            groups.setdefault(arm.measure, []).append(arm)
        return [*groups.values()]

    def as_table(self) -> list[dict[str, Any]]:
        """Return a row for each point of each arm's curve."""
        about = ("game", "recipe", "opponent")
        return [
            {"arm": arm.name, **{key: getattr(arm, key) for key in about}, **vars(point)}
            | {f"vary {key}": value for key, value in arm.settings.items()}
            for arm in self.arms
            for point in arm.curve
        ]


def curve_of(runs: Sequence[StudyRun], budget: Budget) -> tuple[StudyPoint, ...]:
    """Return an arm's curve: the means over its runs, after each part of the budget.

    A long generation may spend several parts, and then gives only one point.
    """
    by_part = (
        [found for run in runs if (found := _first_after(run, parts, budget))]
        for parts in range(budget.points + 1)
    )
    return tuple(_mean_of(reached) for reached, _ in groupby(by_part) if reached)


def _first_after(run: StudyRun, parts: int, budget: Budget) -> Measurement | None:
    """Return a run's first measurement after so many parts, or its last if it ended sooner."""
    last = run.measurements[-1] if run.is_finished else None
    return next((point for point in run.measurements if budget.parts_spent(point) >= parts), last)


def _mean_of(by_seed: Sequence[Measurement]) -> StudyPoint:
    names = ("generation", "games", "seconds", "strength")
    generations, games, seconds, strength = (
        statistics.fmean(getattr(run, name) for run in by_seed) for name in names
    )
    return StudyPoint(len(by_seed), generations, games, seconds, strength, _error_of(by_seed))


def _error_of(by_seed: Sequence[Measurement]) -> float | None:
    """Return the half-width of the 95% interval, which is at least that of the games alone."""
    if len(by_seed) < 2:
        return None
    scatter = _student(len(by_seed) - 1) * math.sqrt(_variance_of_mean(by_seed))
    return max(scatter, _error_of_games(by_seed))


def lead_of(
    first: Sequence[Measurement], second: Sequence[Measurement]
) -> tuple[float, float | None]:
    """Return how far one arm's mean is above another's, and the half-width of the 95% interval.

    The interval is Welch's, and at least that of the games alone. It needs two seeds of each arm.
    """
    lead = _mean_of(first).strength - _mean_of(second).strength
    if min(len(first), len(second)) < 2:
        return lead, None
    variance = _variance_of_mean(first) + _variance_of_mean(second)
    unevenness = sum(_variance_of_mean(arm) ** 2 / (len(arm) - 1) for arm in (first, second))
    scatter = _student(variance**2 / unevenness) * math.sqrt(variance) if unevenness else 0
    return lead, max(scatter, math.hypot(_error_of_games(first), _error_of_games(second)))


def _student(freedom: float) -> float:
    return _STUDENT_FOR_TWO if freedom < 2 else student_95(freedom)


def _variance_of_mean(by_seed: Sequence[Measurement]) -> float:
    return statistics.variance(run.strength for run in by_seed) / len(by_seed)


def _error_of_games(by_seed: Sequence[Measurement]) -> float:
    return math.hypot(*(run.strength_error for run in by_seed)) / len(by_seed)
