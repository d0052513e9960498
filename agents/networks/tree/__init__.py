"""Tree networks, whose links and operations evolve."""
