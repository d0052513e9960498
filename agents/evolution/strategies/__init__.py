"""The recipes that evolve networks by their scores alone. `ask_tell` is the base of them all."""
