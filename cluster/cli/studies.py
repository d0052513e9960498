"""The commands that run a study or a tuning, and how those are shown."""

from collections.abc import Sequence
from typing import Any

import click

from ludogen.cluster import api
from ludogen.cluster.cli import options
from ludogen.cluster.cli.output import Result, Step, columns, command, describe_score, flags, tell
from ludogen.cluster.cli.progress import RunDisplay, code_flags
from ludogen.cluster.store.conclusions import conclusions_of_study, conclusions_of_tuning
from ludogen.games.core.errors import InputError, shown
from ludogen.games.core.spec import split_items


@command(
    "study --vary 'recipe=learn|classic' --seeds 3 --games 1000000 --plot study.png\n"
    "study --vary 'network.hidden=64|128' --vary 'population.size=4|8' --minutes 1 --detach"
)
@click.argument("config", required=False, metavar="[CONFIG.toml]")
@click.option(
    "--vary",
    multiple=True,
    metavar="KEY=A|B|C",
    help="Compare these values of a setting, or of recipe, game or config.",
)
@click.option("--seeds", default=3, show_default=True, help="How many runs each combination gets.")
@click.option("--seed", type=int, help="The first run's seed. [default: 0]")
@click.option("--generations", type=int, help="Each run's budget, in generations.")
@click.option("--minutes", type=float, help="Each run's budget, in minutes of its own generations.")
@click.option("--games", type=int, help="Each run's budget, in games.")
@click.option(
    "--points", default=10, show_default=True, help="How often each run's champion is measured."
)
@options.new_game
@click.option("--recipe", help="How the players evolve, unless that is varied.")
@options.settings
@options.out
@options.results
@options.plot
@options.parallel
@options.shards
@options.detach
@options.placement
def study(vary: tuple[str, ...], **arguments: Any) -> Result:
    """Compare recipes or settings: evolve with each combination, for several seeds."""
    arguments["vary"] = dict(map(_axis, vary))
    if len(arguments["vary"]) < len(vary):
        raise InputError("--vary names a key twice. Give all its values at once, as in KEY=A|B|C.")
    with StudyDisplay(arguments) as display:
        result = api.study(**arguments, **display.callbacks())
    return display.result(result)


@command(
    "tune simple:keep=0..6,danger=0..4 --against simple race --games 100000\n"
    "tune champion:nodes=2000,futility=0..1500 --game checkers --games 4000 --plot course.png"
)
@click.argument("spec")
@click.argument("others", nargs=-1, metavar="")
@click.option(
    "--against",
    multiple=True,
    metavar="PLAYER...",
    help="Its opponents. [default: itself, at the middle of its ranges]",
)
@click.option(
    "--games", default=10_000, show_default=True, help="Games in all, including the final test."
)
@options.players_game
@options.table_terms
@options.out
@options.results
@options.plot
@options.detach
@options.placement
def tune(others: tuple[str, ...], against: tuple[str, ...], **arguments: Any) -> Result:
    """Evolve a player's numeric options, which SPEC marks as ranges: key=LOW..HIGH.

    A range is of whole numbers, unless a bound has a decimal point.
    """
    if others and not against:
        raise click.UsageError("Name one player to tune, and its opponents after --against.")
    arguments["against"] = [*against, *others]
    with TuningDisplay(arguments) as display:
        result = api.tune(**arguments, **display.callbacks())
    return display.result(result)


class StudyDisplay(RunDisplay):
    """Prints a line whenever another of a study's runs has finished."""

    _finished = 0

    @staticmethod
    def describe(run: "api.StudyResult") -> str:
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
        if any(arm.interests for arm in run.arms):
            note += " In a game with payoffs, the strength is the mean payoff."
        failures = [_failure(number, arm) for number, arm in enumerate(run.arms, 1) if arm.error]
        parts = [
            "\n".join(conclusions_of_study(run)),
            columns(head, (0, 1)),
            columns([header, *rows], (1, 7)),
            note,
            _seeds(run),
            *failures,
            run.error,
        ]
        return "\n\n".join(filter(None, parts))

    def on_progress(self, finished: int, runs: int) -> None:
        if finished > self._finished:
            self._finished = finished
            tell(f"{finished} of {runs} runs are finished.")
        self.bar.show(f"Run {min(finished + 1, runs)} of {runs}", finished / runs)

    def resume_flags(self) -> list[str]:
        from ludogen.cluster.settings.evolution import Request

        given, vary = self.arguments, self.arguments.get("vary", {})

        def files_of(key: str) -> str:
            named = map(str, vary.get(key) or split_items(given[key] or "", "|"))
            return "|".join(dict.fromkeys(spec for spec in named if ".py" in spec.lower()))

        specs = {"all": [given["settings"], vary]}
        players = Request(None, specs, None, {}, given["player_files"]).player_paths()
        return flags(game=files_of("game"), recipe=files_of("recipe"), player=players)

    def next_steps(self, run: "api.StudyResult") -> list[Step]:
        return _steps(run, self.resume_flags(), "Add seeds:", ["--seeds", str(2 * run.seeds)])


