"""Seconds from typing `ludogen evolve` to the first generation's line, cold and with a cache."""

import os
import subprocess
import sys
import tempfile
import time

TARGET = 20


def seconds_to_first_line(recipe: str, folder: str) -> tuple[float, bool]:
    """Also whether the command said that it was compiling."""
    command = [sys.executable, "-m", "ludogen.cluster", "evolve", "--recipe", recipe]
    started, seconds, compiled = time.monotonic(), float("nan"), False
    with subprocess.Popen(
        [*command, "--generations", "1"],
        cwd=folder,
        env={**os.environ, "LUDOGEN_CACHE_DIR": folder},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    ) as run:
        for line in run.stderr or ():
            compiled |= line.startswith("Compiling")
            if line.startswith("generation"):
                seconds = time.monotonic() - started
    return seconds, compiled


def main() -> None:
    for recipe in ("learn", "classic"):
        with tempfile.TemporaryDirectory() as folder:
            for cache in ("cold", f"cached (target {TARGET})"):
                seconds, compiled = seconds_to_first_line(recipe, folder)
                print(f"{recipe}, {cache}: {seconds:.1f} s{', compile announced' * compiled}")


if __name__ == "__main__":
    main()
