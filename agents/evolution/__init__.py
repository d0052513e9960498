"""Scoring, selecting and breeding a population."""
