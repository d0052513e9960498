"""Any player as an engine for a GUI or a match runner, in UCI or in GTP."""

import contextlib
import inspect
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from importlib import metadata
from typing import NamedTuple

from ludogen.agents.analysis.opinion import decision_key
from ludogen.agents.arena.clocks import Clock, TimeControl
from ludogen.agents.arena.player import Player, Thoughts, Turns, ValuingPlayer
from ludogen.agents.networks.evaluator import CpuEvaluator
from ludogen.agents.players.engines.gtp import COLOURS
from ludogen.agents.players.engines.preparing import preparing
from ludogen.agents.players.engines.protocol import check_protocol_fits
from ludogen.agents.players.engines.uci import uci_name
from ludogen.agents.players.registry import game_for
from ludogen.agents.search.rollouts import scale_of
from ludogen.cluster.api.analysis import Engine
from ludogen.cluster.session.listeners import Notify
from ludogen.games import Position
from ludogen.games.compiling.game import is_compiled
from ludogen.games.core.errors import InputError, shown
from ludogen.games.core.spec import format_spec
from ludogen.games.foreign.go import PASS, Go
from ludogen.games.foreign.standard import StandardGame
from ludogen.games.foreign.vertices import vertices_of
from ludogen.games.position import let_chance_act
from ludogen.games.rng import dice

_WARM_UP_CHOICES, _WARM_UP_GAMES = 2, 20
# A search cannot be interrupted, so `go infinite` thinks for this long and then waits for `stop`.
_INFINITE_SECONDS = 1
# The centipawns that are reported for a certain win.
_WINNING_SCORE = 1000


class Decision(NamedTuple):
    """A move, with what is known of the search that found it."""

    move: int
    value: float | None = None
    """From -1 for a loss to 1 for a win."""

    thoughts: Thoughts | None = None


class ServedEngine(Engine):
    """An `Engine` that can compile its kernels before it is asked for a move."""

    def start(self) -> Position:
        """Return the start of a game."""
        return Position.start(self._game)

    def warm_up(self, is_timed: bool) -> None:
        """Compile or load the kernels, by making a few moves with hardly any thought."""
        player = (self._timed if is_timed else self._player).lightest()
        position, roll, choices = self.start(), dice(0), 0
        let_chance_act(position, roll)
        while choices < _WARM_UP_CHOICES and (legal := position.legal()):
            position = Position.parse(self._game, position.text(), [position.text()])
            position.play(self._decide(player, position).move)
            choices += len(legal) > 1
            let_chance_act(position, roll)
        if is_compiled(self._game):
            # Each method of a compiled class is loaded when it is first called. Some, such as
            # `winner`, are called only late in a game, when the clock has the least time to spare.
            for _ in range(_WARM_UP_GAMES):
                self._play_at_random(roll)

    def _play_at_random(self, roll: Callable[[int], int]) -> None:
        """Play one game to its end, and ask for its result."""
        position = self.start()
        while legal := position.legal():
            position.play(legal[roll(len(legal))])
        position.places()
        if self._game.has_payoffs:
            position.payoffs()

    def decide(self, position: Position, seconds: float | None) -> Decision:
        """Return the player's move, after about `seconds` if it can think for a set time."""
        is_timed = seconds is not None and self._timed.is_timed
        return self._decide(self._timed.timed(seconds or 0) if is_timed else self._player, position)

    def _decide(self, player: Player, position: Position) -> Decision:
        if not (legal := position.legal()):
            raise InputError("The game is over in this position.")
        told = list[Thoughts]()
        turns = Turns.of(position, decision_key(position, 0), CpuEvaluator())
        turns = replace(turns, on_thoughts=lambda games, thoughts: told.append(thoughts))
        if len(legal) == 1 or not isinstance(player, ValuingPlayer) or player.needs_referee:
            return Decision(int(player.choose(turns)[0]))
        values = player.values(turns, player.margin)
        move = int(player.pick(turns, values)[0])
        value = values[0, legal.index(move)] / scale_of(player, self._game)
        return Decision(move, max(-1.0, min(float(value), 1.0)), *told[-1:])


class Server(ABC):
    """Answers one protocol's commands. The player is loaded only after the first greeting."""

    protocol: str
    usual_game: str
    is_over = False

    def __init__(self, player: str, game: str | None, on_note: Notify) -> None:
        self._spec, self._game_spec, self._on_note = player, game, on_note

    @cached_property
    def engine(self) -> ServedEngine:
        """The player, with its kernels compiled. Raises `InputError` for a bad spec."""
        with preparing():
            game = self._game_spec or game_for([self._spec], None, self.usual_game).spec
            return self._load(game)

    @abstractmethod
    def answer(self, line: str) -> list[str]:
        """Obey one line, and return the lines that answer it."""

    def prepare(self) -> None:
        """Load the player now, unless that has been done."""
        _ = self.engine

    def _load(self, game: str) -> ServedEngine:
        engine = ServedEngine(self._spec, game, on_note=self._on_note)
        advice = "Name a game with --game, or leave out --protocol."
        check_protocol_fits(self.protocol, engine.start().game, advice)
        for is_timed in (False, True):
            engine.warm_up(is_timed)
        return engine


