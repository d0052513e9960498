"""From what a user asked for, or a run stored, to work that is ready to run."""
