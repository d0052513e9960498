"""Ludogen from Python. `__init__.pyi` lists the public names, which stay between releases.

Each is imported at its first use, since numba is slow to import and some calls never need it.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
