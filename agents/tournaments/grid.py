from ludogen.agents.tournaments.tournament import expand_grid

__all__ = ["expand_grid"]
