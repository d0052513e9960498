"""Ludogen from Python. What `__all__` lists is public, and stays compatible between releases."""

from importlib import import_module
from typing import Any

# Imported on first use, so that a command loads only what it needs.
_HOMES = {
    "ludogen.cluster.api.runs": ["evolve", "default_config", "stored_config"],
    "ludogen.cluster.api.resuming": ["resume"],
    "ludogen.cluster.api.finding": ["find_runs", "RunEntry"],
    "ludogen.cluster.api.fetching": ["fetch"],
    "ludogen.cluster.api.watching": ["status", "stop", "history", "population", "lineage", "logs"],
    "ludogen.cluster.api.exporting": ["export"],
    "ludogen.agents.evolution.population": ["Individual"],
    "ludogen.cluster.api.matches": ["match", "tournament", "connect"],
    "ludogen.cluster.api.sequential": ["sprt"],
    "ludogen.cluster.store.results": [
        "ContestStatus",
        "MatchResult",
        "TournamentResult",
        "PlayerResult",
        "RatedPlayer",
        "ForfeitReport",
        "SprtResult",
        "SprtReport",
        "SprtPoint",
    ],
    "ludogen.cluster.api.positions": ["Engine", "perft", "check", "replay", "Replay"],
    "ludogen.cluster.api.analysis": ["analyse", "Analysis", "MoveValue"],
    "ludogen.cluster.api.brains": ["train_brain", "show_brain"],
    "ludogen.cluster.api.playing": ["play", "scores"],
    "ludogen.cluster.play.sitting": ["Sitting"],
    "ludogen.cluster.play.scores": ["Scores", "LoggedGame", "Rivalry", "LadderScore"],
    "ludogen.cluster.play.hints": ["Hint", "HintedMove"],
    "ludogen.cluster.play.ending": ["Ending"],
    "ludogen.games.record": ["Forfeit"],
    "ludogen.agents.whole_games.trial": ["Speed"],
    "ludogen.cluster.api.serving": ["dashboard", "Dashboard"],
    "ludogen.cluster.api.listing": ["catalogue"],
    "ludogen.cluster.api.diagnosis": ["doctor", "Finding"],
    "ludogen.cluster.store.reports": [
        "RunStatus",
        "Strength",
        "GenerationReport",
        "IndividualReport",
        "BrainReport",
        "BrainStatus",
    ],
    "ludogen.games.errors": ["LudogenError", "InputError"],
}
__all__ = [name for names in _HOMES.values() for name in names]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
