from ludogen.agents.evolution.strategies.cma import Cma

__all__ = ["Cma"]
