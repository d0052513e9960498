"""What the coordinator runs: evolution, studies, contests, tuning and a brain's training."""
