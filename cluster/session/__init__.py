"""Starting or joining Ray, and reaching the machine that holds the runs."""
