"""Players that look ahead: alpha-beta search, Monte Carlo tree search, rollouts and networks."""
