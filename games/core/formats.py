"""What all stored formats share, and what a player must know of a run's folder."""

from ludogen.games.core.errors import InputError, shown

CHAMPION_NAME = "champion.json"
DATABASE_NAME = "run.sqlite"
DATA_VERSION = 2
"""The format version of runs, champion files and settings. See `agents/migrations.py`."""


def check_version(found: object, newest: int, source: object) -> int:
    """Return the format version `found` in `source`, or refuse it unless it is 1 to `newest`."""
    if type(found) is int and 1 <= found <= newest:
        return found
    is_newer = isinstance(found, int) and found > newest
    raise InputError(
        f"{source} has format version {shown(found)}, and this Ludogen's is {newest}. "
        + ("Upgrade Ludogen." if is_newer else "It is damaged or mistyped.")
    )
