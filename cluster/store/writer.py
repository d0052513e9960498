"""Moved to `evolutions.py`."""

from ludogen.cluster.store.evolutions import RunWriter, create_run

__all__ = ["RunWriter", "create_run"]
