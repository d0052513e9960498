"""The `engine` command, which serves a player in JSON lines, UCI or GTP."""

import contextlib
import json
import sys
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import IO, Any

import click

from ludogen.agents.players.engines.preparing import preparing
from ludogen.cluster import api
from ludogen.cluster.cli import options
from ludogen.cluster.cli.output import example_text, ludogen, tell
from ludogen.games.core.errors import InputError, shown
from ludogen.games.core.files import MEBIBYTE
from ludogen.games.core.text import decode

MAX_REQUEST_BYTES = MEBIBYTE


@ludogen.command(
    epilog=example_text("engine runs/chess-1 --protocol uci\nengine --game ewn race:depth=3")
    + '\n  {"position": "abc../de.../f...A/...BC/..DEF w 1"}'
)
@click.argument("player")
@options.players_game
@click.option(
    "--protocol",
    type=click.Choice(["json", "uci", "gtp"], case_sensitive=False),
    default="json",
    show_default=True,
    help="What it speaks: JSON lines, or UCI or GTP for a GUI.",
)
@click.option("--json", is_flag=True, expose_value=False, help="Has no effect.")
def engine(player: str, game: str | None, protocol: str) -> None:
    """Answer positions with moves, for another program or a GUI."""
    answers, requests = sys.stdout, _lines(sys.stdin.buffer)
    serve = _serve_json if protocol == "json" else partial(_serve_standard, protocol)
    with contextlib.redirect_stdout(sys.stderr):
        for answer in serve(player, game, requests):
            print(answer, file=answers, flush=True)


def _serve_json(player: str, game: str | None, requests: Iterator[bytes]) -> Iterator[str]:
    with preparing():
        from ludogen.cluster.api.serving import ServedEngine  # slow to import

        chooser = ServedEngine(player, game, on_note=tell)
        # Only a request can tell whether the player will have to think for a set time.
        first = list(islice(requests, 1))
        chooser.warm_up(is_timed=any(b'"time"' in line for line in first))
    for line in chain(first, requests):
        try:
            answer = {"move": _move(chooser, _parse(line))}
        except InputError as error:
            answer = {"error": str(error)}
        yield json.dumps(answer)


def _serve_standard(
    protocol: str, player: str, game: str | None, requests: Iterator[bytes]
) -> Iterator[str]:
    from ludogen.cluster.api.serving import GtpServer, UciServer  # slow to import

    server = (UciServer if protocol == "uci" else GtpServer)(player, game, tell)
    for line in requests:
        if answers := server.answer(decode(line)):
            yield "\n".join(answers)
        if server.is_over:
            return
        server.prepare()
    server.prepare()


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
