"""SHIM: these names have moved."""

from ludogen.agents.search.network_player import evaluate_moves

__all__ = ["evaluate_moves"]
