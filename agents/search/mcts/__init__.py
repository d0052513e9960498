"""Monte Carlo tree search: see docs/search.md."""
