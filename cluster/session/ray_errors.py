"""Ray's errors as text for a message, a log or a store."""

import click


def plain(error: object) -> str:
    """Ray colours a task's traceback, wherever the text may go."""
    return click.unstyle(str(error)).strip()


def cause_of(error: BaseException) -> str:
    """One line, with no full stop: what the task raised, or else what became of it."""
    cause = getattr(error, "cause", None) or error
    return plain(cause).partition("\n")[0].rstrip(".") or type(cause).__name__
