"""The `engine` command, which speaks the engine protocol: one JSON object a line, each way."""

import contextlib
import json
import sys
from collections.abc import Iterator
from typing import IO, Any

import click

from ludogen.cluster import api
from ludogen.cluster.cli import options
from ludogen.cluster.cli.output import example_text, ludogen, tell
from ludogen.games.core.errors import InputError, shown
from ludogen.games.core.files import MEBIBYTE
from ludogen.games.core.text import decode

MAX_REQUEST_BYTES = MEBIBYTE


@ludogen.command(
    epilog=example_text("engine --game ewn race:depth=3")
    + '\n  {"position": "abc../de.../f...A/...BC/..DEF w 1"}'
)
@click.argument("player")
@options.players_game
@click.option("--json", is_flag=True, expose_value=False, help="Has no effect: it speaks JSON.")
def engine(player: str, game: str | None) -> None:
    """Answer positions with moves: one JSON object a line, each way."""
    answers = sys.stdout
    with contextlib.redirect_stdout(sys.stderr):
        chooser = api.Engine(player, game, on_note=tell)
        for line in _lines(sys.stdin.buffer):
            try:
                answer = {"move": _move(chooser, _parse(line))}
            except InputError as error:
                answer = {"error": str(error)}
            print(json.dumps(answer), file=answers, flush=True)


def _lines(requests: IO[bytes]) -> Iterator[bytes]:
    """Yield the lines that are not blank. One that is too long is cut just past the limit."""
    while line := requests.readline(MAX_REQUEST_BYTES + 1):
        if decode(line).strip():
            yield line
        while line and not line.endswith(b"\n"):
            line = requests.readline(MAX_REQUEST_BYTES)


def _parse(line: bytes) -> dict[str, Any]:
    if len(line) > MAX_REQUEST_BYTES:
        raise InputError(f"A request may have {MAX_REQUEST_BYTES:,} bytes at most.")
    try:
        request = json.loads(decode(line))
    except (ValueError, RecursionError) as error:
        raise InputError(f"The request is not JSON: {error}.") from None
    if not isinstance(request, dict) or not isinstance(request.get("position"), str):
        raise InputError('A request should be an object with a "position" string.')
    return {key: value for key, value in request.items() if value is not None}


def _move(engine: "api.Engine", request: dict[str, Any]) -> str:
    game, seed = request.get("game", engine.game), request.get("seed", 0)
    if not engine.plays(str(game)):
        raise InputError(f"This engine plays {engine.game}, not {shown(game)}.")
    if type(seed) is not int:
        raise InputError(f'"seed" should be a whole number, not {shown(seed)}.')
    history, legal = _strings(request, "history"), _strings(request, "legal")
    time, moves = request.get("time"), _strings(request, "moves")
    return engine.move(request["position"], history, seed, legal, time=time, moves=moves)


def _strings(request: dict[str, Any], key: str) -> list[str]:
    items = request.get(key, [])
    if not (isinstance(items, list) and all(isinstance(item, str) for item in items)):
        raise InputError(f'"{key}" should be a list of strings.')
    return items
