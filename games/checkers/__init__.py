"""Checkers, or English draughts."""

from ludogen.games.checkers.game import Checkers

__all__ = ["Checkers"]
