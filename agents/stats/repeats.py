from ludogen.agents.stats.tally import Repeats

__all__ = ["Repeats"]
