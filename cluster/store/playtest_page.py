"""A playtest's plots, and the HTML page that holds them with its findings and tables.

The page loads nothing and has no script, so it can be sent by mail.
"""

import io
from collections.abc import Callable, Iterable, Sequence
from html import escape

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ludogen.agents.playtests.figures import VariantResult
from ludogen.agents.playtests.sizing import limit_of
from ludogen.agents.stats.seatings import ORDINALS
from ludogen.cluster.store.playtest_findings import Seats, Table, measures, tables_of
from ludogen.cluster.store.playtests import PlaytestResult
from ludogen.games import Array

Draw = Callable[[Axes], None]

_MOST_MOVES, _MOST_BARS, _LETTERS_ACROSS = 20, 30, 64
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2330; max-width: 1000px; margin: 2em auto;
  padding: 0 1em; }
h1, h2 { overflow-wrap: anywhere; }
.plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(420px, 100%), 1fr)); }
figure { margin: 1em 1em 0 0; }
svg { width: 100%; height: auto; }
.table { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 3px 12px; border-bottom: 1px solid #dde; text-align: right; white-space: nowrap; }
th:first-child, td:first-child { text-align: left; }
footer { margin-top: 2em; color: #667; font-size: 14px; overflow-wrap: anywhere; }
"""


def page_of(result: PlaytestResult) -> bytes:
    """Return the page of a playtest."""
    is_shared, has_several = result.interests == "shared", len(result.variants) > 1
    tables = tables_of(result.variants, is_shared)
    parts = [f"<h1>Playtest of {escape(result.game)}</h1>"]
    if result.state != "finished":
        progress = f"{result.games:,} of {result.game_limit:,} games"
        parts.append(f"<p>The playtest is {escape(result.state)}, at {progress}.</p>")
    parts += [_list(result.findings), *map(_table, tables.pop(None, ())), _figures(result, None)]
    for index, own in tables.items():
        assert index is not None
        if has_several:
            variant = result.variants[index]
            parts += [f"<h2>{escape(variant.game)}</h2>", _list(variant.findings)]
        parts += [_figures(result, index), *map(_table, own)]
    players = escape(" and ".join(dict.fromkeys(variant.player for variant in result.variants)))
    parts.append(
        f"<footer>Ludogen played {result.games:,} games, the main ones with {players} in every "
        "seat. Intervals are 95%. A seat's score is the share of its rivals that it beat, so 50% "
        f"is fair.<br>Digest {result.digest}</footer>"
    )
    head = (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>Playtest of {escape(result.game)}</title><style>{_STYLE}</style>"
    )
    return "\n".join([head, *parts, "</html>\n"]).encode()


def plots_of(result: PlaytestResult, index: int | None) -> dict[str, Draw]:
    """Return by their titles the plots of one variant, or for `None` those that compare all."""
    is_shared = result.interests == "shared"
    if index is None:
        played = [variant for variant in result.variants if variant.games]
        labels = [variant.game.partition(":")[2].replace(",", "\n") for variant in played]
        plots = {"The variants": lambda axes: _draw_seats(axes, labels, played, is_shared, "")}
        return plots if len(played) > 1 else {}
    own = result.variants[index]
    players = [_limit(level.player) for level in own.strengths]
    wanted: list[tuple[object, str, Draw]] = [
        (own.balance, "The values that were tried", lambda axes: _draw_trials(axes, own)),
        (
            own.strengths,
            "From random play to full strength",
            lambda axes: _draw_seats(axes, players, own.strengths, is_shared, "-"),
        ),
        (own.lengths[1:], "The lengths of games", lambda axes: _draw_lengths(axes, own)),
        (own.first_moves[1:], "First moves", lambda axes: _draw_moves(axes, own)),
        (own.winner_leads, "How early the winner leads", lambda axes: _draw_leads(axes, own)),
        (own.doublings, "What a doubling of thinking gains", lambda axes: _draw_gains(axes, own)),
    ]
    return {title: draw for figures, title, draw in wanted if figures}


def picture(title: str, draw: Draw, format: str) -> bytes:
    """Return one of the plots as "svg" or "png"."""
    figure = Figure(figsize=(5.6, 3.5), dpi=150, layout="constrained")
    axes = figure.subplots()
    axes.set_title(title, loc="left", fontweight="bold")
    axes.spines[["top", "right"]].set_visible(False)
    draw(axes)
    content = io.BytesIO()
    metadata = dict.fromkeys(("Creator", "Date", "Format", "Type")) if format == "svg" else None
    figure.savefig(content, format=format, metadata=metadata)
    return content.getvalue()


def _list(sentences: Iterable[str]) -> str:
    return "<ul>" + "".join(f"<li>{escape(sentence)}</li>" for sentence in sentences) + "</ul>"


def _table(table: Table) -> str:
    rows = (
        "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row)
        for row, tag in zip(table.rows, ["th", *["td"] * len(table.rows)], strict=False)
    )
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return f'<h3>{escape(table.title)}</h3><div class="table"><table>{body}</table></div>'


def _figures(result: PlaytestResult, index: int | None) -> str:
    figures = []
    for title, draw in plots_of(result, index).items():
        svg = picture(title, draw, "svg").decode()
        figures.append(
            f'<figure role="img" aria-label="{title}">{svg[svg.index("<svg") :]}</figure>'
        )
    return f'<div class="plots">{"".join(figures)}</div>'


def _limit(player: str) -> str:
    limit = limit_of(player)
    return f"{limit[1]:,g}\n{limit[0]}" if limit else player[:24]


def _label(axes: Axes, labels: Sequence[str]) -> None:
    """Name the points along the bottom. A user's text is never read as a formula."""
    longest = max((len(word) for label in labels for word in label.split()), default=0)
    rotation = 90 if len(labels) * longest > _LETTERS_ACROSS else 0
    axes.set_xticks(range(len(labels)), labels, parse_math=False, rotation=rotation, fontsize=8)
    axes.set_xlim(-0.5, len(labels) - 0.5)


def _scale(axes: Axes, result: Seats, whose: str) -> None:
    """Set up the axis of scores, with a line at what is fair, or that of payoffs."""
    axes.set_ylabel(f"{whose} {'payoff' if result.seat_payoffs else 'score'}")
    if not result.seat_payoffs:
        axes.axhline(0.5, color="grey", lw=0.8, zorder=0)
        _as_percent(axes)


def _as_percent(axes: Axes) -> None:
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    low, high = axes.get_ylim()
    axes.set_ylim(max(low, -0.02), min(high, 1.02))


def _bars(heights: Array, errors: Array, is_share: bool) -> Array:
    """Return how far each error bar reaches down and up. That of a share stops at 0 and at 1."""
    return np.minimum(errors, [heights, 1 - heights]) if is_share else errors


def _draw_seats(
    axes: Axes, labels: Sequence[str], results: Sequence[Seats], is_shared: bool, line: str
) -> None:
    seats = max(len(result.seat_scores) for result in results)
    for seat in range(1 if is_shared or (seats == 2 and not results[0].seat_payoffs) else seats):
        points = [
            (at + seat / 20, means[seat], errors[seat])
            for at, (means, errors) in enumerate(map(measures, results))
            if seat < len(means)
        ]
        across, heights, errors = np.array(points).T
        bars = _bars(heights, errors, not results[0].seat_payoffs)
        axes.errorbar(across, heights, bars, fmt=f"o{line}", capsize=3, label=ORDINALS[seat])
    has_several = len(axes.containers) > 1
    _label(axes, labels)
    _scale(axes, results[0], "mean" if is_shared else "seat's" if has_several else "first seat's")
    if has_several:
        axes.legend(frameon=False, fontsize=8)


def _draw_trials(axes: Axes, variant: VariantResult) -> None:
    """Draw a dot for each trial, whose area shows its games. Several ranges share one axis."""
    assert variant.balance
    ranges, trials = variant.balance.ranges, variant.balance.trials
    sizes = [200 * trial.games / max(own.games for own in trials) for trial in trials]
    for number, (name, (low, high)) in enumerate(ranges.items()):
        values = np.array([*(own.values[name] for own in trials), variant.balance.values[name]])
        *across, best = values if len(ranges) == 1 else (values - low) / (high - low)
        means = [trial.seat_means[0] for trial in trials]
        axes.scatter(across, means, sizes, f"C{number}", alpha=0.6, label=name)
        axes.axvline(best, color=f"C{number}", ls=":")
    title = next(iter(ranges)) if len(ranges) == 1 else "share of the way along each range"
    axes.set_xlabel(f"{title} (a larger dot has more games)", parse_math=False)
    _scale(axes, variant, "first seat's")
    if len(ranges) > 1:
        for label in axes.legend(frameon=False, fontsize=8).get_texts():
            label.set_parse_math(False)


def _draw_lengths(axes: Axes, variant: VariantResult) -> None:
    lengths, games = np.array(variant.lengths).T
    width = np.ptp(lengths) // _MOST_BARS + 1
    edges = np.arange(lengths[0], lengths[-1] + width + 1, width) - 0.5
    axes.hist(lengths, edges.tolist(), weights=games)
    axes.set(xlabel="turns", ylabel="games")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def _draw_moves(axes: Axes, variant: VariantResult) -> None:
    moves = variant.first_moves
    if len(moves) > _MOST_MOVES:
        moves = (*moves[: _MOST_MOVES // 2], *moves[-_MOST_MOVES // 2 :])
        axes.set_xlabel(f"the best and the worst of {len(variant.first_moves)}")
    scores, errors = np.array([(move.score, move.error) for move in moves]).T
    bars = _bars(scores, errors, not variant.seat_payoffs)
    axes.errorbar(range(len(moves)), scores, bars, fmt="o", capsize=3)
    _label(axes, [move.move[:24] for move in moves])
    _scale(axes, variant, "mover's")


def _draw_leads(axes: Axes, variant: VariantResult) -> None:
    stages = np.arange(1, len(variant.winner_leads) + 1) / len(variant.winner_leads)
    shares, errors = np.array([variant.winner_leads, variant.winner_leads_errors])
    axes.errorbar(stages, shares, _bars(shares, errors, is_share=True), fmt="o-", capsize=3)
    axes.set(xlabel="share of the game played", ylabel="winners who lead", ylim=(-1, 2))
    axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
    _as_percent(axes)


def _draw_gains(axes: Axes, variant: VariantResult) -> None:
    gains, errors = np.array([(own.gain, own.gain_error) for own in variant.doublings]).T
    axes.bar(range(len(gains)), gains, yerr=errors, capsize=3)
    axes.axhline(0, color="grey", lw=0.8)
    _label(axes, [_limit(own.player) for own in variant.doublings])
    axes.set_ylabel(f"{'payoff' if variant.seat_payoffs else 'Elo'} over half as much")
