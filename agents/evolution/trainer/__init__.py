"""The self-play trainer. `learn` is its short budget, and `selfplay` its long one."""
