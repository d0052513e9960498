"""Running engines: lines in and lines out, within limits on time and output."""

import atexit
import contextlib
import gc
import os
import selectors
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from ludogen.agents.arena.referee import EngineFault
from ludogen.agents.players.engines.preparing import PREPARED, PREPARING
from ludogen.agents.players.engines.program import Program
from ludogen.games.core.errors import shown
from ludogen.games.core.files import MEBIBYTE

_PREPARING_SECONDS = 600
# For one move, an engine may write a mebibyte to each stream, and another after each such time.
_SECONDS_A_MEBIBYTE = 10
_SUPERVISOR = str(Path(__file__).with_name("supervisor.py"))
_CHUNK_BYTES = 1 << 16
_QUOTED_CHARACTERS = 160
_PARTING_SECONDS = 1
_MOST_IDLE = 8
_GRACE_SECONDS = 0.5


class Reply(NamedTuple):
    """The lines with which an engine answered, and the seconds that it took."""

    lines: list[str]
    seconds: float


class EngineProcess:
    """One engine, started under its supervisor. After an `EngineFault` it can only be stopped."""

    is_strict = False
    """Whether it is a fault to write a line that answers no request."""

    grace: float = 0
    """Extra seconds for the next answer, which do not count as thinking."""

    def __init__(self, program: Program) -> None:
        words = program.command()
        self._link, theirs = socket.socketpair()
        pipe = subprocess.PIPE
        with theirs:
            self._supervisor = subprocess.Popen(
                [sys.executable, "-P", _SUPERVISOR, str(theirs.fileno()), *words],
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                cwd=program.working_folder(),
                env=program.environment(),
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        assert self._supervisor.stdin and self._supervisor.stdout and self._supervisor.stderr
        self._pipes = (self._supervisor.stdin, self._supervisor.stdout, self._supervisor.stderr)
        self._input, self._output, self._errors = (pipe.fileno() for pipe in self._pipes)
        self._reports = self._link.makefile("rb")
        self._selector = selectors.PollSelector()
        for end in self._pipes:
            os.set_blocking(end.fileno(), False)
        for reading in (self._output, self._errors):
            self._selector.register(reading, selectors.EVENT_READ)
        self._last_errors, self._started = b"", 0.0
        self._is_preparing = self._has_prepared = False
        if (report := self._reports.readline()) != b"\n":
            self.stop()
            raise program.cannot_start(f"{report.decode().strip() or 'its supervisor failed'}.")

    def greet(self) -> None:
        """Say whatever must come before the first request."""

    def ask(self, request: str, timeout: float, is_last: Callable[[str], bool]) -> Reply:
        """Send some lines, and read until one `is_last`. Raises `EngineFault` if that fails."""
        if (early := self._read(self._output)).strip() and self.is_strict:
            raise EngineFault("flood", f"wrote {_quoted(early)} without being asked")
        output = _Output(is_last)
        with _without_collections():
            self._started = time.monotonic()
            unsent = self._send(memoryview(f"{request}\n".encode()))
            while not output.is_whole:
                unsent = self._listen(unsent, output, timeout)
            seconds = max(0.0, time.monotonic() - self._started - self.grace)
        if unsent or (self.is_strict and output.rest.strip()):
            said = f"{output.lines[-1]}\n".encode() + output.rest
            raise EngineFault("flood", f"wrote more than it was asked for: {_quoted(said)}")
        self.grace = 0
        return Reply(output.lines, seconds)

    def _listen(self, unsent: memoryview, output: "_Output", timeout: float) -> memoryview:
        """Wait once for the engine to read or write, and return what is still to be sent."""
        patience = timeout + (_PREPARING_SECONDS if self._is_preparing else self.grace)
        left = self._started + patience - time.monotonic()
        for ready, _ in self._selector.select(max(left, 0)):
            if ready.fd == self._input:
                self._selector.unregister(self._input)
                unsent = self._send(unsent)
            elif ready.fd == self._output:
                output.add(self._read(self._output))
            else:
                output.error_bytes += len(self._read(self._errors))
                self._follow_preparation()
        output.check_size(time.monotonic() - self._started)
        if left <= 0 and not output.is_whole:
            extra = f", and {self.grace:g} s to start up" if self.grace else ""
            raise EngineFault("timeout", f"gave no answer in {timeout:g} s{extra}")
        return unsent

    def _follow_preparation(self) -> None:
        """Once in its life, an engine may stop the count of its time while it prepares."""
        if self._has_prepared:
            return
        self._is_preparing = self._is_preparing or PREPARING.encode() in self._last_errors
        if self._is_preparing and PREPARED.encode() in self._last_errors:
            self._is_preparing, self._has_prepared = False, True
            self._started, self.grace = time.monotonic(), 0

    def stop(self, grace: float = 0) -> None:
        """End its input, give it so many seconds to leave, and kill whatever is left of it."""
        try:
            self._pipes[0].close()
            if grace:
                self._exit_status(grace)
        finally:
            with contextlib.suppress(OSError):
                # Closing is not enough if a fork of this process holds the socket too.
                self._link.shutdown(socket.SHUT_RDWR)
            for opened in (self._reports, self._link, self._selector, *self._pipes):
                opened.close()
        self._supervisor.wait()

    def _send(self, unsent: memoryview) -> memoryview:
        """Write as much as the pipe takes, and return the rest. This never blocks."""
        try:
            unsent = unsent[os.write(self._input, unsent) :]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            raise self._crash("closed its input") from None
        if unsent:
            self._selector.register(self._input, selectors.EVENT_WRITE)
        return unsent

    def _read(self, pipe: int) -> bytes:
        try:
            chunk = os.read(pipe, _CHUNK_BYTES)
        except BlockingIOError:
            return b""
        if pipe == self._errors:
            self._last_errors = (self._last_errors + chunk)[-_CHUNK_BYTES:]
            if not chunk and pipe in self._selector.get_map():
                self._selector.unregister(pipe)
        elif not chunk:
            raise self._crash("closed its output")
        return chunk

    def _crash(self, symptom: str) -> EngineFault:
        status = self._exit_status(_PARTING_SECONDS)
        if status is not None and status < 0:
            symptom = f"was killed by signal {-status} ({signal.strsignal(-status)})"
        elif status is not None:
            symptom = f"exited with status {status}"
        self._read(self._errors)
        last_line = self._last_errors.strip().rpartition(b"\n")[2]
        return EngineFault(
            "crash", symptom + (f", saying {_quoted(last_line)}" if last_line else "")
        )

    def _exit_status(self, patience: float) -> int | None:
        self._link.settimeout(patience)
        with contextlib.suppress(OSError, ValueError):
            return int(self._reports.readline())
        return None


class _Output:
    """What an engine writes in answer to one request, cut into lines as it comes."""

    def __init__(self, is_last: Callable[[str], bool]) -> None:
        self._is_last, self._bytes = is_last, 0
        self.lines: list[str] = []
        self.rest, self.is_whole, self.error_bytes = b"", False, 0

    def add(self, chunk: bytes) -> None:
        self._bytes += len(chunk)
        *ended, self.rest = (self.rest + chunk).split(b"\n")
        for index, line in enumerate(ended):
            self.lines.append(line.decode("utf-8-sig", "replace").strip())
            if self._is_last(self.lines[-1]):
                self.rest, self.is_whole = b"\n".join([*ended[index + 1 :], self.rest]), True
                return

    def check_size(self, seconds: float) -> None:
        mebibytes = 1 + int(seconds / _SECONDS_A_MEBIBYTE)
        if max(self._bytes, self.error_bytes) > mebibytes * MEBIBYTE:
            stream = "output" if self._bytes > self.error_bytes else "error"
            reason = f"wrote over {mebibytes} MiB to standard {stream} for one move"
            raise EngineFault("flood", reason)


@contextlib.contextmanager
def _without_collections() -> Iterator[None]:
    """A full garbage collection can take a tenth of a second, which must not go on a clock."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _quoted(output: bytes) -> str:
    return shown(output.strip().decode(errors="replace"), _QUOTED_CHARACTERS)


# The engines that this process keeps running between moves and between jobs.
_idle: list[tuple[Hashable, EngineProcess]] = []  # the latest used is last
_lock = threading.Lock()
_Engine = TypeVar("_Engine", bound=EngineProcess)


@contextlib.contextmanager
def running(owner: Hashable, start: Callable[[], _Engine]) -> Iterator[_Engine]:
    """Lend the owner's engine, which is started if need be. It is stopped if the block raises."""
    idle = _take_idle(owner)
    engine = idle or start()
    try:
        if idle is None:
            engine.greet()
        yield engine
    except BaseException:
        engine.stop()
        raise
    with _lock:
        _idle.append((owner, engine))
    stop_engines(keep=_MOST_IDLE)


@atexit.register
def stop_engines(keep: int = 0) -> None:
    """Stop this process's idle engines, except for the `keep` that were used last."""
    with _lock:
        surplus = [_idle.pop(0) for _ in range(len(_idle) - keep)]
    for _, engine in surplus:
        engine.stop(_GRACE_SECONDS)


def _take_idle(owner: Hashable) -> Any:
    with _lock:
        for index, (known, _) in enumerate(_idle):
            if known == owner:
                return _idle.pop(index)[1]
    return None
