"""The actor that runs an experiment, and what it reports."""
