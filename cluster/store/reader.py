"""Moved to `evolutions.py`."""

from ludogen.cluster.store.evolutions import RunReader

__all__ = ["RunReader"]
