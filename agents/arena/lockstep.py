"""SHIM: these names have moved."""

from ludogen.agents.arena.play import OpenGames, PlayRows

__all__ = ["OpenGames", "PlayRows"]
