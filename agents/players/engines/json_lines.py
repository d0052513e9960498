"""Ludogen's own protocol, which serves any game: one JSON object a line, each way."""

import json
import math
from typing import Any

from ludogen.agents.arena.referee import EngineFault
from ludogen.agents.players.engines.protocol import Answer, Connection, Request, illegal_move
from ludogen.games.core.errors import shown
from ludogen.games.records.record import MATE_SCORE, Annotation


class JsonConnection(Connection):
    """Tells the engine the whole game in every request."""

    is_strict = True

    def greet(self) -> None:
        """The protocol has no greeting, so the first answer has to allow for the start."""
        self.grace = self._settings.startup

    def think(self, request: Request) -> Answer:
        situation, legal = request.situation, request.legal
        fields = self._fields(request)
        reply = self._wait_for_move(request, json.dumps(fields), bool)
        answer = _answer_in(reply.lines[-1])
        annotation = Annotation(reply.seconds, _score_in(answer))
        if answer.get("resign") is True:
            return Answer(None, annotation)
        if (text := answer["move"]) in fields["legal"]:
            return Answer(legal[fields["legal"].index(text)], annotation)
        try:
            return Answer(self._game.parse_move(situation.position.state, legal, text), annotation)
        except ValueError:
            raise illegal_move(text, situation) from None

    def _fields(self, request: Request) -> dict[str, Any]:
        (position, seat, *_), settings = request.situation, request.settings
        past, clock = request.situation.past(), request.situation.clocks.get(seat)
        fields: dict[str, Any] = {
            "position": position.text(seat),
            "legal": [position.format_move(move) for move in request.legal],
            "history": list(past.positions),
            "moves": list(past.moves),
            "game": self._game.spec,
            "seed": request.seed,
        }
        if clock or settings.seconds:
            fields["time"] = min(clock.budget if clock else math.inf, settings.seconds or math.inf)
        if clock:
            increment, moves_to_go = clock.control.increment, clock.moves_to_go or None
            fields["clock"] = {"left": clock.left, "increment": increment, "moves": moves_to_go}
        if settings.options:
            fields["options"] = {name: typed_value(text) for name, text in settings.options}
        return fields


def typed_value(text: str) -> Any:
    """Return a finite number, true or false as itself, and anything else as text."""
    try:
        value = json.loads(text.lower())
    except (ValueError, RecursionError):
        return text
    is_plain = isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))
    return value if is_plain else text


def _answer_in(line: str) -> dict[str, Any]:
    try:
        answer = json.loads(line)
    except (ValueError, RecursionError):
        answer = None
    if isinstance(answer, dict) and (
        isinstance(answer.get("move"), str) or answer.get("resign") is True
    ):
        return answer
    raise EngineFault("bad answer", f'answered {shown(line, 160)}, not {{"move": "..."}}')


def _score_in(answer: dict[str, Any]) -> int | None:
    score = answer.get("score")
    if type(score) not in (int, float) or score != score:
        return None
    return round(max(-MATE_SCORE // 4, min(answer["score"], MATE_SCORE // 4)))
