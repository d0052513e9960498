"""Sparse networks, as in NNUE: the few facts that are true of a position add up in a layer."""
