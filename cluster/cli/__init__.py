"""The `ludogen` command."""
