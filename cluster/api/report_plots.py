"""Pictures of a study's curves, and of the course of a tuning's values."""

import math
from collections.abc import Sequence
from itertools import cycle, product
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from ludogen.cluster.api.plotting import content_of, plain, tidy
from ludogen.cluster.store.study_results import StudyArm, StudyResult
from ludogen.cluster.store.tuning_results import TuningResult

_STYLES = [f"C{colour}{line}" for line, colour in product(["-", "--", ":", "-."], range(10))]
_LOG_RATIO = 10
"""Arms whose costs differ by more than this factor get a logarithmic axis."""

_PANELS_ACROSS, _MOST_INCHES = 3, 200


def plot_study(study: StudyResult, file: Path) -> bytes:
    """Only scores of one game against one opponent share an axis."""
    rows: dict[tuple[str, str], list[StudyArm]] = {}
    for arm in study.arms:
        rows.setdefault((arm.game, arm.opponent), []).append(arm)
    height = min(_MOST_INCHES, 4.6 * len(rows) + 0.11 * len(study.arms))
    figure = Figure(figsize=(11, height), dpi=150, layout="constrained")
    panels = figure.subplots(len(rows), 2, sharey="row", squeeze=False)
    for ((game, opponent), arms), (by_games, by_time) in zip(rows.items(), panels, strict=True):
        where = f"{plain(game)}: " if len(rows) > 1 else ""
        by_games.set_ylabel(f"{where}held-out score against {plain(opponent)}")
        if measured := [arm for arm in arms if arm.curve]:
            _draw_row(by_games, by_time, measured)
    means = f"means of {study.seeds} seeds, with 95% intervals" if study.seeds > 1 else "one seed"
    figure.suptitle(f"{plain(study.game)}: {means}")
    return content_of(figure, file)


def plot_tuning(tuning: TuningResult, file: Path) -> bytes:
    across = min(len(tuning.ranges), _PANELS_ACROSS)
    down = math.ceil(len(tuning.ranges) / across)
    figure = Figure(figsize=(max(8, 3.8 * across), 1.2 + 3 * down), dpi=150, layout="constrained")
    for index, name in enumerate(tuning.ranges):
        _draw_course(figure.add_subplot(down, across, index + 1), tuning, name, index == 0)
    title = f"{plain(tuning.game)}: {plain(tuning.spec, 80)}"
    if tuning.gain is not None and tuning.gain_error is not None:
        gain = f"{100 * tuning.gain:+.1f} ± {100 * tuning.gain_error:.1f}"
        title += f"\n{gain} points over the middle, in {tuning.test_games:,} fresh games"
    figure.suptitle(title)
    return content_of(figure, file)


def _draw_row(by_games: Axes, by_time: Axes, arms: Sequence[StudyArm]) -> None:
    _draw_curves(by_games, arms, "games", is_labelled=True)
    _draw_curves(by_time, arms, "seconds", is_labelled=False)
    by_games.yaxis.set_major_formatter(PercentFormatter(1))
    low, high = by_games.get_ylim()
    by_games.set_ylim(max(low, -0.02), min(high, 1.02))


def _draw_curves(axes: Axes, arms: Sequence[StudyArm], cost: str, is_labelled: bool) -> None:
    for arm, style in zip(arms, cycle(_STYLES)):
        rows = [(getattr(one, cost), one.strength, one.strength_error) for one in arm.curve]
        costs, scores, errors = np.array(rows, np.float64).T
        label = plain(arm.name, 70) if is_labelled else None
        (line,) = axes.plot(costs, scores, style, marker="o", ms=3, label=label)
        colour = line.get_color()
        axes.fill_between(costs, scores - errors, scores + errors, color=colour, alpha=0.15, lw=0)
        axes.errorbar(costs[-1], scores[-1], errors[-1], color=colour, capsize=3)
    ends = [getattr(arm.curve[-1], cost) for arm in arms]
    if max(ends) > _LOG_RATIO * min(ends):
        axes.set_xscale("log")
    else:
        axes.set_xlim(left=0)
    axes.xaxis.set_major_formatter(EngFormatter(sep="") if cost == "games" else "{x:,g}")
    axes.set_xlabel(cost)
    tidy(axes)


def _draw_course(axes: Axes, tuning: TuningResult, name: str, is_labelled: bool) -> None:
    rows = [(one.games, one.values[name], one.lows[name], one.highs[name]) for one in tuning.course]
    games, values, lows, highs = np.array(rows, np.float64).T
    labels = ("best value", "spread of the fit candidates") if is_labelled else (None, None)
    axes.plot(games, values, marker="o", markevery=[-1], ms=4, label=labels[0])
    axes.fill_between(games, lows, highs, alpha=0.15, lw=0, label=labels[1])
    low, high = tuning.ranges[name]
    margin = (high - low) / 30
    axes.set(title=f"{plain(name)} = {tuning.values[name]}", xlabel="games")
    axes.set(xlim=(0, None), ylim=(low - margin, high + margin))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.yaxis.set_major_locator(MaxNLocator(6, integer=isinstance(low, int)))
    tidy(axes)
