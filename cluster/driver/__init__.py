"""The driver: the process that holds a run's lock, starts Ray and waits for the run to end."""
