"""Tournaments, and matches as tournaments of one table: who meets whom, and in what order."""
