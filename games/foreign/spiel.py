"""OpenSpiel's games: their moves, hidden information and facts, and which can be played."""

import contextlib
import functools
import json
import logging
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from importlib import metadata
from operator import itemgetter
from typing import Any, ClassVar

import numpy as np
import pyspiel
from open_spiel.python.observation import make_observation

from ludogen.games.core.errors import InputError, naming, unknown
from ludogen.games.core.jit import Array, kernel
from ludogen.games.core.spec import OPENSPIEL
from ludogen.games.foreign.boards import TensorBoards
from ludogen.games.foreign.game import ForeignGame, Option
from ludogen.games.foreign.literals import START, SetUp
from ludogen.games.foreign.secrets import MAKE_WORD, BeforeMove, Secret, SecretPosition
from ludogen.games.foreign.source import MOST_ACTIVE, OVER, ExtraFacts, Inputs, Source, by_weight
from ludogen.games.foreign.stakes import Stakes
from ludogen.games.interface import CHANCE, Interests
from ludogen.games.rng import dice, key_for

LONGEST = 2000
"""A game is cut off after so many moves. Each state has room for all, and chess allows 17,695."""

_Type, _TERMINAL = pyspiel.GameType, int(pyspiel.PlayerId.TERMINAL)
_INTERESTS: dict[Any, Interests] = {
    _Type.Utility.ZERO_SUM: "opposed",
    _Type.Utility.CONSTANT_SUM: "opposed",
    _Type.Utility.IDENTICAL: "shared",
    _Type.Utility.GENERAL_SUM: "mixed",
}
# The declared limits of the returns are their scale, unless random games span far less of them.
_LEAST_SHARE_OF_LIMITS = 0.25
_FORKED_POSITIONS, _FORKED_MOVES = 20, 40
_WIDE = 500


