"""Settings as nested tables: reading them from TOML and `--set`, merging and writing them."""

import os
import re
import textwrap
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import tomlkit

from ludogen.agents.evolution.population import DesignRecord
from ludogen.agents.evolution.recipe import Settings
from ludogen.games.core.errors import InputError, shown
from ludogen.games.core.files import MEBIBYTE, read_text
from ludogen.games.core.formats import DATA_VERSION, check_version
from ludogen.games.core.options import Options, choices_of, normal_key
from ludogen.games.core.spec import split_items

LIMITS = ("generations", "minutes", "games")
ENDINGS = (*LIMITS, "patience")
_HARMLESS = (*ENDINGS, "strength")
_MAX_NESTING = 8
DESIGN_TABLE = "design"
"""The table in which `config DIR` reports the design that won. It is no setting."""

Values = dict[str, Any]


def read_config(path: Path) -> Values:
    """Return the tables of a TOML file with normalised keys, and its `version` if it has one."""
    if os.path.isdir(path):  # noqa: PTH112
        raise InputError(f"{path} is a folder, not settings. For a run, use `resume` or --from.")
    if not (path.suffix or os.path.exists(path)):  # noqa: PTH110
        raise InputError(f"There is no settings file {path}. To name a game, use --game {path}.")
    text = read_text(path, MEBIBYTE)
    try:
        values = _normalised(tomllib.loads(text), 0)
    except InputError as error:
        raise InputError(f"In {path}: {error}") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}{_line_of(error, text)}.") from None
    except RecursionError:
        raise InputError(f"{path} nests more than {_MAX_NESTING} deep.") from None
    if "version" in values:
        check_version(values["version"], DATA_VERSION, path)
    return values


def _line_of(error: ValueError, text: str) -> str:
    """Quote the line that tomllib names, so that a character which looks like a space shows."""
    found = re.search(r"\(at line (\d+),", str(error))
    return ": " + shown(text.split("\n")[int(found[1]) - 1]) if found else ""


def parse_assignment(text: str) -> tuple[str, Any]:
    """Split `KEY=VALUE`. The value is read as TOML, though a shell may have eaten its quotes."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals):
        raise InputError(f"--set takes KEY=VALUE, such as population.size=100, not {shown(text)}.")
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except (ValueError, RecursionError):
        is_list = value.startswith("[") and value.endswith("]")
        return key, _bare_items(value[1:-1]) if is_list else value


def _bare_items(text: str) -> list[str]:
    """Split a list that has lost its quotes. A `key=value` belongs to the spec before it."""
    items: list[str] = []
    for item in map(str.strip, split_items(text)):
        if items and "=" in item.partition(":")[0]:
            items[-1] += f",{item}"
        else:
            items.append(item)
    return items


def overlay(values: Values, changes: Mapping[str, Any]) -> Values:
    """Return `values` with `changes`, whose keys may be dotted. A new limit drops the old ones."""
    changes = _normalised(changes, 0)
    replaces_limits = any(limit in changes for limit in LIMITS)
    kept = {key: value for key, value in values.items() if not (replaces_limits and key in LIMITS)}
    return _merged(kept, changes)


def result_changes(before: Settings, after: Settings) -> list[str]:
    """Describe each difference between two runs' settings that would alter the results."""
    old, new = (dict(leaves(settings.model_dump(mode="json"))) for settings in (before, after))
    return [
        f"{key} from {shown(old.get(key))} to {shown(value)}"
        for key, value in new.items()
        if value != old.get(key) and key.partition(".")[0] not in _HARMLESS
    ]


def format_config(
    settings: Settings, placement: Options, winner: DesignRecord | None = None
) -> str:
    """Return every setting as TOML, each under a comment, and then a run's `winner`, if any."""
    lines = ["# Settings for `ludogen evolve THIS_FILE`. Any that is left out takes its default."]
    lines += ["", f"version = {DATA_VERSION}", *_table_lines(settings)]
    tables = {key: value for key, value in settings if isinstance(value, Options)}
    for name, table in {**tables, "runtime": placement}.items():
        lines += ["", "", *_comment(type(table).__doc__ or ""), f"[{name}]", *_table_lines(table)]
    if winner:
        about = (
            f"The run's best design: {winner.words}. `evolve` ignores this table. To fix a gene, "
            "give its value to the setting of that name."
        )
        lines += ["", "", *_comment(about), f"[{DESIGN_TABLE}]"]
        lines += [f"{key} = {_inline(value)}" for key, value in winner.genes]
    return "\n".join(lines) + "\n"


def _table_lines(table: Options) -> Iterator[str]:
    values = table.model_dump(mode="json")
    for key, field in table.fields().items():
        if isinstance(getattr(table, key), Options):
            continue
        choices = ", ".join(choices_of(field.annotation))
        yield ""
        yield from _comment(f"{field.description} {choices and f'Choices: {choices}.'}")
        yield f"# {key} =" if values[key] is None else f"{key} = {_inline(values[key])}"


def _comment(text: str) -> list[str]:
    return textwrap.wrap(" ".join(text.split()), 96, initial_indent="# ", subsequent_indent="# ")


def _inline(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{key} = {_inline(item)}' for key, item in value.items())} }}"
    return tomlkit.item(value).as_string()


def _normalised(values: Mapping[str, Any], depth: int) -> Values:
    """Return nested tables with normalised keys, from keys that may be dotted or in any case."""
    if depth > _MAX_NESTING:
        raise InputError(f"Settings may nest {_MAX_NESTING} deep at most.")
    tidy: Values = {}
    for written, value in values.items():
        key, dot, rest = normal_key(written).partition(".")
        value = {rest: value} if dot else value
        if isinstance(value, Mapping):
            value = _normalised(value, depth + 1)
        _add_once(tidy, key, value)
    return tidy


def _add_once(table: Values, key: str, value: Any) -> None:
    if key not in table:
        table[key] = value
    elif isinstance(value, dict) and isinstance(table[key], dict):
        for inner_key, inner_value in value.items():
            _add_once(table[key], inner_key, inner_value)
    else:
        raise InputError(f"The setting {key} is given twice. Remove one.")


def _merged(values: Values, changes: Values) -> Values:
    merged = dict(values)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = _merged(merged[key], value) if both_tables else value
    return merged


def leaves(values: Values, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each value in some nested tables, with its dotted key."""
    for key, value in values.items():
        if isinstance(value, dict):
            yield from leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
