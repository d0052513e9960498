"""How a sparse network learns from games against itself."""
