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
    "--results", multiple=True, metavar="FILE", help="Write the results: .csv or .json."
)

plot = click.option("--plot", metavar="FILE", help="Draw a study or a tuning: .png or .svg.")

parallel = click.option(
    "--parallel", type=int, help="A study's runs at once. [default: one for each 8 cores]"
)

settings = combined(
    click.option(
        "--player",
        "player_files",
        multiple=True,
        metavar="FILE.py",
        help="Let the settings run this python player.",
    ),
    click.option(
        "--set", "assignments", multiple=True, metavar="KEY=VALUE", help="See `ludogen config`."
    ),
)

seed = click.option(
    "--seed", default=0, show_default=True, help="The same seed gives the same games."
)

judging = combined(
    click.option(
        "--adjudicate", type=int, metavar="PLIES", help="Draw a game after so many with no lead."
    ),
    click.option("--remove-luck", is_flag=True, help="Also score without the luck of the rolls."),
    click.option("--judge", metavar="PLAYER", help="Who values each roll. [default: champion]"),
)

table_terms = combined(
    seed,
    click.option(
        "--openings", metavar="FILE", help="Start from these positions or games, in turn."
    ),
    click.option(
        "--opening-plies", type=int, help="The length of each opening, random or from FILE."
    ),
    click.option("--skip-bad", is_flag=True, help="Go on without openings that cannot be read."),
    judging,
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
