"""The options that several commands share."""

import functools
from typing import Any

import click

from ludogen.cluster.cli.output import Decorator


def combined(*decorators: Decorator) -> Decorator:
    """Make one decorator that adds several options, in the order given."""
    return lambda function: functools.reduce(lambda f, add: add(f), reversed(decorators), function)


def _as_settings(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> Any:
    if not texts:
        return {}
    from ludogen.cluster.settings.toml import parse_assignment  # It is slow to import.

    return dict(map(parse_assignment, texts))


out = click.option("--out", metavar="DIR", help="Store it in this new folder. [default: in runs/]")

own_game = click.option("--game", metavar="FILE.py", help="The game's file, if it is your own.")

new_game = click.option("--game", help="A game's spec, or a game's .py file. [default: ewn]")

game = click.option(
    "--game", default="ewn", show_default=True, help="A game's spec, or a game's .py file."
)

players_game = click.option(
    "--game", help="A game's spec, or a game's .py file. [default: the players' game, or ewn]"
)

results = click.option(
    "--results", multiple=True, metavar="FILE", help="Write the results, as .csv or .json."
)

plot = click.option("--plot", metavar="FILE", help="Draw a study or a tuning, as .png or .svg.")

html = click.option("--html", metavar="FILE", help="Write a playtest's page to this new file.")

parallel = click.option(
    "--parallel",
    type=int,
    help="How many of a study's runs go on at once. [default: one for each 8 cores]",
)

settings = combined(
    click.option(
        "--player",
        "player_files",
        multiple=True,
        metavar="FILE.py",
        help="Allow the settings or the stored run to use this Python player.",
    ),
    click.option(
        "--set",
        "settings",
        multiple=True,
        metavar="KEY=VALUE",
        callback=_as_settings,
        help="Change a setting. `ludogen config` lists them.",
    ),
)

seed = click.option(
    "--seed", default=0, show_default=True, help="The same seed gives the same games."
)

judging = combined(
    click.option(
        "--adjudicate",
        type=int,
        metavar="PLIES",
        help="Call a game drawn after this many plies with no lead.",
    ),
    click.option(
        "--remove-luck", is_flag=True, help="Also give the scores without the luck of the rolls."
    ),
    click.option(
        "--judge",
        metavar="PLAYER",
        help="The player that values each roll's luck. [default: champion]",
    ),
)

table_terms = combined(
    seed,
    click.option(
        "--openings", metavar="FILE", help="Start from these positions or games, in turn."
    ),
    click.option(
        "--opening-plies",
        type=int,
        help="The length of each opening, whether random or from --openings.",
    ),
    click.option("--skip-bad", is_flag=True, help="Leave out openings that cannot be read."),
    click.option(
        "--draw",
        metavar="score=10,moves=8,after=40",
        help="Call a game drawn once both engines' scores have stayed near 0.",
    ),
    click.option(
        "--resign",
        metavar="score=600,moves=3",
        help="Call a game lost once both engines' scores have stayed this far from 0.",
    ),
    judging,
)

address = click.option(
    "--address",
    help="Use a Ray cluster: ray://HEAD:10001, or auto on a node. [default: RAY_ADDRESS]",
)

detach = click.option("--detach", is_flag=True, help="Leave it running in the background.")

shards = click.option(
    "--shards",
    type=int,
    help="How many actors hold the brain. [default: 2, or 1 for each 32 cores]",
)

placement = combined(
    address,
    click.option(
        "--workers",
        type=int,
        help="How many game actors play, or 0 to play without Ray. [default: one a core]",
    ),
    click.option("--device", metavar="auto|cpu|opencl", help="Where networks run. [default: auto]"),
)

thinking = combined(
    address,
    click.option("--workers", type=int, help="How many cores to think on. [default: all]"),
    click.option(
        "--device",
        type=click.Choice(["auto", "cpu", "opencl"], case_sensitive=False),
        expose_value=False,
        help="Has no effect, since one position is too little work for a GPU.",
    ),
)
