"""SHIM: this name has moved."""

from ludogen.agents.search.options import Limit

__all__ = ["Limit"]
