"""`ludogen play` at the other end of a real pseudo-terminal."""

import os
import pty
import re
import select
import subprocess

from processes import LUDOGEN, PATIENCE

_PROMPT = b"\n> "


class Terminal:
    def __init__(self, shell, *words):
        self._keyboard, theirs = pty.openpty()
        # setsid makes it the process's own terminal, so that Ctrl-C is a signal.
        self._process = subprocess.Popen(
            ["setsid", "--ctty", *LUDOGEN, "play", *map(str, words)],
            cwd=shell.folder,
            env=shell.environment,
            **dict.fromkeys(["stdin", "stdout", "stderr"], theirs),
        )
        os.close(theirs)
        self.screen, self.status = "", None
        self.latest = self._read()

    def type(self, keys):
        """What the program says next, up to its prompt or its end."""
        os.write(self._keyboard, keys.encode())
        self.latest = self._read()
        return self.latest

    def offered(self):
        *_, moves = re.findall(r"(?:Moves: |Enter plays )(.*(?:\n  .*)*)", self.screen)
        return moves.split()

    def _read(self):
        said = b""
        while not said.endswith(_PROMPT):
            assert select.select([self._keyboard], [], [], PATIENCE)[0], self.screen + str(said)
            try:
                said += os.read(self._keyboard, 65536)
            except OSError:
                os.close(self._keyboard)
                self.status = self._process.wait(PATIENCE)
                break
        text = said.decode().replace("\r\n", "\n")
        self.screen += text
        return text
