"""How calls look in Jupyter: notes are printed, and results are laid out as HTML tables."""

import logging
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from functools import wraps
from html import escape
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")

_MOST_ROWS = 60
# The classes keep MathJax from reading a name with two dollar signs as a formula.
_FRAME = '<div class="mathjax_ignore tex2jax_ignore">{}</div>'


def is_in_notebook() -> bool:
    """Whether this process is a Jupyter kernel."""
    ipython = sys.modules.get("IPython")
    return hasattr(ipython and ipython.get_ipython(), "kernel")


def show_note(note: str) -> None:
    """Print a note in a notebook, and elsewhere log it. This is the default `on_note`."""
    if is_in_notebook():
        print(note)
    else:
        logging.getLogger("ludogen").info("%s", note)


class _Rows(list[Any]):
    def _repr_html_(self) -> str:
        return _as_html(self)


def shown_as_table(function: Callable[P, R]) -> Callable[P, R]:
    """Decorate a function whose result, a dataclass or a list of them, is to show as a table."""

    @wraps(function)
    def call(*arguments: P.args, **named: P.kwargs) -> Any:
        result: Any = function(*arguments, **named)
        if is_dataclass(result):
            kind: Any = type(result)
            kind._repr_html_ = _as_html
        return _Rows(result) if type(result) is list and _are_records(result) else result

    return call


def _as_html(result: Any) -> str:
    return _FRAME.format(_html(result))


def _html(value: Any) -> str:
    if is_dataclass(value) or isinstance(value, Mapping):
        entries = ((key, item) for key, item in _entries(value).items() if not _is_empty(item))
        return _table(_cell(key, "th") + _cell(item) for key, item in entries)
    if isinstance(value, list | tuple):
        if _are_records(value):
            return _columns([_entries(record) for record in value])
        if value and all(isinstance(row, list | tuple) for row in value):
            return _table("".join(map(_cell, row)) for row in value)
        return ", ".join(map(_html, value))
    if isinstance(value, float):
        return f"{value:,.3f}" if abs(value) < 100 else f"{value:,.0f}"
    text = "" if value is None else escape(str(value))
    return f"<pre>{text}</pre>" if "\n" in text else text


def _columns(records: Sequence[Mapping[str, Any]]) -> str:
    """Lay out a row for each record. Of a long list, only the two ends are shown."""
    keys = [key for key in records[0] if not all(_is_empty(row.get(key)) for row in records)]
    hidden, half = len(records) - _MOST_ROWS, _MOST_ROWS // 2
    shown = [*records[:half], *records[-half:]] if hidden > 0 else records
    rows = ["".join(_cell(record.get(key)) for key in keys) for record in shown]
    if hidden > 0:
        rows.insert(half, f'<td colspan="{len(keys)}">{hidden:,} more</td>')
    return _table(["".join(_cell(key, "th") for key in keys), *rows])


def _table(rows: Iterable[str]) -> str:
    return "<table>" + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>"


def _cell(value: Any, tag: str = "td") -> str:
    side = "right" if type(value) in (int, float) else "left"
    return f'<{tag} style="text-align: {side}">{_html(value)}</{tag}>'


def _entries(record: Any) -> Mapping[str, Any]:
    if isinstance(record, Mapping):
        return record
    return {field.name: getattr(record, field.name) for field in fields(record)}


def _are_records(values: Sequence[Any]) -> bool:
    return bool(values) and all(map(is_dataclass, values))


def _is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, list | tuple) and not value)
