"""From a command's arguments, or from what a run has stored, to checked work that can be run."""
