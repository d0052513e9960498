"""How a game is shown and told to a person."""
