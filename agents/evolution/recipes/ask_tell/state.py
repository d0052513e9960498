"""What a user's strategy may keep from one generation to the next."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ludogen.games.core.errors import InputError, shown

_MAX_NESTING = 32


def stored_form(value: Any, name: str = "state", depth: int = 0) -> Any:
    """A copy just as a run's store would give it back, so that a resume changes nothing."""
    if depth > _MAX_NESTING:
        raise InputError(f"it nests more than {_MAX_NESTING} deep.")
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or type(value) in (bool, float, str):
        return value
    if type(value) is int and value.bit_length() < 64:
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and value.itemsize <= 8:
        return np.array(value, value.dtype.newbyteorder("="), order="C")
    if type(value) in (list, tuple):
        return [stored_form(item, f"{name}[{at}]", depth + 1) for at, item in enumerate(value)]
    if type(value) is dict and all(isinstance(key, str | int | np.integer) for key in value):
        return {
            stored_form(key, name): stored_form(item, f"{name}[{key!r}]", depth + 1)
            for key, item in value.items()
        }
    raise InputError(
        f"{name} is the {type(value).__name__} {shown(value)}. Use numbers of 64 bits, strings, "
        "lists, numpy arrays of numbers, and dicts whose keys are strings or integers."
    )


def non_finite(value: Any, name: str) -> Iterator[str]:
    """Clauses that say where a genome or a stored form has NaN or infinity, one for each array."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from non_finite(item, f"{name}[{key!r}]")
    elif isinstance(value, float | np.ndarray) and not (is_finite := np.isfinite(value)).all():
        at = [int(index) for index in np.unravel_index(is_finite.argmin(), is_finite.shape)]
        what = "NaN" if np.isnan(np.asarray(value)[*at]) else "infinity"
        yield f"{name}{at or ''} is {what}"
