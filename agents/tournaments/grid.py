"""Sweeping a player's options: `simple:keep=1|2,danger=2|3` stands for four players."""

from itertools import islice, product

from ludogen.agents.tournaments.tournament import MOST_PLAYERS
from ludogen.games.core.errors import InputError, shown
from ludogen.games.core.spec import format_spec, parse_spec, split_items


def expand_grid(text: str) -> list[str]:
    """A spec for each combination of values. Brackets quote a `|`, except around a player."""
    if "|" not in text or "=" not in text.partition(":")[2]:
        return [text]
    name = parse_spec(text)[1].get("name")
    head, _, rest = text.partition(":")
    items = [item.partition("=") for item in split_items(rest)]
    axes = [_settings(key.strip(), value) for key, _, value in items if not _is(key, "name")]
    points = list(islice(product(*axes), MOST_PLAYERS + 1))
    if len(points) > MOST_PLAYERS:
        raise InputError(f"{shown(text)} makes over {MOST_PLAYERS} players. Sweep fewer values.")
    specs = []
    for point in points:
        swept = [setting for setting, axis in zip(point, axes, strict=True) if len(axis) > 1]
        named = [format_spec("", {"name": " ".join([name, *swept])})[1:]] if name else []
        specs.append(f"{head}:{','.join([*point, *named])}")
    return specs


def _settings(key: str, values: str) -> list[str]:
    settings = []
    for value in [one.strip() for one in split_items(values, "|")] or [values]:
        holds_spec = (
            (_is(key, "policy") or _is(key, "net"))
            and value.startswith("[")
            and value.endswith("]")
        )
        choices = [f"[{spec}]" for spec in expand_grid(value[1:-1])] if holds_spec else [value]
        settings += [f"{key}={choice}" for choice in choices]
    return settings


def _is(key: str, wanted: str) -> bool:
    return key.strip().lower() == wanted
