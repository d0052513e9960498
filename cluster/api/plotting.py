"""A picture of a run's history."""

import io
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ludogen.cluster.store.reports import GenerationReport, Strength


def plot_history(
    title: str, reports: Sequence[GenerationReport], strength: Strength | None, kind: str
) -> bytes:
    """The content of an image file; `kind` is png or svg."""
    figure = Figure(figsize=(8, 4.8), dpi=150, layout="constrained")
    axes = figure.subplots()
    _draw_scores(axes, reports)
    if strength:
        _draw_strength(axes, strength)
    axes.set(title=title, xlabel="generation", ylabel="score")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.3)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    content = io.BytesIO()
    figure.savefig(content, format=kind)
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


def _draw_strength(axes: Axes, strength: Strength) -> None:
    opponent = strength.opponent[:40].replace("$", r"\$")
    label = f"champion against {opponent}, fresh games: {strength.score:.1%}"
    label += f" ± {strength.score_error:.1%}"
    axes.errorbar(
        strength.generation, strength.score, strength.score_error, fmt="ko", capsize=4, label=label
    )
