"""Players, networks, the arena and evolution: plain functions of their arguments."""
