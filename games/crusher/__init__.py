"""Crusher, a game of jumps and captures on a hexagon."""

from ludogen.games.crusher.game import Crusher

__all__ = ["Crusher"]
