"""Running engines: a line in and a line out, within limits on time and output."""

import atexit
import contextlib
import os
import selectors
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from ludogen.agents.arena.referee import EngineFault
from ludogen.agents.players.engines.program import Program
from ludogen.games.core.errors import shown
from ludogen.games.core.files import MEBIBYTE

MAX_OUTPUT_BYTES = MEBIBYTE
"""The most that an engine may write for one move, to standard output and to standard error each."""


_SUPERVISOR = str(Path(__file__).with_name("supervisor.py"))
_CHUNK_BYTES = 1 << 16
_QUOTED_CHARACTERS = 160
_PARTING_SECONDS = 1
_MOST_IDLE = 8
_GRACE_SECONDS = 0.5


class EngineProcess:
    """One engine, started under its supervisor. After an `EngineFault` it can only be stopped.

    `startup` is the extra time, in seconds, that it gets for its first answer.
    """

    def __init__(self, program: Program, startup: float) -> None:
        self._link, theirs = socket.socketpair()
        pipe = subprocess.PIPE
        with theirs:
            self._supervisor = subprocess.Popen(
                [sys.executable, "-P", _SUPERVISOR, str(theirs.fileno()), *program.words],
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
        self._startup, self._last_errors = startup, b""
        if (report := self._reports.readline()) != b"\n":
            self.stop()
            raise program.cannot_start(f"{report.decode().strip() or 'its supervisor failed'}.")

    def ask(self, request: bytes, timeout: float) -> bytes:
        """Send a line, and return the line that answers it. Raises `EngineFault` if that fails."""
        if (early := self._read(self._output)).strip():
            raise EngineFault("flood", f"wrote {_quoted(early)} without being asked")
        deadline, answer, error_bytes = time.monotonic() + timeout + self._startup, b"", 0
        unsent = self._send(memoryview(request))
        while b"\n" not in answer.lstrip():
            if (left := deadline - time.monotonic()) <= 0:
                extra = f", and {self._startup:g} s to start up" if self._startup else ""
                raise EngineFault("timeout", f"gave no answer in {timeout:g} s{extra}")
            for ready, _ in self._selector.select(left):
                if ready.fd == self._input:
                    self._selector.unregister(self._input)
                    unsent = self._send(unsent)
                elif ready.fd == self._output:
                    answer += self._read(self._output)
                else:
                    error_bytes += len(self._read(self._errors))
            _check_sizes(len(answer), error_bytes)
        if unsent or b"\n" in answer.strip():
            raise EngineFault("flood", f"wrote more than it was asked for: {_quoted(answer)}")
        self._startup = 0
        return answer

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


def _check_sizes(output_bytes: int, error_bytes: int) -> None:
    if max(output_bytes, error_bytes) > MAX_OUTPUT_BYTES:
        stream = "output" if output_bytes > error_bytes else "error"
        limit = MAX_OUTPUT_BYTES // MEBIBYTE
        raise EngineFault("flood", f"wrote over {limit} MiB to standard {stream} for one move")


def _quoted(output: bytes) -> str:
    return shown(output.strip().decode(errors="replace"), _QUOTED_CHARACTERS)


# The engines that this process keeps running between moves and between jobs.
_idle: list[tuple[Program, EngineProcess]] = []  # the latest used is last
_lock = threading.Lock()


@contextlib.contextmanager
def running(program: Program, startup: float) -> Iterator[EngineProcess]:
    """Lend the caller an engine: an idle one, or a new one. It is stopped if the block raises."""
    engine = _take_idle(program) or EngineProcess(program, startup)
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
    """Stop this process's idle engines, except for the `keep` that were used last."""
    with _lock:
        surplus = [_idle.pop(0) for _ in range(len(_idle) - keep)]
    for _, engine in surplus:
        engine.stop(_GRACE_SECONDS)


def _take_idle(program: Program) -> EngineProcess | None:
    with _lock:
        for index, (started, _) in enumerate(_idle):
            if started == program:
                return _idle.pop(index)[1]
    return None
