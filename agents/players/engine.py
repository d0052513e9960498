"""An outside program as a player, in any of three protocols: see docs/engines.md."""

import math
from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from ludogen.agents.arena.clocks import TimeControl
from ludogen.agents.arena.player import Player, Thoughts, Turns, ValuingPlayer
from ludogen.agents.arena.referee import EngineFault, Situation
from ludogen.agents.arena.stakes import WIN
from ludogen.agents.players.clocked import USUAL_MARGIN, ClockOption, MarginOption, time_control_of
from ludogen.agents.players.engines.gtp import GtpConnection
from ludogen.agents.players.engines.json_lines import JsonConnection
from ludogen.agents.players.engines.process import running
from ludogen.agents.players.engines.protocol import (
    Answer,
    Connection,
    Request,
    Settings,
    check_protocol_fits,
)
from ludogen.agents.players.engines.uci import UciConnection
from ludogen.agents.players.spec import Loader, OpenSpec
from ludogen.agents.search.options import DAY_SECONDS, Seconds
from ludogen.games import Array, Game
from ludogen.games.core.errors import InputError, shown, unknown
from ludogen.games.core.spec import ENGINE_OPTION, OPENSPIEL, format_spec
from ludogen.games.foreign.standard import StandardGame
from ludogen.games.foreign.steps import Step
from ludogen.games.foreign.vertices import vertices_of

# A seed fits the integers of any language.
_SEED_MASK = (1 << 31) - 1
_MOST_CORES = 1024
# The time for each move of a UCI engine whose spec gives no limit.
_UCI_SECONDS = 0.1
# A lead of so many centipawns is taken to make a win ten times as likely as a loss.
_TENFOLD_SCORE = 400


class StandIn(Player):
    """Moves at random in an engine's place, after it has forfeited or while kernels are loaded."""

    def choose(self, turns: Turns) -> Array:
        chosen = np.empty(len(turns.games), np.int64)
        for turn, seed in enumerate(_seeds(turns)):
            legal = turns.legal(turn)
            chosen[turn] = legal[seed % len(legal)]
        return chosen


@dataclass(frozen=True)
class EnginePlayer(Player):
    """Asks an engine for each move, and forfeits the game if it fails."""

    protocol: type[Connection]
    settings: Settings
    identity: str
    """Its spec. No player with another one shares its processes."""

    threads: int = 1
    needs_referee = True

    @property
    def gives_scores(self) -> bool:  # type: ignore[override]
        return self.protocol is not GtpConnection

    @property
    def time_control(self) -> TimeControl | None:
        return self.settings.control

    @property
    def cores(self) -> int:
        return self.threads

    @property
    def is_timed(self) -> bool:
        return bool(self.settings.seconds or self.settings.control)

    def timed(self, seconds: float) -> Self:
        return replace(self, settings=replace(self.settings, seconds=seconds, control=None))

    def lightest(self) -> Player:
        return StandIn()

    def choose(self, turns: Turns) -> Array:
        chosen = np.empty(len(turns.games), np.int64)
        for turn, game in enumerate(turns.games.tolist()):
            seat, move = turns.seat(turn), None
            try:
                if not turns.referee.has_forfeited(game, seat):
                    move = self._move(turns, turn, game, seat)
            except EngineFault as fault:
                turns.referee.forfeit(game, seat, fault)
            chosen[turn] = StandIn().choose(turns)[turn] if move is None else move
        return chosen

    def dead_stones(self, situation: Situation) -> Collection[str] | None:
        if self.protocol is not GtpConnection:
            return None
        try:
            with self._connection(situation) as connection:
                return connection.dead_stones(situation)
        except EngineFault:
            return None

    def try_out(self, game: Game) -> None:
        """Start the engine and set its options. Raises `InputError` if that fails."""
        connection = self.protocol(self.settings, game)
        try:
            connection.greet()
        except EngineFault as fault:
            advice = (
                f"Does it speak {self.identity.partition(':')[0].upper()} with these arguments?"
            )
            raise self.settings.program.cannot_start(f"it {fault.reason}. {advice}") from None
        finally:
            connection.stop()

    def _move(self, turns: Turns, turn: int, game: int, seat: int) -> int | None:
        """Return the engine's move, or `None` if it resigns, and tell the referee the rest."""
        move, annotation = self._think(self._request(turns, turn))
        turns.referee.annotate(game, seat, annotation)
        if move is None:
            turns.referee.resign(game, seat)
        if annotation.nodes:
            thoughts = Thoughts.empty(1)
            thoughts.nodes[0], thoughts.depths[0] = annotation.nodes, annotation.depth or 0
            turns.on_thoughts(turns.games[turn : turn + 1], thoughts)
        return move

    def _request(self, turns: Turns, turn: int) -> Request:
        situation = turns.situation(turn, self.settings.control)
        return Request(situation, turns.legal(turn).tolist(), _seeds(turns)[turn], self.settings)

    def _think(self, request: Request) -> Answer:
        with self._connection(request.situation) as connection:
            return connection.think(request)

    def _connection(self, situation: Situation) -> AbstractContextManager[Connection]:
        game, settings = situation.position.game, self.settings
        owner = self.identity, settings.program, game, situation.twin
        return running(owner, lambda: self.protocol(settings, game))


