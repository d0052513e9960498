"""Runs an engine, and kills it and all its descendants when it ends or its owner lets go.

    supervisor.py LINK PROGRAM ARGUMENT...

LINK is a socket's descriptor. This writes a line to it once the engine has started, which is
empty or says why it could not, and later the engine's exit status. The owner writes nothing: its
end closes however it dies. This file imports little, since every restart waits for it.
"""

import contextlib
import ctypes
import os
import selectors
import signal
import subprocess
import sys

_SET_CHILD_SUBREAPER = 36


def supervise(link: int, words: list[str]) -> None:
    """Run the command `words`, and report on the socket `link`, until either of them ends."""
    if sys.platform == "linux":
        # Then even a descendant that makes itself a daemon stays below this process.
        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signals = _signal_pipe(signal.SIGCHLD, signal.SIGTERM)
    try:
        engine = subprocess.Popen(words, start_new_session=True)
    except OSError as error:
        _report(link, error.strerror or repr(error))
        return
    try:
        _let_go_of_pipes()
        _report(link, "")
        waiting = selectors.DefaultSelector()
        for descriptor in (link, signals):
            waiting.register(descriptor, selectors.EVENT_READ)
        while engine.poll() is None:
            ready = [key.fd for key, _ in waiting.select()]
            if link in ready or signal.SIGTERM in os.read(signals, 256):
                return
        _report(link, str(engine.returncode))
    finally:
        _kill_descendants(engine)


def _signal_pipe(*numbers: int) -> int:
    """Return a descriptor from which the numbers of these signals can be read as they arrive."""
    arrived, arriving = os.pipe()
    os.set_blocking(arriving, False)
    signal.set_wakeup_fd(arriving)
    for number in numbers:
        signal.signal(number, lambda *_: None)
    return arrived


def _let_go_of_pipes() -> None:
    nothing = os.open(os.devnull, os.O_RDWR)
    for standard in range(3):
        os.dup2(nothing, standard)


def _report(link: int, line: str) -> None:
    with contextlib.suppress(OSError):
        os.write(link, f"{line}\n".encode())


def _kill_descendants(engine: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(OSError):
        os.killpg(engine.pid, signal.SIGKILL)
    engine.wait()
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return
    import psutil  # slow to import, and most engines leave no children

    # The children of each one killed are handed to this process, and go in the next round.
    while children := psutil.Process().children():
        for child in children:
            with contextlib.suppress(psutil.Error):
                child.kill()
        with contextlib.suppress(ChildProcessError):
            for child in children:
                os.waitpid(child.pid, 0)


if __name__ == "__main__":
    # Ray kills a departing worker's children outright, so the supervisor proper is a grandchild.
    if supervisor := os.fork():
        os.closerange(0, int(sys.argv[1]) + 1)
        os.waitpid(supervisor, 0)
    else:
        supervise(int(sys.argv[1]), sys.argv[2:])
