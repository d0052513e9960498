"""SHIM: these names have moved."""

from ludogen.agents.search.options import NETWORK_TUNING, Futility, Reduction, Tuning
from ludogen.agents.search.player import DeepeningPlayer

__all__ = ["NETWORK_TUNING", "DeepeningPlayer", "Futility", "Reduction", "Tuning"]
