"""How compiled code calls and how it stops.

A `Routine` is a function that is compiled on its own and called through a pointer, so that its
callers stay small and quick to compile. It is compiled, or loaded from the cache, only once some
code calls it: that call is a fault, which Python mends before it asks the question again.

A *fault* ends all the compiled functions that are running, with its reason in the register `FAULT`.
The state is written only after the last step, so a fault never leaves half a move behind.
"""

import ctypes
from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any, ClassVar, TypeVar

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_builtin
from numba.core.typing.templates import AbstractTemplate
from numba.extending import intrinsic

from ludogen.games.compiling.words import DETOURS, FAULT, LINE, WANTED
from ludogen.games.core.jit import inline, kernel

Memory = Any
"""A pointer to index 0 of the memory. It is the first argument of all compiled functions, `m`."""
F = TypeVar("F", bound=Callable[..., Any])

(
    NOT_LOADED,  # a routine is called for the first time
    NEW_FACT,  # a fact is met for the first time
    TOO_LARGE,  # a number needs more than 62 bits
    NO_ROOM,  # the position or the scratch space has outgrown its room
    ENDLESS,  # a loop or a recursion goes on and on
    NOT_WRITABLE,  # the code writes to a constant, or to a slice of an array
    UNSUPPORTED,  # Python would raise an exception, or does something that compiled code cannot
) = range(7)

_MEMORY, _WORD = types.CPointer(types.int64), ir.IntType(64)


