"""What the recipes that `ask` and `tell` share, and the one that runs a user's strategy."""
