"""SHIM: these names have moved."""

from ludogen.agents.arena.outcomes import CHOICES, NANOSECONDS

__all__ = ["CHOICES", "NANOSECONDS"]
