"""Moved to `folder.py`."""

from ludogen.cluster.store.folder import open_log, read_log, write_log

__all__ = ["open_log", "read_log", "write_log"]
