"""Plots of a run's history, its champions' ratings, a study and a tuning.

Each `plot_` function returns the content for a file, as PNG or SVG by that file's suffix.
"""

import io
import math
from collections.abc import Sequence
from itertools import cycle, product
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter, StrMethodFormatter

from ludogen.cluster.store.rating import RatingPoint, RunRating
from ludogen.cluster.store.reports import GenerationReport, TuningResult
from ludogen.cluster.store.study_results import StudyArm, StudyResult
from ludogen.cluster.store.wording import percent

_MOST_ERROR_BARS = 30
_OPPONENT_COLOURS = ("black", "C3", "C4", "C5")
_STYLES = [f"C{colour}{line}" for line, colour in product(["-", "--", ":", "-."], range(10))]
_LOG_RATIO = 10
"""Arms whose costs differ by more than this factor get a logarithmic axis."""

_PANELS_ACROSS, _MOST_INCHES = 3, 200


def plot_history(
    title: str, reports: Sequence[GenerationReport], file: Path, interests: str | None = None
) -> bytes:
    """Plot each generation's best and median scores, and the champion's measured strength."""
    figure, axes = _figure(title, "mean payoff" if interests else "score")
    _draw_scores(axes, reports)
    _draw_strengths(axes, reports, interests)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    if not interests:
        _show_as_percent(axes)
    return _content_of(figure, file)


def plot_rating(rating: RunRating, file: Path) -> bytes:
    """Plot the champions' Elo on a scale of doublings, where a steady gain is a straight line."""
    zero = _plain(rating.anchor) if rating.anchor else "the champions' mean"
    figure, axes = _figure(f"{rating.game}, {_plain(rating.folder)}", f"Elo over {zero}")
    rows = [(point.generation, point.elo, point.elo_error) for point in rating.points]
    label = "champion, with its 95% interval"
    if any(point.unbounded for point in rating.points):
        _mark_open_ends(axes, rating.points)
    elif rating.elo_per_doubling is not None:
        gain = f"{rating.elo_per_doubling:+.1f} ± {rating.elo_per_doubling_error:.1f}"
        label += f": {gain} Elo a doubling since generation {rating.since}"
    _draw_intervals(axes, rows, "C0", label)
    # Unlike a logarithm, this has room for the generation 0 that a run may inherit.
    axes.set_xscale("symlog", base=2, linthresh=1, linscale=0.5)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    return _content_of(figure, file)


def plot_study(study: StudyResult, file: Path) -> bytes:
    """Plot each arm's strength by games and by time, in a row for each kind of measurement."""
    rows = study.comparable_arms()
    height = min(_MOST_INCHES, 4.6 * len(rows) + 0.11 * len(study.arms))
    figure = Figure(figsize=(11, height), dpi=150, layout="constrained")
    panels = figure.subplots(len(rows), 2, sharey="row", squeeze=False)
    for arms, (by_games, by_time) in zip(rows, panels, strict=True):
        game, opponent, plies = arms[0].measure
        where = f"{_plain(game)}, {plies} opening moves:\n" if len(rows) > 1 else ""
        interests = arms[0].interests
        measure = "payoff" if interests else "score"
        by_games.set_ylabel(f"{where}held-out {measure}{_against(opponent, interests)}")
        if measured := [arm for arm in arms if arm.curve]:
            _draw_row(by_games, by_time, measured)
    means = f"means of {study.seeds} seeds, with 95% intervals" if study.seeds > 1 else "one seed"
    figure.suptitle(f"{_plain(study.game)}: {means}")
    return _content_of(figure, file)


def plot_tuning(tuning: TuningResult, file: Path) -> bytes:
    """Plot the course of each option's best value, in a panel of its own."""
    across = min(len(tuning.ranges), _PANELS_ACROSS)
    down = math.ceil(len(tuning.ranges) / across)
    figure = Figure(figsize=(max(8, 3.8 * across), 1.2 + 3 * down), dpi=150, layout="constrained")
    for index, name in enumerate(tuning.ranges):
        _draw_course(figure.add_subplot(down, across, index + 1), tuning, name, index == 0)
    title = f"{_plain(tuning.game)}: {_plain(tuning.spec, 80)}"
    if tuning.gain is not None and tuning.gain_error is not None:
        gain = f"{100 * tuning.gain:+.1f} ± {100 * tuning.gain_error:.1f} points"
        if tuning.interests:
            gain = f"{tuning.gain:+.3g} ± {tuning.gain_error:.2g} in mean payoff"
        title += f"\n{gain} over the middle, in {tuning.test_games:,} fresh games"
    figure.suptitle(title)
    return _content_of(figure, file)


def _figure(title: str, measure: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(8, 4.8), dpi=150, layout="constrained")
    axes = figure.subplots()
    axes.set(title=title, xlabel="generation", ylabel=measure)
    _tidy(axes)
    return figure, axes


