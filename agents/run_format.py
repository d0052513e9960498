"""What a player must know of a run's folder to read its champion or its brain."""

CHAMPION_NAME = "champion.json"
DATABASE_NAME = "run.sqlite"
RUN_VERSION = 1
