"""The commands by which a person plays, and sees their results."""

from dataclasses import asdict
from typing import Any

import click

from ludogen.cluster import api
from ludogen.cluster.cli import options
from ludogen.cluster.cli.dialogue import Dialogue
from ludogen.cluster.cli.output import Result, columns, command, command_line, dialogue_out, tell

_UNFINISHED = "The game is left unfinished, and is not logged."


@command(
    "play runs/ewn-1\nplay --game checkers --seat white\nplay --game crusher hard\n"
    "play --game switch champion human aggressive"
)
@click.argument("players", nargs=-1, metavar="[PLAYER...]")
@options.players_game
@click.option("--seat", metavar="N|COLOUR", help="Yours, from 1. [default: the first]")
@click.option("--seed", type=int, help="Fixes the dice, the deal and ties. [default: a new one]")
@click.option("--stats", metavar="FILE", help="The ladder's file. [default: in your data folder]")
@click.option("--brain", metavar="FILE", help="Crusher's brain. [default: in your data folder]")
@options.thinking
def play(players: tuple[str, ...], **arguments: Any) -> Result:
    """Play a game yourself, in the terminal.

    A PLAYER is any that `ludogen list` shows, or one of these:

    \b
      human      you, to choose your seat by your place in the list
      champion   the network that comes with Ludogen; EWN's default
      ladder     checkers at a level that follows your results; its default
      easy, medium, hard, expert
                 Crusher, with a brain that learns from your games
    """
    with api.play(players, on_note=tell, **arguments) as sitting:
        try:
            Dialogue(sitting, dialogue_out()).run()
        except KeyboardInterrupt:
            tell("" if sitting.is_over else f"\n{_UNFINISHED}")
            raise
    ending, seating = sitting.ending, sitting.seating
    data = {"game": seating.game.spec, "players": seating.names, "finished": ending is not None}
    if ending is None:
        return Result(data, _UNFINISHED)
    text = _describe_ending(ending, seating.display.always_ranks or seating.game.seats > 2)
    return Result(data | asdict(ending), text, status=1 if ending.problem else 0)


@command("scores")
@click.option("--stats", metavar="FILE", help="Sum up only this ladder's file.")
def scores(stats: str | None) -> Result:
    """Sum up the games that you have played, and show your place on the checkers ladder."""
    found = api.scores(stats)
    ladder = _describe_ladder(found.ladder) if found.ladder else str(found.ladder_problem)
    text = "\n\n".join([*_describe_log(found), ladder]) if found.log else ladder
    return Result(found, text, status=2 if found.ladder_problem else 0)


def _describe_ending(ending: "api.Ending", with_scoreboard: bool) -> str:
    lines = [ending.verdict, *ending.notes, *filter(None, [ending.problem])]
    if not with_scoreboard:
        return "\n".join(lines)
    rows = [
        (row.place, row.seat, row.style, "" if row.name == row.style else row.name)
        for row in ending.scoreboard
    ]
    header = ("place", "seat", "style", "name" if any(row[-1] for row in rows) else "")
    return "\n".join([columns([header, *rows], left=(1, 2, 3)), "", *lines])


def _describe_log(found: "api.Scores") -> list[str]:
    skipped = f"Lines of {found.log} that hold no game, and were skipped: {found.unreadable_lines}."
    warnings = [skipped] if found.unreadable_lines else []
    if not found.rivalries:
        return [f"You have finished no game yet. Start one with: {command_line('play')}", *warnings]
    totals = [
        ("game", "against", "wins", "draws", "losses"),
        *((r.game, ", ".join(r.opponents), r.wins, r.draws, r.losses) for r in found.rivalries),
        ("all", "", found.wins, found.draws, found.losses),
    ]
    latest = [
        (
            one.date[:16].replace("T", " "),
            one.game,
            ", ".join(one.opponents),
            one.outcome,
            one.place,
        )
        for one in found.latest
    ]
    return [
        columns(totals, left=(0, 1)),
        columns([("latest", "game", "against", "result", "place"), *latest], left=range(4)),
        f"The games are in {found.log}",
        *warnings,
    ]


def _describe_ladder(ladder: "api.LadderScore") -> str:
    recent = f" Latest at this level: {' '.join(ladder.recent)}." if ladder.recent else ""
    return (
        f"Checkers ladder: level {ladder.level}, {ladder.wins} won, {ladder.losses} lost.{recent}"
    )
