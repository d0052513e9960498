"""Rules and notation of the games, behind one interface."""
