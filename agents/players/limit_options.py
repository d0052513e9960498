"""SHIM: these names have moved."""

from ludogen.agents.search.options import Seconds

__all__ = ["Seconds"]
