"""Iterative deepening within a limit of nodes or time: see docs/search.md."""
