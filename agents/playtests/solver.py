"""The exact value of a small game, by alpha-beta with a table of the positions that it meets."""

import contextlib
import math
from collections import Counter
from collections.abc import Hashable

from ludogen.agents.arena.stakes import UNRELATED, is_shared, stakes_of
from ludogen.agents.playtests.series import Rows
from ludogen.games import Game, Position
from ludogen.games.core.spec import OPENSPIEL
from ludogen.games.foreign.game import ForeignGame
from ludogen.games.interface import CHANCE, state_hash

_LONGEST_LINE = 250
_TRIED_DEALS = 16
# When this share of its moves is left, the solver gives up unless it has already solved some
# position that lies within so many plies of the start.
_SHARE_LEFT, _EARLY_PLY = 0.75, 12


class _UnsolvedError(Exception):
    """The game is too large, or can go round in circles, or can be cut off for its length."""


def solve(game: Game, most_moves: int) -> Rows:
    """Return the first seat's score or payoff under perfect play, and that after each first move.

    `value` is an empty list if that takes over `most_moves`, or if the game has no one value, since
    it hides something or has several rivals. Only the moves that were solved in time are listed.
    """
    rows: Rows = {"value": [], "moves": [], "values": []}
    if game.has_secrets or stakes_of(game).link == UNRELATED or not (root := _root(game)):
        return rows
    solver = _Solver(game, most_moves)
    with contextlib.suppress(_UnsolvedError):
        rows["value"] = [solver.value(root)]
        for move in root.legal() if root.turn != CHANCE else ():
            rows["values"].append(solver.value(solver.after(root, move)))
            rows["moves"].append(root.format_move(move))
    return rows


def _root(game: Game) -> Position | None:
    """Return the position before any deal, or `None` if the game deals in a way that it hides."""
    if isinstance(game, ForeignGame) and game.has_chance:
        return Position(game, game.host.positions.state_after([]))
    starts = {Position.start(game, key).state.tobytes() for key in range(_TRIED_DEALS)}
    return Position.start(game) if len(starts) == 1 else None


class _Solver:
    def __init__(self, game: Game, most_moves: int) -> None:
        self._game, self._moves_left = game, most_moves
        self._moves_at_check, self._earliest_solved = round(_SHARE_LEFT * most_moves), _LONGEST_LINE
        self._limits = (-math.inf, math.inf) if game.has_payoffs else (0.0, 1.0)
        self._is_shared = is_shared(game)
        self._bounds: dict[Hashable, tuple[float, float]] = {}
        self._line: set[Hashable] = set()

    def after(self, position: Position, move: int) -> Position:
        self._moves_left -= 1
        is_hopeless = (
            self._moves_left == self._moves_at_check and self._earliest_solved > _EARLY_PLY
        )
        if self._moves_left < 0 or is_hopeless:
            raise _UnsolvedError
        child = position.copy()
        child.play(move)
        return child

    def value(self, position: Position, alpha: float = -math.inf, beta: float = math.inf) -> float:
        """Return the value to the first seat, or only a bound if it lies outside the window."""
        key = self._key(position)
        low, high = self._bounds.get(key, self._limits)
        if low >= beta or low == high:
            return low
        if high <= alpha:
            return high
        if key in self._line or len(self._line) > _LONGEST_LINE:
            raise _UnsolvedError
        alpha, beta = max(alpha, low), min(beta, high)
        self._line.add(key)
        value = self._search(position, alpha, beta)
        self._line.remove(key)
        self._earliest_solved = min(self._earliest_solved, len(self._line))
        self._bounds[key] = (value if value > alpha else low, value if value < beta else high)
        return value

    def _search(self, position: Position, alpha: float, beta: float) -> float:
        if not (legal := position.legal()):
            return self._result(position)
        if position.turn == CHANCE:
            outcomes = Counter(legal).items()
            parts = [weight * self.value(self.after(position, move)) for move, weight in outcomes]
            return math.fsum(parts) / len(legal)
        maximises = position.turn == 0 or self._is_shared
        best = -math.inf if maximises else math.inf
        for move in legal:
            value = self.value(self.after(position, move), alpha, beta)
            best = max(best, value) if maximises else min(best, value)
            alpha, beta = (max(alpha, best), beta) if maximises else (alpha, min(beta, best))
            if alpha >= beta:
                break
        return best

    def _result(self, position: Position) -> float:
        if position.is_cut_off:
            raise _UnsolvedError
        if self._game.has_payoffs:
            return position.payoffs()[0]
        first, second = position.places()
        return (1 + second - first) / 2

    def _key(self, position: Position) -> Hashable:
        """Return a key that two positions share only if they have the same value."""
        game, state = self._game, position.state
        if not isinstance(game, ForeignGame):
            return state.tobytes(), position.history.tobytes()
        # A foreign game's state is the moves so far, and only its hash shows transpositions.
        key = state_hash(game.rules, state)
        if game.name.startswith(f"{OPENSPIEL}:"):
            # That hash comes from OpenSpiel's text, which may leave out the rewards so far.
            return key, *game.host.source.payoffs(game.host.positions.of(state))
        return key
