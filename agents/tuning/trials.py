from ludogen.agents.tuning.tuner import Result

__all__ = ["Result"]
