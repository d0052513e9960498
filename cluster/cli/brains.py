"""The commands that train and describe a brain."""

from collections.abc import Callable
from typing import Any

import click

from ludogen.cluster import api
from ludogen.cluster.cli import options, output
from ludogen.cluster.cli.output import Result, Step, columns, command, describe, flags, tell
from ludogen.cluster.store.reports import BrainReport, BrainStatus
from ludogen.games.core.spec import format_spec

_TRAIN_EXAMPLE = "brain train --game crusher --games 10000 --out brains/crusher"


@output.ludogen.group(epilog=output.example_text(_TRAIN_EXAMPLE))
def brain() -> None:
    """Train or describe a brain: a memory of how the games through each board ended."""


@command(_TRAIN_EXAMPLE, group=brain)
@click.option("--game", help="A game's spec, or a game's .py file. [default: crusher]")
@click.option("--games", type=int, required=True, help="How many to add.")
@click.option("--out", metavar="PATH", required=True, help="The brain's folder, new or not.")
@click.option("--from", "from_brain", metavar="PATH", help="Start as a copy of this brain.")
@click.option("--depth", type=int, help="Moves that both sides look ahead. [default: 3]")
@click.option("--margin", type=float, help="The brain picks this near the best. [default: 0]")
@click.option("--round-games", type=int, help="Games between updates. [default: 100]")
@click.option(
    "--random-openings/--no-openings", default=None, help="Start with random moves. [default: yes]"
)
@click.option("--seed", type=int, help="Of the openings and the dice. [default: 0]")
@click.option("--max-boards", type=int, help="Forget beyond this many. [default: 16000000]")
@options.shards
@options.detach
@options.placement
def train(out: str, **arguments: Any) -> Result:
    """Grow a brain by self-play. One that exists keeps the settings that are not given."""
    return follow_training(api.train_brain, out, arguments)


@command("brain show brains/crusher", group=brain)
@click.argument("path")
@options.address
def show(path: str, address: str | None) -> Result:
    """Check and describe a brain file, or the brain in a run's folder."""
    report = api.show_brain(path, address=address)
    return Result(report, columns([("brain", f"{path} ({report.game})"), *_rows(report)], (0, 1)))


def follow_training(
    start: Callable[..., BrainStatus], folder: str, arguments: dict[str, Any]
) -> Result:
    from ludogen.cluster.cli.progress import progress_bar
    from ludogen.games.registry import if_file

    arguments.pop("assignments", None)
    where = flags(address=arguments["address"])
    own_game = flags(game=if_file(arguments["game"]))
    first: BrainStatus | None = None

    def on_start(status: BrainStatus) -> None:
        nonlocal first
        first = status
        tell(f"Training a brain for {status.game} in {status.folder}")
        show_progress("Starting Ray", None)

    def on_progress(games: int, limit: int) -> None:
        if first and games > first.games:
            share = (games - first.games) / (limit - first.games)
            show_progress(f"{games:,} games", share)

    with progress_bar() as show_progress:
        try:
            run = start(
                folder, on_start=on_start, on_progress=on_progress, on_note=tell, **arguments
            )
        except KeyboardInterrupt:
            if first:
                again = output.command_line("resume", folder, *own_game, *where)
                tell(f"Interrupted. Every completed round is saved. Continue with: {again}")
            raise
    steps = _next_steps(run, own_game or ["--game", run.game])
    return Result(run, f"{describe(run)}\n\n{output.steps_text(steps, where)}")


@describe.register
def _describe_training(run: BrainStatus) -> str:
    state = run.state if run.state == "finished" else f"{run.state}, to {run.game_limit:,} games"
    text = columns([("brain", f"{run.folder} ({run.game})"), ("state", state), *_rows(run)], (0, 1))
    return f"{text}\n\n{run.error}" if run.error else text


def _rows(report: BrainReport) -> list[tuple[str, str]]:
    about, games = "" if report.distinct_is_exact else "about ", max(1, report.games)
    different = f"{about}{report.distinct_games:,} different"
    shares = (
        f"first mover {report.first_wins / games:.1%}, drawn {report.draws / games:.1%}, "
        f"second mover {report.second_wins / games:.1%}"
    )
    boards = f"{report.boards:,} of at most {report.max_boards:,}, in {report.bytes / 1e6:,.1f} MB"
    return [
        ("boards", boards),
        ("games", f"{report.games:,} in {report.rounds:,} rounds, {different}"),
        ("results", shares),
        ("digest", report.digest),
    ]


def _next_steps(run: BrainStatus, game: list[str]) -> list[Step]:
    if run.state == "running":
        return output.steps_while_running(run.folder)
    return [("Test it:", ["match", *game, format_spec("search", {"brain": run.folder}), "search"])]
