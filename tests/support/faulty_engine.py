"""An engine that plays its first legal move, and misbehaves as told when its seed says so.

faulty_engine.py FAULT ONE_IN [LOG]
"""

import json
import os
import signal
import subprocess
import sys
import time

SLEEPER = [sys.executable, "-S", "-c", "import time; time.sleep(600)"]


def flood(stream, text):
    while True:
        stream.write(text * 1000)


def breed():
    """A child, and an orphan in a session of its own. Both hold the engine's pipes."""
    subprocess.Popen(SLEEPER)
    launcher = f"import subprocess; subprocess.Popen({SLEEPER!r}, start_new_session=True)"
    subprocess.run([sys.executable, "-S", "-c", launcher], check=True)


FAULTS = {
    "none": lambda: None,
    "crash": lambda: sys.exit("out of cheese"),
    "signal": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "hang": lambda: time.sleep(600),
    "close": lambda: (os.close(1), time.sleep(600)),
    "flood": lambda: flood(sys.stdout, "x"),
    "blanks": lambda: flood(sys.stdout, "\n"),
    "stderr": lambda: flood(sys.stderr, "noise\n"),
    "twice": lambda: '{"move": "a"}\n{"move": "b"}',
    "junk": lambda: "\x1b[2J thinking",
    "error": lambda: '{"error": "no idea"}',
    "illegal": lambda: '{"move": "z9-z9"}',
    "breed": breed,
    "breed-crash": lambda: (breed(), sys.exit(3)),
    "breed-hang": lambda: (breed(), time.sleep(600)),
}

fault, one_in, *log = sys.argv[1:]
for line in sys.stdin:
    request = json.loads(line)
    if log:
        with open(log[0], "a") as file:  # noqa: PTH123
            file.write(
                json.dumps({**request, "pid": os.getpid(), "home": os.getenv("HOME")}) + "\n"
            )
    answer = FAULTS[fault]() if request["seed"] % int(one_in) == 0 else None
    os.write(1, f"{answer or json.dumps({'move': request['legal'][0]})}\n".encode())