def _tidy(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.3)


def _show_as_percent(axes: Axes) -> None:
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    low, high = axes.get_ylim()
    axes.set_ylim(max(low, -0.02), min(high, 1.02))


def _content_of(figure: Figure, file: Path) -> bytes:
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    content = io.BytesIO()
    figure.savefig(content, format=file.suffix[1:].lower())
    return content.getvalue()


def _draw_scores(axes: Axes, reports: Sequence[GenerationReport]) -> None:
    numbers = [report.generation for report in reports]
    marker = "." if len(reports) == 1 else ""
    axes.plot(
        numbers, [report.best for report in reports], marker=marker, label="best in selection"
    )
    axes.plot(
        numbers, [report.median for report in reports], marker=marker, label="median in selection"
    )
    crowned = [report.generation for report in reports if report.new_champion]
    # The marks go along the axis, since a champion need not have its generation's best score.
    foot = axes.get_xaxis_transform()
    axes.plot(crowned, [0.015] * len(crowned), "^", ms=5, transform=foot, label="new champion")


def _against(opponent: str, interests: str | None) -> str:
    return "" if interests == "shared" else f" against {_plain(opponent)}"


def _draw_strengths(axes: Axes, reports: Sequence[GenerationReport], interests: str | None) -> None:
    """Draw a curve for each opponent, since a resumed run may have another."""
    curves: dict[str, list[tuple[int, float, float]]] = {}
    for report in reports:
        if (
            report.strength_opponent
            and report.strength is not None
            and report.strength_error is not None
        ):
            row = report.generation, report.strength, report.strength_error
            curves.setdefault(report.strength_opponent, []).append(row)
    for (opponent, rows), colour in zip(curves.items(), cycle(_OPPONENT_COLOURS)):
        _, score, error = rows[-1]
        last = f"{score:.4g} ± {error:.2g}" if interests else percent(score, error)
        label = f"champion{_against(opponent, interests)}, fresh games: {last}"
        _draw_intervals(axes, rows, colour, label)


def _draw_intervals(
    axes: Axes, rows: Sequence[tuple[int, float, float]], colour: str, label: str
) -> None:
    numbers, values, errors = np.array(rows).T
    if len(rows) <= _MOST_ERROR_BARS:
        axes.errorbar(numbers, values, errors, fmt="o-", ms=4, capsize=3, color=colour, label=label)
    else:
        axes.plot(numbers, values, color=colour, label=label)
        axes.fill_between(numbers, values - errors, values + errors, color=colour, alpha=0.15, lw=0)


def _mark_open_ends(axes: Axes, points: Sequence[RatingPoint]) -> None:
    for end, sign, marker in [("above", 1, "^"), ("below", -1, "v")]:
        if open_ended := [point for point in points if point.unbounded in (end, "both")]:
            numbers = [point.generation for point in open_ended]
            ends = [point.elo + sign * point.elo_error for point in open_ended]
            axes.plot(numbers, ends, marker, color="C1", label=f"the interval is open {end}")


def _draw_row(by_games: Axes, by_time: Axes, arms: Sequence[StudyArm]) -> None:
    _draw_curves(by_games, arms, "games", is_labelled=True)
    _draw_curves(by_time, arms, "seconds", is_labelled=False)
    if not arms[0].interests:
        _show_as_percent(by_games)


def _draw_curves(axes: Axes, arms: Sequence[StudyArm], cost: str, is_labelled: bool) -> None:
    for arm, style in zip(arms, cycle(_STYLES)):
        rows = [(getattr(point, cost), point.strength, point.strength_error) for point in arm.curve]
        costs, scores, errors = np.array(rows, np.float64).T
        label = _plain(arm.name, 70) if is_labelled else None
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
    _tidy(axes)


def _draw_course(axes: Axes, tuning: TuningResult, name: str, is_labelled: bool) -> None:
    rows = [(at.games, at.values[name], at.lows[name], at.highs[name]) for at in tuning.course]
    games, values, lows, highs = np.array(rows, np.float64).T
    labels = ("best value", "spread of the fit candidates") if is_labelled else (None, None)
    axes.plot(games, values, marker="o", markevery=[-1], ms=4, label=labels[0])
    axes.fill_between(games, lows, highs, alpha=0.15, lw=0, label=labels[1])
    low, high = tuning.ranges[name]
    margin = (high - low) / 30
    axes.set(title=f"{_plain(name)} = {tuning.values[name]}", xlabel="games")
    axes.set(xlim=(0, None), ylim=(low - margin, high + margin))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.yaxis.set_major_locator(MaxNLocator(6, integer=isinstance(low, int)))
    _tidy(axes)


def _plain(text: str, longest: int = 40) -> str:
    """Shorten a user's text, and escape the dollars that matplotlib would read as a formula."""
    return text[:longest].replace("$", r"\$")
