"""Outside programs as players: starting them, asking them, and clearing them away."""
