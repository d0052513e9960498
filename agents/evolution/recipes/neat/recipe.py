from ludogen.agents.evolution.strategies.neat import Neat

__all__ = ["Neat"]
