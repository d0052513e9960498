"""The built-in players, and how a spec becomes one."""