class Routine:
    """A function of the memory and some words, which returns a word. Kernels can call it."""

    by_pointer: ClassVar[dict[int, "Routine"]] = {}

    def __init__(self, name: str, make: Callable[[], Callable[..., int]] | None) -> None:
        """`name` is the same only for the same code."""
        self.__name__ = name
        self.make: Any = make
        """Returns the Python function, for numba to compile."""
        self._symbol, self._target = f"ludogen_routine_{name}", ctypes.c_int64(0)
        self.pointer = ctypes.addressof(self._target)
        """Where the address of the machine code is kept, once that is loaded."""
        self.by_pointer[self.pointer] = self
        binding.add_symbol(self._symbol, self.pointer)
        self._numba_type_ = types.Function(type("Call", (_CallTemplate,), {"key": self}))
        lower_builtin(self, types.VarArg(types.Any))(self._emit)

    def load(self) -> int:
        """Compile the function or load it from the cache, and return its address."""
        if not self._target.value:
            function = self.make()
            compiled, count = kernel(function), function.__code__.co_argcount - 1

            def address() -> int:
                return _address_of(compiled, count)

            # The cache knows a kernel by these.
            address.__module__ = function.__module__
            address.__qualname__ = f"{function.__qualname__}.address"
            self._finder = kernel(address)  # It owns the machine code.
            self._target.value = self._finder()
        return self._target.value

    def __call__(self, *arguments: Any) -> int:
        raise TypeError("Only compiled code can call a routine.")

    def _emit(self, context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = builder.module.globals.get(self._symbol)
        pointer = pointer or ir.GlobalVariable(builder.module, _WORD, self._symbol)
        return _emit_call(context, builder, pointer, args)


def routine(function: F) -> F:
    """Make a function a `Routine`."""
    made: Any = Routine(function.__name__, lambda: function)
    return made


def detour(function: F) -> F:
    """Make a function a routine that takes the unusual cases of some operation.

    It must call `note_detour`. A step that took none in random games is compiled `direct`.
    """
    made: Any = routine(function)
    _detours.add(made)
    return made


@inline
def note_detour(m: Memory) -> None:
    words_at(m[DETOURS])[m[LINE]] = 1


@cache
def direct(operation: Any) -> Any:
    """Return a form of an inline operation that has a fault in place of each detour.

    Without those calls, the optimiser can keep values in registers and drop repeated checks.
    """
    if isinstance(operation, Routine):
        return _GIVE_UP if operation in _detours else operation
    function = getattr(operation, "py_func", None)
    if function is None:
        return operation
    names = function.__globals__
    used = {name: names[name] for name in function.__code__.co_names if name in names}
    others = {name: direct(value) for name, value in used.items() if callable(value)}
    if all(others[name] is used[name] for name in others):
        return operation
    twin = FunctionType(function.__code__, names | others, f"{function.__name__}_directly")
    twin.__qualname__ = f"{function.__qualname__}.directly"
    return inline(twin)


class _GiveUp(Routine):
    def _emit(self, context: Any, builder: Any, signature: Any, args: Any) -> Any:
        with builder.if_then(cgutils.true_bit):
            _emit_fault(context, builder, args[0], _WORD(UNSUPPORTED))
        return _WORD(0)


class _CallTemplate(AbstractTemplate):
    def generic(self, args: Any, named: Any) -> Any:
        return types.int64(_MEMORY, *[types.int64] * (len(args) - 1))


_GIVE_UP, _detours = _GiveUp("give_up", None), set[Routine]()


@intrinsic(prefer_literal=True)
def _address_of(typing_context: Any, function: Any, count: Any) -> Any:
    arguments = (_MEMORY, *[types.int64] * count.literal_value)
    function.dispatcher.compile(types.int64(*arguments))

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        compiled = function.dispatcher.overloads[arguments]
        context.add_linking_libs([compiled.library])
        return builder.ptrtoint(context.declare_function(builder.module, compiled.fndesc), _WORD)

    return types.int64(function, count), emit


def _emit_fault(context: Any, builder: Any, memory: Any, reason: Any) -> None:
    builder.store(reason, cgutils.gep(builder, memory, FAULT))
    context.call_conv.return_exc(builder)


def _emit_call(context: Any, builder: Any, pointer: Any, args: Any) -> Any:
    address, kinds = builder.load(pointer), (_MEMORY, *[types.int64] * (len(args) - 1))
    with cgutils.if_unlikely(builder, cgutils.is_null(builder, address)):
        builder.store(builder.ptrtoint(pointer, _WORD), cgutils.gep(builder, args[0], WANTED))
        _emit_fault(context, builder, args[0], _WORD(NOT_LOADED))
    kind = context.call_conv.get_function_type(types.int64, kinds)
    callee = builder.inttoptr(address, kind.as_pointer())
    status, result = context.call_conv.call_function(builder, callee, types.int64, kinds, args)
    with cgutils.if_unlikely(builder, builder.not_(cgutils.is_null(builder, status.code))):
        context.call_conv.return_exc(builder)
    return result


@intrinsic
def call(typing_context: Any, memory: Any, pointer: Any, arguments: Any) -> Any:
    """Call the routine that has this `pointer`, with a tuple of words."""
    words = types.UniTuple(types.int64, len(arguments))

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = builder.inttoptr(args[1], _WORD.as_pointer())
        return _emit_call(
            context, builder, pointer, [args[0], *cgutils.unpack_tuple(builder, args[2])]
        )

    return types.int64(memory, types.int64, words), emit


@intrinsic
def require(typing_context: Any, memory: Any, condition: Any, reason: Any) -> Any:
    """Stop with a fault unless the condition holds."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        with cgutils.if_unlikely(builder, builder.not_(args[1])):
            _emit_fault(context, builder, args[0], args[2])

    return types.void(memory, types.boolean, types.int64), emit


@intrinsic
def usually(typing_context: Any, condition: Any) -> Any:
    """Return the condition, and tell the optimiser that it mostly holds."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bit = ir.IntType(1)
        kind = ir.FunctionType(bit, [bit, bit])
        expect = cgutils.get_or_insert_function(builder.module, kind, "llvm.expect.i1")
        return builder.call(expect, [args[0], bit(1)])

    return types.boolean(types.boolean), emit


@intrinsic
def is_within(typing_context: Any, number: Any, bound: Any) -> Any:
    """Return `0 <= number < bound`, by one comparison."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.icmp_unsigned("<", *args)

    return types.boolean(types.int64, types.int64), emit


@intrinsic
def words_at(typing_context: Any, address: Any) -> Any:
    """Return a pointer to the words at an address."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.inttoptr(args[0], _WORD.as_pointer())

    return _MEMORY(types.int64), emit


@intrinsic
def move_words(
    typing_context: Any, source: Any, start: Any, target: Any, place: Any, count: Any
) -> Any:
    """Copy `count` words from `source[start]` on to `target[place]` on. They may overlap."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        start, place = builder.gep(args[0], [args[1]]), builder.gep(args[2], [args[3]])
        cgutils.raw_memmove(builder, place, start, args[4], 8)

    return types.void(source, types.int64, target, types.int64, types.int64), emit


def _checked(instruction: str) -> Any:
    @intrinsic
    def operation(typing_context: Any, memory: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            result = getattr(builder, instruction)(args[1], args[2])
            with cgutils.if_unlikely(builder, builder.extract_value(result, 1)):
                _emit_fault(context, builder, args[0], _WORD(TOO_LARGE))
            return builder.extract_value(result, 0)

        return types.int64(memory, types.int64, types.int64), emit

    return operation


checked_sum = _checked("sadd_with_overflow")
checked_difference = _checked("ssub_with_overflow")
checked_product = _checked("smul_with_overflow")
