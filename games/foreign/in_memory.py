"""Rules for a game that stays in a compiled class's memory from move to move.

They save copying the image back after each move, and so serve only players that never look at the
state. They never ask Python. After a fault the game seems to be over, and the caller plays the same
moves again by the ordinary rules, which deal with it.
"""

from typing import NamedTuple

import numpy as np

from ludogen.games import interface
from ludogen.games.core.arrays import row_at
from ludogen.games.core.jit import Array, inline
from ludogen.games.foreign import rules as foreign
from ludogen.games.foreign.rules import (
    COUNT,
    COUNTED,
    FORM,
    IMAGE_HEADER,
    IN_PYTHON,
    KEY,
    LENGTH,
    NO_ANSWER,
    TURN,
    ForeignRules,
    append_move,
    ask_machine,
    copy_answers,
    count_up,
    run_machine,
)
from ludogen.games.foreign.source import OVER


class InMemoryRules(NamedTuple):
    """They know only `turn`, `list_moves`, `play` and `state_hash`."""

    ordinary: ForeignRules
    header: Array  # that of the image in the memory, or empty if the game is not there


@inline
def enter_memory(rules: ForeignRules, state: Array) -> InMemoryRules:
    """Put a game into the memory, if it has an image."""
    at = ask_machine(rules, state, foreign.SYNCHRONISE, 0)
    size = 0 if at == NO_ANSWER else IMAGE_HEADER
    return InMemoryRules(rules, row_at(rules.memory + 8 * at, size, np.int64))


@inline
def leave_memory(rules: InMemoryRules, state: Array) -> bool:
    """Bring the state's image up to date. After a fault, leave it as it was and return `False`."""
    return _ask(rules, state, foreign.SYNCHRONISE, 0) != NO_ANSWER


@inline
def _ask(rules: InMemoryRules, state: Array, question: int, argument: int) -> int:
    if rules.header[FORM] == IN_PYTHON:
        return NO_ANSWER
    answer = run_machine(rules.ordinary.machine, rules.ordinary.memory, state, question, argument)
    if answer == NO_ANSWER:
        rules.header[FORM] = IN_PYTHON
    return answer


@interface.turn.register(InMemoryRules)
def _turn(rules: InMemoryRules, state: Array) -> int:
    is_over = rules.header[TURN] == OVER or state[LENGTH] >= rules.ordinary.max_length
    return 0 if is_over else rules.header[TURN]


@interface.list_moves.register(InMemoryRules)
def _list_moves(rules: InMemoryRules, state: Array, history: Array, moves: Array) -> int:
    if state[LENGTH] >= rules.ordinary.max_length:
        return 0
    if rules.header[FORM] == COUNTED:
        return count_up(rules.header[COUNT], moves)
    return copy_answers(rules.ordinary, max(0, _ask(rules, state, foreign.MOVES, 0)), moves)


@interface.play.register(InMemoryRules)
def _play(rules: InMemoryRules, state: Array, move: int) -> None:
    append_move(rules.ordinary.move_bits, state, move)
    _ask(rules, state, foreign.PLAY_IN_MEMORY, move)


@interface.state_hash.register(InMemoryRules)
def _state_hash(rules: InMemoryRules, state: Array) -> int:
    """A class keeps its own history, so the hash of the path will do."""
    return state[KEY]
