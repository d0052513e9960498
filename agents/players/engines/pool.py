"""The engines that this process keeps running between moves and between jobs."""

import atexit
import contextlib
import threading
from collections.abc import Iterator

from ludogen.agents.players.engines.process import EngineProcess
from ludogen.agents.players.engines.program import Program

_MOST_IDLE = 8
_GRACE_SECONDS = 0.5

_idle: list[tuple[Program, EngineProcess]] = []  # the latest used is last
_lock = threading.Lock()


@contextlib.contextmanager
def running(program: Program, startup: float) -> Iterator[EngineProcess]:
    """An engine for the caller alone. If the block raises, the next caller gets a new one."""
    engine = _take(program) or EngineProcess(program, startup)
    try:
        yield engine
    except BaseException:
        engine.stop()
        raise
    with _lock:
        _idle.append((program, engine))
    stop_engines(keep=_MOST_IDLE)


@atexit.register
def stop_engines(keep: int = 0) -> None:
    """Stop those that are idle, but for the latest used."""
    with _lock:
        surplus = [_idle.pop(0) for _ in range(len(_idle) - keep)]
    for _, engine in surplus:
        engine.stop(_GRACE_SECONDS)


def _take(program: Program) -> EngineProcess | None:
    with _lock:
        for index, (started, _) in enumerate(_idle):
            if started == program:
                return _idle.pop(index)[1]
    return None