class TuningDisplay(RunDisplay):
    """Draws a bar over a tuning's games."""

    @staticmethod
    def describe(run: "api.TuningResult") -> str:
        caveat = "" if run.is_reproducible else " (timed, so not reproducible)"
        head = [
            ("tuning", f"{run.folder} ({run.game})"),
            ("state", run.state),
            ("against", "nobody" if run.interests == "shared" else ", ".join(run.against)),
            ("games", f"{run.games:,} of {run.game_limit:,} in {run.seconds:,.0f} s"),
            ("digest", run.digest + caveat),
            ("best", run.best),
        ]
        rows = [
            (name, f"{low}..{high}", run.values[name], _spread(run, name))
            for name, (low, high) in run.ranges.items()
        ]
        table = columns([("option", "range", "value", "spread"), *rows])
        warnings = "\n".join(f"Warning: {warning}" for warning in run.warnings)
        verdict = "\n".join(conclusions_of_tuning(run))
        parts = [warnings, verdict, columns(head, (0, 1)), table, run.error]
        return "\n\n".join(filter(None, parts))

    def resume_flags(self) -> list[str]:
        given = self.arguments
        return code_flags(given, [given["spec"], *given["against"]] if "spec" in given else [])

    def next_steps(self, run: "api.TuningResult") -> list[Step]:
        more = ["--games", str(2 * run.game_limit)]
        return _steps(run, self.resume_flags(), "Tune further:", more)


def _steps(run: Any, own_code: list[str], label: str, more: list[str]) -> list[Step]:
    resume = ["resume", run.folder, *own_code]
    if run.state != "finished":
        return [("Continue:", resume)]
    plot = ["export", run.folder, "--plot", f"{run.kind}.png"]
    return [("Draw it:", plot), (label, [*resume, *more])]


def _axis(text: str) -> tuple[str, list[Any]]:
    from ludogen.cluster.settings.toml import parse_assignment

    key, _, rest = text.partition("=")
    if not (key.strip() and (items := split_items(rest, "|"))):
        raise InputError(
            f"--vary takes KEY=A|B|C, such as 'recipe=learn|classic', not {shown(text)}."
        )
    return key.strip().lower(), [parse_assignment(f"{key}={item}")[1] for item in items]


def _figures(arm: "api.StudyArm") -> Sequence[object]:
    opponent = "" if arm.interests == "shared" else arm.opponent
    if not arm.curve:
        return 0, "", "", "", "failed" if arm.error else "", opponent
    last = arm.curve[-1]
    strength = describe_score(last.strength, last.strength_error, bool(arm.interests))
    spent = f"{last.generations:,.0f}", f"{last.games:,.0f}", f"{last.seconds:,.1f}"
    return last.seeds, *spent, strength, opponent


def _failure(number: int, arm: "api.StudyArm") -> str:
    failed = sum(bool(run.error) for run in arm.runs)
    return f"Arm {number} failed in {failed} of its {len(arm.runs)} runs: {arm.error}"


def _spread(run: "api.TuningResult", name: str) -> str:
    return "".join(f"{last.lows[name]}..{last.highs[name]}" for last in run.course[-1:])


def _seeds(run: "api.StudyResult") -> str | None:
    """Return a table of each finished run's strength and folder."""
    rows = [
        (number, own.seed, describe_score(last.strength, None, bool(arm.interests)), own.folder)
        for number, arm in enumerate(run.arms, 1)
        for own in arm.runs
        if (last := arm.final_strengths().get(own.seed))
    ]
    return columns([("arm", "seed", "strength", "run"), *rows], left=(3,)) if rows else None