class UciServer(Server):
    """Speaks UCI. It has no options, and ignores the commands that it does not know."""

    protocol, usual_game = "UCI", "chess"
    _position: Position | None = None
    _words: Sequence[str] = ()
    """The arguments of the `position` command that gave `_position`."""

    _has_bad_position = False
    _held: Sequence[str] = ()
    """The answer to `go infinite` or `go ponder`, until it is asked for."""

    def answer(self, line: str) -> list[str]:
        command, *words = line.split() or [""]
        self.is_over = command == "quit"
        if command == "uci":
            version = metadata.version("ludogen")
            return [f"id name Ludogen {version}", "id author The Ludogen authors", "uciok"]
        if command in ("stop", "ponderhit"):
            held, self._held = self._held, ()
            return [*held]
        engine = self.engine
        try:
            if command == "position":
                self._set_position(engine, words)
            elif command == "go":
                return self._go(engine, words)
        except InputError as error:
            told = f"info string {error}"
            return [told, "bestmove 0000"] if command == "go" else [told]
        return ["readyok"] if command == "isready" else []

    def _set_position(self, engine: ServedEngine, words: list[str]) -> None:
        """Make only the new moves, if the game has just gone on."""
        known, position = len(self._words), self._position
        goes_on = "moves" in self._words and words[:known] == self._words
        self._position, self._words, self._has_bad_position = None, (), True
        if position is None or not goes_on:
            known = words.index("moves") + 1 if "moves" in words else len(words)
            position, start = engine.start(), [word for word in words[:known] if word != "moves"]
            if start[:1] == ["fen"]:
                position = Position.parse(position.game, " ".join(start[1:]))
        for word in words[known:]:
            position, moves = _playing_on(position)
            if not moves:
                raise InputError(f"{shown(word)} comes after the end of the game.")
            position.play(position.game.parse_move(position.state, moves, word))
        self._position, self._words, self._has_bad_position = position, words, False

    def _go(self, engine: ServedEngine, words: list[str]) -> list[str]:
        if self._has_bad_position:
            raise InputError("The last position could not be read.")
        position, legal = _playing_on(self._position or engine.start())
        limits = {name: int(n) for name, n in re.findall(r"(\w+) (-?\d{1,12})\b", " ".join(words))}
        side, seconds = "b" if position.turn == 1 else "w", None
        if f"{side}time" in limits:
            control = TimeControl(0, limits.get(f"{side}inc", 0) / 1000)
            left, moves = limits[f"{side}time"] / 1000, max(0, limits.get("movestogo", 0))
            seconds = Clock(control, left, moves).budget
        if "movetime" in limits:
            seconds = min(max(1, limits["movetime"]) / 1000, seconds or float("inf"))
        if legal and not position.legal():
            # Neither side has the material to mate, so one move is as good as another.
            found = Decision(legal[0], 0.0)
        else:
            found = engine.decide(position, _INFINITE_SECONDS if "infinite" in words else seconds)
        name = uci_name(position.game, position.state, found.move)
        lines = [] if found.value is None else [_info(found, found.value, name)]
        if "infinite" in words or "ponder" in words:
            self._held = [f"bestmove {name}"]
            return lines
        return [*lines, f"bestmove {name}"]


def _playing_on(position: Position) -> tuple[Position, list[int]]:
    """Return the position and its moves, for a GUI that plays on where a game could be drawn.

    If the rules have ended the game, its repetitions and its count of fifty moves start afresh.
    Chess without the material to mate is over even so, but its pieces still have their moves.
    """
    if legal := position.legal():
        return position, legal
    game = position.game
    if not isinstance(game, StandardGame):
        resumed = Position.parse(game, position.text())
        return resumed, resumed.legal()
    board = game.host.positions.of(position.state)
    resumed = Position.parse(game, game.source.resumed_notation(board))
    return resumed, game.source.moves(board, position.turn)


def _info(found: Decision, value: float, name: str) -> str:
    thoughts = found.thoughts
    counts = f" depth {thoughts.depths[0]} nodes {thoughts.nodes[0]}" if thoughts else ""
    return f"info{counts} score cp {round(_WINNING_SCORE * value)} pv {name}"


