"""Pictures of a run: its history, and its champions' ratings."""

import io
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from ludogen.cluster.store.rating import RatingPoint, RunRating
from ludogen.cluster.store.reports import GenerationReport

_MOST_ERROR_BARS = 30
_OPPONENT_COLOURS = ("black", "C3", "C4", "C5")


def plot_history(title: str, reports: Sequence[GenerationReport], file: Path) -> bytes:
    """The content for a .png or .svg file."""
    figure, axes = _figure(title, "score")
    _draw_scores(axes, reports)
    _draw_strengths(axes, reports)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return content_of(figure, file)


def plot_rating(rating: RunRating, file: Path) -> bytes:
    """On a scale of doublings, so that a steady gain is a straight line."""
    zero = plain(rating.anchor) if rating.anchor else "the champions' mean"
    figure, axes = _figure(f"{rating.game}, {plain(rating.folder)}", f"Elo over {zero}")
    rows = [(one.generation, one.elo, one.elo_error) for one in rating.points]
    label = "champion, with its 95% interval"
    if any(one.unbounded for one in rating.points):
        _mark_open_ends(axes, rating.points)
    elif rating.elo_per_doubling is not None:
        gain = f"{rating.elo_per_doubling:+.1f} ± {rating.elo_per_doubling_error:.1f}"
        label += f": {gain} Elo a doubling since generation {rating.since}"
    _draw_intervals(axes, rows, "C0", label)
    # Unlike a logarithm, this has room for the generation 0 that a run may inherit.
    axes.set_xscale("symlog", base=2, linthresh=1, linscale=0.5)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    return content_of(figure, file)


def _figure(title: str, measure: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(8, 4.8), dpi=150, layout="constrained")
    axes = figure.subplots()
    axes.set(title=title, xlabel="generation", ylabel=measure)
    tidy(axes)
    return figure, axes


def tidy(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.3)


def content_of(figure: Figure, file: Path) -> bytes:
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    content = io.BytesIO()
    figure.savefig(content, format=file.suffix[1:].lower())
    return content.getvalue()


def _draw_scores(axes: Axes, reports: Sequence[GenerationReport]) -> None:
    numbers = [report.generation for report in reports]
    marker = "." if len(reports) == 1 else ""
    axes.plot(numbers, [one.best for one in reports], marker=marker, label="best in selection")
    axes.plot(numbers, [one.median for one in reports], marker=marker, label="median in selection")
    crowned = [report.generation for report in reports if report.new_champion]
    # Along the axis, since a champion need not have its generation's best score.
    foot = axes.get_xaxis_transform()
    axes.plot(crowned, [0.015] * len(crowned), "^", ms=5, transform=foot, label="new champion")


def _draw_strengths(axes: Axes, reports: Sequence[GenerationReport]) -> None:
    """A curve for each opponent, since a resumed run may have another."""
    curves: dict[str, list[tuple[int, float, float]]] = {}
    for one in reports:
        if one.strength_opponent and one.strength is not None and one.strength_error is not None:
            row = one.generation, one.strength, one.strength_error
            curves.setdefault(one.strength_opponent, []).append(row)
    for (opponent, rows), colour in zip(curves.items(), cycle(_OPPONENT_COLOURS)):
        _, score, error = rows[-1]
        label = f"champion against {plain(opponent)}, fresh games: {score:.1%} ± {error:.1%}"
        _draw_intervals(axes, rows, colour, label)
    low, high = axes.get_ylim()
    axes.set_ylim(max(low, -0.02), min(high, 1.02))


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
        if open_ended := [one for one in points if one.unbounded in (end, "both")]:
            numbers = [one.generation for one in open_ended]
            ends = [one.elo + sign * one.elo_error for one in open_ended]
            axes.plot(numbers, ends, marker, color="C1", label=f"the interval is open {end}")


def plain(text: str, longest: int = 40) -> str:
    """Matplotlib would read what lies between dollars as a formula."""
    return text[:longest].replace("$", r"\$")
