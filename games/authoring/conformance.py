"""Does a game keep the promises of `ludogen.games.interface`? Random games test each one."""

import contextlib
import math
import re
from collections.abc import Iterator
from itertools import count

import numpy as np

from ludogen.games import interface
from ludogen.games.authoring.guarded_rules import GuardedRules, Violation
from ludogen.games.authoring.position_checks import CHECKS, Visit
from ludogen.games.authoring.tracebacks import explain, place_of
from ludogen.games.core.errors import shown
from ludogen.games.core.jit import Array, Dispatched
from ludogen.games.core.spec import parse_spec
from ludogen.games.foreign.game import ForeignGame
from ludogen.games.interface import BASIC_FACTS, CHANCE, MAX_PLIES, MAX_SEATS, Game, missing_rules
from ludogen.games.position import Position
from ludogen.games.rng import below, dice, draw, key_for

_MOST = 1 << 20
_SIZES = {
    "seats": (1, MAX_SEATS),
    "state_size": (1, _MOST),
    "max_moves": (1, _MOST),
    "move_slots": (1, _MOST),
    "sparse_inputs": (1, _MOST),
    "max_active": (1, _MOST),
    "lookback": (0, MAX_PLIES),
    "opening_plies": (0, MAX_PLIES),
    "version": (1, _MOST),
    "inputs_version": (1, _MOST),
    "max_chance_run": (1, 1000),
    "slowness": (1, 1 << 30),
}
# Every check is made at first, then ever more rarely, so that long games take little longer.
_EARLY_STEPS, _FEWEST_EARLY_STEPS = 12, 2
_FEWEST_HASHES_PER_STATE = 0.1
# A foreign game cannot be endless, and each of its positions costs as much as all the moves so far.
_MOST_FOREIGN_STEPS = 400
_GAMES_WITHOUT_CHANCE = 30
_ROUNDING = 1e-6


def find_problems(game: Game, games: int, seed: int) -> list[str]:
    """Play seeded random `games` in this process, and return the problems that they show."""
    try:
        problems = list(_declaration_problems(game))
    except Exception as error:
        return [f"Asking for the game's rules and sizes fails: {explain(error)}"]
    return problems or _Inspection(game).run(games, seed)


def needless_chance(game: Game) -> str | None:
    """Return a warning if a game declares chance that random games never meet, or else `None`."""
    if not game.has_chance or isinstance(game, ForeignGame):
        return None
    for number in range(_GAMES_WITHOUT_CHANCE):
        position, roll = Position.start(game, key_for(number)), dice(number)
        if not np.array_equal(position.state, Position.start(game).state):
            return None
        while legal := position.legal():
            if position.turn == CHANCE:
                return None
            position.play(legal[roll(len(legal))])
    return (
        "has_chance is True, but chance has no turn and every game starts alike, so matches would "
        "repeat one game. Set it to False."
    )


def place_of_rule(game: Game, name: str) -> str | None:
    """Return the file and line of a rule or of a method of `Game`, if the user wrote it."""
    rule = getattr(interface, name, None)
    if not isinstance(rule, Dispatched):
        return place_of(getattr(type(game), name, None))
    kind = type(game.rules)
    return place_of(rule.registered(kind)) if rule.is_registered(kind) else None


def _declaration_problems(game: Game) -> Iterator[str]:
    if type(game).checked(parse_spec(game.spec)[1], game.name) != game:
        yield f"The options do not come back from {game.spec}. Use numbers, words and booleans."
    if problem := missing_rules(game):
        yield problem
        return
    sizes = {name: (getattr(game, name), *bounds) for name, bounds in _SIZES.items()}
    for name, size in game.feature_sets.items():
        sizes[f"The size of feature set {name!r}"] = size, 1, _MOST
    for name, size in game.fact_sets.items():
        if name != BASIC_FACTS:
            sizes[f"The size of fact set {name!r}"] = size, 1, _MOST
    for name, (size, least, most) in sizes.items():
        if not (isinstance(size, int | np.integer) and least <= size <= most):
            yield f"{name} is {shown(size)}. It should be an integer from {least} to {most:,}."
    if not game.feature_sets:
        yield "feature_sets is empty. Give the name and size of at least one set."


