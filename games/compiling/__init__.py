"""Compiles a plain Python class to machine code.

`words` says how Python's values lie in memory, and `operators` and `library` work on them.
`translator` rewrites the class's methods as calls of those, for numba to compile. `rules` plays
the game with the result, and `host` compares it with the class in Python before it is trusted.
"""
