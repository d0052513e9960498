"""Playing many games at once, for any game and any player."""
