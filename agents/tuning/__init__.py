"""Evolving the numeric options of a player by its results."""
