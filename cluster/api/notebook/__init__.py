"""How calls look in Jupyter."""
