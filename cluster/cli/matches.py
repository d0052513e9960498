"""The commands that play matches and tournaments, and judge their results."""

from collections.abc import Callable
from typing import Any

import click

from ludogen.cluster import api
from ludogen.cluster.cli import options, output
from ludogen.cluster.cli.output import Result, command, describe, flags, tell
from ludogen.cluster.cli.standings import describe_test
from ludogen.cluster.store.results import ContestStatus, SprtPoint

_contest_options = options.combined(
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
    click.option("--record", metavar="FILE", help="Write the games: PDN if it is *.pdn."),
    options.results,
    options.detach,
    options.placement,
)
_error_options = options.combined(
    click.option("--alpha", type=float, help="The chance of accepting a false H1. [default: 0.05]"),
    click.option("--beta", type=float, help="The chance of accepting a false H0. [default: 0.05]"),
)


def _at_commas(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    """The API checks the items. Brackets are allowed, since other tools print counts in them."""
    return None if text is None else [item.strip() for item in text.strip(" []").split(",")]


@command("match race:depth=2 simple --games 10000\nmatch simple:keep=1 simple --sprt 0,5")
@click.argument("players", nargs=-1, required=True, metavar="PLAYER PLAYER...")
@options.players_game
@click.option(
    "--games", type=int, help="Rounded up to whole deals. [default: 1000; with --sprt, 10000000]"
)
@click.option(
    "--sprt",
    metavar="ELO0,ELO1",
    callback=_at_commas,
    help="Stop once the first player's lead is shown to be nearer one of these normalised Elos.",
)
@_error_options
@click.option("--out", metavar="DIR", help="Store it in a new folder, to watch or resume.")
@_contest_options
def match(players: tuple[str, ...], **arguments: Any) -> Result:
    """Play one table of players, in every seating equally often."""
    is_kept = arguments["out"] is not None
    return follow_contest(api.match, players, arguments, is_kept)


@command(
    "tournament random simple race:depth=2 mc:rollouts=100 --games 200\n"
    "tournament 'simple:keep=1|2|3,danger=1|2|3' race --gauntlet --results sweep.csv\n"
    "tournament hall:path=runs/ewn-1 simple --detach"
)
@click.argument("players", nargs=-1, required=True, metavar="PLAYER...")
@options.players_game
@click.option("--games", default=1000, show_default=True, help="At each table, rounded up.")
@click.option("--gauntlet", is_flag=True, help="Play only the first PLAYER against the others.")
@click.option("--out", metavar="DIR", help="A new folder. [default: one under runs/]")
@_contest_options
def tournament(players: tuple[str, ...], **arguments: Any) -> Result:
    """Play everyone against everyone, and rate them.

    A PLAYER may stand for several: key=1|2|3 for one with each value, and hall:path=DIR for a
    run's hall of fame.
    """
    return follow_contest(api.tournament, players, arguments)


@command("sprt --pairs 379,10170,21828,10640,343 --elo0 0 --elo1 2")
@click.option(
    "--pairs",
    required=True,
    metavar="A,B,C,D,E",
    callback=_at_commas,
    help="The pairs of games that gave 0, ½, 1, 1½ and 2 points.",
)
@click.option("--elo0", type=float, required=True, help="The lead under H0, in normalised Elo.")
@click.option("--elo1", type=float, required=True, help="The lead under H1.")
@_error_options
def sprt(**arguments: Any) -> Result:
    """Apply the sequential test to counts of pairs."""
    judged = api.sprt(**arguments)
    elo = f"Elo {judged.elo:+.2f} ± {max(judged.elo_error, 0.01):.2f} (95%)."
    return Result(judged, f"{describe_test(judged.sprt, judged.llr, judged.verdict)}\n{elo}")


def follow_contest(
    start: Callable[..., Any], first: Any, arguments: dict[str, Any], is_kept: bool = True
) -> Result:
    """Start or resume one. `first` is its players, or its folder."""
    from ludogen.cluster.cli.progress import progress_bar

    where = flags(address=arguments["address"])
    with progress_bar() as show:
        display = _Display(show, is_kept)
        callbacks: dict[str, Any] = {"on_start": display.start, "on_progress": display.advance}
        if start is not api.tournament:
            callbacks["on_check"] = display.check
        try:
            result = start(first, on_note=tell, **callbacks, **arguments)
        except KeyboardInterrupt:
            if is_kept and display.folder:
                words = _resuming_words(display.folder, first, arguments)
                again = output.command_line(*words, *where)
                tell(f"Interrupted. The games so far are saved. Continue with: {again}")
            raise
    steps = []
    if result.state == "running":
        steps = output.steps_while_running(result.folder)
    elif result.state == "stopped" and result.folder:
        steps = [("Continue:", _resuming_words(result.folder, first, {**arguments, "results": ()}))]
    return Result(result, f"{describe(result)}\n\n{output.steps_text(steps, where)}")


class _Display:
    """A bar toward the last game, or toward whichever bound a test is nearer."""

    def __init__(self, show: Callable[[str, float | None], None], is_kept: bool) -> None:
        self.folder: str | None = None
        self._show, self._is_kept = show, is_kept
        self._test: Any = None
        self._label, self._share = "Playing", 0.0

    def start(self, status: ContestStatus) -> None:
        self.folder, self._test = status.folder, getattr(status, "sprt", None)
        if self._is_kept:
            verb = f"Resuming after {status.games:,} games of" if status.games else "Playing"
            tell(f"{verb} a {status.kind} of {status.game} in {status.folder}")

    def check(self, point: SprtPoint) -> None:
        self._label = f"LLR {point.llr:+z.2f} after {point.pairs:,} pairs"
        self._share = max(point.llr / self._test.lower, point.llr / self._test.upper)

    def advance(self, games: int, limit: int) -> None:
        self._show(self._label, min(1, max(self._share, games / limit)))


def _resuming_words(folder: str, first: Any, arguments: dict[str, Any]) -> list[str]:
    """From this command's own words: a store must not be able to suggest what to run."""
    from ludogen.agents.players.registry import code_path, engine_command
    from ludogen.agents.tournaments.grid import expand_grid
    from ludogen.games.registry import if_file

    specs = [] if isinstance(first, str) else [one for text in first for one in expand_grid(text)]
    words = flags(
        game=if_file(arguments["game"]),
        player=[*arguments.get("player_files", ()), *map(code_path, specs)],
        engine=[*arguments.get("engines", ()), *map(engine_command, specs)],
        record=arguments["record"],
        results=arguments["results"],
    )
    return ["resume", folder, *words]
