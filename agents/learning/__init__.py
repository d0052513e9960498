"""How a sparse network learns: games of self-play, a replay buffer, and gradient descent."""