class _Inspection:
    """Plays the games, and keeps the first problem that each check finds."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._guarded = GuardedRules(game)
        self._problems: dict[object, tuple[str, str]] = {}
        self._where: tuple[Array, Array | None, int] | None = None
        self._starts: set[bytes] = set()
        self._states: set[bytes] = set()
        self._by_hash: dict[tuple[int, int], tuple[list[int], Array]] = {}
        self._payoff_sum: float | None = None

    def run(self, games: int, seed: int) -> list[str]:
        # After a fault in the moves themselves, playing on could crash the process.
        with self._noting("play"):
            for number in range(games):
                self._play(key_for(seed, "conformance", number))
            self._where = None
            self._check_hash_varies()
        return [place + self._located(problem) for place, problem in self._problems.values()]

    def _play(self, key: int) -> None:
        guarded, lookback = self._guarded, self._game.lookback
        self._where = None
        state = guarded.start(key)
        self._starts.add(state.tobytes())
        self._where = state, None, 0
        visited, hashes = [state], np.empty(MAX_PLIES + 1, np.int64)
        hashes[0] = guarded.ask(interface.state_hash, state)
        chance_run, early_steps = 0, max(_FEWEST_EARLY_STEPS, _EARLY_STEPS // self._game.slowness)
        for step in count():
            history = hashes[max(0, len(visited) - lookback) : len(visited)]
            turn, legal = guarded.ask(interface.turn, state), guarded.legal(state, history)
            chance_run = chance_run + 1 if turn == CHANCE else 0
            self._check_turn(turn, legal, chance_run, len(visited) - 1)
            if not legal or below(key, 2 * step, step + 1) < early_steps:
                past = visited[:-1], history, hashes[: len(visited)]
                self._inspect(Visit(guarded, state, *past, turn, legal, draw(key, -1 - step)))
            if not legal or (step == _MOST_FOREIGN_STEPS and isinstance(self._game, ForeignGame)):
                return
            move = legal[below(key, 2 * step + 1, len(legal))]
            before, state = state, self._after(state, move)
            self._where = state, before, move
            if turn != CHANCE:
                hashes[len(visited)] = guarded.ask(interface.state_hash, state)
                visited.append(state)

    def _after(self, state: Array, move: int) -> Array:
        try:
            return self._guarded.change(interface.play, state, move)
        except Violation as violation:
            raise Violation(
                f"{violation} The move is {self._game.format_move(state, move)}."
            ) from None

    def _check_turn(self, turn: int, legal: list[int], chance_run: int, plies: int) -> None:
        game = self._game
        if not legal:
            if not plies:
                raise Violation(
                    "the game is over before any seat has moved. See setup and list_moves."
                )
            return
        if not CHANCE <= turn < game.seats:
            raise Violation(f"turn is {turn}. It should be CHANCE, or a seat below {game.seats}.")
        if turn != CHANCE and len(set(legal)) < len(legal):
            raise Violation(
                f"list_moves lists a seat's move twice: {shown(legal)}. List each once."
            )
        if not game.has_chance and (turn == CHANCE or len(self._starts) > 1):
            raise Violation("chance has a turn, or setup uses its key. Set has_chance to True.")
        if chance_run > (most := game.max_chance_run):
            raise Violation(f"chance has over {most} turns in a row. Merge some of them.")
        if plies == MAX_PLIES:
            raise Violation(
                f"a game is not over after {MAX_PLIES:,} moves. Add a rule that ends it."
            )

    def _inspect(self, visit: Visit) -> None:
        for check in (*CHECKS, self._check_hash, self._check_payoffs):
            if check not in self._problems:
                with self._noting(check):
                    check(visit)

    def _check_hash(self, visit: Visit) -> None:
        own = self._guarded.ask(interface.state_hash, visit.state)
        # Without the past, so that a repetition rule cannot tell equal positions apart.
        legal = self._guarded.legal(visit.state, np.array([own][: self._game.lookback], np.int64))
        if not legal:
            return
        self._states.add(visit.state.tobytes())
        # Rules may count a board as repeated whoever is to move, so the hash may omit the turn.
        moves, other = self._by_hash.setdefault((own, visit.turn), (sorted(legal), visit.state))
        if moves != sorted(legal):
            raise Violation(
                f"state_hash is the same as for {self._text(other)}, where the moves differ. "
                "Mix every part of the position into it."
            )

    def _check_payoffs(self, visit: Visit) -> None:
        game, guarded = self._game, self._guarded
        if visit.legal:
            return
        is_cut_off = guarded.ask(interface.is_cut_off, visit.state, visit.history)
        payoffs = guarded.payoffs(visit.state, visit.history) if game.has_payoffs else []
        if not all(map(math.isfinite, payoffs)):
            raise Violation(f"payoff gives the seats {payoffs}. Give finite numbers.")
        # The adapters of foreign games test their interests in every game that is played.
        if not payoffs or is_cut_off or isinstance(game, ForeignGame):
            return
        if game.interests == "shared" and len({*payoffs}) > 1:
            raise Violation(
                f'payoff gives the seats {payoffs}, but interests is "shared". Set it to "mixed".'
            )
        total = sum(payoffs)
        if game.interests != "opposed":
            return
        self._payoff_sum = total if self._payoff_sum is None else self._payoff_sum
        if abs(total - self._payoff_sum) > _ROUNDING:
            raise Violation(
                f"payoff gives the seats {payoffs}, and another sum in another game, but interests "
                'is "opposed". Set it to "mixed".'
            )
        if game.seats == 2 and abs(total - sum(game.payoff_range or ())) > _ROUNDING:
            raise Violation(
                f"payoff gives the seats {total:g} in all, and the two ends of payoff_range must "
                "add up to that too. Widen it on one side."
            )

    def _check_hash_varies(self) -> None:
        # A foreign game has a state for each way of reaching a position.
        if isinstance(self._game, ForeignGame):
            return
        if len(self._by_hash) < _FEWEST_HASHES_PER_STATE * len(self._states):
            raise Violation(
                f"state_hash hardly varies over {len(self._states)} states. "
                "Mix every part of the position into it."
            )

    @contextlib.contextmanager
    def _noting(self, check: object) -> Iterator[None]:
        try:
            yield
        except Violation as violation:
            self._note(check, str(violation))
        except Exception as error:
            self._note(check, explain(error))

    def _note(self, check: object, problem: str) -> None:
        # One mistake, such as a rule that does not compile, can fail several checks.
        if not any(problem in known or known in problem for _, known in self._problems.values()):
            self._problems[check] = self._place(), problem

    def _located(self, problem: str) -> str:
        """Add the line of the first of the user's functions that a problem names."""
        places = (place_of_rule(self._game, word) for word in re.findall(r"\w+", problem))
        place = None if ", line " in problem else next(filter(None, places), None)
        return f"{problem} See {place}." if place else problem

    def _place(self) -> str:
        if self._where is None:
            return ""
        state, before, move = self._where
        reached = ""
        if before is not None:
            with contextlib.suppress(Exception):
                reached = f", after the move {self._game.format_move(before, move)}"
        return f"At {self._text(state)}{reached}: "

    def _text(self, state: Array) -> str:
        try:
            return shown(self._game.format_position(state.copy(), None), 400)
        except Exception:
            return f"the state {shown(state.tolist(), 400)}"
