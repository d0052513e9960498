from ludogen.agents.evolution.strategies.own import Own

__all__ = ["Own"]
