"""Ray actors, the run store, settings and the command line. The public part is `api`."""
