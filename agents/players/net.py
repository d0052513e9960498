"""SHIM: these names have moved."""

from ludogen.agents.players.search import Net

__all__ = ["Net"]
