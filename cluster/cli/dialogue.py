"""A game in the terminal: showing it, and asking the person for moves."""

import sys
import textwrap
from collections.abc import Callable
from typing import IO

from ludogen.cluster import api
from ludogen.cluster.cli.output import columns, printable
from ludogen.games.core.errors import InputError, LudogenError
from ludogen.games.core.text import decode

_WIDTH, _MOST_LINE_BYTES = 80, 4096
_HELP = """Type one of the legal moves. When there is only one, Enter plays it. Or type:
  hint     the score that the champion expects after each move (also ?)
  opinion  your opponent's own value for each move
  rules    how to play
  board    the board again
  resign   lose this game
  quit     leave it unfinished, which counts for nothing"""


class _QuitError(Exception):
    pass


class Dialogue:
    def __init__(self, sitting: "api.Sitting", out: IO[str]) -> None:
        self._sitting, self._out, self._told = sitting, out, 0

    def run(self) -> None:
        """Returns when the game is over, the person quits, or the input ends."""
        sitting, seating = self._sitting, self._sitting.seating
        self._say(f"{seating.game.spec}: {' against '.join(seating.labels)}")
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
        self._say(columns((f"  {one.move}", one.label) for one in hint.moves))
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
