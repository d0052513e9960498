"""How an engine says that it is busy with a slow start, such as compiling, which is not timed."""

import contextlib
import sys
from collections.abc import Iterator

PREPARING, PREPARED = "The engine is preparing.", "The engine is prepared."
"""The lines that it writes to standard error, before and after."""


@contextlib.contextmanager
def preparing() -> Iterator[None]:
    """Tell a Ludogen that runs this process as an engine not to time the block."""
    print(PREPARING, file=sys.stderr, flush=True)
    yield
    print(PREPARED, file=sys.stderr, flush=True)
