"""Games whose rules are not compiled: plain Python classes, and OpenSpiel's."""
