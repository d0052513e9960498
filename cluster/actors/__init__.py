"""The actors that do the work: they play games, run networks and hold services."""
