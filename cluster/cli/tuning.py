"""The command that tunes a player's options, and how a tuning is shown."""

from collections.abc import Callable
from typing import Any

import click

from ludogen.cluster import api
from ludogen.cluster.cli import options, output
from ludogen.cluster.cli.following import follow_report
from ludogen.cluster.cli.output import Result, Step, columns, command, describe, flags
from ludogen.cluster.store.tuning_results import TuningResult


@command(
    "tune simple:keep=0..6,danger=0..4 --against simple race --games 100000\n"
    "tune champion:nodes=2000,futility=0..1500 --game checkers --games 4000 --plot course.png"
)
@click.argument("spec")
@click.argument("others", nargs=-1, metavar="")
@click.option(
    "--against", multiple=True, metavar="PLAYER...", help="[default: the middle of the ranges]"
)
@click.option("--games", default=10_000, show_default=True, help="In all, with the final test.")
@options.players_game
@options.seed
@click.option("--opening-plies", type=int, help="The length of each random opening.")
@options.judging
@click.option("--out", metavar="DIR", help="A new folder. [default: one under runs/]")
@options.results
@options.plot
@options.detach
@options.placement
def tune(spec: str, others: tuple[str, ...], against: tuple[str, ...], **arguments: Any) -> Result:
    """Evolve a player's numeric options, which SPEC marks as ranges: key=LOW..HIGH.

    A range is of whole numbers, unless a bound has a point.
    """
    if others and not against:
        raise click.UsageError("Name one player to tune, and its opponents after --against.")
    return follow_tuning(api.tune, spec, {**arguments, "against": [*against, *others]})


def follow_tuning(
    start: Callable[..., TuningResult], first: str, arguments: dict[str, Any]
) -> Result:
    from ludogen.agents.players.registry import code_path, engine_command
    from ludogen.games.registry import if_file

    # From this command's own words: a store must not be able to suggest what to run.
    specs = [first, *arguments["against"]] if "against" in arguments else []
    own_files = flags(
        game=if_file(arguments["game"]),
        player=[*arguments.get("player_files", ()), *map(code_path, specs)],
        engine=[*arguments.get("engines", ()), *map(engine_command, specs)],
    )

    def label_of(games: int, limit: int) -> str:
        return f"{games:,} games"

    def steps_of(run: TuningResult) -> list[Step]:
        more = ["resume", run.folder, *own_files, "--games", str(2 * run.game_limit)]
        return [("Tune further:", more)]

    result = follow_report(start, first, arguments, own_files, label_of, steps_of)
    output.warn_beside_json(result.data.warnings)
    return result


@describe.register
def _describe_tuning(run: TuningResult) -> str:
    head = [
        ("tuning", f"{run.folder} ({run.game})"),
        ("state", run.state),
        ("against", ", ".join(run.against)),
        ("games", f"{run.games:,} of {run.game_limit:,} in {run.seconds:,.0f} s"),
        ("digest", run.digest + ("" if run.is_reproducible else " (timed, so not reproducible)")),
        ("best", run.best),
    ]
    rows = [
        (name, f"{low}..{high}", run.values[name], _spread(run, name))
        for name, (low, high) in run.ranges.items()
    ]
    table = columns([("option", "range", "value", "spread"), *rows])
    warnings = "\n".join(f"Warning: {warning}" for warning in run.warnings)
    return "\n\n".join(
        filter(None, [warnings, columns(head, (0, 1)), table, _gain(run), run.error])
    )


def _spread(run: TuningResult, name: str) -> str:
    return "".join(f"{last.lows[name]}..{last.highs[name]}" for last in run.course[-1:])


def _gain(run: TuningResult) -> str | None:
    if run.gain is None or run.gain_error is None:
        return None
    luck = f", without the luck that {run.judge} judged" if run.judge else ""
    doubt = "\nThese games show no sure gain." if run.gain <= run.gain_error else ""
    return (
        f"Gain: {100 * run.gain:+z.1f} ± {max(100 * run.gain_error, 0.1):.1f} points (95%) over "
        f"{run.middle}.\nThey scored {run.best_score:.1%} and {run.middle_score:.1%} in "
        f"{run.test_games:,} fresh games{luck}.{doubt}"
    )
