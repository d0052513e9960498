"""The commands by which a person plays in the terminal, and sees their results."""

import sys
import textwrap
from collections.abc import Callable
from dataclasses import asdict
from typing import IO, Any

import click

from ludogen.cluster import api
from ludogen.cluster.cli import options, output
from ludogen.cluster.cli.output import Result, columns, command, command_line, printable, tell
from ludogen.games.core.errors import InputError, LudogenError
from ludogen.games.core.text import decode

_UNFINISHED = "The game is left unfinished, and is not logged."
_WIDTH, _MOST_LINE_BYTES = 80, 4096
_HELP = """Type one of the legal moves. When there is only one, Enter plays it. Or type:
  hint     the score that you can expect after each move (also ?)
  opinion  your opponent's own value for each move
  rules    how to play
  board    the board again
  resign   lose this game
  quit     leave it unfinished, which counts for nothing"""


@command(
    "play runs/ewn-1\nplay --game checkers --seat white\nplay --game crusher hard\n"
    "play --game switch champion human aggressive"
)
@click.argument("players", nargs=-1, metavar="[PLAYER...]")
@options.players_game
@click.option("--seat", metavar="N|COLOUR", help="Your seat, from 1. [default: the first]")
@click.option("--position", help="Start from this position, not from the game's start.")
@click.option("--seed", type=int, help="Fixes the dice, the deal and ties. [default: a new one]")
@click.option(
    "--stats", metavar="FILE", help="The checkers ladder's file. [default: in your data folder]"
)
@click.option("--brain", metavar="FILE", help="Crusher's brain. [default: in your data folder]")
@options.thinking
def play(players: tuple[str, ...], **arguments: Any) -> Result:
    """Play a game yourself, in the terminal.

    A PLAYER is any that `ludogen list` shows, or one of these:

    \b
      human      you, to choose your seat by your place in the list
      champion   the network that comes with Ludogen; EWN's default
      ladder     checkers at a level that follows your results; its default
      easy, medium, hard
                 any game; add :net=RUN to use your own champion. In Crusher,
                 these and expert have a brain that learns from your games
    """
    with api.play(players, on_note=tell, **arguments) as sitting:
        try:
            _Dialogue(sitting, output.dialogue_out()).run()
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


class _QuitError(Exception):
    pass


class _Dialogue:
    """Shows a game in the terminal, and asks the person for moves."""

    def __init__(self, sitting: "api.Sitting", out: IO[str]) -> None:
        self._sitting, self._out, self._told = sitting, out, 0

    def run(self) -> None:
        """Play until the game is over, the person quits, or the input ends."""
        sitting, seating = self._sitting, self._sitting.seating
        link = " with " if seating.game.interests == "shared" else " against "
        self._say(f"{seating.game.spec}: {link.join(seating.labels)}")
        self._say(f"{seating.display.legend} Type help for the commands.".lstrip())
        try:
            while not sitting.ending:
                self._tell_story()
                if sitting.is_busy:
                    sitting.step()
                else:
                    self._take_turn()
        except _QuitError:
            return
        self._tell_story()
        self._say("" if sitting.has_resigned else f"\n{sitting.board()}\n")
        if sitting.ending.reason and not sitting.has_forfeits:
            self._say(sitting.ending.reason)

    def _take_turn(self) -> None:
        ply = self._sitting.ply
        self._show_position()
        while self._sitting.ply == ply:
            self._obey(self._read())

    def _obey(self, typed: str) -> None:
        legal = self._sitting.legal()
        try:
            # A move comes first, in case a user's game has one called resign.
            self._sitting.move(legal[0] if not typed and len(legal) == 1 else typed)
        except InputError as error:
            commands = {
                **dict.fromkeys(["hint", "?"], lambda: self._show_hint(self._sitting.advice)),
                **dict.fromkeys(["board", "moves"], self._show_position),
                **dict.fromkeys(["quit", "exit"], self._quit),
                "": self._show_moves,
                "help": lambda: self._say(_HELP),
                "opinion": lambda: self._show_hint(self._sitting.hint),
                "rules": self._show_rules,
                "resign": self._sitting.resign,
            }
            if command := commands.get(typed.lower()):
                command()
            else:
                self._say(_wrapped(str(error)))

    def _read(self) -> str:
        print("> ", end="", file=self._out, flush=True)
        line = rest = sys.stdin.buffer.readline(_MOST_LINE_BYTES) if sys.stdin else b""
        while len(rest) == _MOST_LINE_BYTES and not rest.endswith(b"\n"):
            rest = sys.stdin.buffer.readline(_MOST_LINE_BYTES)
        typed = decode(line).strip()
        if not (line and sys.stdin.isatty()):
            self._say(typed[:_WIDTH])
        if not line:
            self._quit()
        return typed

    def _show_position(self) -> None:
        self._say(f"\n{self._sitting.board()}\n")
        self._show_moves()

    def _show_moves(self) -> None:
        legal = self._sitting.legal()
        offer = f"Moves: {' '.join(legal)}" if legal[1:] else f"Enter plays {legal[0]}"
        self._say(_wrapped(f"{self._sitting.prompt()} {offer}"))

    def _show_rules(self) -> None:
        self._say("\n".join(map(_wrapped, self._sitting.seating.display.how_to_play)))

    def _show_hint(self, ask: Callable[[], "api.Hint"]) -> None:
        try:
            hint = ask()
        except LudogenError as error:
            self._say(f"There is no hint. {error}")
            return
        self._say(columns((f"  {hinted.move}", hinted.label) for hinted in hint.moves))
        self._say(_wrapped(hint.text))

    def _tell_story(self) -> None:
        for line in self._sitting.story[self._told :]:
            self._say(line)
        self._told = len(self._sitting.story)

    def _quit(self) -> None:
        raise _QuitError

    def _say(self, text: str) -> None:
        print(printable(text), file=self._out, flush=True)


def _wrapped(text: str) -> str:
    return textwrap.fill(text, _WIDTH, subsequent_indent="  ", break_on_hyphens=False)


def _describe_ending(ending: "api.Ending", with_scoreboard: bool) -> str:
    lines = [ending.verdict, *ending.notes, *filter(None, [ending.problem])]
    if not with_scoreboard:
        return "\n".join(lines)
    rows = [
        (
            row.place,
            row.seat,
            row.style,
            "" if row.name == row.style else row.name,
            "" if row.payoff is None else f"{row.payoff:z,.10g}",
        )
        for row in ending.scoreboard
    ]
    names, payoffs = (any(row[column] for row in rows) for column in (3, 4))
    header = ("place", "seat", "style", "name" * names, "payoff" * payoffs)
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
            log.date[:16].replace("T", " "),
            log.game,
            ", ".join(log.opponents),
            log.outcome,
            log.place,
        )
        for log in found.latest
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
