"""The commands that start, configure and rate an evolution, and how one is shown."""

import contextlib
import re
import textwrap
import tomllib
from typing import Any

import click

from ludogen.cluster import api
from ludogen.cluster.cli import options, output
from ludogen.cluster.cli.output import Result, Step, columns, command, flags, tell
from ludogen.cluster.cli.progress import RunDisplay

_WIDTH = 80
_RECIPES_WITH_ELO = ("learn", "selfplay")
_recipe_option = click.option(
    "--recipe", help="How the players evolve: a name from `ludogen list`, or a strategy's .py file."
)
_cores_option = click.option(
    "--cores",
    type=int,
    help="Size the generations for this many cores. "
    "[default: 2, or all that it finds if only --minutes limits the run]",
)
run_options = options.combined(
    click.option("--generations", type=int, help="Stop when the run has this many generations."),
    click.option("--minutes", type=float, help="Start no generation after this long from now."),
    click.option(
        "--patience", type=int, help="Stop after this many generations without a new champion."
    ),
    options.settings,
    options.shards,
    options.detach,
    options.placement,
)


@command("evolve --minutes 10 --seed 7 --set network.hidden=256")
@click.argument("config", required=False, metavar="[CONFIG.toml]")
@options.new_game
@_recipe_option
@click.option("--from", "from_run", metavar="DIR", help="Start from this run's last generation.")
@options.out
@click.option("--seed", type=int, help="The same seed gives the same run. [default: 0]")
@_cores_option
@click.option("--brain", is_flag=True, default=None, help="Keep a brain that the networks consult.")
@click.option("--games", type=int, help="Start no generation once the run has played this many.")
@run_options
def evolve(**arguments: Any) -> Result:
    """Start an evolution run."""
    with EvolutionDisplay(arguments) as display:
        run = api.evolve(**arguments, **display.callbacks())
    return display.result(run)


@command("config > my.toml\nevolve my.toml")
@click.argument("folder", required=False, metavar="[DIR]")
@options.new_game
@_recipe_option
@_cores_option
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


@command("rate runs/ewn-1 --anchor simple --plot elo.png\nrate runs/checkers-1 --play nodes=1000")
@click.argument("folder", metavar="DIR")
@click.option(
    "--games", type=int, help="Games at each table. [default: 2,000 in all for each champion]"
)
@click.option(
    "--anchor", metavar="PLAYER", help="A player that joins the champions, and whose Elo is 0."
)
@click.option("--plot", metavar="FILE", help="Draw the ratings, as .png or .svg.")
@click.option(
    "--play",
    default="",
    metavar="KEY=VALUE,...",
    help="Options of the player net, for the champions. [default: as in champion.json]",
)
@options.own_game
@options.table_terms
@options.placement
def rate(folder: str, **arguments: Any) -> Result:
    """Play a run's past champions against each other, to see whether it still gains."""
    from ludogen.cluster.api.progress import ProgressBar  # rich is slow to import.

    def advance(games: int, limit: int) -> None:
        bar.show("Playing", games / limit)

    with contextlib.closing(ProgressBar()) as bar:
        rating = api.rate(folder, on_progress=advance, on_note=tell, **arguments)
    return Result(rating, _describe_rating(rating))