class GtpServer(Server):
    """Speaks version 2 of GTP. Each method whose name starts with `do_` is a command."""

    protocol, usual_game = "GTP", "go"
    _control: TimeControl | None = None

    def __init__(self, player: str, game: str | None, on_note: Notify) -> None:
        super().__init__(player, game, on_note)
        self._histories: list[list[int]] = [[]]
        """The game's moves after each command that `undo` can take back."""

        self._clocks: dict[int, Clock] = {}
        self._commands: dict[str, Callable[..., str | None]] = {
            name.removeprefix("do_"): getattr(self, name)
            for name in dir(type(self))
            if name[:3] == "do_"
        }

    def answer(self, line: str) -> list[str]:
        if not (words := line.partition("#")[0].split()):
            return []
        number = words.pop(0) if words[0].isdecimal() else ""
        name, *arguments = words or [""]
        self.prepare()
        try:
            if name not in self._commands:
                raise InputError("unknown command")
            try:
                inspect.signature(self._commands[name]).bind(*arguments)
            except TypeError:
                raise InputError("syntax error") from None
            return [f"={number} {self._commands[name](*arguments) or ''}".rstrip(), ""]
        except InputError as error:
            return [f"?{number} {error}", ""]

    def do_protocol_version(self) -> str:
        return "2"

    def do_name(self) -> str:
        return "Ludogen"

    def do_version(self) -> str:
        return metadata.version("ludogen")

    def do_known_command(self, name: str) -> str:
        return str(name in self._commands).lower()

    def do_list_commands(self) -> str:
        return "\n".join(self._commands)

    def do_quit(self) -> None:
        self.is_over = True

    def do_boardsize(self, size: str, other_side: str | None = None) -> None:
        wanted = _number(size)
        with contextlib.suppress(InputError):
            self._change(size=size)
        if vertices_of(self.engine.start().game).size != wanted or other_side not in (None, size):
            raise InputError("unacceptable size")
        self.do_clear_board()

    def do_komi(self, komi: str) -> None:
        self._change(komi=_number(komi))

    def do_clear_board(self) -> None:
        self._histories = [[]]
        self._clocks = dict.fromkeys((0, 1), self._control.start()) if self._control else {}

    def do_play(self, colour: str, vertex: str) -> None:
        position, moves = self._turn_of(colour)
        offered = vertices_of(position.game).on_offer(position)
        if vertex.lower() not in offered:
            raise InputError("illegal move")
        self._histories.append([*moves, offered[vertex.lower()]])

    def do_genmove(self, colour: str) -> str:
        started, (position, moves) = time.monotonic(), self._turn_of(colour)
        if not position.legal():
            return PASS
        clock = self._clocks.get(position.turn)
        move = self.engine.decide(position, clock.budget if clock else None).move
        if clock:
            self._clocks[position.turn] = clock.after(time.monotonic() - started)
        self._histories.append([*moves, move])
        return vertices_of(position.game).vertex(position.format_move(move))

    def do_undo(self) -> None:
        if len(self._histories) == 1:
            raise InputError("cannot undo")
        self._histories.pop()

    def do_time_settings(self, main: str, period: str, stones: str) -> None:
        seconds, extra, moves = _number(main), _number(period), int(_number(stones))
        # A period with no stones means that there is no limit.
        control = TimeControl(seconds) if seconds else TimeControl(extra, moves=moves)
        self._control = control if control.seconds and (moves or not extra) else None
        self._clocks = dict.fromkeys((0, 1), self._control.start()) if self._control else {}

    def do_time_left(self, colour: str, seconds: str, stones: str) -> None:
        left, moves = _number(seconds), int(_number(stones))
        # A GUI rounds the seconds, and may have rounded them up.
        control = TimeControl(left, moves=moves)
        self._clocks[_seat(colour)] = Clock(control, max(left - 0.5, left / 2), moves)

    def do_showboard(self) -> str:
        position = self._after(self._histories[-1])
        lines = position.game.draw_board(position.state, None).splitlines()
        return "\n".join(["", *filter(str.strip, lines)])

    def do_final_score(self) -> str:
        position = self._after(self._histories[-1])
        if isinstance(position.game, Go):
            margin = position.game.margin(position.state)
            return f"{'B' if margin > 0 else 'W'}+{abs(margin):g}" if margin else "0"
        if position.legal():
            raise InputError("cannot score")
        return f"{'BW'[places.index(0)]}+" if any(places := position.places()) else "0"

    def _change(self, **options: object) -> None:
        """Change the options of Go, which a GUI may set. Any other game stays as it is."""
        game = self.engine.start().game
        spec = format_spec(game.name, game.changed_options() | options)
        if isinstance(game, Go) and not self.engine.plays(spec):
            self.engine = self._load(spec)

    def _after(self, moves: Sequence[int]) -> Position:
        position = self.engine.start()
        for move in moves:
            position.play(move)
        return position

    def _turn_of(self, colour: str) -> tuple[Position, list[int]]:
        """Return the position and its moves, with any pass that the GUI has left out."""
        seat, moves = _seat(colour), [*self._histories[-1]]
        position = self._after(moves)
        if isinstance(position.game, Go):
            return position.game.handed_to(self.engine.start(), moves, seat), moves
        if position.legal() and position.turn != seat:
            if (move := vertices_of(position.game).on_offer(position).get(PASS)) is None:
                raise InputError(f"illegal move: it is {COLOURS[position.turn]}'s turn")
            position.play(move)
            moves.append(move)
        return position, moves


def _seat(colour: str) -> int:
    for seat, name in enumerate(COLOURS):
        if colour.lower() in (name, name[0]):
            return seat
    raise InputError(f"syntax error: {shown(colour, 20)} is no colour")


def _number(text: str) -> float:
    if not re.fullmatch(r"[-+]?\d{1,9}(\.\d*)?", text, re.ASCII):
        raise InputError(f"syntax error: {shown(text, 20)} is no number")
    return float(text)
