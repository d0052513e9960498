"""The options of a player whose code is not Ludogen's, and may take any."""

import json
import math
from collections.abc import Mapping
from typing import Any, Self

from pydantic import PrivateAttr

from ludogen.agents.players.spec import PlayerSpec


class OpenSpec(PlayerSpec):
    """Keeps the keys that are not its fields, to pass them on."""

    _further: dict[str, str] = PrivateAttr(default_factory=dict)

    @classmethod
    def checked(cls, values: Mapping[str, Any], where: str) -> Self:
        spec = super().checked({key: values[key] for key in values if key in cls.fields()}, where)
        spec._further = {key: values[key] for key in values if key not in cls.fields()}
        return spec

    def changed_options(self) -> dict[str, Any]:
        return super().changed_options() | self._further

    def further_options(self) -> dict[str, Any]:
        return {key: _value(text) for key, text in self._further.items()}


def _value(text: str) -> Any:
    """A finite number, true or false as itself, and anything else as text."""
    try:
        value = json.loads(text.lower())
    except (ValueError, RecursionError):
        return text
    is_plain = isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))
    return value if is_plain else text
