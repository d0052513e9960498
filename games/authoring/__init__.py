"""For those who write a game, a player or a strategy: loading their code, and checking it."""
