"""The commands that train and describe a brain."""

from typing import Any

import click

from ludogen.cluster import api
from ludogen.cluster.cli import options, output
from ludogen.cluster.cli.output import Result, Step, columns, command, tell
from ludogen.cluster.cli.progress import RunDisplay, code_flags
from ludogen.games.core.spec import format_spec

_TRAIN_EXAMPLE = "brain train --game crusher --games 10000 --out brains/crusher"


@output.ludogen.group(epilog=output.example_text(_TRAIN_EXAMPLE))
def brain() -> None:
    """Train or describe a brain: a memory of how the games through each board ended."""


@command(_TRAIN_EXAMPLE, group=brain)
@click.option("--game", help="A game's spec, or a game's .py file. [default: crusher]")
@click.option("--games", type=int, required=True, help="How many games to add.")
@click.option("--out", metavar="PATH", required=True, help="The brain's folder, which may be new.")
@click.option("--from", "from_brain", metavar="PATH", help="Start as a copy of this brain.")
@click.option("--depth", type=int, help="How many moves both sides look ahead. [default: 3]")
@click.option(
    "--margin",
    type=float,
    help="The brain chooses among the moves within this of the best. [default: 0]",
)
@click.option(
    "--round-games", type=int, help="How many games are played between updates. [default: 100]"
)
@click.option(
    "--random-openings/--no-openings", default=None, help="Start with random moves. [default: yes]"
)
@click.option("--seed", type=int, help="The seed of the openings and the dice. [default: 0]")
@click.option("--max-boards", type=int, help="Keep this many boards at most. [default: 16000000]")
@options.shards
@options.detach
@options.placement
def train(**arguments: Any) -> Result:
    """Grow a brain by self-play. An existing one keeps the settings that are not given."""
    with TrainingDisplay(arguments) as display:
        run = api.train_brain(**arguments, **display.callbacks())
    return display.result(run)


@command("brain show brains/crusher", group=brain)
@click.argument("path")
@options.address
def show(path: str, address: str | None) -> Result:
    """Check and describe a brain file, or the brain in a run's folder."""
    report = api.show_brain(path, address=address)
    return Result(report, columns([("brain", f"{path} ({report.game})"), *_rows(report)], (0, 1)))


class TrainingDisplay(RunDisplay):
    """Draws a bar over the games that this command adds to a brain."""

    what_is_saved = "Every completed round is saved."

    @staticmethod
    def describe(run: "api.BrainStatus") -> str:
        limit = "" if run.state == "finished" else f", to {run.game_limit:,} games"
        head = [("brain", f"{run.folder} ({run.game})"), ("state", f"{run.state}{limit}")]
        text = columns([*head, *_rows(run)], (0, 1))
        return f"{text}\n\n{run.error}" if run.error else text

    def on_start(self, run: "api.BrainStatus") -> None:
        self.first = run
        tell(f"Training a brain for {run.game} in {run.folder}")
        self.bar.show("Starting")

    def on_progress(self, games: int, limit: int) -> None:
        if games > (before := self.first.games):
            self.bar.show(f"{games:,} games", (games - before) / (limit - before))

    def resume_flags(self) -> list[str]:
        return code_flags(self.arguments, [])

    def next_steps(self, run: "api.BrainStatus") -> list[Step]:
        game = self.resume_flags() or ["--game", run.game]
        players = format_spec("search", {"brain": run.folder}), "search"
        return [("Test it:", ["match", *game, *players])]


def _rows(report: "api.BrainReport") -> list[tuple[str, str]]:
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
