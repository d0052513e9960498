"""A game of OpenSpiel's with hidden information.

A network values the position after each of its moves, which in poker would show it the showdown.
So a seat only announces its move, and a forced move of chance then makes it.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pyspiel

from ludogen.games.core.errors import InputError
from ludogen.games.foreign.source import OVER, Inputs, Source, move_named
from ludogen.games.foreign.spiel import Spiel
from ludogen.games.interface import CHANCE
from ludogen.games.rng import dice, key_for

_MAKE, _MAKE_WORD = 0, "."
_FINENESS = 1 << 30
_TRIAL_GAMES, _TRIAL_MOVES = 3, 100
# No trial could show this, since nothing can interrupt OpenSpiel.
_NEVER_RESAMPLED = ("bridge",)


class _Position(NamedTuple):
    state: Any
    announced: int | None = None


class SecretSpiel(Source):
    has_chance = has_secrets = True

    def __init__(self, game: Any) -> None:
        self._open = Spiel(game)
        self.seats, self.move_numbers = self._open.seats, self._open.move_numbers
        self.max_length = 2 * self._open.max_length

    def start(self) -> _Position:
        return _Position(self._open.start())

    def after(self, position: _Position, move: int) -> _Position:
        state, announced = position
        if announced is None and not state.is_chance_node():
            return _Position(state, move)
        return _Position(state.child(move if announced is None else announced))

    def turn(self, position: _Position) -> int:
        return self._open.turn(position.state) if position.announced is None else CHANCE

    def moves(self, position: _Position, turn: int) -> list[int]:
        return self._open.moves(position.state, turn) if position.announced is None else [_MAKE]

    def scores(self, position: _Position) -> Sequence[float]:
        return self._open.scores(position.state)

    def label(self, position: _Position, move: int) -> str:
        return self._open.label(position.state, move) if position.announced is None else _MAKE_WORD

    def drawing(self, position: _Position, seat: int | None) -> str:
        return str(position.state) if seat is None else _view(position.state, seat)

    def content(self, position: _Position) -> str:
        return f"{position.state} {position.announced}"

    def inputs(self, sample: Sequence[_Position]) -> Inputs:
        seen = self._open.inputs([position.state for position in sample])
        return _WithMove(seen, self._open.game.num_distinct_actions())

    def redealt(self, position: _Position, seat: int, key: int) -> list[int]:
        state, announced = position
        twin = state if state.is_terminal() else _resampled(state, seat, key)
        path = []
        for step in twin.full_history():
            path += [step.action] if step.player == CHANCE else [step.action, _MAKE]
        return path if announced is None or state.current_player() != seat else [*path, announced]

    def spelled(self, path: Sequence[int]) -> list[str]:
        position, words = self.start(), []
        for number, move in enumerate(path):
            position = self.after(position, path[number - 1]) if number else position
            words.append(str(move) if position.announced is None else _MAKE_WORD)
        return words

    def _move_in_path(self, position: _Position, word: str) -> int:
        if position.announced is None:
            return self._open._move_in_path(position.state, word)
        return move_named({_MAKE: _MAKE_WORD}, word)

    def _is_plain_message(self, error: Exception) -> bool:
        return self._open._is_plain_message(error)


class _WithMove:
    """What a seat saw before its move, and a fact for that move."""

    def __init__(self, seen: Inputs, actions: int) -> None:
        self._seen, self._actions, self.microseconds = seen, actions, seen.microseconds
        self.size, self.most_active = seen.size + actions, seen.most_active + 1

    def active(self, position: _Position, seat: int) -> list[int]:
        state, announced = position
        facts = self._seen.active(state, seat)
        if announced is None or state.current_player() != seat:
            return facts
        return [self._seen.size + announced, *facts]

    def names(self) -> list[str]:
        return [*self._seen.names(), *(f"my action is {one}" for one in range(self._actions))]


def check_resampling(game: Any) -> None:
    """Raise `InputError`, as a clause, unless random games show that `redealt` can be trusted."""
    if game.get_type().short_name in _NEVER_RESAMPLED:
        raise InputError("it has hidden information, and OpenSpiel's resampling of it may not end.")
    source = Spiel(game)
    for number in range(_TRIAL_GAMES):
        state, roll, moves = source.start(), dice(key_for("resampling", number)), 0
        while (turn := source.turn(state)) != OVER and moves < _TRIAL_MOVES:
            for seat in range(source.seats if turn != CHANCE else 0):
                _check_twin(state, seat, roll(_FINENESS))
            legal, moves = state.legal_actions(), moves + (turn != CHANCE)
            state = state.child(legal[roll(len(legal))])


def _check_twin(state: Any, seat: int, key: int) -> None:
    hides = "it has hidden information, and"
    try:
        twin = _resampled(state, seat, key)
        histories = [_resampled(one, seat, key + 1).history() for one in (state, twin)]
    except pyspiel.SpielError:
        raise InputError(f"{hides} OpenSpiel cannot resample that in every position.") from None
    if not _is_reached_by_its_history(twin) or _view(twin, seat) != _view(state, seat):
        raise InputError(f"{hides} OpenSpiel resamples it to states that no game would reach.")
    if histories[0] != histories[1]:
        raise InputError(f"{hides} OpenSpiel's resampling depends on more than a view and a seed.")


def _is_reached_by_its_history(state: Any) -> bool:
    again = state.get_game().new_initial_state()
    for action in state.history():
        if action not in again.legal_actions():
            return False
        again.apply_action(action)
    return str(again) == str(state)


def _resampled(state: Any, seat: int, key: int) -> Any:
    roll = dice(key)
    return state.resample_from_infostate(seat, lambda: roll(_FINENESS) / _FINENESS)


def _view(state: Any, seat: int) -> str:
    if state.get_game().get_type().provides_information_state_string:
        return state.information_state_string(seat)
    return state.observation_string(seat)
