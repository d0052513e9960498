from ludogen.agents.tournaments.trend import find_circles

__all__ = ["find_circles"]
