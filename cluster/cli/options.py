"""The options that several commands share."""

import functools

import click

from ludogen.cluster.cli.output import Decorator


def combined(*decorators: Decorator) -> Decorator:
    return lambda function: functools.reduce(lambda f, add: add(f), reversed(decorators), function)


game = click.option(
    "--game", default="ewn", show_default=True, help="A game's spec, or a game's .py file."
)

players_game = click.option(
    "--game", help="A game's spec, or a game's .py file. [default: the players' game, or ewn]"
)

results = click.option(
    "--results", multiple=True, metavar="FILE", help="Write the standings: .csv or .json."
)

table_terms = combined(
    click.option(
        "--seed", default=0, show_default=True, help="The same seed gives the same games."
    ),
    click.option(
        "--openings", metavar="FILE", help="Start from these positions or games, in turn."
    ),
    click.option(
        "--opening-plies", type=int, help="The length of each opening, random or from FILE."
    ),
    click.option("--skip-bad", is_flag=True, help="Go on without openings that cannot be read."),
    click.option(
        "--adjudicate", type=int, metavar="PLIES", help="Draw a game after so many with no lead."
    ),
    click.option("--remove-luck", is_flag=True, help="Also score without the luck of the rolls."),
    click.option("--judge", metavar="PLAYER", help="Who values each roll. [default: champion]"),
)

address = click.option(
    "--address", help="A Ray cluster: ray://HEAD:10001, or auto on a node. [RAY_ADDRESS]"
)

detach = click.option("--detach", is_flag=True, help="Go on in the background.")

shards = click.option(
    "--shards", type=int, help="Actors that hold the brain. [default: 2, or 1 for each 32 cores]"
)

placement = combined(
    address,
    click.option("--workers", type=int, help="Game actors, or 0 for no Ray. [default: one a core]"),
    click.option("--device", metavar="auto|cpu|opencl", help="Where networks run. [default: auto]"),
)

thinking = combined(
    address,
    click.option("--workers", type=int, help="Cores to think on. [default: all]"),
    click.option(
        "--device",
        type=click.Choice(["auto", "cpu", "opencl"], case_sensitive=False),
        expose_value=False,
        help="No effect: one position is too little work for a GPU.",
    ),
)
