"""The recipe that runs a user's strategy through `ask` and `tell`."""
