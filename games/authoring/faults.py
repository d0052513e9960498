"""Telling an exception in a user's game from one in Ludogen, wherever the rules were called."""

import contextlib
from collections.abc import Iterator

from ludogen.games.core.errors import InputError, LudogenError

game_modules: set[str] = set()
"""The top-level names of the users' games that this process has loaded."""


@contextlib.contextmanager
def blaming_games() -> Iterator[None]:
    """Turn what a user's game raises into an `InputError` that gives the file and line."""
    try:
        yield
    except Exception as error:
        if isinstance(error, LudogenError) or not game_modules:
            raise
        # It imports numba, which many commands never need.
        from ludogen.games.authoring.tracebacks import explain, is_authors

        if not is_authors(error, game_modules):
            raise
        raise InputError(f"The game fails: {explain(error)}") from error
