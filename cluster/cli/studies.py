"""The command that starts a study, and how one is shown."""

from collections.abc import Callable, Sequence
from typing import Any

import click

from ludogen.cluster import api
from ludogen.cluster.cli import options, output
from ludogen.cluster.cli.following import follow_report
from ludogen.cluster.cli.output import Result, Step, columns, command, describe, flags, tell
from ludogen.cluster.store.study_results import StudyArm, StudyResult
from ludogen.games.core.errors import InputError, shown
from ludogen.games.core.spec import split_items


@command(
    "study --vary 'recipe=learn|classic' --seeds 3 --games 1000000 --plot study.png\n"
    "study --vary 'network.hidden=64|128' --vary 'population.size=4|8' --minutes 1 --detach"
)
@click.argument("config", required=False, metavar="[CONFIG.toml]")
@click.option(
    "--vary", multiple=True, metavar="KEY=A|B|C", help="A setting, recipe, game or config file."
)
@click.option("--seeds", default=3, show_default=True, help="Runs of each combination.")
@click.option("--seed", type=int, help="The first of them. [default: 0]")
@click.option("--generations", type=int, help="Each run's budget, in generations.")
@click.option("--minutes", type=float, help="Or in minutes of its own generations.")
@click.option("--games", type=int, help="Or in games.")
@click.option("--points", default=10, show_default=True, help="Measurements within the budget.")
@click.option("--game", help="A game's spec, or a game's .py file. [default: ewn]")
@click.option("--recipe", help="How the players evolve, unless that is varied.")
@options.settings
@click.option("--out", metavar="DIR", help="A new folder. [default: one under runs/]")
@options.results
@options.plot
@options.parallel
@options.shards
@options.detach
@options.placement
def study(config: str | None, vary: tuple[str, ...], **arguments: Any) -> Result:
    """Compare recipes or settings: evolve with each combination, for several seeds."""
    from ludogen.cluster.settings.toml import parse_assignment

    axes = dict(map(_axis, vary))
    if len(axes) < len(vary):
        raise InputError("--vary names a key twice. Give all its values at once, as in KEY=A|B|C.")
    settings = dict(map(parse_assignment, arguments.pop("assignments")))
    return follow_study(api.study, config, {**arguments, "vary": axes, "settings": settings})


def follow_study(
    start: Callable[..., StudyResult], first: str | None, arguments: dict[str, Any]
) -> Result:
    own_files, told = _own_files(arguments), {0}

    def label_of(finished: int, runs: int) -> str:
        if finished not in told:
            told.add(finished)
            tell(f"{finished} of {runs} runs are finished.")
        return f"Run {min(finished + 1, runs)} of {runs}"

    def steps_of(done: StudyResult) -> list[Step]:
        return [("Add seeds:", ["resume", done.folder, *own_files, "--seeds", str(2 * done.seeds)])]

    return follow_report(start, first, arguments, own_files, label_of, steps_of)


def _axis(text: str) -> tuple[str, list[Any]]:
    from ludogen.cluster.settings.toml import parse_assignment

    key, _, rest = text.partition("=")
    if not (key.strip() and (items := split_items(rest, "|"))):
        raise InputError(
            f"--vary takes KEY=A|B|C, such as 'recipe=learn|classic', not {shown(text)}."
        )
    return key.strip().lower(), [parse_assignment(f"{key}={item}")[1] for item in items]


def _own_files(arguments: dict[str, Any]) -> list[str]:
    """From this command's own words: a store must not be able to suggest what to run."""
    from ludogen.cluster.settings.evolution import Request

    vary = arguments.get("vary", {})

    def files_of(key: str) -> str:
        named = map(str, vary.get(key) or split_items(arguments[key] or "", "|"))
        return "|".join(dict.fromkeys(one for one in named if ".py" in one.lower()))

    specs = {"all": [arguments.get("settings"), vary]}
    players = Request(None, specs, None, {}, arguments["player_files"]).player_paths()
    return flags(game=files_of("game"), recipe=files_of("recipe"), player=players)


@describe.register
def _describe_study(run: StudyResult) -> str:
    budget = f"{run.budget.amount:,} {run.budget.unit}"
    head = [
        ("study", f"{run.folder} ({run.game})"),
        ("state", run.state),
        ("runs", f"{run.finished_runs} of {run.run_count} finished, each of {budget}"),
        ("games", f"{run.games:,} in {run.seconds:,.0f} s"),
        ("digest", run.digest),
    ]
    header = ("arm", "", "seeds", "generations", "games", "seconds", "strength", "against")
    rows = [(number, arm.name, *_figures(arm)) for number, arm in enumerate(run.arms, 1)]
    note = "Figures are means over seeds, and intervals are 95%, over seeds too."
    parts = [columns(head, (0, 1)), columns([header, *rows], (1, 7)), note, run.error]
    return "\n\n".join(filter(None, parts))


def _figures(arm: StudyArm) -> Sequence[object]:
    if not arm.curve:
        return 0, "", "", "", "", arm.opponent
    last = arm.curve[-1]
    error = last.strength_error
    strength = f"{last.strength:.1%}" if error is None else output.percent(last.strength, error)
    spent = f"{last.generations:,.0f}", f"{last.games:,.0f}", f"{last.seconds:,.1f}"
    return last.seeds, *spent, strength, arm.opponent
