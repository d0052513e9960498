"""One entry for each recipe. `evolution/registry.py` lists them."""
