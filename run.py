"""Run Ludogen from this checkout, installing it into .venv first if need be.

python3 run.py ARGS...            ludogen ARGS...
python3 run.py test [ARGS...]     pytest ARGS...
"""

import hashlib
import os
import platform
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
# Written last, so an install that was cut off leaves none.
STAMP = VENV / "ludogen-installed"
OLDEST_PYTHON, NEWEST_PYTHON = (3, 11), (3, 14)
PACKAGES = ("games", "agents", "cluster")
# Half of all that is installed: the libraries' own tests, Ray's parts for machine learning, and
# packages of which little or no Python is used.
RARELY_IMPORTED = (
    r"site-packages/(.*/tests|ray/(data|llm|rllib|serve|train|tune)|pygments/lexers"
    r"|debugpy|fontTools|mypyc?|narwhals|onnxruntime/\w+|open_spiel|plotly|scipy)/"
)
# One more than the cores, since many tests wait for Ray, a browser or another's compiling.
TEST_PROCESSES = min((os.cpu_count() or 1) + 1, 4)
IN_PARALLEL = [f"-n{TEST_PROCESSES}", "--dist=loadgroup", "--no-loadscope-reorder"]


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def call(command: list, advice: str) -> None:
    if subprocess.call(command, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=sys.stderr):
        sys.exit(f"Error: {shlex.join(map(str, command))} failed. {advice}")


def fingerprint() -> str:
    """Includes this folder's path, since a venv does not survive a move."""
    files = [(ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt")]
    return hashlib.sha256(b"\0".join([bytes(ROOT), *files])).hexdigest()


def has_pip() -> bool:
    command = [str(PYTHON), "-m", "pip", "--version"]
    return PYTHON.exists() and subprocess.run(command, capture_output=True).returncode == 0


def check_has_wheels() -> None:
    """Otherwise pip would report a conflict of versions, or fail to compile LLVM's bindings."""
    if sys.version_info[:2] > NEWEST_PYTHON:
        sys.exit(
            f"Error: Ray has no build for Python {platform.python_version()}. "
            "Run this file with Python 3.11 to 3.14, such as python3.14."
        )
    system, machine = platform.system(), platform.machine()
    if (system, machine) == ("Darwin", "x86_64"):
        sys.exit(
            "Error: Ray and numba have no builds for Intel Macs. Use Linux, such as the image of "
            "deploy/Dockerfile. On Apple silicon, run this file with an arm64 Python."
        )
    if system == "Windows":
        sys.exit("Error: Ludogen does not run on Windows itself. Use WSL.")
    is_glibc = platform.libc_ver()[0] == "glibc"
    if system != "Darwin" and not (is_glibc and machine in ("x86_64", "aarch64")):
        sys.exit(
            f"Error: Ray has no build for this {system} on {machine}. "
            "It needs Linux with glibc, on x86-64 or 64-bit ARM, or macOS on Apple silicon."
        )


def compile_bytecode() -> None:
    """On every core, where pip uses one. A file that this misses is compiled when imported."""
    folders = ["lib", *(ROOT / name for name in PACKAGES)]
    command = [PYTHON, "-m", "compileall", "-j0", "-x", RARELY_IMPORTED, *folders]
    subprocess.run(command, cwd=VENV, capture_output=True)


def install(target: str) -> None:
    stamp = STAMP.read_text().split() if STAMP.exists() and PYTHON.exists() else []
    if stamp[:1] == [fingerprint()] and stamp[-1].startswith(target):
        return
    STAMP.unlink(missing_ok=True)
    if not has_pip():
        check_has_wheels()
        say(f"Making a virtual environment in {VENV}")
        call([sys.executable, "-m", "venv", VENV], "On Debian or Ubuntu, install python3-venv.")
    say("Installing Ludogen and what it needs. The first time, this takes a minute or two.")
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    pip += ["--no-compile", "-c", "constraints.txt", "-e", target]
    call(pip, "Mend what pip reports, and try again.")
    compile_bytecode()
    STAMP.write_text(f"{fingerprint()} {target}\n")
    activate = shlex.quote(str(VENV / "bin" / "activate"))
    say(f"Installed. To type `ludogen` in place of `python3 run.py`, first run: . {activate}")


def main(arguments: list) -> None:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(
            f"Error: Ludogen needs Python 3.11 or later, and this is {sys.version.split()[0]}. "
            "Run this file with a newer one, such as python3.12."
        )
    # It could put other versions ahead of the pinned ones.
    os.environ.pop("PYTHONPATH", None)
    if arguments[:1] == ["test"]:
        install(".[test]")
        os.chdir(ROOT)
        command = [PYTHON, "-P", "-m", "pytest", *IN_PARALLEL, *arguments[1:]]
    else:
        install(".")
        os.environ["LUDOGEN_COMMAND"] = shlex.join(["python3", sys.argv[0]])
        command = [VENV / "bin" / "ludogen", *arguments]
    os.execv(command[0], command)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
