"""The commands that serve stored runs of any kind."""

import contextlib
import signal
import sys
import threading
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from ludogen.cluster import api
from ludogen.cluster.cli import options
from ludogen.cluster.cli.brains import TrainingDisplay
from ludogen.cluster.cli.contests import ContestDisplay
from ludogen.cluster.cli.evolution import EvolutionDisplay, run_options
from ludogen.cluster.cli.output import Result, columns, command, describe_score, tell
from ludogen.cluster.cli.playtests import PlaytestDisplay
from ludogen.cluster.cli.progress import RunDisplay
from ludogen.cluster.cli.studies import StudyDisplay, TuningDisplay
from ludogen.games.core.files import as_texts

_NOBODY_YET = "No generation has finished yet."
_DISPLAYS: dict[str, type[RunDisplay]] = {
    "evolution": EvolutionDisplay,
    "tournament": ContestDisplay,
    "match": ContestDisplay,
    "brain": TrainingDisplay,
    "study": StudyDisplay,
    "tuning": TuningDisplay,
    "playtest": PlaytestDisplay,
}


def describe(run: "api.Status") -> str:
    """Return the status of a run of any kind as text."""
    return _DISPLAYS[run.kind].describe(run)


@command("resume runs/ewn-1 --minutes 30")
@click.argument("folder", metavar="DIR")
@click.option(
    "--config",
    metavar="FILE",
    help="Read settings from this file. Any that would alter results is refused.",
)
@options.own_game
@click.option("--recipe", metavar="FILE.py", help="The strategy's file, if it is your own.")
@click.option(
    "--games",
    type=int,
    help="The new total of games: for the run, or for each of its tables or runs.",
)
@click.option("--seeds", type=int, help="A study's new number of seeds.")
@click.option(
    "--engine",
    "engines",
    multiple=True,
    metavar="COMMAND",
    help="Allow the stored run to start this engine.",
)
@click.option("--record", metavar="FILE", help="Go on writing its recorded games to this file.")
@options.results
@options.plot
@options.parallel
@run_options
def resume(folder: str, **arguments: Any) -> Result:
    """Continue a run, exactly as if it had never paused."""
    from ludogen.cluster.session.host import open_host
    from ludogen.cluster.store.folder import RunFolder
    from ludogen.cluster.store.kinds import kind_of

    address = arguments["address"] or ("local" if arguments["workers"] == 0 else None)
    with open_host(address) as host:
        # Settings can name a cluster too, and only an evolution takes any.
        has_settings = arguments["config"] or arguments["settings"]
        kind = "evolution" if has_settings else host.call(kind_of, RunFolder(Path(folder)))
        with _DISPLAYS[kind](arguments) as display:
            run = api.resume(folder, **arguments, **display.callbacks())
    return display.result(run)


@command("status runs/ewn-1 --population")
@click.argument("folder", metavar="DIR")
@click.option("--population", is_flag=True, help="Also list the individuals, best first.")
@click.option("--generation", type=int, help="List those of this generation, not the latest.")
@options.address
def status(folder: str, population: bool, generation: int | None, address: str | None) -> Result:
    """Show a live or ended run."""
    from ludogen.cluster.session.host import open_host
    from ludogen.cluster.store.folder import RunFolder
    from ludogen.cluster.store.mishaps import mishap_of

    with open_host(address) as host:
        run = api.status(folder)
        text = describe(run)
        if mishap := host.call(mishap_of, RunFolder(Path(folder))):
            # The mishap tells the error, which would otherwise end the text.
            rest = text.removesuffix(run.error or "").rstrip()
            text = f"{mishap.what}\n{mishap.advice} {mishap.command(address)}\n\n{rest}"
        if not population and generation is None:
            return Result(run, text)
        everyone = api.population(folder, generation)
    text += f"\n\n{_population_table(everyone, run) if everyone else _NOBODY_YET}"
    return Result({**asdict(run), "population": everyone}, text)


def _population_table(everyone: list["api.IndividualReport"], run: Any) -> str:
    measure = "payoff" if run.interests else "score"
    header = ("rank", "id", measure, "fate", "age", "origin", "parents", "founder", "mutated")
    rows = [
        (
            member.rank,
            member.id,
            describe_score(member.score, None, bool(run.interests)),
            "benchmark" if member.player else "kept" if member.kept else "discarded",
            member.age,
            member.player or member.origin,
            " ".join(map(str, member.parents)),
            member.founder,
            member.mutated_generations,
        )
        for member in everyone
    ]
    return columns([header, *rows], left=(3, 5, 6))


