"""The compiled rules of every foreign game, which ask Python. So all share one set of kernels.

A state is the *path* of moves from the start, packed, under a hash of it. It thus means the same in
any process, and `play` only appends to it. Python keeps the objects for recent hashes.

A state's last `SET_UP_WORDS` are zero, unless the path starts from a position that a user has set
up. They then hold the key of that position, and its packed text.

A plain class that has been compiled (see `games/compiling/`) also keeps an *image* of its instance
in the state, before those words. The rules then ask its machine code, and Python if that gives up.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ludogen.games import interface
from ludogen.games.core.arrays import local_row, row_at
from ludogen.games.core.errors import InputError
from ludogen.games.core.jit import Array, inline, kernel
from ludogen.games.foreign.prefetched import NOT_PREFETCHED, prefetched_facts, prefetched_turn
from ludogen.games.foreign.source import MOST_ACTIVE, OVER
from ludogen.games.rng import below, draw

# The path's hash, that of the path without its last move, that move, and the number of moves.
KEY, PARENT, LAST, LENGTH, PATH = range(5)
START_KEY, SET_UP_WORDS = 0, 64
NO_MOVE = -1
"""The last move of a position that has just been set up."""

KNOWN_TURNS = 1024
SEAT_BITS = 3
"""A question about a seat and something else has the seat in so many of its lowest bits."""

# An image starts with how its moves are known, the turn, and the number of moves.
FORM, TURN, COUNT, IMAGE_HEADER = range(4)
# There is no image; the moves are the numbers below the count; the machine code lists them.
IN_PYTHON, COUNTED, LISTED = range(3)
# The questions that machine code may answer.
(
    SET_UP,
    PLAY,
    MOVES,
    PLACE,
    PAYOFF,
    ESTIMATE,
    FACTS,
    DESCRIBE,  # list the moves of an instance that Python has written into a state
    PLAY_IN_MEMORY,  # make a move, and leave the state's image as it was
    SYNCHRONISE,  # make both the memory and the state hold the image, and say where the first does
) = range(10)
NO_ANSWER = -(1 << 63)
_FEW_MOVES = 16


class ForeignRules(NamedTuple):
    """A foreign game's sizes, and the Python functions that its rules call."""

    move_bits: int
    max_length: int
    turns: Array  # [2 * KNOWN_TURNS, 2]: recent keys with their turns, then with their hashes
    # The addresses of Python functions, or 0 where the game has none: see `_ask`.
    deal: int
    turn: int
    moves: int
    place: int
    payoff: int
    cut_off: int
    hash: int
    active: int
    estimate: int
    redeal: int
    prefetched: int = 0  # the address of the table of `prefetched.py`, or 0
    # The rest is for a compiled class.
    mend: int = 0  # is told of a fault in machine code, and says whether to ask that again
    image: int = 0  # where in a state the image starts
    questions: int = 0  # a bit for each question that the machine code answers
    machine: int = 0  # its address
    memory: int = 0  # the address of its memory
    answers: int = 0  # the address to which it writes lists


def is_machine_code(rules: Any) -> bool:
    """Whether these are the rules of a class whose moves and facts are both compiled."""
    return isinstance(rules, ForeignRules) and bool(rules.questions >> FACTS & 1)


