"""What the coordinator runs: evolution and matches."""
