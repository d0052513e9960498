"""A user's `play` that raises, or never returns, ends a command cleanly."""

import signal
from pathlib import Path

import psutil
import pytest
from processes import read_until, wait_until

SOURCE = (Path(__file__).parents[2] / "examples" / "connect_four.py").read_text()
PLAY = "def play(rules: Rules, state: Array, move: int) -> None:\n"
# Only in positions that the check's random games do not reach: with the first two columns full.
FAULTS = """\
    if (state[0] | state[1]) == 0b111111_0_111111:
        if state[0] & 1:
            raise ValueError("no discs left")
        print("looping")
        while move >= 0:
            state[0] ^= 1
"""
PERFT = ("perft", "--game", "mine.py", "--depth", 2, "--position")


@pytest.fixture(autouse=True)
def faulty_game(shell):
    (shell.folder / "mine.py").write_text(SOURCE.replace(PLAY, PLAY + FAULTS))


def test_an_exception_is_one_line_that_names_its_place(shell):
    failed, line = (
        shell.run(*PERFT, "XOXOXO/XOXOXO/-/-/-/-/-"),
        SOURCE[: SOURCE.index(PLAY)].count("\n") + 4,
    )
    (message,) = failed.stderr.splitlines()
    assert failed.returncode == 2
    assert message.startswith("Error: The game fails: ")
    assert message.endswith(f"mine.py, line {line}: ValueError: no discs left.")


def test_ctrl_c_ends_an_endless_loop(shell):
    command = shell.start(*PERFT, "OXOXOX/XOXOXO/-/-/-/-/-")
    read_until(command, "looping")
    # numba's `print` would swallow a Ctrl-C that came before it had returned.
    times = psutil.Process(command.pid).cpu_times
    printed = times().user
    wait_until(lambda: times().user > printed + 0.05, "the loop is under way")
    command.send_signal(signal.SIGINT)
    interrupted = shell.finish(command)
    assert (interrupted.returncode, interrupted.stderr.strip()) == (130, "")
