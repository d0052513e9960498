"""The keywords that the calls which start or resume a run have in common."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypedDict, TypeVar, get_args

from ludogen.cluster.api.objects import Spec
from ludogen.cluster.session.listeners import Notify, log_note
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.store.reports import BrainStatus, GenerationReport, RunStatus
from ludogen.cluster.store.results import ContestStatus, SprtPoint

P = ParamSpec("P")
R = TypeVar("R")


class RunKeywords(TypedDict, total=False):
    """Where a run is played, and who hears of it. None of this changes a result."""

    address: str | None
    workers: int | None
    device: str | None
    detach: bool
    on_note: Notify


class SettingKeywords(RunKeywords, total=False):
    """What an evolution is to be."""

    game: Spec | None
    recipe: Spec | None
    generations: int | None
    minutes: float | None
    games: int | None
    patience: int | None
    player_files: Sequence[Spec]
    settings: Mapping[str, Any] | None
    shards: int | None


class _Evolution(SettingKeywords, total=False):
    on_generation: Callable[[GenerationReport], None] | None


class _Counted(RunKeywords, total=False):
    on_progress: Callable[[int, int], None] | None


class _Contest(_Counted, total=False):
    record: str | Path | None
    results: Sequence[str | Path]


class EvolutionKeywords(_Evolution, total=False):
    on_start: Callable[[RunStatus], None] | None


class ContestKeywords(_Contest, total=False):
    on_start: Callable[[ContestStatus], None] | None


class BrainKeywords(_Counted, total=False):
    shards: int | None
    on_start: Callable[[BrainStatus], None] | None


class ReportKeywords(_Counted, total=False):
    results: Sequence[str | Path]
    plot: str | Path | None
    on_start: Callable[[Any], None] | None


class StudyKeywords(SettingKeywords, ReportKeywords, total=False):
    pass


class ResumeKeywords(_Evolution, _Contest, total=False):
    config: str | Path | None
    seeds: int | None
    parallel: int | None
    plot: str | Path | None
    engines: Sequence[str]
    on_start: Callable[[Any], None] | None
    on_check: Callable[[SprtPoint], None] | None


_DEFAULTS = {"detach": False, "on_note": log_note, "player_files": (), "results": ()}


def spelled_out(function: Callable[P, R]) -> Callable[P, R]:
    """Treat a function's `**keywords: Unpack[...]` as if its signature listed each of them.

    So `help` shows them, a misspelt one is a `TypeError`, and the function finds them all there.
    """
    declared = inspect.signature(function)
    *own, rest = declared.parameters.values()
    shared = [
        inspect.Parameter(name, rest.KEYWORD_ONLY, default=_DEFAULTS.get(name), annotation=kind)
        for name, kind in get_args(rest.annotation)[0].__annotations__.items()
    ]
    signature = declared.replace(parameters=[*own, *shared])

    @wraps(function)
    def call(*arguments: P.args, **named: P.kwargs) -> R:
        bound = signature.bind(*arguments, **named)
        bound.apply_defaults()
        return function(*bound.args, **bound.kwargs)

    vars(call)["__signature__"] = signature
    return call


def placement_of(keywords: RunKeywords, shards: int | None = None) -> Placement:
    return Placement.given(keywords["address"], keywords["workers"], keywords["device"], shards)
