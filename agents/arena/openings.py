"""SHIM: these names have moved."""

from ludogen.agents.arena.schedule import Opening, default_opening_plies

__all__ = ["Opening", "default_opening_plies"]
