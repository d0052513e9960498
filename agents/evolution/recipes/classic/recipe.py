from ludogen.agents.evolution.strategies.classic import Classic

__all__ = ["Classic"]
