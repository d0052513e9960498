"""Games as they were played, and the files that hold them."""
