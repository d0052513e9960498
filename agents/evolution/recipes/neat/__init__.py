"""The neat recipe: networks that grow, in species."""
