"""EinStein würfelt nicht!"""

from ludogen.games.ewn.game import Ewn

__all__ = ["Ewn"]
