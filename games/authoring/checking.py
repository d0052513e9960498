"""The whole check of a game, and the memory of the games that have passed it."""

import contextlib
import copyreg
from pathlib import Path

from ludogen.games.authoring.class_checks import class_problem
from ludogen.games.authoring.conformance import find_problems, needless_chance
from ludogen.games.authoring.grid_check import grid_problem
from ludogen.games.authoring.input_check import blind_inputs
from ludogen.games.authoring.second_process import second_opinion
from ludogen.games.core.errors import InputError
from ludogen.games.core.jit_cache import UNCACHEABLE, kernel_folder
from ludogen.games.foreign.game import ForeignGame
from ludogen.games.foreign.plain import PlainGame
from ludogen.games.interface import Game
from ludogen.games.rng import key_for

GAMES = 30
# The work that the check before a command may take: plies, times the game's slowness.
_QUICK_WORK = 6000


def check_game(game: Game, games: int = GAMES, seed: int = 0) -> list[str]:
    """Play seeded random `games`, and return the problems that they show, as sentences."""
    if games < 1:
        raise InputError(f"The check needs at least 1 game, not {games}.")
    problems = _rule_problems(game, games, seed) or [
        problem
        for problem in (blind_inputs(game), needless_chance(game), grid_problem(game))
        if problem
    ]
    # The full check plays the quick one's games too, so the next command need not repeat them.
    is_full = games >= GAMES and seed == 0 and not game.has_old_inputs
    if is_full and not problems and isinstance(game, PlainGame) and game.source_hash:
        for part in ("rules", "inputs"):
            _note_pass(_mark(part, game, game.source_hash))
    return problems


def require_passing(game: Game, source_hash: str, with_inputs: bool) -> None:
    """Raise `InputError` unless a game passes the check, now or at some time before.

    Inputs that leave a network blind count only `with_inputs`, since other players need none.
    """
    if not _has_passed(mark := _mark("rules", game, source_hash)):
        if problems := _rule_problems(game, _quick_games(game), seed=0):
            more = f" `ludogen check` lists all {len(problems)} problems." if problems[1:] else ""
            raise InputError(f"The game {game.spec} fails its check. {problems[0]}{more}")
        _note_pass(mark)
    if with_inputs and not _has_passed(mark := _mark("inputs", game, source_hash)):
        if problem := blind_inputs(game) or grid_problem(game):
            raise InputError(f"No network can learn {game.spec}. {problem}")
        _note_pass(mark)


def _rule_problems(game: Game, games: int, seed: int) -> list[str]:
    def in_this_process() -> list[str]:
        problem = class_problem(game)
        return [problem] if problem else find_problems(game, games, seed)

    is_plain, can_travel = isinstance(game, PlainGame), type(game) in copyreg.dispatch_table
    if not can_travel or (isinstance(game, ForeignGame) and not is_plain):
        return in_this_process()
    # Compiled rules run in this process only once they have passed with bounds checks.
    with second_opinion(game, 0 if is_plain else games, seed) as wait:
        return (in_this_process() if is_plain else []) or wait()


def _quick_games(game: Game) -> int:
    if not isinstance(game, ForeignGame):
        return GAMES
    return max(1, min(GAMES // 3, round(_QUICK_WORK / game.host.pace.plies / game.slowness)))


_passed: set[str] = set()


def _mark(part: str, game: Game, source_hash: str) -> str:
    """The name of a class of compiled rules covers the tables and helpers that they import."""
    rules = type(game.rules).__name__
    key = key_for(source_hash, game.spec, rules) % (1 << 64)
    return f"passed-{part}-{key:016x}{UNCACHEABLE if UNCACHEABLE in rules else ''}"


def _file_of(mark: str) -> Path:
    """The folder of the kernels is named after Ludogen's sources, and is deleted once unused."""
    return kernel_folder() / mark


def _has_passed(mark: str) -> bool:
    with contextlib.suppress(OSError):
        return mark in _passed or _file_of(mark).exists()
    return False


def _note_pass(mark: str) -> None:
    _passed.add(mark)
    # A cache that cannot be written only costs time.
    with contextlib.suppress(OSError):
        if UNCACHEABLE not in mark:
            _file_of(mark).touch()
