"""A person's games against computer players, as the terminal and the dashboard both play them."""
