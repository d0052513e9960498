"""Decorators for compiled code.

Kernels run without numba's reference counting, which would cost several times their work, so
they cannot create arrays: the caller passes in what they write to.
"""

import secrets
from collections.abc import Callable
from functools import update_wrapper
from typing import Any, Generic, ParamSpec, TypeVar

import numba
from numba.core.types import Dispatcher
from numpy.typing import NDArray

from ludogen.games.core import jit_plugins
from ludogen.games.core.jit_cache import is_ours
from ludogen.games.core.jit_compiler import Kernel

Array = NDArray[Any]
P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"nopython": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    """Compile a function on first use."""
    return _compiled(function, forceinline=False)


def inline(function: F) -> F:
    """Compile a small function into each of its callers."""
    return _compiled(function, forceinline=True)


def threaded_kernel(function: F) -> F:
    """Compile a kernel that lets other threads run meanwhile, and so must never call Python."""
    return _compiled(function, forceinline=False, nogil=True)


def _compiled(function: F, **options: bool) -> F:
    if not is_ours(function):
        # Machine code is linked by this name, which an edited version must not share.
        function.__qualname__ += f"_{secrets.token_hex(6)}"
    if numba.config.DISABLE_JIT:
        return function
    compiled: Any = Kernel(function, _OPTIONS | options)
    if is_ours(function):
        compiled.cache_as(function)
    return compiled


class Dispatched(Generic[P, R]):
    """A compiled function that is chosen by the `NamedTuple` class of its first argument.

    The choice is made when the caller is compiled, so it costs nothing, and the caller can be
    cached, which a kernel that is handed a function cannot.
    """

    __name__: str

    def __init__(self, declaration: Callable[P, R], has_default: bool) -> None:
        update_wrapper(self, declaration)
        self._default = inline(declaration) if has_default else None
        self._versions: dict[type, Any] = {}
        self._used: set[type] = set()
        self._numba_type_ = Dispatcher(self)

    def register(self, kind: type) -> Callable[[F], F]:
        """Decorate the version of this function for first arguments of class `kind`."""
        if not (isinstance(kind, type) and hasattr(kind, "_fields")):
            raise TypeError(f"write @{self.__name__}.register(MyRules), with a NamedTuple class")

        def add(function: F) -> F:
            function = getattr(function, "py_func", function)
            if not is_ours(function):
                jit_plugins.check_is_open(kind, self.__name__)
            if kind in self._versions or kind in self._used:
                raise TypeError(
                    f"{kind.__qualname__} already has its {self.__name__}, and compiled code "
                    "cannot be replaced. Register it once, or define the class anew"
                )
            version: Any = inline(function)
            if not is_ours(function):
                jit_plugins.admit(kind, self.__name__, function)
                # The signature holds the name of `kind`, which changes with the user's code.
                version.cache_as(self)
            self._versions[kind] = version
            return version

        return add

    def is_registered(self, kind: type) -> bool:
        """Whether `kind` has a version of its own, rather than the default."""
        return kind in self._versions

    def registered(self, kind: type) -> Any:
        """Return the Python function that was registered for `kind`."""
        return self._versions[kind].py_func

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self._version(type(args[0]))(*args, **kwargs)

    def _version(self, kind: type) -> Any:
        version = self._versions.get(kind, self._default)
        if version is None:
            raise TypeError(f"{kind.__qualname__} has no registered {self.__name__}")
        self._used.add(kind)
        return version

    # numba asks a callee for the members below. Passing them on to the registered version lets
    # kernels and Python share its cached code.

    is_compiling = False

    def get_call_template(self, types: Any, named: Any) -> Any:
        return self._version(types[0].instance_class).parts.get_call_template(types, named)

    def get_overload(self, types: Any) -> Any:
        return self._version(types[0].instance_class).parts.get_overload(types)


def required(declaration: Callable[P, R]) -> Dispatched[P, R]:
    """Declare a dispatched function that every class must register."""
    return Dispatched(declaration, has_default=False)


def optional(default: Callable[P, R]) -> Dispatched[P, R]:
    """Declare a dispatched function whose body serves the classes that register none."""
    return Dispatched(default, has_default=True)
