"""Statistics of matches and rankings."""