class EvolutionDisplay(RunDisplay):
    """Prints a line for each generation, under a bar toward whichever limit is nearest."""

    what_is_saved = "Every completed generation is saved."
    _last: Any = None
    """The latest generation's report."""

    @staticmethod
    def describe(run: "api.RunStatus") -> str:
        limit = f" of {run.generation_limit}" if run.generation_limit else ""
        rows = [
            ("run", f"{run.folder} ({run.game}, {run.recipe})"),
            ("state", run.state),
            (
                "stalled",
                _is_out_of_patience(run) and f"no new champion in {run.stalled} generations",
            ),
            ("generation", f"{run.generation}{limit}"),
            ("games", f"{run.games:,} in {run.seconds:,.0f} s"),
            ("digest", run.digest),
            ("champion", run.champion),
        ]
        if strength := run.strength:
            rows.append(("strength", _describe_strength(strength, run.interests)))
        text = columns((row for row in rows if row[1]), left=(0, 1))
        conclusions = "\n".join(textwrap.fill(sentence, _WIDTH) for sentence in run.conclusions)
        return "\n\n".join(filter(None, [conclusions, text, run.error]))

    def callbacks(self) -> dict[str, Any]:
        return {"on_start": self.on_start, "on_generation": self.on_generation, "on_note": tell}

    def opening_line(self, run: "api.RunStatus") -> str:
        verb = f"Resuming after generation {run.generation} of" if run.generation else "Evolving"
        return f"{verb} {run.game} (recipe: {run.recipe}) in {run.folder}"

    def on_generation(self, report: "api.GenerationReport") -> None:
        """Print a generation's line, and move the bar."""
        before, self._last = self._last or self.first, report
        speed = (report.games - before.games) / max(report.seconds - before.seconds, 1e-9)
        tell(
            f"generation {report.generation:>3}  {self._scores(report)}  "
            f"{speed:>9,.0f} games/s{'  new champion' if report.new_champion else ''}"
        )
        share = self.bar.share_done(self.first, report)
        label = f"Generation {report.generation + 1}" if share < 1 else "Measuring the champion"
        self.bar.show(label, share)

    def _scores(self, report: "api.GenerationReport") -> str:
        has_payoffs = bool(self.first.interests)
        if self.first.recipe in _RECIPES_WITH_ELO and not has_payoffs:
            return " " * 10 if report.elo is None else f"Elo {report.elo:>+6,.0f}"
        best, median = (
            output.describe_score(score, None, has_payoffs)
            for score in (report.best, report.median)
        )
        return (
            f"best {'payoff ' * has_payoffs}{best:>6}  median {median:>6}  "
            f"stability {report.stability:5.2f}"
        )

    def dashboard_words(self, run: "api.RunStatus") -> list[str]:
        return ["dashboard", run.folder, *flags(game=self._game_file())]

    def resume_flags(self) -> list[str]:
        from ludogen.cluster.settings.evolution import Request

        given, recipe = self.arguments, {"recipe": self.arguments["recipe"]}
        named = Request(None, given["settings"], None, recipe, given["player_files"])
        return flags(
            game=self._game_file(), recipe=named.strategy_path, player=named.player_paths()
        )

    def next_steps(self, run: "api.RunStatus") -> list[Step]:
        from ludogen.agents.evolution.registry import LONGER_RECIPES

        others = 1 if run.interests == "shared" else run.seats - 1
        rivals = [run.strength.opponent if run.strength else "random"] * others
        game, own_code = run.game, self.resume_flags()
        if game_file := self._game_file():
            # Name the file as the user did, but with the run's own options.
            game = re.sub(r"(?i)(\.py)\s*:.*", r"\1", game_file) + "".join(game.partition(":")[1:])
        limits = ["--minutes", "10"]
        if _is_out_of_patience(run):
            limits += ["--patience", str(2 * run.stalled)]
        steps = [
            ("Play against it:", ["play", "--game", game, run.folder]),
            ("Look inside it:", self.dashboard_words(run)),
            ("Test the champion:", ["match", "--game", game, run.folder, *rivals]),
            ("Evolve further:", ["resume", run.folder, *own_code, *limits]),
        ]
        if run.state == "finished" and (recipe := LONGER_RECIPES.get(run.recipe)):
            fork = ["evolve", "--recipe", recipe, "--from", run.folder, *own_code]
            steps.append((f"Grow it by {recipe}:", fork))
        return steps

    def _game_file(self) -> str | None:
        from ludogen.games.registry import if_file

        return if_file(self.arguments["game"])


def _describe_strength(strength: "api.Strength", interests: str | None) -> str:
    score = output.describe_score(strength.score, strength.score_error, bool(interests))
    score = f"a mean payoff of {score}" if interests else score
    games, opponent = f"{strength.games:,} fresh games", strength.opponent
    if (instead := strength.opponent_payoff) is None:
        return f"{score} against {opponent} in {games}"
    return f"{score} in {games}, where {opponent} gets {output.describe_score(instead)}"


def _is_out_of_patience(run: "api.RunStatus") -> bool:
    return run.patience is not None and run.stalled >= run.patience


def _describe_rating(rating: "api.RunRating") -> str:
    rows = [
        (
            f"{point.generation:,}",
            f"{point.games:,}",
            point.champion,
            output.describe_elo(point.elo, point.elo_error, point.unbounded),
        )
        for point in rating.points
    ]
    zero = rating.anchor or "the champions' mean"
    luck = f", without the luck that {rating.judge} judged" if rating.judge else ""
    notes = [
        f"Intervals are 95%, and Elo is from {zero}{luck}.",
        f"{rating.games:,} games of {rating.game} in {rating.seconds:.2f} s.",
    ]
    table = columns([("generation", "run's games", "champion", "Elo"), *rows], left=())
    return "\n\n".join([table, "\n".join(notes), "\n".join([rating.verdict, *rating.warnings])])
