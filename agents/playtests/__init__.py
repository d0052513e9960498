"""Playtests, which measure a game rather than its players."""
