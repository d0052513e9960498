"""Switch, a shedding game for two to four players."""

from ludogen.games.switch.game import Switch

__all__ = ["Switch"]
