"""The brain: a number for each board, which says how the games through it have ended."""