class ScoringEnginePlayer(EnginePlayer, ValuingPlayer):
    """An engine that also values each move, by its score for the position after it."""

    def values(self, turns: Turns, margin: int) -> Array:
        values = turns.empty_values()
        for turn in range(len(turns.games)):
            request = self._request(turns, turn)
            clock = request.situation.clocks.get(request.situation.seat)
            seconds = self.settings.seconds or (clock and clock.budget)
            share = replace(self.settings, seconds=seconds and seconds / len(request.legal))
            for index, move in enumerate(request.legal):
                values[turn, index] = round(
                    WIN * self._value(request._replace(settings=share), move)
                )
        return values

    @property
    def usual_seconds(self) -> float:
        return self.settings.seconds or 0

    def pick(self, turns: Turns, values: Array) -> Array:
        return self.choose(turns)

    def _value(self, request: Request, move: int) -> float:
        """Return a move's value, from -1 for a loss to 1 for a win."""
        before, mover = request.situation, request.situation.seat
        after = before.position.copy()
        after.play(move)
        if not (legal := after.legal()):
            places = after.places()
            return places[1 - mover] - places[mover]
        steps = [*before.steps, Step(before.position.state, mover, move)]
        situation = before._replace(position=after, seat=after.turn, steps=steps, clocks={})
        score = self._think(request._replace(situation=situation, legal=legal)).annotation.score
        if score is None:
            raise EngineFault("bad answer", "gave no score, so it cannot value moves")
        value = math.tanh(score * math.log(10) / (2 * _TENFOLD_SCORE))
        return value if after.turn == mover else -value


def _seeds(turns: Turns) -> list[int]:
    return (turns.choice_keys() & _SEED_MASK).tolist()


class EngineSpec(OpenSpec):
    """An outside program that speaks JSON lines. Other keys are sent in its requests."""

    kind: ClassVar[str] = "engine"

    cmd: str = Field(description="The program and its arguments, in brackets. No shell reads them.")
    timeout: float = Field(
        10, gt=0, le=DAY_SECONDS, description="Seconds for an answer, on top of any time=."
    )
    time: Seconds | None = Field(None, description="Seconds that it is told to think for a move.")
    startup: float = Field(5, ge=0, le=DAY_SECONDS, description="Extra seconds to start up.")
    tc: ClockOption = None
    time_margin: MarginOption = USUAL_MARGIN
    cores: int | None = Field(
        None, ge=1, le=_MOST_CORES, description="The cores that it uses; by default its Threads."
    )
    send: bool = Field(False, description="Copy its one file to the nodes that play.")

    @model_validator(mode="after")
    def _check_clock(self) -> Self:
        time_control_of(self.tc, self.time_margin)
        return self

    def build(self, loader: Loader) -> Player:
        return self._player(EnginePlayer, JsonConnection, self._settings(loader))

    def _settings(self, loader: Loader) -> Settings:
        program = loader.program(self.cmd, self.send)
        control, given = time_control_of(self.tc, self.time_margin), self._further.items()
        options = tuple((key.removeprefix(ENGINE_OPTION).strip(), text) for key, text in given)
        for name, text in options:
            if not (name and f"{name}{text}".isprintable()):
                raise InputError(
                    f"Write an option as {ENGINE_OPTION}NAME=VALUE, not {shown(name)}."
                )
        return Settings(program, self.timeout, self.startup, options, control, self.time)

    def _player(
        self, kind: type[EnginePlayer], protocol: type[Connection], settings: Settings
    ) -> EnginePlayer:
        threads = (text for name, text in settings.options if name.lower() == "threads")
        counts = [min(int(text[:9]), _MOST_CORES) for text in threads if text.isdecimal()]
        identity = format_spec(self.kind, self.changed_options())
        return kind(protocol, settings, identity, self.cores or max([1, *counts]))


class _StandardSpec(EngineSpec):
    """The spec of an engine whose protocol is a standard, with options that can be checked."""

    timeout: float = Field(
        60, gt=0, le=DAY_SECONDS, description="Seconds for an answer, on top of any time=."
    )

    @classmethod
    def checked(cls, values: Mapping[str, Any], where: str) -> Self:
        spec = super().checked(values, where)
        for key in spec._further:
            if not key.startswith(ENGINE_OPTION):
                advice = f"Set one of the engine's options with {ENGINE_OPTION}NAME=VALUE."
                raise InputError(f"{where}: {unknown('key', key, cls.fields())} {advice}")
        return spec

    def try_out(self, player: Any, game: Game) -> None:
        player.try_out(game)

    def _check_game(self, game: Game) -> None:
        protocol, advice = self.kind.upper(), f"Use --game {self.usual_game}, or the player engine."
        is_other = isinstance(game, StandardGame) and game.protocol != self.kind
        if is_other or game.name in (f"{OPENSPIEL}:chess", f"{OPENSPIEL}:go"):
            raise InputError(f"{protocol} cannot name the moves of {game.name}. {advice}")
        check_protocol_fits(protocol, game, advice)


class UciSpec(_StandardSpec):
    """A chess engine that speaks UCI. option.NAME=VALUE sets one of its options."""

    kind: ClassVar[str] = "uci"
    usual_game: ClassVar[str] = "chess"

    nodes: int | None = Field(None, ge=1, le=10**15, description="Nodes for each move.")
    depth: int | None = Field(None, ge=1, le=1000, description="Plies to search for each move.")

    def build(self, loader: Loader) -> Player:
        self._check_game(loader.game)
        settings = replace(self._settings(loader), nodes=self.nodes, depth=self.depth)
        if not (self.time or self.tc or self.nodes or self.depth):
            settings = replace(settings, seconds=_UCI_SECONDS)
        return self._player(ScoringEnginePlayer, UciConnection, settings)


class GtpSpec(_StandardSpec):
    """An engine for Go, Othello or Hex that speaks GTP. option.NAME=VALUE sends a command."""

    kind: ClassVar[str] = "gtp"
    usual_game: ClassVar[str] = "go"

    def build(self, loader: Loader) -> Player:
        self._check_game(loader.game)
        vertices_of(loader.game)
        return self._player(EnginePlayer, GtpConnection, self._settings(loader))