def state_size(move_bits: int, max_length: int) -> int:
    """Return the words of a state: its header, and room for the longest path and a set-up."""
    return PATH + SET_UP_WORDS + -(-max_length // (63 // move_bits))


@intrinsic
def _ask(typing_context: Any, function: Any, state: Any, argument: Any, out: Any) -> Any:
    """Call `function(key, parent, last, the state's address, argument)`, and raise what it raises.

    It returns an integer and a list. What fits of the list goes to `out`, and its count is returned
    second. Kernels hold the GIL, so this needs no ctypes, which would swallow errors and Ctrl-C.
    """
    answer = types.UniTuple(types.int64, 2)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        api = context.get_python_api(builder)
        words = context.make_array(state)(context, builder, args[1]).data
        header = [builder.load(cgutils.gep(builder, words, at)) for at in (KEY, PARENT, LAST)]
        numbers = [*header, builder.ptrtoint(words, api.longlong), args[2]]
        result = _call(context, builder, builder.inttoptr(args[0], api.pyobj), numbers)
        number = api.long_as_longlong(api.tuple_getitem(result, 0))
        count = _copy_list(context, builder, api.tuple_getitem(result, 1), out, args[3])
        api.decref(result)
        return context.make_tuple(builder, answer, [number, count])

    return answer(types.int64, state, types.int64, out), emit


def _call(context: Any, builder: Any, function: Any, numbers: list[Any]) -> Any:
    api = context.get_python_api(builder)
    arguments = [api.long_from_longlong(number) for number in numbers]
    result = api.call_function_objargs(function, arguments)
    for argument in arguments:
        api.decref(argument)
    with cgutils.if_unlikely(builder, cgutils.is_null(builder, result)):
        context.call_conv.return_exc(builder)
    return result


def _copy_list(context: Any, builder: Any, items: Any, kind: Any, out: Any) -> Any:
    api, row = context.get_python_api(builder), context.make_array(kind)(context, builder, out)
    size = api.list_size(items)
    count = builder.select(builder.icmp_signed("<", size, row.nitems), size, row.nitems)
    with cgutils.for_range(builder, count) as loop:
        item = api.long_as_longlong(api.list_getitem(items, loop.index))
        cell = builder.gep(row.data, [loop.index])
        builder.store(context.cast(builder, item, types.int64, kind.dtype), cell)
    return count


@kernel
def _number(function: int, state: Array, argument: int) -> int:
    return _ask(function, state, argument, local_row(1))[0]


@intrinsic
def run_machine(
    typing_context: Any, machine: Any, memory: Any, state: Any, question: Any, argument: Any
) -> Any:
    """Call a compiled class's `answer`, and return its result, or `NO_ANSWER` after a fault."""
    word = types.int64
    kinds = types.CPointer(word), word, word, word

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        convention, words = context.call_conv, context.make_array(state)(context, builder, args[2])
        callee = builder.inttoptr(args[0], convention.get_function_type(word, kinds).as_pointer())
        first = builder.inttoptr(args[1], context.get_value_type(kinds[0]))
        arguments = [first, builder.ptrtoint(words.data, args[1].type), *args[3:]]
        status, result = convention.call_function(builder, callee, word, kinds, arguments)
        return builder.select(status.is_ok, result, result.type(NO_ANSWER))

    return word(word, word, state, word, word), emit


@inline
def _has_image(rules: ForeignRules, state: Array) -> bool:
    return rules.image != 0 and state[rules.image + FORM] != IN_PYTHON


@kernel
def _ask_again(rules: ForeignRules, state: Array, question: int, argument: int) -> int:
    answer = NO_ANSWER
    while answer == NO_ANSWER and _number(rules.mend, state, question):
        answer = run_machine(rules.machine, rules.memory, state, question, argument)
    return answer


@inline
def ask_machine(rules: ForeignRules, state: Array, question: int, argument: int) -> int:
    """Return a compiled class's answer, or `NO_ANSWER` if Python must be asked."""
    if rules.questions >> question & 1 and (question == SET_UP or _has_image(rules, state)):
        answer = run_machine(rules.machine, rules.memory, state, question, argument)
        return answer if answer != NO_ANSWER else _ask_again(rules, state, question, argument)
    return NO_ANSWER


@inline
def _answer(rules: ForeignRules, state: Array, question: int, function: int, seat: int) -> int:
    answer = ask_machine(rules, state, question, seat)
    return _number(function, state, seat) if answer == NO_ANSWER else answer


@inline
def copy_answers(rules: ForeignRules, count: int, out: Array) -> int:
    answers, count = row_at(rules.answers, count, np.int64), min(count, len(out))
    for index in range(count):
        out[index] = answers[index]
    return count


@inline
def _facts(rules: ForeignRules, state: Array, seat: int, fact_set: int, out: Array) -> int:
    count = NO_ANSWER if fact_set else ask_machine(rules, state, FACTS, seat)
    if count == NO_ANSWER:
        return _facts_from_python(rules.prefetched, rules.active, state, seat, fact_set, out)
    return copy_answers(rules, count, out)


@kernel
def _facts_from_python(
    prefetched: int, function: int, state: Array, seat: int, fact_set: int, out: Array
) -> int:
    count = NOT_PREFETCHED if fact_set else prefetched_facts(prefetched, state[KEY], seat, out)
    if count == NOT_PREFETCHED:
        return _ask(function, state, fact_set << SEAT_BITS | seat, out)[1]
    return count


@kernel
def _turn_from_python(prefetched: int, function: int, state: Array) -> int:
    turn = prefetched_turn(prefetched, state[KEY])
    return _number(function, state, 0) if turn == NOT_PREFETCHED else turn


@inline
def count_up(count: int, out: Array) -> int:
    """Write the numbers below `count`, and return it."""
    # The processor cannot foresee where a short loop ends, unless its length is fixed.
    if count <= _FEW_MOVES <= len(out):
        for number in range(_FEW_MOVES):
            out[number] = number
    else:
        for number in range(count):
            out[number] = number
    return count


@inline
def _end_of_path(move_bits: int, state: Array) -> tuple[np.int64, np.int64]:
    """Return the word and the bit at which a state's next move goes."""
    # Division is quickest for short numbers without a sign.
    length, per_word = np.uint32(state[LENGTH]), np.uint32(63) // np.uint32(move_bits)
    return PATH + np.int64(length // per_word), np.int64(length % per_word) * move_bits


@inline
def append_move(move_bits: int, state: Array, move: int) -> None:
    """Add a move to a state's path. What lay beyond the path does not matter."""
    word, bit = _end_of_path(move_bits, state)
    if move >> move_bits or word >= len(state) - SET_UP_WORDS:
        raise InputError("The game has made a move that its states have no room for.")
    state[word] = state[word] & (1 << bit) - 1 | move << bit
    state[PARENT], state[LAST] = state[KEY], move
    state[KEY] = draw(state[KEY], move)
    state[LENGTH] += 1


@kernel
def pack(move_bits: int, path: Array, state: Array) -> None:
    """Write the state for a path of moves into a zeroed `state`."""
    for move in path:
        append_move(move_bits, state, move)


@kernel
def unpack(move_bits: int, state: Array, path: Array, keys: Array) -> None:
    """Write each move of the state, and the key from before it."""
    key = state[len(state) - SET_UP_WORDS]
    for index in range(state[LENGTH]):
        word, slot = divmod(index, 63 // move_bits)
        path[index] = state[PATH + word] >> slot * move_bits & (1 << move_bits) - 1
        keys[index], key = key, draw(key, path[index])


@inline
def _note_turn(rules: ForeignRules, state: Array, turn: int) -> None:
    slot = state[KEY] & KNOWN_TURNS - 1
    rules.turns[slot, 0], rules.turns[slot, 1] = state[KEY], turn


@inline
def _turn_or_over(rules: ForeignRules, state: Array) -> int:
    if state[LENGTH] >= rules.max_length:
        return OVER
    if _has_image(rules, state):
        return state[rules.image + TURN]
    slot = state[KEY] & KNOWN_TURNS - 1
    if rules.turns[slot, 0] != state[KEY]:
        _note_turn(rules, state, _turn_from_python(rules.prefetched, rules.turn, state))
    return rules.turns[slot, 1]


@interface.setup.register(ForeignRules)
def _setup(rules: ForeignRules, state: Array, key: int) -> None:
    if ask_machine(rules, state, SET_UP, 0) != NO_ANSWER:
        while _has_image(rules, state) and _turn_or_over(rules, state) == interface.CHANCE:
            if state[rules.image + FORM] == COUNTED:
                _play(rules, state, below(key, state[LENGTH], state[rules.image + COUNT]))
                continue
            count = ask_machine(rules, state, MOVES, 0)
            if count != NO_ANSWER:
                outcomes = row_at(rules.answers, count, np.int64)
                _play(rules, state, outcomes[below(key, state[LENGTH], count)])
            else:
                state[rules.image + FORM] = IN_PYTHON
    if rules.deal and not _has_image(rules, state):
        state[:] = 0
        _ask(rules.deal, state, key, state)


@interface.turn.register(ForeignRules)
def _turn(rules: ForeignRules, state: Array) -> int:
    turn = _turn_or_over(rules, state)
    return 0 if turn == OVER else turn


@interface.is_over.register(ForeignRules)
def _is_over(rules: ForeignRules, state: Array, history: Array, moves: Array) -> bool:
    return _turn_or_over(rules, state) == OVER


@interface.list_moves.register(ForeignRules)
def _list_moves(rules: ForeignRules, state: Array, history: Array, moves: Array) -> int:
    if state[LENGTH] >= rules.max_length:
        return 0
    if _has_image(rules, state):
        if state[rules.image + FORM] == COUNTED:
            return count_up(state[rules.image + COUNT], moves)
        listed = ask_machine(rules, state, MOVES, 0)
        if listed != NO_ANSWER:
            return copy_answers(rules, listed, moves)
    turn, count = _ask(rules.moves, state, 0, moves)
    _note_turn(rules, state, turn)
    return count


@interface.play.register(ForeignRules)
def _play(rules: ForeignRules, state: Array, move: int) -> None:
    append_move(rules.move_bits, state, move)
    if rules.image and ask_machine(rules, state, PLAY, move) == NO_ANSWER:
        state[rules.image + FORM] = IN_PYTHON


@interface.place.register(ForeignRules)
def _place(rules: ForeignRules, state: Array, history: Array, seat: int) -> int:
    return _answer(rules, state, PLACE, rules.place, seat)


@interface.payoff.register(ForeignRules)
def _payoff(rules: ForeignRules, state: Array, history: Array, seat: int) -> float:
    """Python answers with the bits of the float."""
    bits = _answer(rules, state, PAYOFF, rules.payoff, seat) if rules.payoff else 0
    return np.int64(bits).view(np.float64)


@interface.is_cut_off.register(ForeignRules)
def _is_cut_off(rules: ForeignRules, state: Array, history: Array) -> bool:
    if _has_image(rules, state):
        return state[rules.image + TURN] != OVER
    return _number(rules.cut_off, state, 0) != 0


@interface.state_hash.register(ForeignRules)
def _state_hash(rules: ForeignRules, state: Array) -> int:
    """The arena asks at the start of every game, so recent answers are kept."""
    slot = KNOWN_TURNS + (state[KEY] & KNOWN_TURNS - 1)
    if rules.turns[slot, 0] != ~state[KEY]:
        value = _number(rules.hash, state, 0)
        rules.turns[slot, 0], rules.turns[slot, 1] = ~state[KEY], value
    return rules.turns[slot, 1]


@interface.search_key.register(ForeignRules)
def _search_key(rules: ForeignRules, state: Array) -> int:
    """Two paths may lead to one board, but nothing says that the rules have forgotten them."""
    return draw(state[KEY], -1)


@interface.list_active.register(ForeignRules)
def _list_active(rules: ForeignRules, state: Array, seat: int, out: Array) -> int:
    return _facts(rules, state, seat, 0, out)


@interface.list_facts.register(ForeignRules)
def _list_facts(rules: ForeignRules, state: Array, seat: int, fact_set: int, out: Array) -> int:
    return _facts(rules, state, seat, fact_set, out)


@interface.write_features.register(ForeignRules)
def _write_features(
    rules: ForeignRules, state: Array, seat: int, feature_set: int, out: Array
) -> None:
    """Each set of features has one for each fact of the set of facts with its number."""
    facts = local_row(MOST_ACTIVE)
    for index in range(_facts(rules, state, seat, feature_set, facts)):
        out[facts[index]] = interface.FULL_SCALE


@interface.estimate.register(ForeignRules)
def _estimate(rules: ForeignRules, state: Array, seat: int) -> int:
    return _answer(rules, state, ESTIMATE, rules.estimate, seat) if rules.estimate else 0


@interface.redeal.register(ForeignRules)
def _redeal(rules: ForeignRules, state: Array, seat: int, key: int) -> None:
    if rules.redeal:
        _ask(rules.redeal, state, key << SEAT_BITS | seat, state)
