"""What the coordinator runs: evolution, tournaments and the training of a brain."""
