"""A progress bar and notes in a notebook's cell, through the callbacks that a call takes anyway."""

import inspect
import sys
import time
from collections.abc import Callable
from functools import wraps
from html import escape
from typing import Any, ParamSpec, TypeVar, get_args

P = ParamSpec("P")
R = TypeVar("R")

_SECONDS_BETWEEN_UPDATES = 0.25


def showing_progress(function: Callable[P, R]) -> Callable[P, R]:
    @wraps(function)
    def call(*arguments: P.args, **named: P.kwargs) -> R:
        if not _is_in_notebook():
            return function(*arguments, **named)
        bar, taken = _Bar(), _keywords_of(function)
        for name in taken.intersection(["on_start", "on_generation", "on_progress"]):
            named[name] = _both(getattr(bar, name), named.get(name))
        if "on_note" in taken:
            named.setdefault("on_note", print)
        try:
            return function(*arguments, **named)
        finally:
            bar.clear()

    return call


def _is_in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return hasattr(ipython and ipython.get_ipython(), "kernel")


def _keywords_of(function: Callable[..., Any]) -> set[str]:
    """With those of a `**keywords: Unpack[...]`."""
    parameters = inspect.signature(function).parameters
    rest = (one.annotation for one in parameters.values() if one.kind is one.VAR_KEYWORD)
    return set(parameters).union(*(keys.__annotations__ for one in rest for keys in get_args(one)))


def _both(ours: Callable[..., None], theirs: Any) -> Callable[..., None]:
    def tell(*news: Any) -> None:
        ours(*news)
        if theirs:
            theirs(*news)

    return tell


class _Bar:
    def __init__(self) -> None:
        self._output: Any = None
        self._run: Any = None
        self._started, self._updated = time.monotonic(), 0.0

    def on_start(self, run: Any) -> None:
        self._run = run
        self._show("Starting", None)
        self._updated = 0.0

    def on_generation(self, report: Any) -> None:
        generations = getattr(self._run, "generation_limit", None)
        minutes = getattr(self._run, "minute_limit", None)
        by_count = report.generation / generations if generations else 0
        by_time = (time.monotonic() - self._started) / (60 * minutes) if minutes else 0
        scores = f"best {report.best:.1%}, median {report.median:.1%}"
        self._show(f"Generation {report.generation}: {scores}", max(by_count, by_time))

    def on_progress(self, done: int, limit: int) -> None:
        self._show(f"{done:,} of {limit:,}", done / limit)

    def clear(self) -> None:
        if self._output:
            self._output.update({"text/html": "", "text/plain": ""}, raw=True)

    def _show(self, text: str, share: float | None) -> None:
        now = time.monotonic()
        if now - self._updated < _SECONDS_BETWEEN_UPDATES and (share or 0) < 1:
            return
        self._updated, text = now, f"{text} ({now - self._started:.0f} s)"
        value = "" if share is None else f' value="{min(share, 1):.3f}"'
        forms = {"text/html": f"<progress{value}></progress> {escape(text)}", "text/plain": text}
        if self._output:
            self._output.update(forms, raw=True)
        else:
            self._output = sys.modules["IPython"].display.display(forms, raw=True, display_id=True)
