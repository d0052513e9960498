"""Deep networks: sparse ones with a second hidden layer."""
