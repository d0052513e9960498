"""Sparse networks, as in NNUE, which learn by gradient descent."""
