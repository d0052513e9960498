"""The command that rates a whole run."""

from typing import Any

import click

from ludogen.cluster import api
from ludogen.cluster.cli import options
from ludogen.cluster.cli.output import Result, columns, command, tell
from ludogen.cluster.cli.standings import describe_elo


@command("rate runs/ewn-1 --anchor simple --plot elo.png\nrate runs/checkers-1 --play nodes=1000")
@click.argument("folder", metavar="DIR")
@click.option("--games", type=int, help="At each table. [default: 2,000 in all for a champion]")
@click.option("--anchor", metavar="PLAYER", help="It plays too, and its Elo is 0.")
@click.option("--plot", metavar="FILE", help="Draw the ratings: .png or .svg.")
@click.option(
    "--play",
    default="",
    metavar="KEY=VALUE,...",
    help="Options of net for the champions. [default: as the run's champion file says]",
)
@click.option("--game", metavar="FILE.py", help="The game's file, if it is your own.")
@options.table_terms
@options.placement
def rate(folder: str, **arguments: Any) -> Result:
    """Play a run's past champions against each other, to see whether it still gains."""
    from ludogen.cluster.cli.progress import progress_bar

    with progress_bar() as show:

        def advance(games: int, limit: int) -> None:
            show("Playing", games / limit)

        rating = api.rate(folder, on_progress=advance, on_note=tell, **arguments)
    return Result(rating, _describe(rating))


def _describe(rating: "api.RunRating") -> str:
    rows = [
        (
            f"{one.generation:,}",
            f"{one.games:,}",
            one.champion,
            describe_elo(one.elo, one.elo_error, one.unbounded),
        )
        for one in rating.points
    ]
    zero = rating.anchor or "the champions' mean"
    luck = f", without the luck that {rating.judge} judged" if rating.judge else ""
    notes = [
        f"Intervals are 95%, and Elo is from {zero}{luck}.",
        f"{rating.games:,} games of {rating.game} in {rating.seconds:.2f} s.",
    ]
    table = columns([("generation", "run's games", "champion", "Elo"), *rows], left=())
    return "\n\n".join([table, "\n".join(notes), "\n".join([rating.verdict, *rating.warnings])])
