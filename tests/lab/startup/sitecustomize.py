"""Runs first in every Python of the lab. A drill starts dozens, and its time goes into imports."""

import atexit
import gc
import sys

# Imports make many objects and little garbage, and what is left at the exit needs no collecting.
gc.set_threshold(50_000)
atexit.register(gc.freeze)
# numba imports SciPy if it can. Only the tests' own tools install it, so a user's node has none.
sys.modules["scipy"] = None
