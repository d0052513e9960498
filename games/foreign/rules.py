"""The compiled rules of every foreign game, which ask Python. So all share one set of kernels.

A state is the *path* of moves from the start, packed, under a hash of it. It thus means the same in
any process, and `play` only appends to it. Python keeps the objects for recent hashes.

A state's last `SET_UP_WORDS` are zero, unless the path starts from a position that a user has set
up. They then hold the key of that position, and its packed text.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ludogen.games import interface
from ludogen.games.core.arrays import local_row
from ludogen.games.core.errors import InputError
from ludogen.games.core.jit import Array, inline, kernel
from ludogen.games.foreign.source import MOST_ACTIVE, OVER
from ludogen.games.rng import draw

# The path's hash, that of the path without its last move, that move, and the number of moves.
KEY, PARENT, LAST, LENGTH, PATH = range(5)
START_KEY, SET_UP_WORDS = 0, 64
NO_MOVE = -1
"""The last move of a position that has just been set up."""

KNOWN_TURNS = 1024
SEAT_BITS = 3
"""A question about a seat and something else has the seat in so many of its lowest bits."""


class ForeignRules(NamedTuple):
    """A foreign game's sizes, and the Python functions that its rules call."""

    move_bits: int
    max_length: int
    turns: Array  # [KNOWN_TURNS, 2]: a recent key and its turn, which spares asking again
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


@inline
def _append(move_bits: int, state: Array, move: int) -> None:
    word, slot = divmod(state[LENGTH], 63 // move_bits)
    if move >> move_bits or PATH + word >= len(state) - SET_UP_WORDS:
        raise InputError("The game has made a move that its states have no room for.")
    state[PATH + word] |= move << slot * move_bits
    state[PARENT], state[LAST] = state[KEY], move
    state[KEY] = draw(state[KEY], move)
    state[LENGTH] += 1


@kernel
def pack(move_bits: int, path: Array, state: Array) -> None:
    """Write the state for a path of moves into a zeroed `state`."""
    for move in path:
        _append(move_bits, state, move)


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
    slot = state[KEY] & KNOWN_TURNS - 1
    if rules.turns[slot, 0] != state[KEY]:
        _note_turn(rules, state, _number(rules.turn, state, 0))
    return rules.turns[slot, 1]


@interface.setup.register(ForeignRules)
def _setup(rules: ForeignRules, state: Array, key: int) -> None:
    if rules.deal:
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
    turn, count = _ask(rules.moves, state, 0, moves)
    _note_turn(rules, state, turn)
    return count


@interface.play.register(ForeignRules)
def _play(rules: ForeignRules, state: Array, move: int) -> None:
    _append(rules.move_bits, state, move)


@interface.place.register(ForeignRules)
def _place(rules: ForeignRules, state: Array, history: Array, seat: int) -> int:
    return _number(rules.place, state, seat)


@interface.payoff.register(ForeignRules)
def _payoff(rules: ForeignRules, state: Array, history: Array, seat: int) -> float:
    """Python answers with the bits of the float."""
    return np.int64(_number(rules.payoff, state, seat)).view(np.float64) if rules.payoff else 0.0


@interface.is_cut_off.register(ForeignRules)
def _is_cut_off(rules: ForeignRules, state: Array, history: Array) -> bool:
    return _number(rules.cut_off, state, 0) != 0


@interface.state_hash.register(ForeignRules)
def _state_hash(rules: ForeignRules, state: Array) -> int:
    return _number(rules.hash, state, 0)


@interface.search_key.register(ForeignRules)
def _search_key(rules: ForeignRules, state: Array) -> int:
    """Two paths may lead to one board, but nothing says that the rules have forgotten them."""
    return draw(state[KEY], -1)


@interface.list_active.register(ForeignRules)
def _list_active(rules: ForeignRules, state: Array, seat: int, out: Array) -> int:
    return _ask(rules.active, state, seat, out)[1]


@interface.list_facts.register(ForeignRules)
def _list_facts(rules: ForeignRules, state: Array, seat: int, fact_set: int, out: Array) -> int:
    return _ask(rules.active, state, fact_set << SEAT_BITS | seat, out)[1]


@interface.write_features.register(ForeignRules)
def _write_features(
    rules: ForeignRules, state: Array, seat: int, feature_set: int, out: Array
) -> None:
    """Each set of features has one for each fact of the set of facts with its number."""
    facts = local_row(MOST_ACTIVE)
    for index in range(_ask(rules.active, state, feature_set << SEAT_BITS | seat, facts)[1]):
        out[facts[index]] = interface.FULL_SCALE


@interface.estimate.register(ForeignRules)
def _estimate(rules: ForeignRules, state: Array, seat: int) -> int:
    return _number(rules.estimate, state, seat) if rules.estimate else 0


@interface.redeal.register(ForeignRules)
def _redeal(rules: ForeignRules, state: Array, seat: int, key: int) -> None:
    if rules.redeal:
        _ask(rules.redeal, state, key << SEAT_BITS | seat, state)
