"""Trying a user's game in a second process, as a worker would meet it.

That process has another hash seed, so Python's sets have another order there. It compiles rules
with bounds checks, and a game that crashes it cannot take the user's command along. It reads its
task from a file that it inherits, and answers in JSON.
"""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from typing import Any

from numba import cloudpickle

from ludogen.games import interface
from ludogen.games.authoring.class_checks import own_class
from ludogen.games.authoring.conformance import find_problems, place_of_rule
from ludogen.games.authoring.guarded_rules import ending_endless_rules
from ludogen.games.authoring.input_check import inputs_of
from ludogen.games.authoring.tracebacks import explain, place_of
from ludogen.games.core.errors import shown
from ludogen.games.foreign.plain import PlainGame
from ludogen.games.foreign.source import START
from ludogen.games.interface import CHANCE, Game
from ludogen.games.position import Position
from ludogen.games.rng import dice, key_for

_POSITIONS, _MOST_GAMES, _LONGEST, _MOST_MOVES_NAMED = 200, 12, 150, 30
_MOVES_A_POSITION = 200
# The rules whose answers are compared, with a plain class's words for them. A difference in one
# brings differences in those after it, so they are compared in this order.
_COURSE = {"play": "play", "turn": "turn", "list_moves": "moves", "place": "winner"}
_JUDGEMENTS = {"estimate": "estimate", "list_active": "facts"}

Answers = dict[str, int]
"""A hash of what each rule says of one position."""


@contextlib.contextmanager
def second_opinion(
    game: Game, inspected_games: int, seed: int
) -> Iterator[Callable[[], list[str]]]:
    """Start the process, and yield a function that waits for it and returns the problems.

    The process first inspects so many games itself, if any, with bounds checks on.
    """
    other_seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    environment = {"PYTHONHASHSEED": other_seed, "PYTHONPATH": os.pathsep.join(sys.path)}
    if inspected_games:
        environment["NUMBA_BOUNDSCHECK"] = "1"
    with tempfile.TemporaryFile() as task:
        cloudpickle.dump((game, inspected_games, seed), task)
        task.seek(0)
        with subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(task.fileno())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            pass_fds=[task.fileno()],
            env=os.environ | environment,
        ) as process:
            try:
                yield lambda: _verdict(game, process, seed, is_safe=not inspected_games)
            finally:
                process.kill()


def _verdict(game: Game, process: Any, seed: int, is_safe: bool) -> list[str]:
    """A game that `is_safe` to play before the report has come is played in the meantime."""
    ours = None
    with contextlib.suppress(Exception):
        ours = [*_walk(game, seed)] if is_safe else None
    report = process.stdout.read()
    if not report:
        status = process.wait()
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return [
            f"The game ends the process that plays it ({how}). Look for a call of exit, for a "
            "recursion that never ends, and for an index into memory that nothing checks."
        ]
    problems, theirs = json.loads(report)
    if problems:
        return problems
    ours = ours or [*_walk(game, seed)]
    for rules in (_COURSE, _JUDGEMENTS):
        for (position, own), other in zip(ours, theirs, strict=False):
            for rule in rules:
                if own.get(rule) != other.get(rule):
                    return [_disagreement(position, rule, is_start="setup" in own)]
    return []


def _disagreement(position: Position, rule: str, is_start: bool) -> str:
    game, text = position.game, position.text()
    if isinstance(game, PlainGame):
        method = "__init__" if (rule, text) == ("play", START) else (_COURSE | _JUDGEMENTS)[rule]
        if rule == "place":
            method = next(m for m in ("payoffs", "scores", "winner") if hasattr(own_class(game), m))
        place = place_of(getattr(own_class(game), method, None))
        advice = (
            "The order of a set, hash() and id() differ between processes, so take items from "
            "sorted(the_set). Leave all that is random to CHANCE's turn."
        )
    else:
        method = "setup" if rule == "play" and is_start else rule
        place = place_of_rule(game, method)
        method += " or state_hash" if rule == "play" else ""
        advice = "Make every table without unseeded random numbers, hash() or the order of a set."
    return (
        f"{f'{place}: ' if place else ''}{method} gives another result in a second process, at "
        f"{shown(text, 300)}, so workers would play different games. {advice}"
    )


def _walk(game: Game, seed: int) -> Iterator[tuple[Position, Answers]]:
    """Yield the positions of some seeded random games, with what the rules say of each."""
    count = 0
    for number in range(_MOST_GAMES):
        key = key_for(seed, "second process", number)
        position, roll = Position.start(game, key), dice(key)
        for step in range(_LONGEST):
            legal = position.legal()
            count += 1 + len(legal) // _MOVES_A_POSITION
            yield position.copy(), _answers(position, legal) | ({} if step else {"setup": 1})
            if not legal:
                break
            position.play(legal[roll(len(legal))])
        if count >= _POSITIONS:
            return


def _answers(position: Position, legal: list[int]) -> Answers:
    rules, state = position.game.rules, position.state
    said: dict[str, object] = {"play": (state.tolist(), interface.state_hash(rules, state))}
    if legal:
        some = legal[:: 1 + len(legal) // _MOST_MOVES_NAMED]
        said |= {"turn": position.turn, "list_moves": (legal, [*map(position.format_move, some)])}
    else:
        said["place"] = position.places()
    if legal and (seat := position.turn) != CHANCE:
        said["estimate"] = interface.estimate(rules, state, seat)
        said["list_active"] = inputs_of(position, seat)
    return {rule: key_for(str(answer)) for rule, answer in said.items()}


def _report(task: int) -> tuple[list[str], list[Answers]]:
    try:
        with os.fdopen(task, "rb") as file:
            game, inspected_games, seed = cloudpickle.load(file)
        if inspected_games:
            with ending_endless_rules():
                if problems := find_problems(game, inspected_games, seed):
                    return problems, []
        return [], [answers for _, answers in _walk(game, seed)]
    except Exception as error:
        return [
            f"The game fails in a second process, as it would on a worker: {explain(error)}"
        ], []


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def _main() -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with os.fdopen(os.dup(sys.stdout.fileno()), "w") as answer:
        # Whatever the game prints goes nowhere, like the errors.
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        json.dump(_report(int(sys.argv[1])), answer)


if __name__ == "__main__":
    _main()
