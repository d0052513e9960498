"""The entry point: it runs a command, and turns what goes wrong into a message and a status."""

import errno
import gc
import io
import os
import sys

import click

# Importing each of these adds its commands to the group.
from ludogen.cluster.cli import (  # noqa: F401
    analysis,
    brains,
    contests,
    engine,
    evolution,
    games,
    play,
    playtests,
    runs,
    studies,
    system,
)
from ludogen.cluster.cli.output import ludogen, tell
from ludogen.games.authoring.faults import blaming_games
from ludogen.games.core.errors import InputError, LudogenError

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130
_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)


def main() -> None:
    """Run the command that `sys.argv` names, and exit with its status."""
    # No kernel uses BLAS, whose threads would only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Importing and compiling make many objects and little garbage.
    gc.set_threshold(50_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Escape the characters that the locale lacks, as standard error does.
        sys.stdout.reconfigure(errors="backslashreplace")
    status = _run()
    _drop_unwritten_output()
    sys.exit(status)


def _drop_unwritten_output() -> None:
    """Python would try to write it again at exit, and fail with its own message and status."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _run() -> int:
    try:
        with blaming_games():
            return ludogen.main(prog_name="ludogen", standalone_mode=False) or 0
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except LudogenError as error:
        tell(f"Error: {error}")
        return BAD_INPUT if isinstance(error, InputError) else FAILED
    except OSError as error:
        if error.filename is None and error.errno not in _DISK_ERRORS:
            raise
        tell(f"Error: Cannot use {error.filename or 'the disk'}: {error.strerror}.")
        return BAD_INPUT if error.errno == errno.ENAMETOOLONG else FAILED
    except (click.Abort, KeyboardInterrupt):
        return INTERRUPTED