@command("stop runs/ewn-1")
@click.argument("folder", metavar="DIR")
@click.option("--now", is_flag=True, help="Drop the work under way, and measure no champion.")
@options.address
def stop(folder: str, now: bool, address: str | None) -> Result:
    """End a run cleanly, after the generation that it is playing."""
    run = api.stop(folder, now=now, address=address, on_note=tell)
    return Result(run, describe(run))


@command("runs --address ray://head:10001")
@click.argument("folder", required=False, metavar="[FOLDER]")
@options.address
def runs(folder: str | None, address: str | None) -> Result:
    """List the runs in a folder: by default the working one, or the cluster's."""
    found = api.find_runs(folder, address=address)
    rows = [
        (
            run.folder,
            run.kind or "",
            run.game or "",
            run.state,
            run.generation or "",
            f"{run.games:,}",
        )
        for run in found
    ]
    header = ("folder", "kind", "game", "state", "generation", "games")
    text = columns([header, *rows], left=range(4)) if rows else "There are no runs."
    return Result({"runs": found}, text)


@command("logs runs/ewn-1")
@click.argument("folder", metavar="DIR")
@options.address
def logs(folder: str, address: str | None) -> Result:
    """Show a run's log: its starts and ends, what it lost, and why it failed."""
    lines = api.logs(folder, address=address)
    return Result({"lines": lines}, "\n".join(lines) or "The log is empty.")


@command("fetch runs/ewn-1 copy --address ray://head:10001")
@click.argument("folder", metavar="DIR")
@click.argument("local", metavar="LOCAL")
@options.address
def fetch(folder: str, local: str, address: str | None) -> Result:
    """Copy a live or ended run into a new local folder, where it can be resumed."""
    copy = api.fetch(folder, local, address=address)
    return Result(copy, describe(copy))


@command(
    "export runs/ewn-1 --champion best.json --history scores.csv --plot scores.png\n"
    "export champion --game checkers --champion checkers.onnx"
)
@click.argument("folder", metavar="DIR")
@click.option(
    "--champion", metavar="FILE", help="Write the champion, as .json with any brain, or as .onnx."
)
@click.option("--brain", metavar="FILE", help="Write the brain alone, as one file.")
@click.option("--history", metavar="FILE", help="Write each generation's scores, as .csv or .json.")
@click.option("--plot", metavar="FILE", help="Draw the scores, as .png or .svg.")
@click.option("--individual", type=int, metavar="ID", help="Write this individual as the champion.")
@click.option("--game", help="Your own game's file, for --individual; or the game of `champion`.")
@options.results
@click.option("--record", metavar="FILE", help="Write the games that a tournament has recorded.")
@options.html
@options.address
def export(folder: str, results: tuple[str, ...], **arguments: Any) -> Result:
    """Write new files from a live or ended run.

    For ONNX, DIR may also be a champion's file, or `champion` for one that comes with Ludogen.
    """
    written = api.export(folder, results=results or None, on_note=tell, **arguments)
    rows = [(what, path) for what, paths in written.items() for path in as_texts(paths)]
    return Result(written, columns(rows, left=(0, 1)))


@command("dashboard runs/ewn-1 runs/ewn-2\ndashboard --address ray://head:10001")
@click.argument("folders", nargs=-1, metavar="[DIR...]")
@options.address
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on. The page needs the token that is printed.",
)
@click.option(
    "--port",
    type=int,
    help="The port to listen on, or 0 for any. [default: the first free one from 8470]",
)
@click.option(
    "--game", "game_files", multiple=True, metavar="FILE.py", help="The file of a game of your own."
)
def dashboard(folders: tuple[str, ...], **arguments: Any) -> Result:
    """Serve a web page of runs and tournaments, live or ended.

    Each DIR is a run, or a folder of runs. Without any, every run that `ludogen runs` lists.
    """
    served = api.dashboard(*folders, **arguments)
    # Serve only after the result is printed, since the user is waiting for the address.
    click.get_current_context().call_on_close(lambda: _serve_until_told(served))
    data = {"url": served.url, "port": served.port, "token": served.token}
    return Result(data, f"The dashboard is at {served.url}\nCtrl-C ends it, and no run.")


def _serve_until_told(served: contextlib.AbstractContextManager[Any]) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.redirect_stdout(sys.stderr), served, contextlib.suppress(KeyboardInterrupt):
        threading.Event().wait()
