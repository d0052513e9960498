"""What released versions did, and every later one must do too. See README.md."""
