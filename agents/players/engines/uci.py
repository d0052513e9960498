"""The Universal Chess Interface, from the side that asks for moves."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ludogen.agents.arena.referee import Situation
from ludogen.agents.players.engines.protocol import Answer, Connection, Request, illegal_move
from ludogen.games import Array, Game, Position
from ludogen.games.core.errors import shown, unknown
from ludogen.games.foreign.standard import StandardGame
from ludogen.games.records.record import MATE_SCORE, Annotation

_OPTION = re.compile(r"option\s+name\s+(.+?)\s+type\s+(\w+)(.*)")
_SCORE = re.compile(r"\sscore\s+(cp|mate)\s+([-+]?\d{1,9})\b")
_OTHER_LINE = re.compile(r"\smultipv\s+(?!1\b)|^info\s+string\b")


def uci_name(game: Game, state: Array, move: int) -> str:
    """Return a move as UCI writes it. In a user's game, that is the move's own name."""
    if isinstance(game, StandardGame):
        return game.source.protocol_name(move)
    return game.format_move(state, move)


class _Declared(NamedTuple):
    """An option as the engine lists it."""

    name: str
    kind: str
    rest: str

    def command(self, value: str) -> str:
        """Return the line that sets it. Raises `ValueError` with what it takes, if not this."""
        if self.kind == "spin":
            low, high = (re.search(rf"\b{end}\s+(-?\d+)", self.rest) for end in ("min", "max"))
            is_whole = re.fullmatch(r"[-+]?\d{1,20}", value, re.ASCII)
            if not is_whole or (low and high and not int(low[1]) <= int(value) <= int(high[1])):
                span = f" from {low[1]} to {high[1]}" if low and high else ""
                raise ValueError(f"a whole number{span}")
        if self.kind in ("check", "button", "combo"):
            choices = re.split(r"\s+var\s+", self.rest)[1:] or ["true", "false"]
            by_lower = {choice.lower(): choice for choice in choices}
            if value.lower() not in by_lower:
                raise ValueError(" or ".join(choices))
            value = by_lower[value.lower()]
        if self.kind == "button":
            return f"setoption name {self.name}" if value == "true" else ""
        return f"setoption name {self.name} value {value}"


class UciConnection(Connection):
    """Sends `ucinewgame` before each game, and then the moves from its start for each `go`."""

    _start, _words = "", list[str]()

    def greet(self) -> None:
        settings = self._settings
        lines = self._ask_first("uci", "uciok".__eq__, rejection="? unknown command").lines
        listed = (_Declared(*found.groups()) for line in lines if (found := _OPTION.match(line)))
        declared, commands = {option.name.lower(): option for option in listed}, []
        for name, value in settings.options:
            if (option := declared.get(name.lower())) is None:
                names = [option.name for option in declared.values()]
                raise self._refusal(str(unknown("option", name, names)))
            try:
                commands.append(option.command(value))
            except ValueError as takes:
                raise self._refusal(f"{option.name} takes {takes}, not {shown(value)}.") from None
        self._settle([*filter(None, commands)], settings.startup)

    def think(self, request: Request) -> Answer:
        situation = request.situation
        commands = f"{self._position(situation)}\n{self._go(request)}"
        reply = self._wait_for_move(request, commands, _is_best_move)
        text, state = [*reply.lines[-1].split(), ""][1], situation.position.state
        try:
            move = self._game.parse_move(state, request.legal, text)
        except ValueError:
            raise illegal_move(text, situation) from None
        return Answer(move, _annotation(reply.lines, reply.seconds))

    def _settle(self, commands: Sequence[str], extra: float = 0) -> None:
        """Send commands, and wait until the engine has dealt with them, off its clock."""
        text = "\n".join([*commands, "isready"])
        self.ask(text, self._settings.timeout + extra, "readyok".__eq__)

    def _position(self, situation: Situation) -> str:
        """Return the command that sets the position, after starting a new game if this is one."""
        game, steps, known = self._game, situation.steps, self._known_moves(situation)
        if known is None:
            self._settle(["ucinewgame"])
            first = (
                game.format_position(steps[0].state, None) if steps else situation.position.text()
            )
            self._start = "startpos" if first == Position.start(game).text() else f"fen {first}"
        fresh = [uci_name(game, state, move) for state, _, move in steps[known or 0 :]]
        self._words = self._words[: known or 0] + fresh
        moves = ["moves", *self._words] if self._words else []
        return " ".join(["position", self._start, *moves])

    def _go(self, request: Request) -> str:
        settings, clocks = request.settings, request.situation.clocks
        limits = {"movetime": settings.seconds and _milliseconds(settings.seconds)}
        limits |= {"nodes": settings.nodes, "depth": settings.depth}
        if own := clocks.get(request.situation.seat):
            for seat, side in enumerate("wb"):
                clock = clocks.get(seat, own)
                limits[f"{side}time"] = _milliseconds(clock.left)
                limits[f"{side}inc"] = round(1000 * clock.control.increment)
            limits["movestogo"] = own.moves_to_go
        return " ".join(["go", *(f"{name} {limit}" for name, limit in limits.items() if limit)])


def _milliseconds(seconds: float) -> int:
    return max(1, int(1000 * seconds))


def _is_best_move(line: str) -> bool:
    return line.startswith("bestmove")


def _annotation(lines: Sequence[str], seconds: float) -> Annotation:
    """Read the last score of the best line, with its depth and nodes."""
    for line in reversed(lines):
        if (found := _SCORE.search(line)) and not _OTHER_LINE.search(line):
            number, most = int(found[2]), MATE_SCORE // 4
            number = max(-most, min(number, most))
            if found[1] == "mate":
                number = MATE_SCORE - number if number > 0 else -MATE_SCORE - number
            counts = (re.search(rf"\s{name}\s+(\d{{1,15}})", line) for name in ("depth", "nodes"))
            return Annotation(
                seconds, number, *(int(count[1]) if count else None for count in counts)
            )
    return Annotation(seconds)
