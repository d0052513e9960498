"""A game of OpenSpiel's as a `Source`. Its moves are OpenSpiel's actions."""

import threading
from collections.abc import Sequence
from typing import Any

import pyspiel
from open_spiel.python.observation import make_observation

from ludogen.games.core.errors import InputError
from ludogen.games.core.jit import Array
from ludogen.games.foreign.source import OVER, Inputs, Source, by_weight, move_named
from ludogen.games.foreign.tensors import TensorInputs
from ludogen.games.interface import CHANCE

LONGEST = 2000
"""Every state has room for its whole path, and chess allows 17,695 moves."""


class Spiel(Source):
    def __init__(self, game: Any) -> None:
        self.game, self._start = game, game.new_initial_state()
        self.seats, self.max_length = game.num_players(), min(game.max_history_length(), LONGEST)
        self.move_numbers = max(game.num_distinct_actions(), game.max_chance_outcomes())
        self._has_observations = game.get_type().provides_observation_tensor
        # Each thread has a tensor of its own to fill.
        self._thread = threading.local()

    def start(self) -> Any:
        return self._start

    def after(self, position: Any, move: int) -> Any:
        return position.child(move)

    def turn(self, position: Any) -> int:
        return OVER if position.is_terminal() else position.current_player()

    def moves(self, position: Any, turn: int) -> list[int]:
        moves = position.chance_outcomes() if turn == CHANCE else position.legal_actions()
        if not moves:
            raise InputError("OpenSpiel has no move in a game that is not over.")
        return by_weight(*zip(*moves, strict=True)) if turn == CHANCE else moves

    def scores(self, position: Any) -> Sequence[float]:
        return position.returns()

    def label(self, position: Any, move: int) -> str:
        return position.action_to_string(position.current_player(), move)

    def drawing(self, position: Any, seat: int | None) -> str:
        return str(position)

    def content(self, position: Any) -> str:
        return str(position)

    def inputs(self, sample: Sequence[Any]) -> Inputs:
        shape = self.game.observation_tensor_shape() if self._has_observations else ()
        return TensorInputs(self._tensor, shape, self.turn, self.seats, sample)

    def spelled(self, path: Sequence[int]) -> list[str]:
        """As OpenSpiel's `history()` has them."""
        return [*map(str, path)]

    def _move_in_path(self, position: Any, word: str) -> int:
        legal = position.legal_actions()
        if word.isascii() and word.isdigit() and len(word) < 10 and int(word) in legal:
            return int(word)
        return move_named(self.names(position), word)

    def _is_plain_message(self, error: Exception) -> bool:
        return isinstance(error, InputError | pyspiel.SpielError)

    def _tensor(self, position: Any, seat: int) -> Array:
        try:
            observation = self._thread.observation
        except AttributeError:
            recall = pyspiel.IIGObservationType(perfect_recall=True)
            kind = None if self._has_observations else recall
            observation = self._thread.observation = make_observation(self.game, kind)
        observation.set_from(position, seat)
        return observation.tensor
