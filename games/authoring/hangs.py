"""Noticing that a method of a user's class does not return.

A thread looks at the other threads' stacks now and then, so the calls themselves cost nothing more.
The method is not interrupted, since it may only be slow, or have stopped in a debugger.
"""

import contextlib
import functools
import logging
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from types import FrameType

from ludogen.games.authoring.faults import game_modules
from ludogen.games.core.errors import shown

PATIENCE_SECONDS, _LOOKS = 10, 10
HANG = "The game seems to hang"
"""How each of these notes begins."""

_listeners: list[Callable[[str], None]] = [logging.getLogger(__name__).warning]


@contextlib.contextmanager
def telling_hangs(listener: Callable[[str], None]) -> Iterator[None]:
    """Within the block, notes go to `listener`, in another thread, rather than to the log."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


@functools.cache
def watch_for_hangs() -> None:
    """Start the thread, once in a process."""
    threading.Thread(target=_watch, name="hangs", daemon=True).start()


def _watch() -> None:
    # Holding a frame keeps another call from getting the same one.
    looks: dict[FrameType, int] = {}
    while True:
        time.sleep(PATIENCE_SECONDS / _LOOKS)
        calls = {call: top for top in sys._current_frames().values() if (call := _users_call(top))}
        looks = {call: looks.get(call, 0) + 1 for call in calls}
        for call, top in calls.items():
            if looks[call] == _LOOKS + 1:
                # A listener may be a user's, or talk to a cluster that has gone.
                with contextlib.suppress(Exception):
                    _listeners[-1](_note(call, top))


def _module_of(frame: FrameType | None) -> str:
    return str(frame.f_globals.get("__name__")) if frame else ""


def _is_users(frame: FrameType) -> bool:
    return _module_of(frame).partition(".")[0] in game_modules


def _users_call(top: FrameType) -> FrameType | None:
    """Return the frame of the user's method that Ludogen has called, if the stack has one."""
    frames = (frame for frame, _ in traceback.walk_stack(top) if _is_users(frame))
    return next((f for f in frames if _module_of(f.f_back).startswith("ludogen.games.")), None)


def _note(call: FrameType, top: FrameType) -> str:
    busy = next(frame for frame, _ in traceback.walk_stack(top) if _is_users(frame))
    return (
        f"{HANG}: {call.f_code.co_name} has not returned after {PATIENCE_SECONDS} s, and is at "
        f"{busy.f_code.co_filename}, line {busy.f_lineno}. {_position(call)} "
        "Press Ctrl-C, or use `ludogen stop`."
    )


def _position(call: FrameType) -> str:
    """Find the moves so far among the variables of `games/foreign/host.py`, which made the call."""
    for frame, _ in traceback.walk_stack(call.f_back):
        names = frame.f_locals
        with contextlib.suppress(Exception):
            if frame.f_code.co_name == "answer":
                positions = names["self"].positions
                text = positions.text_of(positions.state_at(names["address"]))
            else:
                text = names["source"].text(names["path"])
            return f"The position is {shown(text, 400)}."
    return f"The position holds {shown(getattr(call.f_locals.get('self'), '__dict__', {}), 400)}."