class Spiel(Source):
    """The `Source` of a game with nothing hidden. Its moves are OpenSpiel's actions."""

    def __init__(self, game: Any) -> None:
        self.game, self._start = game, game.new_initial_state()
        self.seats, self.max_length = game.num_players(), min(game.max_history_length(), LONGEST)
        self.move_numbers = max(game.num_distinct_actions(), game.max_chance_outcomes())
        self._has_observations = game.get_type().provides_observation_tensor
        # An action that was made long ago may still matter, like a wall, but hardly a roll.
        is_certain = game.get_type().chance_mode == _Type.ChanceMode.DETERMINISTIC
        self._recalls = is_certain and self.move_numbers <= MOST_ACTIVE // 2
        self._latest_wide: tuple[Any, int, list[int]] = None, 0, []

    def start(self) -> Any:
        return self._start

    def after(self, position: Any, move: int) -> Any:
        return position.child(move)

    def after_in_place(self, sample: Sequence[Any]) -> Callable[[Any, int], Any]:
        return _applied

    def turn(self, position: Any) -> int:
        turn = position.current_player()
        return OVER if turn == _TERMINAL else turn

    def moves(self, position: Any, turn: int) -> list[int]:
        moves = self._outcomes(position) if turn == CHANCE else position.legal_actions()
        if not moves:
            raise InputError("OpenSpiel has no move in a game that is not over.")
        return moves

    def _outcomes(self, position: Any) -> list[int]:
        """Thousands of outcomes take milliseconds to list, so the latest such list is kept."""
        kept, number, moves = self._latest_wide
        if kept is position and number == position.move_number():
            return moves
        pairs = position.chance_outcomes()
        weights = tuple(map(itemgetter(1), pairs))
        moves = by_weight([*map(itemgetter(0), pairs)], weights) if pairs else []
        if len(moves) > _WIDE:
            self._latest_wide = position, position.move_number(), moves
        return moves

    def scores(self, position: Any) -> Sequence[float]:
        return position.returns()

    def payoffs(self, position: Any) -> Sequence[float]:
        return position.returns()

    def stakes(self, ends: Sequence[Any]) -> Stakes | None:
        """Two rivals whose returns tell no more than a win, a draw or a loss have none."""
        results = [end.returns() for end in ends]
        low, high = self.game.min_utility(), self.game.max_utility()
        seen = Stakes.of(results, _INTERESTS[self.game.get_type().utility])
        returns = {value for result in results for value in result}
        is_duel = self.seats == 2 and seen.interests == "opposed"
        if is_duel and returns <= {low, (low + high) / 2, high}:
            return None
        is_near = seen.span[1] - seen.span[0] >= _LEAST_SHARE_OF_LIMITS * (high - low) > 0
        return Stakes.of(results, seen.interests, (low, high)) if is_near else seen

    def label(self, position: Any, move: int) -> str:
        return position.action_to_string(position.current_player(), move)

    def drawing(self, position: Any, seat: int | None) -> str:
        return str(position)

    def content(self, position: Any) -> str:
        return str(position)

    def inputs(self, sample: Sequence[Any]) -> Inputs:
        """Where the tensor leaves out what some moves do, the actions themselves are facts too."""
        tensor = self.tensor_inputs(sample)
        if not any(map(self._hides_a_move, sample[:: 1 + len(sample) // _FORKED_POSITIONS])):
            return tensor
        actions = range(self.move_numbers)
        names = [f"the last action is {action}" for action in actions]
        names += [f"action {action} has been made" for action in actions if self._recalls]
        return ExtraFacts(tensor, names, self._actions, 1 + self._recalls * self.move_numbers)

    def old_inputs(self, sample: Sequence[Any]) -> Inputs:
        return self.tensor_inputs(sample)

    def boards(self) -> TensorBoards | None:
        shape = self.game.observation_tensor_shape() if self._has_observations else ()
        is_flat = len(shape) not in (2, 3) or min(shape[-2:]) < 3
        return None if is_flat else TensorBoards(lambda at: self._tensor(at, 0), shape)

    def tensor_inputs(self, sample: Sequence[Any]) -> Inputs:
        """Return the facts that the observation tensor gives."""
        shape = self.game.observation_tensor_shape() if self._has_observations else ()
        return TensorInputs(self._tensor, shape, self.turn, self.seats, sample)

    def word(self, position: Any, move: int) -> str:
        """Return the number of the action, as OpenSpiel's `history()` has it."""
        return str(move)

    def steps_for(self, position: Any, word: str) -> list[int]:
        legal = position.legal_actions()
        if word.isascii() and word.isdigit() and len(word) < 10 and int(word) in legal:
            return [int(word)]
        return super().steps_for(position, word)

    def set_up(self, set_up: SetUp) -> Any:
        """A game reads either a text of its own, or the JSON of its state."""
        is_text = [*map(type, set_up.values)] == [str] and not set_up.named
        if set_up.values and not is_text:
            raise InputError(f"write {START}('TEXT') or {START}(name=value).")
        try:
            with _captured_stderr():
                text = set_up.values[0] if is_text else self._json_with(set_up.named)
                if reason := _crash_of([str(self.game)], [text]):
                    raise RuntimeError(reason)
                position = self.game.new_initial_state(text)
                self.legal(position)
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"OpenSpiel does not set this position up: {_shortened(str(error))}. Few of its "
                f"games read positions. In any, you can write {START} and then the moves so far."
            ) from None
        return position

    def _json_with(self, changes: dict[str, Any]) -> str:
        fields = json.loads(self._start.to_json())
        for name in changes.keys() - fields.keys():
            raise unknown("field", name, fields)
        return json.dumps(fields | changes)

    def _hides_a_move(self, position: Any) -> bool:
        """Whether two moves lead to different positions with the same tensor."""
        if (seat := self.turn(position)) == CHANCE:
            return False
        results: dict[tuple[int, bytes], Any] = {}
        for child in map(position.child, position.legal_actions()[:_FORKED_MOVES]):
            seen = self.turn(child), self._tensor(child, seat).tobytes()
            other = results.setdefault(seen, child)
            if other is not child and seen[0] != OVER and _told(other) != _told(child):
                return True
        return False

    def _actions(self, position: Any, seat: int) -> list[int]:
        history = position.history()
        made = sorted({*history}) if self._recalls else []
        return [*history[-1:], *(self.move_numbers + action for action in made)]

    def _is_plain_message(self, error: Exception) -> bool:
        return isinstance(error, InputError | pyspiel.SpielError)

    def _tensor(self, position: Any, seat: int) -> Array:
        """Each thread has a tensor of its own to fill."""
        try:
            observation = self._thread.observation
        except AttributeError:
            recall = pyspiel.IIGObservationType(perfect_recall=True)
            kind = None if self._has_observations else recall
            observation = self._thread.observation = make_observation(self.game, kind)
        observation.set_from(position, seat)
        return observation.tensor


def _applied(position: Any, move: int) -> Any:
    position.apply_action(move)
    return position


def _told(position: Any) -> tuple[str, list[int]]:
    """What a move has done may show only after chance's, as when a piece is turned up."""
    legal = position.legal_actions()
    return str(position.child(legal[0]) if position.is_chance_node() else position), legal


_SAMPLE, _STEPS_IN_ALL, _STEPS_A_CELL = 500, 600, 24
# Nominal microseconds: for any position, and for each cell of its tensor.
_POSITION, _CELL = 5, 0.005


class TensorInputs:
    """Facts from a tensor. Each says that one cell is above some value, or who is to move.

    Each seat has facts of its own, since a tensor need not be from its viewer's side.
    """

    def __init__(
        self,
        tensor: Callable[[Any, int], Array],
        shape: Sequence[int],
        turn: Callable[[Any], int],
        seats: int,
        positions: Sequence[Any],
    ) -> None:
        self._tensor, self._turn, self._seats = tensor, turn, seats
        some = positions[:: 1 + len(positions) // _SAMPLE]
        sample = np.array([tensor(at, seat).copy() for at in some for seat in range(seats)])
        self._cells, self._floors = _steps(sample, _telling_cells(sample, shape))
        self._block = block = len(self._cells) + seats + 1
        self._thread = threading.local()
        most_seen = int((sample[:, self._cells] > self._floors).sum(axis=1).max())
        # Good play may have many more true facts than random games showed.
        self.size, self.most_active = seats * block, min(4 * most_seen + 64, block, MOST_ACTIVE)
        self.microseconds = _POSITION + _CELL * sample.shape[1]

    def active(self, position: Any, seat: int) -> list[int]:
        try:
            facts = self._thread.facts
        except AttributeError:
            facts = self._thread.facts = np.empty(self._block, np.int64)
        tensor, turn = self._tensor(position, seat), self._turn(position)
        return facts[: _list_facts(tensor, self._cells, self._floors, seat, turn, facts)].tolist()

    def after_moves(
        self, positions: Sequence[Any], moves: Sequence[Sequence[int]]
    ) -> tuple[Array, Array]:
        seats, turns, tensors, tensor = list[int](), list[int](), list[bytes](), self._tensor
        for position, legal in zip(positions, moves, strict=True):
            seat = self._turn(position)
            seats += [seat] * len(legal)
            # Each child is dropped at once, so that OpenSpiel reuses its memory.
            for child in map(position.child, legal):
                turns.append(self._turn(child))
                tensors.append(tensor(child, seat).tobytes())
        rows = np.frombuffer(b"".join(tensors), self._floors.dtype).reshape(len(turns), -1)
        next_turns, facts = np.array(turns), np.empty((len(turns), 1 + self._block), np.int32)
        _list_all_facts(rows, self._cells, self._floors, np.array(seats), next_turns, facts)
        return next_turns, facts

    def names(self) -> list[str]:
        steps = zip(self._cells.tolist(), self._floors.tolist(), strict=True)
        block = [f"tensor[{cell}] > {floor:.17g}" for cell, floor in steps]
        block += [*(f"seat {seat} is to move" for seat in range(self._seats)), "no seat is to move"]
        return [f"for seat {seat}: {name}" for seat in range(self._seats) for name in block]


@kernel
def _list_facts(
    tensor: Array, cells: Array, floors: Array, seat: int, turn: int, facts: Array
) -> int:
    """Write the true facts, and return how many. `facts` is as long as one seat's block of them."""
    first, count = seat * len(facts), 1
    facts[0] = first + (len(cells) + turn if turn >= 0 else len(facts) - 1)
    for step in range(len(cells)):
        facts[count] = first + step
        count += tensor[cells[step]] > floors[step]
    return count


@kernel
def _list_all_facts(
    tensors: Array, cells: Array, floors: Array, seats: Array, turns: Array, facts: Array
) -> None:
    for at, row in enumerate(facts):
        row[0] = _list_facts(tensors[at], cells, floors, seats[at], turns[at], row[1:])


def _telling_cells(sample: Array, shape: Sequence[int]) -> Array:
    """Return all cells, but only one of a plane that repeats a number, such as the mover."""
    if len(shape) < 3:
        return np.arange(sample.shape[1])
    planes = sample.reshape(len(sample), shape[0], -1)
    is_filled = (planes == planes[:, :, :1]).all(axis=(0, 2)) & planes.any(axis=(0, 2))
    is_telling = np.ones(planes.shape[1:], np.bool_)
    is_telling[is_filled, 1:] = False
    return np.flatnonzero(is_telling)


def _steps(sample: Array, cells: Array) -> tuple[Array, Array]:
    """A cell that is only ever 0 or 1 has one fact. Any other has several, as on a thermometer."""
    is_graded = ((sample != 0) & (sample != 1)).any(axis=0)
    most = min(_STEPS_A_CELL, max(1, _STEPS_IN_ALL // max(1, is_graded[cells].sum())))
    floors = [_floors(sample[:, cell], most) if is_graded[cell] else [0] for cell in cells]
    return np.repeat(cells, [*map(len, floors)]), np.concatenate(floors).astype(sample.dtype)


def _floors(values: Array, most: int) -> Array:
    below_top = np.unique(np.append(values, 0))[:-1]
    count = min(most, len(below_top))
    return below_top[np.arange(count) * len(below_top) // count]


_FINENESS = 1 << 30
_TRIAL_GAMES, _TRIAL_MOVES = 3, 100
# Resampling these may never end. No trial could show that, since nothing can interrupt OpenSpiel.
_NEVER_RESAMPLED = ("bridge",)


class SecretSpiel(Secret):
    """The `Source` of a game with hidden information, which OpenSpiel resamples."""

    open: Spiel

    def drawing(self, position: SecretPosition, seat: int | None) -> str:
        return str(position.state) if seat is None else _view(position.state, seat)

    def inputs(self, sample: Sequence[SecretPosition]) -> Inputs:
        seen = self.open.tensor_inputs([position.state for position in sample])
        names = [f"my action is {move}" for move in range(self.open.game.num_distinct_actions())]
        return ExtraFacts(BeforeMove(seen), names, self._own_action, 1)

    def resampled(self, position: SecretPosition, seat: int, key: int) -> list[tuple[int, int]]:
        state = position.state
        twin = state if state.is_terminal() else _resampled(state, seat, key)
        return [(step.player, step.action) for step in twin.full_history()]

    def word(self, position: SecretPosition, move: int) -> str:
        return str(move) if position.announced is None else MAKE_WORD

    def steps_for(self, position: SecretPosition, word: str) -> list[int]:
        if position.announced is None:
            return self.open.steps_for(position.state, word)
        return super().steps_for(position, word)

    def _own_action(self, position: SecretPosition, seat: int) -> list[int]:
        action = self.announced_by(position, seat)
        return [] if action is None else [action]


def _check_resampling(game: Any) -> None:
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
        histories = [_resampled(start, seat, key + 1).history() for start in (state, twin)]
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


EDITION = f"open_spiel {metadata.version('open_spiel')}"


class SpielGame(ForeignGame):
    """One of OpenSpiel's games as a `Game`. Its parameters are the options."""

    short_name: ClassVar[str]

    def changed_options(self) -> dict[str, Any]:
        """Return all that were given: in OpenSpiel, a true default may follow another option."""
        return self.model_dump(exclude_unset=True, by_alias=True)

    def make_source(self) -> Source:
        if self.arguments and (reason := _crash_of([self.short_name, self.arguments], [])):
            raise _refusal(reason)
        with _captured_stderr() as warnings:
            game = _loaded(self.short_name, self.arguments)
        for warning in dict.fromkeys(warnings):
            logging.getLogger("ludogen").warning("OpenSpiel says: %s", warning)
        return SecretSpiel(Spiel(game)) if _has_secrets(game.get_type()) else Spiel(game)


def game_class(short_name: str) -> type[SpielGame]:
    """Return the `Game` class for a name, or raise `InputError` with why it cannot be played."""
    types = _types()
    if short_name not in types:
        raise unknown("OpenSpiel game", short_name, types)
    declared = types[short_name]
    with naming(f"Cannot play {OPENSPIEL}:{short_name}"):
        _check_type(declared)
    options = {
        key: Option(type(default), default)
        for key, default in declared.parameter_specification.items()
        if type(default) in (bool, int, float, str)
    }
    made = SpielGame.subclass(f"{OPENSPIEL}:{short_name}", f"{declared.long_name}.", options)
    made.short_name = short_name
    return made


@functools.cache
def playable() -> dict[str, str]:
    """Return the title of each game that passes the quick checks, by its name in specs."""
    found = {}
    for short_name, declared in _types().items():
        with contextlib.suppress(InputError):
            _check_type(declared)
            if _has_secrets(declared):
                with _captured_stderr():
                    _loaded(short_name, {})
            found[f"{OPENSPIEL}:{short_name}"] = declared.long_name
    return found


def _types() -> dict[str, Any]:
    return dict(sorted((kind.short_name, kind) for kind in pyspiel.registered_games()))


def _has_secrets(declared: Any) -> bool:
    return declared.information != _Type.Information.PERFECT_INFORMATION


def _loaded(short_name: str, parameters: dict[str, Any]) -> Any:
    try:
        game = pyspiel.load_game(short_name, parameters)
        _check_type(game.get_type())
        game.new_initial_state()
        if _has_secrets(game.get_type()):
            _check_resampling(game)
    except InputError:
        raise
    except Exception as error:
        raise _refusal(str(error)) from None
    return game


_TRIAL = f"""
import json, random, sys, pyspiel
try:
    game, start = json.load(sys.stdin)
    state, choose = pyspiel.load_game(*game).new_initial_state(*start), random.Random(0)
    while not state.is_terminal() and len(state.history()) < {_TRIAL_MOVES}:
        state.apply_action(choose.choice(state.legal_actions()))
except Exception:
    pass
"""


def _crash_of(game: list[Any], start: list[str]) -> str | None:
    """Try the arguments of `load_game` and `new_initial_state` in another process.

    Returns the reason if OpenSpiel crashes with them, rather than raise.
    """
    command, given = [sys.executable, "-P", "-c", _TRIAL], json.dumps([game, start])
    trial = subprocess.run(
        command, input=given, capture_output=True, text=True, errors="replace", check=False
    )
    return (trial.stderr.strip() or "it crashes, and gives no reason") if trial.returncode else None


def _refusal(reason: str) -> InputError:
    return InputError(f"OpenSpiel refuses these options: {_shortened(reason)}.")


def _shortened(reason: str) -> str:
    return " ".join(reason.split())[:300].rstrip(".")


def _check_type(declared: Any) -> None:
    """Raise `InputError`, as a clause, if Ludogen cannot play this type of game."""
    has_tensor = declared.provides_observation_tensor or declared.provides_information_state_tensor
    reasons = {
        "its seats do not move one at a time": declared.dynamics != _Type.Dynamics.SEQUENTIAL,
        "it is made from another game or a file": not declared.default_loadable,
        "it draws its own random numbers, which no seed would fix": declared.chance_mode
        == _Type.ChanceMode.SAMPLED_STOCHASTIC,
        "it has no tensor for a network's inputs": not has_tensor,
    }
    for reason, applies in reasons.items():
        if applies:
            raise InputError(f"{reason}.")


@contextlib.contextmanager
def _captured_stderr() -> Iterator[list[str]]:
    """Collect the lines that OpenSpiel prints: its warnings, and each exception that it raises."""
    sys.stderr.flush()
    saved, lines = os.dup(2), list[str]()
    with tempfile.TemporaryFile() as file:
        try:
            os.dup2(file.fileno(), 2)
            yield lines
        finally:
            os.dup2(saved, 2)
            os.close(saved)
        file.seek(0)
        lines += filter(None, file.read().decode(errors="replace").splitlines())
