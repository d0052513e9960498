"""An outside program as a player: see docs/engines.md."""

import json
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from ludogen.agents.arena.player import Player, Turns
from ludogen.agents.arena.referee import EngineFault
from ludogen.agents.players.engines.process import running
from ludogen.agents.players.engines.program import Program
from ludogen.agents.players.spec import Loader, OpenSpec
from ludogen.agents.search.options import DAY_SECONDS, Seconds
from ludogen.games.core.errors import shown
from ludogen.games.core.jit import Array
from ludogen.games.core.text import decode

# A seed fits the integers of any language.
_SEED_MASK = (1 << 31) - 1


class StandIn(Player):
    """Moves at random, for an engine that has forfeited or whose rivals are only warming up."""

    def choose(self, turns: Turns) -> Array:
        chosen = np.empty(len(turns.games), np.int64)
        for turn, seed in enumerate(_seeds(turns)):
            legal = turns.legal(turn)
            chosen[turn] = legal[seed % len(legal)]
        return chosen


@dataclass(frozen=True)
class EnginePlayer(Player):
    """Asks an engine for each move, and forfeits the game if it fails.

    `EngineSpec` describes the fields. `seconds` is its option `time`.
    """

    program: Program
    timeout: float
    startup: float
    seconds: float | None = None
    options: tuple[tuple[str, Any], ...] = ()
    needs_referee = True

    @property
    def is_timed(self) -> bool:
        return self.seconds is not None

    def timed(self, seconds: float) -> Player:
        return replace(self, seconds=seconds)

    def choose(self, turns: Turns) -> Array:
        chosen = StandIn().choose(turns)
        for turn, (game, seed) in enumerate(zip(turns.games.tolist(), _seeds(turns), strict=True)):
            seat = turns.seat(turn)
            if not turns.referee.has_forfeited(game, seat):
                try:
                    chosen[turn] = self._ask(turns, turn, seat, seed)
                except EngineFault as fault:
                    turns.referee.forfeit(game, seat, fault)
        return chosen

    def lightest(self) -> Player:
        return StandIn()

    def _ask(self, turns: Turns, turn: int, seat: int, seed: int) -> int:
        game, row, legal = turns.game, int(turns.games[turn]), turns.legal(turn).tolist()
        state, past = turns.state(turn), turns.referee.past(row, seat)
        request: dict[str, Any] = {
            "position": game.format_position(state, seat),
            "legal": [game.format_move(state, move) for move in legal],
            "history": list(past.positions),
            "moves": list(past.moves),
            "game": game.spec,
            "seed": seed,
            **({"time": self.seconds} if self.seconds else {}),
            **({"options": dict(self.options)} if self.options else {}),
        }
        patience = self.timeout + (self.seconds or 0)
        with running(self.program, self.startup) as engine:
            text = _move_in(engine.ask(f"{json.dumps(request)}\n".encode(), patience))
            if text in request["legal"]:
                return legal[request["legal"].index(text)]
            try:
                return game.parse_move(state, legal, text)
            except ValueError:
                reason = f"played {shown(text, 40)} at {shown(request['position'], 200)}"
                raise EngineFault("illegal move", reason) from None


def _seeds(turns: Turns) -> list[int]:
    return (turns.choice_keys() & _SEED_MASK).tolist()


def _move_in(line: bytes) -> str:
    text = decode(line).strip()
    try:
        answer = json.loads(text)
    except (ValueError, RecursionError):
        answer = None
    if isinstance(answer, dict) and isinstance(answer.get("move"), str):
        return answer["move"]
    raise EngineFault("bad answer", f'answered {shown(text, 160)}, not {{"move": "..."}}')


class EngineSpec(OpenSpec):
    """An outside program that speaks the engine protocol. Other keys are sent in its requests."""

    kind: ClassVar[str] = "engine"

    cmd: str = Field(description="The program and its arguments, in brackets. No shell reads them.")
    timeout: float = Field(
        10, gt=0, le=DAY_SECONDS, description="Seconds for an answer, on top of any time=."
    )
    time: Seconds | None = Field(None, description="Seconds that it is told to think for a move.")
    startup: float = Field(
        5, ge=0, le=DAY_SECONDS, description="Extra seconds for the first move after it starts."
    )

    def build(self, loader: Loader) -> Player:
        program, options = loader.program(self.cmd), tuple(self.further_options().items())
        return EnginePlayer(program, self.timeout, self.startup, self.time, options)
