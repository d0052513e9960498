"""The commands that start an evolution, and how one is shown."""

import re
import tomllib
from collections.abc import Callable
from typing import Any

import click

from ludogen.cluster import api
from ludogen.cluster.cli import options, output
from ludogen.cluster.cli.output import Result, Step, columns, command, describe, flags, tell
from ludogen.cluster.store.reports import IndividualReport, RunStatus

_recipe_option = click.option(
    "--recipe", help="How the players evolve: see `ludogen list`. Or a strategy's .py file."
)
run_options = options.combined(
    click.option("--generations", type=int, help="Stop when the run has this many."),
    click.option("--minutes", type=float, help="Start no generation after this long, from now."),
    click.option("--patience", type=int, help="Also stop after this many without progress."),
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
    options.shards,
    options.detach,
    options.placement,
)


@command("evolve --minutes 10 --seed 7 --set network.hidden=256")
@click.argument("config", required=False, metavar="[CONFIG.toml]")
@click.option("--game", help="A game's spec, or a game's .py file. [default: ewn]")
@_recipe_option
@click.option("--from", "from_run", metavar="DIR", help="Start from this run's last generation.")
@click.option("--out", metavar="DIR", help="A new folder. [default: one under runs/]")
@click.option("--seed", type=int, help="The same seed gives the same run. [default: 0]")
@click.option("--brain", is_flag=True, default=None, help="Keep a brain that the networks consult.")
@run_options
def evolve(config: str | None, **arguments: Any) -> Result:
    """Start an evolution run."""
    return follow_evolution(api.evolve, config, arguments)


@command("config > my.toml\nevolve my.toml")
@click.argument("folder", required=False, metavar="[DIR]")
@click.option("--game", help="A game's spec, or a game's .py file. [default: ewn]")
@_recipe_option
@click.option("--cores", type=int, help="Size the selfplay recipe for so many cores.")
@options.address
def config(
    folder: str | None, game: str | None, recipe: str | None, cores: int | None, address: str | None
) -> Result:
    """Print every setting as commented TOML: the defaults, or those of the run in DIR."""
    if folder and recipe:
        raise click.UsageError("A run has its own recipe: give DIR or --recipe, not both.")
    if folder and cores is not None:
        raise click.UsageError("A run has its own size: give DIR or --cores, not both.")
    if folder:
        text = api.stored_config(folder, game, address=address)
    else:
        text = api.default_config(game, recipe, cores=cores)
    return Result(tomllib.loads(text), text)


def follow_evolution(
    start: Callable[..., RunStatus], first: str | None, arguments: dict[str, Any]
) -> Result:
    from ludogen.cluster.cli.progress import RunDisplay, progress_bar
    from ludogen.cluster.settings.evolution import Request
    from ludogen.cluster.settings.toml import parse_assignment
    from ludogen.games.registry import if_file

    settings = dict(map(parse_assignment, arguments.pop("assignments")))
    game_file, recipe = if_file(arguments["game"]), {"recipe": arguments["recipe"]}
    named = Request(None, settings, None, recipe, arguments["player_files"])
    own_files = flags(game=game_file, recipe=named.strategy_path, player=named.player_paths())
    where = flags(address=arguments["address"])
    with progress_bar() as show:
        display = RunDisplay(show, [*flags(game=game_file), *where])
        callbacks = {"on_start": display.start, "on_generation": display.generation}
        try:
            run = start(first, settings=settings, on_note=tell, **callbacks, **arguments)
        except KeyboardInterrupt:
            if display.run is not None:
                again = output.command_line("resume", display.run.folder, *own_files, *where)
                tell(f"Interrupted. Every completed generation is saved. Continue with: {again}")
            raise
    steps = _next_steps(run, game_file, own_files)
    return Result(run, f"{describe(run)}\n\n{output.steps_text(steps, where)}")


@describe.register
def _describe_evolution(run: RunStatus) -> str:
    limit = f" of {run.generation_limit}" if run.generation_limit else ""
    rows = [
        ("run", f"{run.folder} ({run.game}, {run.recipe})"),
        ("state", run.state),
        ("stalled", _is_out_of_patience(run) and f"no progress in {run.stalled} generations"),
        ("generation", f"{run.generation}{limit}"),
        ("games", f"{run.games:,} in {run.seconds:,.0f} s"),
        ("digest", run.digest),
        ("champion", run.champion),
    ]
    if strength := run.strength:
        score = output.percent(strength.score, strength.score_error)
        measured = f"{score} against {strength.opponent} in {strength.games:,} fresh games"
        rows.append(("strength", measured))
    text = columns((row for row in rows if row[1]), left=(0, 1))
    return f"{text}\n\n{run.error}" if run.error else text


def _is_out_of_patience(run: RunStatus) -> bool:
    return run.patience is not None and run.stalled >= run.patience


def _next_steps(run: RunStatus, game_file: str | None, own_files: list[str]) -> list[Step]:
    from ludogen.agents.evolution.registry import recipes_building_on

    dashboard = ["dashboard", run.folder, *flags(game=game_file)]
    if run.state == "running":
        return [("Watch it:", dashboard), *output.steps_while_running(run.folder)]
    rivals = [run.strength.opponent if run.strength else "random"] * (run.seats - 1)
    game = ["--game", run.game]
    if game_file:
        # The file as it was named, with the run's own options.
        file = re.sub(r"(?i)(\.py)\s*:.*", r"\1", game_file)
        game[1] = file + "".join(run.game.partition(":")[1:])
    limits = ["--minutes", "10"]
    if _is_out_of_patience(run):
        limits += ["--patience", str(2 * run.stalled)]
    return [
        ("Play against it:", ["play", *game, run.folder]),
        ("Look inside it:", dashboard),
        ("Test the champion:", ["match", *game, run.folder, *rivals]),
        ("Evolve further:", ["resume", run.folder, *own_files, *limits]),
        *(
            (
                f"Grow it by {heir}:",
                ["evolve", "--recipe", heir, "--from", run.folder, *own_files],
            )
            for heir in recipes_building_on(run.recipe)
            if run.state == "finished"
        ),
    ]


def population_table(everyone: list[IndividualReport]) -> str:
    header = ("rank", "id", "score", "fate", "age", "origin", "parents", "founder", "mutated")
    rows = [
        (
            one.rank,
            one.id,
            f"{one.score:.1%}",
            "benchmark" if one.player else "kept" if one.kept else "discarded",
            one.age,
            one.player or one.origin,
            " ".join(map(str, one.parents)),
            one.founder,
            one.mutated_generations,
        )
        for one in everyone
    ]
    return columns([header, *rows], left=(3, 5, 6))
