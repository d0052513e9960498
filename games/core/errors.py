"""The errors that Ludogen raises on purpose."""

import contextlib
import difflib
from collections.abc import Iterable, Iterator


class LudogenError(Exception):
    """A failure whose message is all that the user needs."""


class InputError(LudogenError, ValueError):
    """The user gave something wrong; the message names the cause and the fix."""


class EditedError(InputError):
    """A user's code has been edited since a run or a file that needs it was stored."""


def shown(value: object, limit: int = 80) -> str:
    """Quote a user's value for a message, cut short and with control characters escaped."""
    try:
        text = repr(value)
    except ValueError:
        # Python refuses to write out an integer of thousands of digits.
        return "a huge number"
    return text if len(text) <= limit else f"{text[:limit]}..."


def unknown(kind: str, name: str, valid: Iterable[str]) -> InputError:
    """Return the error for a misspelt `name` of some `kind`, with the nearest `valid` ones."""
    names = list(valid)
    near = difflib.get_close_matches(name[:80], names, n=3, cutoff=0.6)
    if near:
        hint = f"Did you mean {' or '.join(near)}?"
    else:
        hint = f"Choose from: {', '.join(names)}." if names else "There are none."
    return InputError(f"Unknown {kind} {shown(name)}. {hint}")


@contextlib.contextmanager
def naming(subject: object) -> Iterator[None]:
    """Put `subject` and a colon before the message of any `InputError` raised in the block."""
    try:
        yield
    except InputError as error:
        kind = EditedError if isinstance(error, EditedError) else InputError
        raise kind(f"{subject}: {error}") from None


@contextlib.contextmanager
def way_on(advice: str) -> Iterator[None]:
    """Append `advice`, on how to go on with the edited code, to any `EditedError` in the block."""
    try:
        yield
    except EditedError as error:
        raise InputError(f"{error} {advice}") from None
