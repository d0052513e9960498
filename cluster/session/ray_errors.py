"""Ray's errors as text for a message, a log or a store."""

import click


def plain(error: object) -> str:
    """Return an error's text without the colours that Ray gives a task's traceback."""
    return click.unstyle(str(error)).strip()


def cause_of(error: BaseException) -> str:
    """Return one line, with no full stop, that says what a task raised or what became of it."""
    cause = getattr(error, "cause", None) or error
    return plain(cause).partition("\n")[0].rstrip(".") or type(cause).__name__
