"""OpenCL: networks on a device for every game, and whole games for EWN."""

import os

# pyopencl's cache saves only milliseconds here, and its import fails if that folder is unusable.
os.environ.setdefault("PYOPENCL_NO_CACHE", "1")
