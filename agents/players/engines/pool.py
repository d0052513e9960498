"""SHIM: these names have moved."""

from ludogen.agents.players.engines.process import stop_engines

__all__ = ["stop_engines"]
