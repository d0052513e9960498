"""The Go Text Protocol, from the side that asks for moves. It serves Go, Othello and Hex."""

import math
from collections.abc import Callable, Collection
from typing import NamedTuple

from ludogen.agents.arena.referee import Situation
from ludogen.agents.players.engines.protocol import (
    Answer,
    Connection,
    Request,
    bad_answer,
    illegal_move,
)
from ludogen.games import Array, Position
from ludogen.games.core.errors import InputError, shown, unknown
from ludogen.games.foreign.go import PASS, Go
from ludogen.games.foreign.vertices import vertices_of
from ludogen.games.records.record import Annotation

COLOURS = ("black", "white")
_CLEAN_UP = "kgs-genmove_cleanup"


class _Response(NamedTuple):
    is_success: bool
    text: str


class GtpConnection(Connection):
    """Keeps the engine's board in step with the game, and asks with `genmove`."""

    _commands: Collection[str] = ()
    _on_board: int | None = None
    """How many moves the engine's board has, or `None` if it must be set up afresh."""

    _is_cleaning_up = False

    def greet(self) -> None:
        settings = self._settings
        reply = self._ask_first("list_commands", _end_of_response(), rejection="unknown command")
        listed = _response_in(reply.lines)
        self._commands = listed.text.split() if listed.is_success else ()
        for name, _ in settings.options:
            if listed.is_success and name.split()[0] not in self._commands:
                raise self._refusal(str(unknown("option", name.split()[0], self._commands)))
        size = f"boardsize {vertices_of(self._game).size}"
        for command in [size, *(f"{name} {value}" for name, value in settings.options)]:
            if not (response := self._call(command, settings.startup)).is_success:
                raise self._refusal(f"it answers {shown(command)} with {shown(response.text)}.")

    def think(self, request: Request) -> Answer:
        situation, position = request.situation, request.situation.position
        if [self._vertex(position.state, move) for move in request.legal[:2]] == [PASS]:
            # Many engines for Othello know no pass.
            return Answer(request.legal[0], Annotation(0))
        self._tell(situation, request)
        text, seconds = self._generate(request, 0)
        is_go = isinstance(self._game, Go)
        if text == PASS and is_go and _CLEAN_UP in self._commands and not self._is_cleaning_up:
            # The pass could end the game, so the engine is first asked to take the dead stones.
            self._is_cleaning_up, self._on_board = True, None
            self._tell(situation, request)
            text, seconds = self._generate(request, seconds)
        if text == "resign":
            return Answer(None, Annotation(seconds))
        offered = {self._vertex(position.state, move): move for move in request.legal}
        if text not in offered:
            raise illegal_move(text, situation)
        self._moves_in_hand.append(offered[text])
        self._on_board = len(self._moves_in_hand)
        return Answer(offered[text], Annotation(seconds))

    def dead_stones(self, situation: Situation) -> Collection[str] | None:
        if not (isinstance(self._game, Go) and "final_status_list" in self._commands):
            return None
        self._tell(situation, None)
        response, state = self._call("final_status_list dead"), situation.position.state
        stones = {*self._game.stones(state, 0), *self._game.stones(state, 1)}
        return stones.intersection(response.text.upper().split()) if response.is_success else None

    def _tell(self, situation: Situation, request: Request | None) -> None:
        """Play on the engine's board the moves that it lacks."""
        known, steps = self._known_moves(situation), situation.steps
        if known is None:
            self._is_cleaning_up = False
        if known is None or known != self._on_board:
            self._set_up(steps[0].state if steps else situation.position.state, request)
            known = 0
        for state, seat, move in steps[known:]:
            self._play(seat, self._vertex(state, move))
        self._on_board = len(steps)

    def _set_up(self, first: Array, request: Request | None) -> None:
        game = self._game
        self._require("clear_board")
        if isinstance(game, Go):
            self._require(f"komi {game.komi:g}")
            for seat in range(game.seats):
                for vertex in game.stones(first, seat):
                    self._play(seat, vertex)
        elif game.format_position(first, None) != Position.start(game).text():
            raise InputError(
                f"GTP cannot set up a position of {game.name}. Give the moves from the start."
            )
        if request and "set_random_seed" in self._commands:
            self._call(f"set_random_seed {request.seed}")
        # The protocol has whole seconds and no increment. `time_left` tells the engine the rest.
        if request and (control := request.settings.control):
            seconds = math.ceil(control.seconds)
            periods = f"0 {seconds} {control.moves}" if control.moves else f"{seconds} 0 0"
            self._call(f"time_settings {periods}")
        elif request and request.settings.seconds:
            self._call(f"time_settings 0 {math.ceil(request.settings.seconds)} 1")

    def _generate(self, request: Request, spent: float) -> tuple[str, float]:
        """Return the engine's vertex, and all the seconds that it has spent on this move."""
        colour = COLOURS[request.situation.seat]
        clock = request.situation.clocks.get(request.situation.seat)
        if clock and "time_left" in self._commands:
            self._call(f"time_left {colour} {max(1, int(clock.left - spent))} {clock.moves_to_go}")
        command = f"{_CLEAN_UP if self._is_cleaning_up else 'genmove'} {colour}"
        reply = self._wait_for_move(request, command, _end_of_response(), spent)
        if not (response := _response_in(reply.lines)).is_success:
            raise bad_answer(command, response.text)
        return response.text.lower(), spent + reply.seconds

    def _play(self, seat: int, vertex: str) -> None:
        command = f"play {COLOURS[seat]} {vertex}"
        if vertex == PASS and not isinstance(self._game, Go):
            self._call(command)
        else:
            self._require(command)

    def _vertex(self, state: Array, move: int) -> str:
        return vertices_of(self._game).vertex(self._game.format_move(state, move))

    def _require(self, command: str) -> None:
        if not (response := self._call(command)).is_success:
            raise bad_answer(command, response.text)

    def _call(self, command: str, extra: float = 0) -> _Response:
        reply = self.ask(command, self._settings.timeout + extra, _end_of_response())
        return _response_in(reply.lines)


def _end_of_response() -> Callable[[str], bool]:
    """Return a test for the empty line that ends a response. Lines before its `=` are ignored."""
    has_begun = False

    def is_last(line: str) -> bool:
        nonlocal has_begun
        has_begun = has_begun or line.startswith(("=", "?"))
        return has_begun and not line

    return is_last


def _response_in(lines: list[str]) -> _Response:
    first = next(index for index, line in enumerate(lines) if line.startswith(("=", "?")))
    text = "\n".join(lines[first:])
    return _Response(text[0] == "=", text[1:].strip())
