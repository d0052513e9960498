"""The classic recipe: a genetic algorithm over tree networks."""
