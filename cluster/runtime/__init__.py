"""Ray: starting it, and the actors that play and coordinate."""
