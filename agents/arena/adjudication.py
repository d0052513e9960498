"""SHIM: these names have moved."""

from ludogen.agents.arena.play import check_can_adjudicate

__all__ = ["check_can_adjudicate"]
