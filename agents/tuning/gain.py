from ludogen.agents.tuning.tuner import Block, Gain, gain_of

__all__ = ["Block", "Gain", "gain_of"]
