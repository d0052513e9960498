from ludogen.agents.evolution.strategies.es import Es

__all__ = ["Es"]
