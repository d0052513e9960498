"""The command that values each move of a position."""

from typing import Any

import click

from ludogen.cluster import api
from ludogen.cluster.cli import options
from ludogen.cluster.cli.output import Result, columns, command, tell


@command('analyse --game ewn --position "abc../de.../f...A/...BC/..DEF w 1" mc:rollouts=100000')
@click.argument("player")
@options.players_game
@click.option("--position", metavar="TEXT", help="In the game's notation. [default: the start]")
@click.option(
    "--history", metavar="TEXT", multiple=True, help="An earlier position; repeat it, oldest first."
)
@click.option("--seed", default=0, show_default=True, help="For rollouts and ties.")
@options.thinking
def analyse(player: str, position: str | None, **arguments: Any) -> Result:
    """Show the value that a player gives to each legal move."""
    found = api.analyse(player, position, on_note=tell, **arguments)
    return Result(found, _describe(found))


def _describe(found: "api.Analysis") -> str:
    # A search on a game's own estimate may count a piece as a ten-thousandth of a win.
    is_fine = all(abs(one.value) < 0.01 or abs(one.value) > 0.99 for one in found.moves)
    number = ("{:+.7f}" if is_fine else "{:+.4f}") * found.has_values
    rows = [
        (one.move, number.format(one.value), "its move" * (one.move == found.move))
        for one in found.moves
    ]
    if found.has_values:
        legend = f"Values are to the mover, from -1 (lost) to +1 (won), by {found.player}."
    else:
        legend = f"{found.player} chooses without giving values. For those, try mc."
    moves = columns([("move", "value" * found.has_values, ""), *rows], left=(0, 2))
    if found.nodes is not None:
        speed = f"{found.nodes:,} nodes in {found.seconds:.3f} s ({found.nodes_per_second:,.0f}/s)"
        legend += f"\nDepth {found.depth}, {speed}.\nIt expects: {' '.join(found.line)}"
    return "\n\n".join([found.position, found.board, moves, legend])
