"""What all protocols share: the settings of an engine, and a connection that asks it for moves."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ludogen.agents.arena.clocks import TimeControl
from ludogen.agents.arena.referee import EngineFault, Situation, out_of_time
from ludogen.agents.players.engines.process import EngineProcess, Reply
from ludogen.agents.players.engines.program import Program
from ludogen.games import Game
from ludogen.games.core.errors import InputError, shown
from ludogen.games.records.record import Annotation


@dataclass(frozen=True)
class Settings:
    """How to start an engine, and how long it may think. `EngineSpec` describes the fields."""

    program: Program
    timeout: float
    startup: float
    options: tuple[tuple[str, str], ...] = ()
    control: TimeControl | None = None
    seconds: float | None = None
    nodes: int | None = None
    depth: int | None = None


class Request(NamedTuple):
    """A request for one move."""

    situation: Situation
    legal: Sequence[int]
    seed: int
    settings: Settings


class Answer(NamedTuple):
    """An engine's move, or `None` if it resigns, and how it found that."""

    move: int | None
    annotation: Annotation


class Connection(EngineProcess, ABC):
    """A running engine that speaks one protocol. Its methods raise `EngineFault` if it fails."""

    def __init__(self, settings: Settings, game: Game) -> None:
        super().__init__(settings.program)
        self._settings, self._game = settings, game
        self._game_in_hand: tuple[int, bytes] | None = None
        """The serial number and first state of the game that the engine was last asked about."""

        self._moves_in_hand: list[int] = []
        """That game's moves, as far as the engine knows them."""

    @abstractmethod
    def greet(self) -> None:
        """Wait for the engine to start, and set its options. Raises `InputError` for a bad one."""

    @abstractmethod
    def think(self, request: Request) -> Answer:
        """Ask for a move."""

    def dead_stones(self, situation: Situation) -> Collection[str] | None:
        """Ask which stones are dead at the end of a game of Go. `None` means that it cannot say."""
        return None

    def _known_moves(self, situation: Situation) -> int | None:
        """Return how many of the steps were the same when last asked, or `None` for a new game."""
        steps, known = situation.steps, self._moves_in_hand
        first = steps[0].state if steps else situation.position.state
        game, moves = (situation.serial, first.tobytes()), [step.move for step in steps]
        is_new, self._game_in_hand, self._moves_in_hand = game != self._game_in_hand, game, moves
        if is_new:
            return None
        if moves[: len(known)] == known:
            return len(known)
        pairs = enumerate(zip(known, moves, strict=False))
        return next((index for index, (old, new) in pairs if old != new), len(moves))

    def _wait_for_move(
        self, request: Request, text: str, is_last: Callable[[str], bool], spent: float = 0
    ) -> Reply:
        """Send the line that starts the engine's thinking, and wait for as long as it may think.

        It has already `spent` so many seconds on this move.
        """
        settings, clock = request.settings, request.situation.clocks.get(request.situation.seat)
        if clock is None:
            return self.ask(text, settings.timeout + (settings.seconds or 0), is_last)
        try:
            return self.ask(text, clock.deadline - spent, is_last)
        except EngineFault as fault:
            raise out_of_time(clock) if fault.kind == "timeout" else fault from None

    def _ask_first(self, command: str, is_last: Callable[[str], bool], rejection: str) -> Reply:
        """Send the protocol's first command, and allow for the engine's start.

        An engine of the other protocol answers with a line that starts with `rejection`. That is a
        fault at once, so that the user need not wait for the timeout.
        """

        def is_rejection(line: str) -> bool:
            return line.lower().startswith(rejection)

        timeout = self._settings.timeout + self._settings.startup
        reply = self.ask(command, timeout, lambda line: is_last(line) or is_rejection(line))
        if is_rejection(reply.lines[-1]):
            raise bad_answer(command, reply.lines[-1])
        return reply

    def _refusal(self, problem: str) -> InputError:
        return self._settings.program.cannot_start(problem)


def check_protocol_fits(protocol: str, game: Game, advice: str) -> None:
    """Raise `InputError`, ending in `advice`, for a game that neither UCI nor GTP can describe."""
    if game.seats != 2 or game.has_chance or game.has_secrets:
        raise InputError(
            f"{protocol} serves games of two seats without chance or hidden information, and "
            f"{game.name} is not one. {advice}"
        )


def bad_answer(command: str, text: str) -> EngineFault:
    """Return the fault of an engine that has refused a command with this text."""
    return EngineFault("bad answer", f"answered {shown(command)} with {shown(text, 160)}")


def illegal_move(text: str, situation: Situation) -> EngineFault:
    """Return the fault of an engine that has answered with this move."""
    position = situation.position.text(situation.seat)
    return EngineFault("illegal move", f"played {shown(text, 40)} at {shown(position, 200)}")
