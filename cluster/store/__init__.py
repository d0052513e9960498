"""A run on disk: its folder, and a reader and a writer for the database of each kind of run."""
