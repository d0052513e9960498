"""Changing this process's variables and signal handlers for the length of a block."""

import contextlib
import os
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from typing import Any


@contextlib.contextmanager
def environment(values: Mapping[str, str]) -> Iterator[None]:
    """Set these environment variables within the block."""
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


def terminate_as_interrupt() -> contextlib.AbstractContextManager[None]:
    """Within the block, SIGTERM raises `KeyboardInterrupt`, as Ctrl-C does."""
    return handling(signal.default_int_handler, signal.SIGTERM)


class _SignalledError(BaseException):
    pass


@contextlib.contextmanager
def deferring_signals() -> Iterator[Callable[[], None]]:
    """Ctrl-C or SIGTERM takes effect after the block, and a second one kills the process.

    Yields a function to call wherever the block may safely be left early.
    """
    caught: list[int] = []

    def catch(number: int, frame: object) -> None:
        caught.append(number)
        signal.signal(number, signal.SIG_DFL)

    def heed() -> None:
        if caught:
            raise _SignalledError

    stops = (signal.SIGINT, signal.SIGTERM)
    numbers = [number for number in stops if callable(signal.getsignal(number))]
    try:
        with handling(catch, *numbers):
            yield heed
    except _SignalledError:
        # In case the signal's own handler raises nothing.
        raise KeyboardInterrupt from None
    finally:
        for number in caught:
            signal.raise_signal(number)


@contextlib.contextmanager
def handling(handler: Any, *numbers: signal.Signals) -> Iterator[None]:
    """Use this handler for these signals within the block, if this is the main thread."""
    if threading.current_thread() is not threading.main_thread():
        numbers = ()
    before = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous or signal.SIG_DFL)
